/* Expressions: constants, names, and the operators that choose what is evaluated. */
#include "core/lower/lowerer.h"

enum dtype lower_held_as(const struct expr *expr) {
    return expr->type == DTYPE_POINTER ? lower_address_dtype(expr_pointee(expr)->space)
                                       : expr->type;
}

static struct ptx_operand lower_constant(struct coder *coder, struct value value) {
    struct ptx_operand bits = immediate((int64_t)value.bits);
    if (value.type == DTYPE_UINT128)
        return wide_join(coder, (struct halves){bits, immediate((int64_t)(value.bits >> 64))});
    if (value.type == DTYPE_FLOAT32 || value.type == DTYPE_FLOAT64)
        bits.kind = value.type == DTYPE_FLOAT32 ? PTX_FLOAT32 : PTX_FLOAT64;
    return bits;
}

/* Registers have no types, so only an immediate has to change. */
static struct ptx_operand lower_bitcast(struct coder *coder, const struct expr *expr) {
    struct ptx_operand value = lower_expr(coder, expr->args[0]);
    enum dtype bits = dtype_integer(dtype_bits(expr->type), false);
    return value.kind == PTX_REGISTER
               ? value
               : lower_constant(coder, (struct value){expr->type, dtype_wrap(bits, value.value)});
}

struct condition lower_condition(struct coder *coder, const struct expr *expr, bool wanted) {
    return expr->op == OP_NOT ? lower_condition(coder, expr->args[0], !wanted)
                              : coder_condition(coder, lower_expr(coder, expr), wanted);
}

static bool is_lazy(const struct expr *expr) {
    return (expr->op == OP_LOGICAL_AND || expr->op == OP_LOGICAL_OR) && expr->args[1]->risky;
}

void lower_branch(struct coder *coder, const struct expr *expr, bool wanted,
                  struct ptx_operand label) {
    if (expr->op == OP_NOT) {
        lower_branch(coder, expr->args[0], !wanted, label);
    } else if (is_lazy(expr)) {
        bool decisive = expr->op == OP_LOGICAL_OR;
        struct ptx_operand decided = decisive == wanted ? label : coder_label(coder, "decided");
        lower_branch(coder, expr->args[0], decisive, decided);
        stretch_begin(coder);
        lower_branch(coder, expr->args[1], wanted, label);
        stretch_end(coder);
        if (decisive != wanted)
            coder_place_label(coder, decided);
    } else if (!expr_is(expr, !wanted)) {
        coder_branch(coder, lower_condition(coder, expr, wanted), label);
    }
}

static void assign_apart(struct coder *coder, struct ptx_operand to, const struct expr *expr) {
    stretch_begin(coder);
    coder_assign(coder, to, expr);
    stretch_end(coder);
}

/* Evaluates an arm that could fault only where it is chosen. */
static struct ptx_operand choose_by_branch(struct coder *coder, const struct expr *expr) {
    struct ptx_operand result = coder_register(coder, nullptr, lower_held_as(expr));
    struct ptx_operand chosen = coder_label(coder, "chosen");
    bool last = expr->args[1]->risky;
    const struct expr *first_arm = expr->args[last ? 2 : 1];
    if (first_arm->risky) {
        struct ptx_operand other = coder_label(coder, "other");
        lower_branch(coder, expr->args[0], last, other);
        assign_apart(coder, result, first_arm);
        coder_branch(coder, (struct condition){}, chosen);
        coder_place_label(coder, other);
    } else {
        coder_assign(coder, result, first_arm);
        lower_branch(coder, expr->args[0], !last, chosen);
    }
    assign_apart(coder, result, expr->args[last ? 1 : 2]);
    coder_place_label(coder, chosen);
    coder->is_mutable.items[result.index] = false;
    return result;
}

static struct ptx_operand lower_arm(struct coder *coder, const struct expr *arm) {
    struct ptx_operand value = lower_expr(coder, arm);
    return arm->type == DTYPE_POINTER ? coder_in_register(coder, lower_held_as(arm), value) : value;
}

static struct ptx_operand lower_select(struct coder *coder, const struct expr *expr) {
    enum dtype type = lower_held_as(expr);
    bool has_selp = type != DTYPE_BOOL && type != DTYPE_UINT128;
    if (expr->args[1]->risky || expr->args[2]->risky || !has_selp)
        return choose_by_branch(coder, expr);
    struct ptx_operand condition = lower_expr(coder, expr->args[0]);
    struct ptx_operand a = lower_arm(coder, expr->args[1]);
    struct ptx_operand b = lower_arm(coder, expr->args[2]);
    return COMPUTE(coder, type,
                   (dtype_is_float(type) ? opcode_typed : opcode_untyped)(coder, "selp", type), a,
                   b, condition);
}

static struct ptx_operand lower_logic(struct coder *coder, const struct expr *expr) {
    struct ptx_operand a = lower_expr(coder, expr->args[0]);
    if (expr->op == OP_NOT)
        return COMPUTE(coder, DTYPE_BOOL, "not.pred", a);
    bool is_or = expr->op == OP_LOGICAL_OR;
    if (!is_lazy(expr)) {
        struct ptx_operand b = lower_expr(coder, expr->args[1]);
        return COMPUTE(coder, DTYPE_BOOL, is_or ? "or.pred" : "and.pred", a, b);
    }
    struct ptx_operand result = coder_register(coder, nullptr, DTYPE_BOOL);
    struct ptx_operand decided = coder_label(coder, "decided");
    EMIT(coder, "mov.pred", result, a);
    coder_branch(coder, coder_condition(coder, result, is_or), decided);
    assign_apart(coder, result, expr->args[1]);
    coder_place_label(coder, decided);
    return result;
}

static struct ptx_operand lower_builtin(struct coder *coder, const struct expr *expr) {
    struct ptx_operand special = coder->values[expr->symbol->id];
    return COMPUTE(coder, DTYPE_INT32, "mov.u32", special);
}

/* A load is at its own place, so that a finding about it can be. */
static struct ptx_operand lower_read(struct coder *coder, const struct expr *expr) {
    struct ptx_operand address = lower_element(coder, expr);
    struct place outer = coder->place;
    coder->place = expr->place;
    struct ptx_operand value = lower_load(coder, expr_pointee(expr)->space, expr->type, address);
    coder->place = outer;
    return value;
}

static struct ptx_operand lower_convert(struct coder *coder, const struct expr *expr) {
    const struct expr *from = expr->args[0];
    return lower_conversion(coder, expr->type, from->type, lower_expr(coder, from));
}

struct ptx_operand lower_expr(struct coder *coder, const struct expr *expr) {
    switch (expr->op) {
    case OP_CONST: return lower_constant(coder, expr_value(expr));
    case OP_SYMBOL:
        return expr->symbol->kind == SYMBOL_BUILTIN ? lower_builtin(coder, expr)
                                                    : coder->values[expr->symbol->id];
    case OP_LOAD: return lower_read(coder, expr);
    case OP_ADDRESS: return lower_element(coder, expr);
    case OP_CONVERT: return lower_convert(coder, expr);
    case OP_BITCAST:
    case OP_SHARED_ADDRESS:
    case OP_WINDOW_ADDRESS:
        return expr->args[0]->type == DTYPE_POINTER
                   ? coder_in_register(coder, expr->type, lower_pointer_number(coder, expr))
                   : lower_bitcast(coder, expr);
    case OP_SELECT: return lower_select(coder, expr);
    case OP_NOT:
    case OP_LOGICAL_AND:
    case OP_LOGICAL_OR: return lower_logic(coder, expr);
    default:
        return expr->args[0]->type == DTYPE_UINT128 ? lower_wide(coder, expr)
                                                    : lower_arithmetic(coder, expr);
    }
}
