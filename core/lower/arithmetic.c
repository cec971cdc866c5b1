/* Operators and functions on 32-bit and 64-bit numbers, which is what C's promotions leave. */
#include "core/lower/lowerer.h"

static const char *const mnemonics[OP_COUNT] = {
    [OP_NEGATE] = "neg", [OP_COMPLEMENT] = "not", [OP_MUL] = "mul",    [OP_DIV] = "div",
    [OP_ADD] = "add",    [OP_SUB] = "sub",        [OP_SHL] = "shl",    [OP_SHR] = "shr",
    [OP_LT] = "setp.lt", [OP_LE] = "setp.le",     [OP_GT] = "setp.gt", [OP_GE] = "setp.ge",
    [OP_EQ] = "setp.eq", [OP_NE] = "setp.ne",     [OP_AND] = "and",    [OP_XOR] = "xor",
    [OP_OR] = "or",      [OP_MIN] = "min",        [OP_MAX] = "max",    [OP_ABS] = "abs",
    [OP_SQRT] = "sqrt",  [OP_FMA] = "fma",
};

static struct ptx_operand apply(struct coder *coder, enum dtype type, const char *opcode,
                                struct expr *const *args, size_t count) {
    struct ptx_operand sources[3];
    for (size_t i = 0; i < count; i++)
        sources[i] = lower_expr(coder, args[i]);
    return coder_compute(coder, type, opcode, sources, count);
}

/* Whether it is a * b + c or c + a * b; if so, gives a, b and c. */
static bool is_multiply_add(const struct expr *expr, struct expr *parts[static 3]) {
    for (size_t i = 0; expr->op == OP_ADD && i < 2; i++) {
        if (expr->args[i]->op == OP_MUL) {
            parts[0] = expr->args[i]->args[0];
            parts[1] = expr->args[i]->args[1];
            parts[2] = expr->args[1 - i];
            return true;
        }
    }
    return false;
}

const char *coder_flushing(const struct coder *coder, enum dtype type) {
    return coder->lowerer->arithmetic.flush_to_zero && type == DTYPE_FLOAT32 ? ".ftz" : "";
}

/* The assembler may fuse a product and a sum only if neither names its rounding. */
static const char *float_modifier(struct arithmetic arithmetic, enum op op, enum dtype type) {
    static const char *const divisions[] = {
        [DIVISION_ROUNDED] = ".rn", [DIVISION_FULL_RANGE] = ".full", [DIVISION_FAST] = ".approx"};
    switch (op) {
    case OP_ADD:
    case OP_SUB:
    case OP_MUL: return arithmetic.never_fuse ? ".rn" : "";
    case OP_DIV: return type == DTYPE_FLOAT32 ? divisions[arithmetic.division] : ".rn";
    case OP_SQRT: return type == DTYPE_FLOAT32 && arithmetic.approximate_sqrt ? ".approx" : ".rn";
    case OP_FMA: return ".rn";
    case OP_NE: return "u"; /* true of a NaN */
    default: return "";
    }
}

static const char *float_opcode(const struct coder *coder, const char *mnemonic,
                                const char *modifier, enum dtype type) {
    return arena_printf(coder->arena, "%s%s%s.%s", mnemonic, modifier, coder_flushing(coder, type),
                        lower_type_name(type));
}

/* Dividing by a power of two is multiplying by another, unless that one is subnormal. */
static struct expr *exact_reciprocal(struct arena *arena, const struct expr *divisor) {
    unsigned fraction_bits = divisor->type == DTYPE_FLOAT32 ? 23 : 52;
    if (divisor->op != OP_CONST || (divisor->bits & (((wide)1 << fraction_bits) - 1)))
        return nullptr;
    double real = value_real(expr_value(divisor));
    if (real < 0x1p-126 || real > 0x1p126)
        return nullptr;
    return expr_const(arena, value_from_real(divisor->type, 1 / real), divisor->place);
}

static struct ptx_operand refuse_function(struct coder *coder, const struct expr *expr) {
    lower_refuse_cpp(coder->lowerer->diags, expr->place,
                     arena_printf(coder->arena, "`%s`", op_info(expr->op)->spelling),
                     "build it from instructions such as ex2.approx.f32 and lg2.approx.f32");
    return apply(coder, expr->type,
                 arena_printf(coder->arena, LOWER_CPP_OPCODE ".%s", op_info(expr->op)->spelling),
                 expr->args, expr->count);
}

static struct ptx_operand lower_float(struct coder *coder, const struct expr *expr) {
    struct arithmetic arithmetic = coder->lowerer->arithmetic;
    enum dtype type = expr->args[0]->type;
    struct expr *parts[3] = {expr->args[0]};
    if (!mnemonics[expr->op])
        return refuse_function(coder, expr);
    if (!arithmetic.never_fuse && is_multiply_add(expr, parts))
        return apply(coder, type, float_opcode(coder, "fma", ".rn", type), parts, 3);
    if (expr->op == OP_DIV && (parts[1] = exact_reciprocal(coder->arena, expr->args[1])))
        return apply(coder, type,
                     float_opcode(coder, "mul", float_modifier(arithmetic, OP_MUL, type), type),
                     parts, 2);
    if (expr->op == OP_DIV && parts[0]->op == OP_CONST && value_real(expr_value(parts[0])) == 1) {
        bool rounds = type == DTYPE_FLOAT64 || arithmetic.division == DIVISION_ROUNDED;
        return apply(coder, type, float_opcode(coder, "rcp", rounds ? ".rn" : ".approx", type),
                     expr->args + 1, 1);
    }
    const char *modifier = float_modifier(arithmetic, expr->op, type);
    return apply(coder, expr->type, float_opcode(coder, mnemonics[expr->op], modifier, type),
                 expr->args, expr->count);
}

/* n if the expression is the constant 2^n, or else -1. */
static int exponent_of(const struct expr *expr) {
    bool is_power = expr->op == OP_CONST && expr->bits > 0 && !(expr->bits & (expr->bits - 1));
    return is_power ? __builtin_ctzll((uint64_t)expr->bits) : -1;
}

/* The int32 that a 64-bit factor was widened from, or nullptr. */
static struct expr *narrow_factor(struct arena *arena, struct expr *factor) {
    if (factor->op == OP_CONST && facts_within(factor->facts, INT32_MIN, INT32_MAX))
        return expr_convert(arena, DTYPE_INT32, factor);
    return factor->op == OP_CONVERT && factor->args[0]->type == DTYPE_INT32 ? factor->args[0]
                                                                            : nullptr;
}

/* parts[0] * parts[1], plus parts[2] if `count` is 3. */
static struct ptx_operand lower_product(struct coder *coder, enum dtype type,
                                        struct expr *const *parts, size_t count) {
    struct expr *narrow[3] = {narrow_factor(coder->arena, parts[0]),
                              narrow_factor(coder->arena, parts[1]),
                              count == 3 ? parts[2] : nullptr};
    if (dtype_bits(type) == 64 && narrow[0] && narrow[1])
        return apply(coder, type, count == 3 ? "mad.wide.s32" : "mul.wide.s32", narrow, count);
    if (count == 2 && exponent_of(parts[1]) >= 0)
        return COMPUTE(coder, type, opcode_untyped(coder, "shl", type), lower_expr(coder, parts[0]),
                       immediate(exponent_of(parts[1])));
    return apply(coder, type, opcode_typed(coder, count == 3 ? "mad.lo" : "mul.lo", type), parts,
                 count);
}

static struct ptx_operand lower_shift(struct coder *coder, const struct expr *expr) {
    struct expr *args[] = {expr->args[0], expr->args[1]};
    if (dtype_bits(args[1]->type) != 32)
        args[1] = expr_convert(coder->arena, DTYPE_UINT32, args[1]);
    return apply(coder, expr->type,
                 (expr->op == OP_SHL ? opcode_untyped : opcode_typed)(coder, mnemonics[expr->op],
                                                                      expr->type),
                 args, 2);
}

struct ptx_operand lower_arithmetic(struct coder *coder, const struct expr *expr) {
    enum dtype type = expr->args[0]->type;
    struct expr *parts[3];
    if (dtype_is_float(type))
        return lower_float(coder, expr);
    if (op_divides(expr->op))
        return lower_division(coder, expr);
    if (is_multiply_add(expr, parts))
        return lower_product(coder, type, parts, 3);
    const char *opcode;
    switch (expr->op) {
    case OP_MUL: return lower_product(coder, type, expr->args, 2);
    case OP_SHL:
    case OP_SHR: return lower_shift(coder, expr);
    case OP_COMPLEMENT:
    case OP_AND:
    case OP_XOR:
    case OP_OR: opcode = opcode_untyped(coder, mnemonics[expr->op], type); break;
    case OP_NEGATE:
        opcode = opcode_typed(coder, "neg", dtype_integer(dtype_bits(type), true));
        break;
    default:
        if (expr->op == OP_ABS && dtype_is_unsigned(type))
            return lower_expr(coder, expr->args[0]);
        opcode = opcode_typed(coder, mnemonics[expr->op], type);
    }
    return apply(coder, expr->type, opcode, expr->args, expr->count);
}
