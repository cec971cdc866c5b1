/* Expands a `ptx` statement, and checks what is known only now: the values of its constants. */
#include <math.h>

#include "core/passes/expander.h"

struct site {
    struct expander *expander;
    const struct isa_instruction *form;
    struct expr *guard;
};

/* An integer fits N bits as a signed or an unsigned number, and a float format if it is exact. */
static bool fits(struct value value, struct value converted) {
    if (dtype_is_float(value.type))
        return isinf(value_real(value)) || !isinf(value_real(converted));
    struct value back = {};
    if (dtype_is_float(converted.type))
        return value_apply(OP_CONVERT, value.type, &converted, &back) && back.bits == value.bits;
    if (converted.type == DTYPE_BOOL || converted.type == DTYPE_UINT128)
        return converted.bits == value.bits;
    wide range = (wide)1 << dtype_bits(converted.type);
    return value.bits >= (value.type == DTYPE_UINT128 ? 0 : -range / 2) && value.bits < range;
}

static struct expr *expand_fitted(const struct site *site, const struct operand *operand) {
    struct expander *expander = site->expander;
    struct expr *value = expand_constant(expander, operand->value, DIAG_TYPE_MISMATCH);
    if (value->op == OP_ERROR || operand->fit == DTYPE_ERROR)
        return value;
    struct expr *converted = expr_convert(expander->arena, operand->fit, value);
    if (converted->op == OP_CONST && fits(expr_value(value), expr_value(converted)))
        return converted;
    diag_error(expander->diags, DIAG_TYPE_MISMATCH, operand->place,
               "%s does not fit operand `%s`, which is %s",
               value_text(expander->arena, expr_value(value)), operand->spec->name,
               dtype_name(operand->fit));
    return expr_error(expander->arena, operand->place);
}

static struct expr *expand_offset(struct expander *expander, struct expr *offset) {
    struct expr *value = expand_constant(expander, offset, DIAG_OFFSET_RANGE);
    bool small =
        value->bits >= (value->type == DTYPE_UINT128 ? 0 : INT32_MIN) && value->bits <= INT32_MAX;
    if (!small)
        diag_help(expander->diags,
                  diag_error(expander->diags, DIAG_OFFSET_RANGE, offset->place,
                             "the offset %s is outside int32",
                             value_text(expander->arena, expr_value(value))),
                  "move part of it into the base");
    return small && value->bits ? expr_convert(expander->arena, DTYPE_INT32, value) : nullptr;
}

/* Operands are computed before the guard is tested, so what could fault gets the guard itself. */
static struct expr *under_guard(const struct site *site, struct expr *expr) {
    struct arena *arena = site->expander->arena;
    if (!site->guard || !expr->risky || expr_is_register(expr))
        return expr;
    if (expr->type != DTYPE_POINTER && !(expr->count == 1 && expr->args[0]->type == DTYPE_POINTER))
        return expr_select(arena, site->guard, expr,
                           expr_const(arena, (struct value){.type = expr->type}, expr->place));
    struct expr *args[3];
    for (size_t i = 0; i < expr->count; i++)
        args[i] = under_guard(site, expr->args[i]);
    return expr_rebuild(arena, expr, args);
}

static struct expr *expand_value(const struct site *site, const struct operand *operand) {
    const struct isa_operand *spec = operand->spec;
    bool must_fold =
        operand->fit != DTYPE_ERROR || ((spec->flags & ISA_IMMEDIATE) && operand->value->constant);
    struct expr *value =
        must_fold ? expand_fitted(site, operand) : expand_expr(site->expander, operand->value);
    if (operand_is_written(operand)) {
        struct expr *index = value->op == OP_LOAD ? under_guard(site, value->args[0]) : nullptr;
        return index ? expr_rebuild(site->expander->arena, value, &index) : value;
    }
    if (spec->shape == ISA_VALUE && value->op == OP_CONST && dtype_is_ranged(value->type)) {
        enum dtype natural = operand_natural_dtype(&spec->type);
        wide number = dtype_is_integer(natural) ? dtype_wrap(natural, value->bits) : value->bits;
        isa_check_constant(site->form, spec, (int64_t)number, operand->place,
                           site->expander->diags);
    }
    return under_guard(site, value);
}

static struct operand *expand_operands(const struct site *site, const struct operand *operands,
                                       size_t count) {
    struct operand *copies = arena_copy(site->expander->arena, operands, count * sizeof *operands);
    for (struct operand *copy = copies; copy < copies + count; copy++) {
        if (copy->members)
            copy->members = expand_operands(site, copy->members, copy->member_count);
        if (copy->value)
            copy->value = expand_value(site, copy);
        if (copy->offset)
            copy->offset = expand_offset(site->expander, copy->offset);
        copy->fit = DTYPE_ERROR;
    }
    return copies;
}

void expand_instruction(struct expander *expander, const struct stmt *stmt, block *out) {
    struct site site = {expander, stmt->instruction->form,
                        stmt->value ? expand_expr(expander, stmt->value) : nullptr};
    struct stmt *copy = stmt_add(expander->arena, out, STMT_PTX, stmt->place);
    copy->value = site.guard;
    copy->instruction = arena_copy(expander->arena, stmt->instruction, sizeof *stmt->instruction);
    copy->instruction->operands =
        expand_operands(&site, stmt->instruction->operands, stmt->instruction->operand_count);
}
