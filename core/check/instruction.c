/* Checks a `ptx` statement: finds its opcode in the table, and the signature nearest its operands.
 */
#include "core/check/operand.h"

static const struct isa_instruction *resolve(struct checker *checker, struct ast_text opcode) {
    const struct isa_instruction *form =
        opcode.text ? map_get(checker->instructions, opcode.text) : nullptr;
    if (form || !opcode.text)
        return form;
    form = isa_resolve(opcode.text, opcode.place, checker->diags);
    *map_slot(checker->instructions, opcode.text) = (void *)form;
    return form;
}

static void report_count(struct checker *checker, const struct ast_stmt *ast,
                         const struct isa_instruction *form, const struct given *given) {
    struct arena *arena = checker->arena;
    struct map seen = {.arena = arena};
    string_vec counts = {};
    string_vec lists = {};
    for (size_t i = 0; i < form->signature_count; i++) {
        const struct isa_signature *signature = &form->signatures[i];
        const char *count = arena_printf(arena, "%zu", signature->operand_count);
        if (!map_add(&seen, count))
            continue;
        struct buf names = {.arena = arena};
        for (size_t j = 0; j < signature->operand_count; j++)
            buf_printf(&names, "%s%s", j ? ", " : "", signature->operands[j].name);
        VEC_PUSH(arena, &counts, count);
        VEC_PUSH(arena, &lists, arena_printf(arena, "(%s)", buf_text(&names)));
    }
    struct buf expected = {.arena = arena};
    struct buf names = {.arena = arena};
    buf_list(&expected, counts.items, counts.count, "or");
    buf_list(&names, lists.items, lists.count, "or");
    struct diag *diag = diag_error(checker->diags, DIAG_OPERAND_COUNT,
                                   ast->args.given ? ast->args.place : ast->place,
                                   "the operands of `%s` are %s: %s, not %zu", form->opcode,
                                   buf_text(&names), buf_text(&expected), ast->args.count);
    const struct isa_signature *usual = &form->signatures[0];
    for (size_t i = 0; i < usual->operand_count && ast->args.count == usual->operand_count + 1;
         i++) {
        const struct expr *next = given[i + 1].value;
        if (usual->operands[i].address.takes_offset && next && next->constant &&
            dtype_is_integer(next->type))
            diag_help(checker->diags, diag, "an offset is part of its address: addr(%.80s, %.80s)",
                      ast_text(arena, given[i].ast), ast_text(arena, given[i + 1].ast));
    }
}

/* The operands matched against one signature. */
struct attempt {
    const struct isa_signature *signature;
    struct operand *operands;
    struct diags *faults;
    size_t badness;
};

static struct attempt attempt(struct checker *checker, const struct isa_signature *signature,
                              const struct given *given) {
    struct attempt result = {signature,
                             ARENA_ARRAY(checker->arena, struct operand, signature->operand_count),
                             diags_new(checker->arena), 0};
    for (size_t i = 0; i < signature->operand_count; i++)
        operand_match(checker, result.faults, &given[i], &signature->operands[i],
                      &result.operands[i]);
    /* A wrong shape says more against a signature than any number of wrong types. */
    VEC_EACH (fault, &result.faults->list)
        result.badness += (*fault)->code == DIAG_BAD_OPERAND     ? 1 << 20
                          : (*fault)->code == DIAG_OPERAND_COUNT ? 1 << 10
                                                                 : 2;
    result.badness += (checker->targets & ~signature->targets) != 0;
    return result;
}

static struct attempt best_attempt(struct checker *checker, const struct isa_instruction *form,
                                   const struct given *given, size_t count) {
    struct attempt best = {};
    for (size_t i = 0; i < form->signature_count && (!best.signature || best.badness); i++) {
        if (form->signatures[i].operand_count != count)
            continue;
        struct attempt next = attempt(checker, &form->signatures[i], given);
        if (!best.signature || next.badness < best.badness)
            best = next;
    }
    return best;
}

void check_instruction(struct checker *checker, const struct ast_stmt *ast, block *out) {
    const struct isa_instruction *form = resolve(checker, ast->name);
    size_t count = ast->args.count;
    struct given *given = ARENA_ARRAY(checker->arena, struct given, count);
    for (size_t i = 0; i < count; i++)
        given[i] = operand_read(checker, ast->args.items[i]);
    struct expr *guard = ast->pred ? check_converted(checker, ast->pred, DTYPE_BOOL) : nullptr;
    if (!form)
        return;
    struct attempt best = best_attempt(checker, form, given, count);
    if (!best.signature) {
        report_count(checker, ast, form, given);
        return;
    }
    isa_check_targets(form->opcode, best.signature->targets, checker->targets, ast->name.place,
                      checker->diags);
    VEC_EACH (fault, &best.faults->list)
        diag_add(checker->diags, **fault);
    checker->sets_registers |= (form->flags & ISA_SETS_REGISTERS) != 0;

    struct stmt *stmt = stmt_add(checker->arena, out, STMT_PTX, ast->place);
    stmt->value = guard;
    stmt->instruction = ARENA_NEW(checker->arena, struct instruction);
    *stmt->instruction =
        (struct instruction){.form = form, .operands = best.operands, .operand_count = count};
}
