/* Each distinct form of an instruction becomes one helper around one asm statement. Inline asm has
 * no constraint for a predicate or a byte, so those pass through registers declared inside it. */
#include <assert.h>
#include <ctype.h>
#include <string.h>

#include "core/cuda/renderer.h"

enum { LONGEST_LITERAL = 120 };

/* An operand without members, or the guard. */
struct leaf {
    const struct operand *operand; /* nullptr for the guard */
    const struct expr *value;
    enum dtype type; /* of the helper's parameter; DTYPE_ERROR if it is written into the text */
    bool written;
    const char *parameter;
    const char *text; /* how the instruction names it */
};

struct helper {
    struct renderer *renderer;
    struct arena *arena;
    const struct stmt *stmt;
    VEC(struct leaf) leaves;
    /* Filled in while it is defined: */
    struct map parameters;
    string_vec ptx_before, ptx_after, cpp_before, cpp_after;
    struct buf outputs, inputs;
    unsigned numbered;
};

static bool is_generic_pointer(const struct isa_operand *spec) {
    return spec->shape == ISA_ADDRESS &&
           (spec->address.space == ISA_SPACE_GENERIC || spec->address.space == ISA_SPACE_GLOBAL);
}

static enum dtype parameter_type(const struct operand *operand) {
    const struct isa_operand *spec = operand->spec;
    if (!operand->value || (spec->flags & ISA_IMMEDIATE))
        return DTYPE_ERROR;
    if (is_generic_pointer(spec))
        return DTYPE_POINTER;
    enum dtype type = operand->value->type;
    enum dtype natural = spec->shape == ISA_VALUE ? operand_natural_dtype(&spec->type) : type;
    /* C++ keeps the bits when it passes an int for an unsigned, so they can share a helper. */
    bool interchangeable = !operand_is_written(operand) && !dtype_is_float(type) &&
                           !dtype_is_float(natural) && dtype_bits(type) == dtype_bits(natural);
    return interchangeable ? natural : type;
}

static void collect(struct operand *operand, void *context) {
    struct helper *helper = context;
    VEC_PUSH(helper->arena, &helper->leaves,
             (struct leaf){.operand = operand,
                           .value = operand->value,
                           .type = parameter_type(operand),
                           .written = operand_is_written(operand)});
}

static const char *immediate_text(struct arena *arena, const struct operand *operand) {
    struct value value = expr_value(operand->value);
    if (value.type == DTYPE_FLOAT32 || value.type == DTYPE_FLOAT64)
        return arena_printf(arena, value.type == DTYPE_FLOAT32 ? "0f%08llX" : "0d%016llX",
                            (unsigned long long)value.bits);
    return value_text(arena, (struct value){DTYPE_INT64, value.bits});
}

/* `text` with `_` for all that cannot be in a name, and `m` for a minus sign before a digit. */
static void append_identifier(struct buf *out, const char *text) {
    for (; *text; text++) {
        if (*text == '-' && isdigit((unsigned char)text[1]))
            buf_putc(out, 'm');
        else if (*text != '%')
            buf_putc(out, isalnum((unsigned char)*text) ? *text : '_');
    }
}

static void append_suffix(struct buf *name, const char *text) {
    buf_putc(name, '_');
    append_identifier(name, text);
}

static bool has_unusual_dtype(const struct leaf *leaf) {
    return leaf->operand && leaf->type != DTYPE_ERROR && leaf->operand->spec->shape == ISA_VALUE &&
           leaf->type != operand_natural_dtype(&leaf->operand->spec->type);
}

/* ptx_OPCODE, then what is written into the text, unusual dtypes, the guard, and the offsets. */
static const char *choose_name(const struct helper *helper) {
    struct buf name = {.arena = helper->arena};
    struct buf dtypes = {.arena = helper->arena};
    struct buf offsets = {.arena = helper->arena};
    buf_puts(&name, "ptx");
    append_suffix(&name, helper->stmt->instruction->form->opcode);
    unsigned address = 0;
    enum dtype last = DTYPE_ERROR;
    VEC_EACH (leaf, &helper->leaves) {
        const struct operand *operand = leaf->operand;
        if (operand && leaf->type == DTYPE_ERROR)
            append_suffix(&name, operand->value     ? immediate_text(helper->arena, operand)
                                 : operand->special ? operand->special
                                                    : "sink");
        if (operand && operand->select)
            append_suffix(&name, operand->select);
        if (has_unusual_dtype(leaf) && leaf->type != last) {
            last = leaf->type;
            append_suffix(&dtypes, dtype_name(last));
        }
        if (operand && operand->offset)
            buf_printf(&offsets, "_addr%u_%c%lld", address, operand->offset->bits < 0 ? 'm' : 'p',
                       (long long)wide_abs(operand->offset->bits));
        address += operand && operand->spec->shape == ISA_ADDRESS;
    }
    buf_printf(&name, "%s%s", buf_text(&dtypes), helper->stmt->value ? "_pred" : "");
    struct arena *lasting = helper->renderer->lasting;
    const char *chosen = arena_printf(lasting, "%s%s", buf_text(&name), buf_text(&offsets));
    for (unsigned form = 2; names_is_taken(&helper->renderer->names, chosen); form++)
        chosen = arena_printf(lasting, "%s_form%u%s", buf_text(&name), form, buf_text(&offsets));
    names_reserve(&helper->renderer->names, chosen);
    return chosen;
}

/* The operand's name in the PTX ISA, numbered where several leaves have it. */
static void name_parameters(struct helper *helper) {
    struct tally {
        unsigned total;
        unsigned used;
    };
    VEC_EACH (leaf, &helper->leaves) {
        struct buf stem = {.arena = helper->arena};
        append_identifier(&stem, leaf->operand ? leaf->operand->spec->name : "guard");
        buf_puts(&stem, names_is_reserved(buf_text(&stem)) ? "_" : "");
        leaf->parameter = buf_text(&stem);
        void **slot = map_slot(&helper->parameters, leaf->parameter);
        *slot = *slot ? *slot : ARENA_NEW(helper->arena, struct tally);
        ((struct tally *)*slot)->total++;
    }
    VEC_EACH (leaf, &helper->leaves) {
        struct tally *tally = map_get(&helper->parameters, leaf->parameter);
        bool ends_in_digit = isdigit((unsigned char)strchr(leaf->parameter, '\0')[-1]);
        if (tally->total > 1)
            leaf->parameter = arena_printf(helper->arena, "%s%s%u", leaf->parameter,
                                           ends_in_digit ? "_" : "", tally->used++);
    }
}

static char constraint_of(enum dtype type) {
    if (type == DTYPE_FLOAT32 || type == DTYPE_FLOAT64)
        return type == DTYPE_FLOAT32 ? 'f' : 'd';
    if (type == DTYPE_BOOL || dtype_bytes(type) == 4)
        return 'r';
    return dtype_bytes(type) < 4 ? 'h' : dtype_bytes(type) == 8 ? 'l' : 'q';
}

/* The C++ that the constraint binds: the parameter, or a stand-in of a register's width. */
static const char *bound_expression(struct helper *helper, const struct leaf *leaf, bool read) {
    struct arena *arena = helper->arena;
    const char *name = leaf->parameter;
    if (dtype_is_half(leaf->type))
        return arena_printf(arena, "reinterpret_cast<unsigned short &>(%s)", name);
    if (dtype_bytes(leaf->type) > 1)
        return name;
    const char *wider = leaf->type == DTYPE_BOOL ? "int" : "short";
    if (!leaf->written)
        return arena_printf(arena, "%s(%s)", wider, name);
    VEC_PUSH(
        arena, &helper->cpp_before,
        arena_printf(arena, "%s %s_wide%s%s;", wider, name, read ? " = " : "", read ? name : ""));
    VEC_PUSH(arena, &helper->cpp_after, arena_printf(arena, "%s = %s_wide;", name, name));
    return arena_printf(arena, "%s_wide", name);
}

/* Gives the leaf the next asm operand. */
static void bind(struct helper *helper, struct leaf *leaf) {
    struct arena *arena = helper->arena;
    const struct isa_operand *spec = leaf->operand ? leaf->operand->spec : nullptr;
    /* Under a false guard, a destination keeps what it had. */
    bool read = !leaf->written || (spec && (spec->role & ISA_READ)) || helper->stmt->value;
    bool as_integer = spec && leaf->type == DTYPE_FLOAT32 && (spec->flags & ISA_NO_FLOAT);
    struct buf *list = leaf->written ? &helper->outputs : &helper->inputs;
    buf_printf(list, "%s\"%s%c\"(%s)", list->length ? ", " : "",
               !leaf->written ? ""
               : read         ? "+"
                              : "=",
               as_integer ? 'r' : constraint_of(leaf->type),
               as_integer ? arena_printf(arena, "reinterpret_cast<unsigned &>(%s)", leaf->parameter)
                          : bound_expression(helper, leaf, read));
    unsigned number = helper->numbered++;
    leaf->text = arena_printf(arena, "%%%u", number);

    bool is_predicate = leaf->type == DTYPE_BOOL;
    if (!is_predicate && !(spec && dtype_bytes(leaf->type) == 1 && !(spec->flags & ISA_WIDER)))
        return;
    const char *inner = spec ? arena_printf(arena, "%c%u", is_predicate ? 'p' : 'b', number) : "p";
    VEC_PUSH(arena, &helper->ptx_before,
             arena_printf(arena, ".reg .%s %s;", is_predicate ? "pred" : "b8", inner));
    if (read)
        VEC_PUSH(arena, &helper->ptx_before,
                 arena_printf(arena, is_predicate ? "setp.ne.b32 %s, %s, 0;" : "cvt.u8.u16 %s, %s;",
                              inner, leaf->text));
    if (leaf->written)
        VEC_PUSH(arena, &helper->ptx_after,
                 arena_printf(arena, is_predicate ? "selp.b32 %s, 1, 0, %s;" : "cvt.u16.u8 %s, %s;",
                              leaf->text, inner));
    leaf->text = inner;
}

static void replace_narrow_sink(struct helper *helper, struct leaf *leaf) {
    const struct isa_operand *spec = leaf->operand->spec;
    if (!operand_is_narrow_sink(leaf->operand))
        return;
    leaf->text = arena_printf(helper->arena, "unused%td", leaf - helper->leaves.items);
    const char *type = spec->type.class == ISA_PREDICATE
                           ? "pred"
                           : arena_printf(helper->arena, "b%u", spec->type.bits);
    VEC_PUSH(helper->arena, &helper->ptx_before,
             arena_printf(helper->arena, ".reg .%s %s;", type, leaf->text));
}

/* asm numbers its outputs first, and PTX puts its destinations first, so both have one order. */
static void bind_leaves(struct helper *helper) {
    for (int outputs = 1; outputs >= 0; outputs--) {
        VEC_EACH (leaf, &helper->leaves) {
            if (leaf->type != DTYPE_ERROR && leaf->written == outputs)
                bind(helper, leaf);
            else if (leaf->type == DTYPE_ERROR && outputs)
                replace_narrow_sink(helper, leaf);
        }
    }
}

static void write_operand(struct buf *out, const struct operand *operand, bool in_bracket,
                          const struct leaf **next) {
    enum isa_shape shape = operand->spec->shape;
    bool bracketed = shape == ISA_BRACKET || (shape == ISA_ADDRESS && !in_bracket);
    buf_puts(out, bracketed ? "[" : shape == ISA_VECTOR ? "{" : "");
    for (size_t i = 0; i < operand->member_count; i++) {
        buf_puts(out, !i ? "" : shape == ISA_PAIR ? "|" : ", ");
        write_operand(out, &operand->members[i], shape == ISA_BRACKET, next);
    }
    if (!operand->members) {
        const struct leaf *leaf = (*next)++;
        assert(leaf);
        if (leaf->text || operand->value)
            buf_puts(out, leaf->text ? leaf->text : immediate_text(out->arena, operand));
        else
            buf_printf(out, "%s%s", operand->special ? "%" : "_",
                       operand->special ? operand->special : "");
    }
    if (operand->select)
        buf_printf(out, ".%s", operand->select);
    if (operand->offset)
        buf_printf(out, "+%d", (int)operand->offset->bits);
    buf_puts(out, bracketed ? "]" : shape == ISA_VECTOR ? "}" : "");
}

static const char *instruction_text(const struct helper *helper) {
    const struct instruction *instruction = helper->stmt->instruction;
    struct buf text = {.arena = helper->arena};
    buf_printf(&text, "%s%s", helper->stmt->value ? "@p " : "", instruction->form->opcode);
    const struct leaf *next = helper->leaves.items;
    for (size_t i = 0; i < instruction->operand_count; i++) {
        buf_puts(&text, i ? ", " : " ");
        write_operand(&text, &instruction->operands[i], false, &next);
    }
    buf_putc(&text, ';');
    return buf_text(&text);
}

static void write_lines(struct helper *helper, const string_vec *lines, bool quoted) {
    VEC_EACH (line, lines)
        text_line(&helper->renderer->helper_text, helper->stmt->place, quoted ? "\"%s \"" : "%s",
                  *line);
}

static void write_long_asm(struct helper *helper, const char *instruction,
                           const char *constraints) {
    struct text *out = &helper->renderer->helper_text;
    struct place place = helper->stmt->place;
    bool scoped = helper->ptx_before.count > 0;
    text_put(out, place, scoped ? "asm volatile(\"{ \"" : "asm volatile(");
    out->depth += 2;
    write_lines(helper, &helper->ptx_before, true);
    while (*instruction) {
        const char *cut = strlen(instruction) > LONGEST_LITERAL
                              ? strstr(instruction + LONGEST_LITERAL - 30, ", ")
                              : nullptr;
        size_t length = cut ? (size_t)(cut - instruction) + 2 : strlen(instruction);
        text_line(out, place, "\"%.*s%s\"", (int)length, instruction, scoped && !cut ? " " : "");
        instruction += length;
    }
    write_lines(helper, &helper->ptx_after, true);
    if (scoped)
        text_put(out, place, "\"}\"");
    text_put(out, place, constraints);
    out->depth -= 2;
}

static const char *define(struct helper *helper) {
    struct text *out = &helper->renderer->helper_text;
    struct place place = helper->stmt->place;
    const char *name = choose_name(helper);
    name_parameters(helper);
    bind_leaves(helper);
    struct buf parameters = {.arena = helper->arena};
    VEC_EACH (leaf, &helper->leaves) {
        if (leaf->type != DTYPE_ERROR)
            buf_printf(&parameters, "%s%s", parameters.length ? ", " : "",
                       render_declaration(helper->renderer, leaf->type, leaf->written ? "&" : "",
                                          leaf->parameter));
    }
    text_gap(out);
    text_line(out, place, "static __device__ __forceinline__ void %s(%s) {", name,
              buf_text(&parameters));
    out->depth++;
    write_lines(helper, &helper->cpp_before, false);
    const char *instruction = instruction_text(helper);
    const char *constraints = arena_printf(
        helper->arena, ":%s%s :%s%s : \"memory\");", helper->outputs.length ? " " : "",
        buf_text(&helper->outputs), helper->inputs.length ? " " : "", buf_text(&helper->inputs));
    if (helper->ptx_before.count ||
        strlen(instruction) + strlen(constraints) > LONGEST_LITERAL - 30)
        write_long_asm(helper, instruction, constraints);
    else
        text_line(out, place, "asm volatile(\"%s\" %s", instruction, constraints);
    write_lines(helper, &helper->cpp_after, false);
    out->depth--;
    text_put(out, place, "}");
    return name;
}

/* All that the helper's text depends on. */
static struct buf identity(const struct helper *helper) {
    struct buf key = {.arena = helper->arena};
    buf_append(&key, &helper->stmt->instruction->form, sizeof(const struct isa_instruction *));
    VEC_EACH (leaf, &helper->leaves) {
        const struct operand *operand = leaf->operand;
        const struct expr *constant = !operand                    ? nullptr
                                      : leaf->type == DTYPE_ERROR ? operand->value
                                                                  : operand->offset;
        uint64_t facts[] = {operand ? (uintptr_t)operand->spec : 0, leaf->type,
                            constant ? constant->type : 0, constant ? (uint64_t)constant->bits : 0};
        buf_append(&key, facts, sizeof facts);
        if (operand && (operand->special || operand->select))
            buf_printf(&key, "%s.%s;", operand->special ? operand->special : "",
                       operand->select ? operand->select : "");
    }
    return key;
}

static void write_argument(struct renderer *renderer, struct buf *line, const struct leaf *leaf) {
    if (leaf->type != DTYPE_POINTER)
        buf_puts(line, render_assigned(renderer, leaf->value));
    else if (operand_pointer(leaf->operand))
        ast_print(line, render_expr(renderer, operand_pointer(leaf->operand)));
    else
        buf_printf(line, "reinterpret_cast<const void *>(%s)",
                   render_expr_text(renderer, leaf->value));
}

/* Makes the compiler take each register as read and written right here. */
static void render_pins(struct renderer *renderer, const struct stmt *stmt) {
    struct buf list = {.arena = renderer->arena};
    VEC_EACH (value, &stmt->instruction->pinned)
        buf_printf(&list, "%s\"+%c\"(%s)", list.length ? ", " : "", constraint_of((*value)->type),
                   render_expr_text(renderer, *value));
    if (list.length)
        text_line(&renderer->kernel_text, stmt->place, "asm volatile(\"\" : %s : : \"memory\");",
                  buf_text(&list));
}

void render_instruction(struct renderer *renderer, const struct stmt *stmt) {
    struct arena *arena = renderer->arena;
    struct helper helper = {.renderer = renderer,
                            .arena = arena,
                            .stmt = stmt,
                            .parameters = {.arena = arena},
                            .outputs = {.arena = arena},
                            .inputs = {.arena = arena}};
    operands_visit(stmt->instruction->operands, stmt->instruction->operand_count, collect, &helper);
    if (stmt->value)
        VEC_PUSH(arena, &helper.leaves, (struct leaf){.value = stmt->value, .type = DTYPE_BOOL});
    struct buf key = identity(&helper);
    void **name = map_slot_bytes(&renderer->helpers, key.bytes, key.length);
    if (!*name)
        *name = (void *)define(&helper);

    struct buf line = {.arena = arena};
    buf_puts(&line, *name);
    buf_putc(&line, '(');
    const char *comma = "";
    VEC_EACH (leaf, &helper.leaves) {
        if (leaf->type != DTYPE_ERROR) {
            buf_puts(&line, comma);
            write_argument(renderer, &line, leaf);
            comma = ", ";
        }
    }
    buf_puts(&line, ");");
    bool waits = stmt->instruction->form->flags & ISA_ENDS_ASYNC;
    if (!waits)
        render_pins(renderer, stmt);
    text_put(&renderer->kernel_text, stmt->place, buf_text(&line));
    if (waits)
        render_pins(renderer, stmt);
}
