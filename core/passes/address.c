/* In a loop over k, &A[row * 64 + k * 8 + 4] becomes A_base = &A[row * 64] before the loop, and
 * [&A_base[k * 8] + 16] in it. An index is taken apart only through operations that cannot wrap,
 * and its parts are added up in 64 bits wherever 32 are not known to do. */
#include "core/passes/passes.h"
#include "core/passes/placer.h"
#include "core/passes/simplify.h"

struct site {
    struct placer *placer;
    const struct stmt *stmt;
};

static struct linear_reader reader_of(const struct placer *placer) {
    return (struct linear_reader){.arena = placer->arena, .resolve = linear_through_lets};
}

/* A use of `let`, declared as far out as it can go; or of an equal one that is available. */
static struct expr *bind(struct placer *placer, struct symbol *let, struct expr *value) {
    if (value->op == OP_SYMBOL && value->stable && value->symbol->kind != SYMBOL_BUILTIN)
        return value;
    /* A float stays in its loop, where it costs no register between iterations. */
    unsigned here = placer_level(placer);
    unsigned level = dtype_is_float(value->type) ? here : placer_home(placer, value, here);
    struct available *known = value->stable ? placer_find(placer, value, level) : nullptr;
    if (known)
        return known->use;
    struct expr *use = placer_let(placer, level, let, value);
    if (value->stable)
        placer_note(placer, value, level)->use = use;
    struct linear_reader reader = reader_of(placer);
    const struct linear *form = linear_for_let(&reader, value);
    /* With nothing to take apart, the let is its own atom and keeps its name in the source. */
    bool is_atom =
        form && form->terms.count == 1 && form->terms.items->factor == 1 && !form->constant;
    let->linear = is_atom ? nullptr : form;
    return use;
}

/* An index in parts. */
struct parts {
    struct linear form; /* the terms that are not placed yet */
    bool narrow;        /* any sum of its parts fits int32 */
    struct symbol *base;
    struct place place;
};

static struct expr *sum_of(struct arena *arena, const struct parts *parts,
                           const struct linear *group) {
    if (group->terms.count == 1 && group->terms.items->factor == 1 && !group->constant)
        return expr_convert(arena, dtype_promote(group->terms.items->atom->type),
                            group->terms.items->atom);
    bool narrow = parts->narrow || linear_sums_fit(group, DTYPE_INT32, linear_facts(group).high);
    return linear_build(arena, group, narrow ? DTYPE_INT32 : DTYPE_INT64, parts->place);
}

/* Makes a pointer of the terms that can be computed furthest out; false if none can leave a loop.
 */
static bool hoist_group(const struct site *site, struct parts *parts) {
    struct placer *placer = site->placer;
    unsigned here = placer_level(placer);
    unsigned outermost = here;
    VEC_EACH (term, &parts->form.terms) {
        unsigned home = placer_home(placer, term->atom, here);
        outermost = home < outermost ? home : outermost;
    }
    struct linear group = {};
    struct linear rest = {.constant = parts->form.constant};
    VEC_EACH (term, &parts->form.terms) {
        struct linear *into = placer_home(placer, term->atom, here) == outermost ? &group : &rest;
        VEC_PUSH(placer->arena, &into->terms, *term);
    }
    /* C++ knows where a shared array starts, and may assume that no pointer is before that. */
    if (outermost == here || (parts->base->space != SPACE_GLOBAL && linear_facts(&group).low < 0))
        return false;
    struct expr *index = sum_of(placer->arena, parts, &group);
    struct expr *pointer =
        expr_new(placer->arena, OP_ADDRESS, DTYPE_POINTER, parts->base, &index, 1, parts->place);
    const char *name = arena_printf(placer->arena, "%s_base", expr_pointee(pointer)->name);
    parts->base =
        bind(placer, symbol_let(placer->kernel, name, pointer, site->stmt->place), pointer)->symbol;
    parts->form = rest;
    return true;
}

/* `offset` is an instruction's, to add the constant to; nullptr keeps the constant in the index. */
static struct expr *split_access(const struct site *site, struct expr *access, wide *offset) {
    struct arena *arena = site->placer->arena;
    struct expr *index = access->args[0];
    struct linear_reader reader = reader_of(site->placer);
    const struct linear whole = linear_of(&reader, index);
    struct parts parts = {whole, false, access->symbol, index->place};
    if (!linear_is_small(&parts.form))
        return access;
    /* An address outside its buffer is never used, so what it comes to does not matter. */
    wide highest = wide_min(index->facts.high, symbol_most_elements(access->symbol) +
                                                   (offset ? wide_abs(*offset) : 0));
    parts.narrow = linear_sums_fit(&(struct linear){.terms = parts.form.terms}, DTYPE_INT32,
                                   highest - parts.form.constant);
    while (access->symbol->space != SPACE_LOCAL && hoist_group(site, &parts))
        continue;
    /* The copy of an unrolled body whose constant is 0 should look like the others. */
    wide constant = parts.form.constant;
    if (parts.base == access->symbol && !constant && !(site->stmt->is_copy && parts.narrow))
        return access;

    wide bytes = offset ? *offset + constant * dtype_bytes(access->symbol->type) : 0;
    if (offset && bytes >= INT32_MIN && bytes <= INT32_MAX) {
        *offset = bytes;
        constant = 0;
    }
    parts.form.constant = constant;
    parts.narrow &= !constant || linear_sums_fit(&whole, DTYPE_INT32, highest);
    index = sum_of(arena, &parts, &parts.form);
    return expr_new(arena, access->op, access->type, parts.base, &index, 1, access->place);
}

static struct expr *rewrite_node(struct expr *node, void *site) {
    if (node->op == OP_SYMBOL && node->symbol->kind == SYMBOL_LET && node->symbol->replacement)
        return node->symbol->replacement;
    return node->op == OP_LOAD && node->args[0]->op != OP_CONST ? split_access(site, node, nullptr)
                                                                : node;
}

static void rewrite_slot(struct expr **slot, bool, void *context) {
    const struct site *site = context;
    *slot = expr_rewrite(site->placer->arena, *slot, rewrite_node, context);
}

static void extract_operand(struct operand *operand, void *context) {
    const struct site *site = context;
    struct arena *arena = site->placer->arena;
    struct expr *pointer = operand_pointer(operand);
    if (!pointer || pointer->op != OP_ADDRESS)
        return;
    wide offset = operand->offset ? operand->offset->bits : 0;
    pointer = split_access(site, pointer, operand->spec->address.takes_offset ? &offset : nullptr);
    operand->value = expr_rebuild(arena, operand->value, &pointer);
    operand->offset = offset ? expr_integer(arena, DTYPE_INT32, offset, operand->place) : nullptr;
}

static bool visit(struct placer *placer, struct stmt *stmt) {
    struct site site = {placer, stmt};
    stmt_visit_exprs(stmt, rewrite_slot, &site);
    if (stmt->instruction)
        operands_visit(stmt->instruction->operands, stmt->instruction->operand_count,
                       extract_operand, &site);
    if (stmt->kind != STMT_LET)
        return true;
    bool same_value = stmt->value == stmt->symbol->value;
    struct expr *use = bind(placer, stmt->symbol, stmt->value);
    /* Its uses stand as they are, unless it has merged with another or has a new hash. */
    stmt->symbol->replacement = use->symbol == stmt->symbol && same_value ? nullptr : use;
    return false;
}

void extract_addresses(struct kernel *kernel) {
    placer_run(kernel, visit, nullptr);
}
