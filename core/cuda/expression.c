/* Expressions in C++. The kernel language has C's operators, so this only respells names,
 * constants, conversions and functions, and leaves the parentheses to the syntax tree's printer. */
#include <math.h>
#include <string.h>

#include "core/cuda/renderer.h"

const char *render_type(struct renderer *renderer, enum dtype type) {
    static const char *const names[DTYPE_COUNT] = {
        [DTYPE_BOOL] = "bool",
        [DTYPE_INT8] = "signed char",
        [DTYPE_INT16] = "short",
        [DTYPE_INT32] = "int",
        [DTYPE_INT64] = "long long",
        [DTYPE_UINT8] = "unsigned char",
        [DTYPE_UINT16] = "unsigned short",
        [DTYPE_UINT32] = "unsigned",
        [DTYPE_UINT64] = "unsigned long long",
        [DTYPE_UINT128] = "unsigned __int128",
        [DTYPE_FLOAT16] = "half",
        [DTYPE_BFLOAT16] = "nv_bfloat16",
        [DTYPE_FLOAT32] = "float",
        [DTYPE_FLOAT64] = "double",
        [DTYPE_TEXTURE] = "unsigned long long",
        [DTYPE_SURFACE] = "unsigned long long",
        [DTYPE_TENSORMAP] = "const CUtensorMap",
        [DTYPE_POINTER] = "const void *",
    };
    renderer->needs[SUPPORT_HALF] |= type == DTYPE_FLOAT16;
    renderer->needs[SUPPORT_BFLOAT] |= type == DTYPE_BFLOAT16;
    renderer->needs[SUPPORT_TENSORMAP] |= type == DTYPE_TENSORMAP;
    return names[type];
}

const char *render_declaration(struct renderer *renderer, enum dtype type, const char *declarator,
                               const char *name) {
    return arena_printf(renderer->arena, "%s%s%s%s", render_type(renderer, type),
                        type == DTYPE_POINTER ? "" : " ", declarator, name);
}

static const struct place nowhere;

static struct ast_expr *call(struct renderer *renderer, const char *function,
                             struct ast_expr *argument) {
    return ast_new(renderer->arena, AST_CALL, function, &argument, 1, nowhere);
}

static struct ast_expr *number(struct renderer *renderer, const char *text) {
    return ast_number(renderer->arena, text, nowhere);
}

static struct ast_expr *binary(struct renderer *renderer, enum op op, struct ast_expr *a,
                               struct ast_expr *b) {
    struct ast_expr *args[] = {a, b};
    return ast_operator(renderer->arena, op, args, nowhere);
}

static struct ast_expr *cast(struct renderer *renderer, enum dtype type, struct ast_expr *value) {
    const char *name = render_type(renderer, type);
    return call(renderer,
                strchr(name, ' ') ? arena_printf(renderer->arena, "static_cast<%s>", name) : name,
                value);
}

static struct ast_expr *bitcast(struct renderer *renderer, enum dtype type,
                                struct ast_expr *value) {
    renderer->needs[SUPPORT_BITCAST] = true;
    return call(renderer, arena_printf(renderer->arena, "bitcast<%s>", render_type(renderer, type)),
                value);
}

static struct ast_expr *render_integer(struct renderer *renderer, enum dtype type, wide bits) {
    if (type == DTYPE_BOOL)
        return number(renderer, bits ? "true" : "false");
    if (type == DTYPE_UINT128) {
        struct ast_expr *low = render_integer(renderer, DTYPE_UINT64, (uint64_t)bits);
        uint64_t high = (uint64_t)((uwide)bits >> 64);
        struct ast_expr *first =
            cast(renderer, type, high ? render_integer(renderer, DTYPE_UINT64, high) : low);
        return high ? binary(renderer, OP_OR,
                             binary(renderer, OP_SHL, first, number(renderer, "64")), low)
                    : first;
    }
    if (dtype_bits(type) < 32)
        return cast(renderer, type, render_integer(renderer, DTYPE_INT32, bits));
    /* Its magnitude is no literal of the type. */
    if (dtype_is_signed(type) && bits == dtype_min(type))
        return binary(renderer, OP_SUB, render_integer(renderer, type, bits + 1),
                      number(renderer, "1"));
    const char *suffix = type == DTYPE_INT32    ? ""
                         : type == DTYPE_UINT32 ? "u"
                         : type == DTYPE_INT64  ? "ll"
                                                : "ull";
    if (!dtype_is_signed(type) && bits >= 1 << 24)
        return number(renderer,
                      arena_printf(renderer->arena, "0x%llx%s", (unsigned long long)bits, suffix));
    const char *digits = value_text(renderer->arena, (struct value){DTYPE_INT64, bits});
    return number(renderer,
                  *suffix ? arena_printf(renderer->arena, "%s%s", digits, suffix) : digits);
}

static struct ast_expr *render_constant(struct renderer *renderer, struct value value) {
    if (!dtype_is_float(value.type))
        return render_integer(renderer, value.type, value.bits);
    double real = value_real(value);
    /* A compiler may warn of a subnormal literal, or flush it. */
    if (!(real == 0 || (value.type == DTYPE_FLOAT64 ? isnormal(real) : isnormal((float)real))))
        return bitcast(
            renderer, value.type,
            render_integer(renderer, dtype_integer(dtype_bits(value.type), false), value.bits));
    const char *digits = value_text(renderer->arena, value);
    if (value.type == DTYPE_FLOAT64)
        return number(renderer, digits);
    struct ast_expr *literal = number(renderer, arena_printf(renderer->arena, "%sf", digits));
    return dtype_is_half(value.type) ? cast(renderer, value.type, literal) : literal;
}

/* The halves convert only to and from float. */
static struct ast_expr *render_convert(struct renderer *renderer, enum dtype to,
                                       const struct expr *expr) {
    enum dtype from = expr->type;
    struct ast_expr *value = render_expr(renderer, expr);
    if (dtype_is_half(from)) {
        value = call(renderer, "static_cast<float>", value);
        from = DTYPE_FLOAT32;
    }
    if (to == DTYPE_BOOL)
        return binary(renderer, OP_NE, value, number(renderer, "0"));
    if (dtype_is_half(to) && from != DTYPE_FLOAT32) {
        /* An integer that float32 must round is past float16's range anyway. */
        bool rounds_twice =
            from == DTYPE_FLOAT64 ||
            (to == DTYPE_BFLOAT16 && !facts_within(expr->facts, -(1 << 24), 1 << 24));
        renderer->needs[SUPPORT_ROUND_TO_ODD] |= rounds_twice;
        value = rounds_twice ? call(renderer, "round_to_odd", value)
                             : cast(renderer, DTYPE_FLOAT32, value);
    }
    return from == to ? value : cast(renderer, to, value);
}

static struct ast_expr *render_access(struct renderer *renderer, const struct expr *expr) {
    const char *name = expr->symbol->spelling;
    struct ast_expr *index = render_expr(renderer, expr->args[0]);
    struct ast_expr *element = expr->symbol->space == SPACE_PARAM
                                   ? ast_new(renderer->arena, AST_NAME, name, nullptr, 0, nowhere)
                                   : ast_new(renderer->arena, AST_INDEX, name, &index, 1, nowhere);
    return expr->op == OP_LOAD ? element
                               : ast_operator(renderer->arena, OP_ADDRESS, &element, nowhere);
}

static const char *function_name(struct renderer *renderer, const struct expr *expr) {
    const char *name = op_info(expr->op)->spelling;
    bool is_extreme = expr->op == OP_MIN || expr->op == OP_MAX;
    if (dtype_is_float(expr->type))
        return arena_printf(renderer->arena, "%s%s%s", is_extreme || expr->op == OP_ABS ? "f" : "",
                            name, expr->type == DTYPE_FLOAT32 ? "f" : "");
    renderer->needs[SUPPORT_WIDE_MIN_MAX] |= is_extreme && expr->type == DTYPE_UINT128;
    renderer->needs[SUPPORT_FLOOR] |= op_divides(expr->op);
    renderer->needs[SUPPORT_SHARED_ADDRESS] |= expr->op == OP_SHARED_ADDRESS;
    return expr->op == OP_ABS && expr->type == DTYPE_INT64 ? "llabs" : name;
}

static bool is_promotion(const struct expr *expr) {
    return expr->op == OP_CONVERT && dtype_is_ranged(expr->args[0]->type) &&
           expr->type == DTYPE_INT32 && dtype_bits(expr->args[0]->type) < 32;
}

static struct ast_expr *render_operation(struct renderer *renderer, const struct expr *expr) {
    bool is_function = op_info(expr->op)->precedence == PRECEDENCE_PRIMARY;
    struct ast_expr *args[3] = {};
    for (size_t i = 0; i < expr->count; i++) {
        /* C++'s own operators promote. */
        bool implied = !is_function && expr->op != OP_SELECT && is_promotion(expr->args[i]);
        args[i] = render_expr(renderer, implied ? expr->args[i]->args[0] : expr->args[i]);
    }
    if (is_function)
        return ast_new(renderer->arena, AST_CALL, function_name(renderer, expr), args, expr->count,
                       nowhere);
    /* Ours wraps; C++'s is undefined on a signed value that is negative or overflows. */
    if (expr->op == OP_SHL && dtype_is_signed(expr->type) &&
        !(expr->exact && expr->args[0]->facts.low >= 0)) {
        args[0] = cast(renderer, dtype_integer(dtype_bits(expr->type), false), args[0]);
        return cast(renderer, expr->type, ast_operator(renderer->arena, OP_SHL, args, nowhere));
    }
    return ast_operator(renderer->arena, expr->op, args, nowhere);
}

struct ast_expr *render_expr(struct renderer *renderer, const struct expr *expr) {
    switch (expr->op) {
    case OP_CONST: return render_constant(renderer, expr_value(expr));
    case OP_SYMBOL:
        return ast_new(renderer->arena, AST_NAME, render_expr_text(renderer, expr), nullptr, 0,
                       nowhere);
    case OP_LOAD:
    case OP_ADDRESS: return render_access(renderer, expr);
    case OP_CONVERT: return render_convert(renderer, expr->type, expr->args[0]);
    case OP_BITCAST:
        return expr->args[0]->type == DTYPE_POINTER
                   ? call(renderer, "reinterpret_cast<unsigned long long>",
                          render_expr(renderer, expr->args[0]))
                   : bitcast(renderer, expr->type, render_expr(renderer, expr->args[0]));
    case OP_WINDOW_ADDRESS:
        return call(renderer,
                    expr_pointee(expr->args[0])->space == SPACE_LOCAL
                        ? "__cvta_generic_to_local"
                        : "__cvta_generic_to_grid_constant",
                    render_expr(renderer, expr->args[0]));
    default: return render_operation(renderer, expr);
    }
}

const char *render_expr_text(struct renderer *renderer, const struct expr *expr) {
    if (expr->op == OP_SYMBOL)
        return expr->symbol->kind == SYMBOL_BUILTIN ? expr->symbol->name : expr->symbol->spelling;
    return ast_text(renderer->arena, render_expr(renderer, expr));
}

const char *render_assigned(struct renderer *renderer, const struct expr *expr) {
    if (expr->op == OP_CONST && dtype_is_integer(expr->type) && expr->bits >= 0 &&
        expr->bits < 1 << 24)
        return value_text(renderer->arena, expr_value(expr));
    return render_expr_text(renderer, expr);
}
