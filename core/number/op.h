/* What an expression node does. One row gives the parser, the checker and the printers their facts.
 */
#pragma once

/* C's, loosest first. */
enum precedence {
    PRECEDENCE_NONE,
    PRECEDENCE_SELECT,
    PRECEDENCE_LOGICAL_OR,
    PRECEDENCE_LOGICAL_AND,
    PRECEDENCE_OR,
    PRECEDENCE_XOR,
    PRECEDENCE_AND,
    PRECEDENCE_EQUALITY,
    PRECEDENCE_ORDER,
    PRECEDENCE_SHIFT,
    PRECEDENCE_SUM,
    PRECEDENCE_PRODUCT,
    PRECEDENCE_UNARY,
    PRECEDENCE_PRIMARY,
};

/* How an operator or function types its arguments. */
enum op_rule {
    RULE_NONE,
    RULE_NUMBERS,    /* in their common type */
    RULE_INTEGERS,   /* in their common type, which is no float */
    RULE_FLOATS,     /* in their common type, float32 if that is an integer */
    RULE_SHIFT,      /* in the left one's promoted type */
    RULE_COMPARISON, /* in their common type, giving a bool */
    RULE_LOGIC,      /* as bools */
};

/* X(name, spelling, arguments, precedence, rule). A function has PRECEDENCE_PRIMARY. */
#define OPS(X)                                                                 \
    X(ERROR, "", 0, NONE, NONE)                                                \
    X(CONST, "", 0, NONE, NONE)                                                \
    X(SYMBOL, "", 0, NONE, NONE)                                               \
    X(LOAD, "", 0, NONE, NONE)                                                 \
    X(CONVERT, "", 1, NONE, NONE)                                              \
    X(BITCAST, "bitcast", 2, PRIMARY, NONE)                                    \
    X(SHARED_ADDRESS, "shared_address", 1, PRIMARY, NONE)                      \
    /* A pointer's address in local or parameter space, for an instruction. */ \
    X(WINDOW_ADDRESS, "window_address", 1, NONE, NONE)                         \
    X(ADDRESS, "&", 1, UNARY, NONE)                                            \
    X(PLUS, "+", 1, UNARY, NUMBERS)                                            \
    X(NEGATE, "-", 1, UNARY, NUMBERS)                                          \
    X(COMPLEMENT, "~", 1, UNARY, INTEGERS)                                     \
    X(NOT, "!", 1, UNARY, LOGIC)                                               \
    X(MUL, "*", 2, PRODUCT, NUMBERS)                                           \
    X(DIV, "/", 2, PRODUCT, NUMBERS)                                           \
    X(MOD, "%", 2, PRODUCT, INTEGERS)                                          \
    X(ADD, "+", 2, SUM, NUMBERS)                                               \
    X(SUB, "-", 2, SUM, NUMBERS)                                               \
    X(SHL, "<<", 2, SHIFT, SHIFT)                                              \
    X(SHR, ">>", 2, SHIFT, SHIFT)                                              \
    X(LT, "<", 2, ORDER, COMPARISON)                                           \
    X(LE, "<=", 2, ORDER, COMPARISON)                                          \
    X(GT, ">", 2, ORDER, COMPARISON)                                           \
    X(GE, ">=", 2, ORDER, COMPARISON)                                          \
    X(EQ, "==", 2, EQUALITY, COMPARISON)                                       \
    X(NE, "!=", 2, EQUALITY, COMPARISON)                                       \
    X(AND, "&", 2, AND, INTEGERS)                                              \
    X(XOR, "^", 2, XOR, INTEGERS)                                              \
    X(OR, "|", 2, OR, INTEGERS)                                                \
    X(LOGICAL_AND, "&&", 2, LOGICAL_AND, LOGIC)                                \
    X(LOGICAL_OR, "||", 2, LOGICAL_OR, LOGIC)                                  \
    X(SELECT, "?", 3, SELECT, NONE)                                            \
    X(MIN, "min", 2, PRIMARY, NUMBERS)                                         \
    X(MAX, "max", 2, PRIMARY, NUMBERS)                                         \
    X(ABS, "abs", 1, PRIMARY, NUMBERS)                                         \
    X(FLOORDIV, "floordiv", 2, PRIMARY, INTEGERS)                              \
    X(FLOORMOD, "floormod", 2, PRIMARY, INTEGERS)                              \
    X(SQRT, "sqrt", 1, PRIMARY, FLOATS)                                        \
    X(FMA, "fma", 3, PRIMARY, FLOATS)                                          \
    X(EXP, "exp", 1, PRIMARY, FLOATS)                                          \
    X(LOG, "log", 1, PRIMARY, FLOATS)                                          \
    X(RSQRT, "rsqrt", 1, PRIMARY, FLOATS)                                      \
    X(TANH, "tanh", 1, PRIMARY, FLOATS)                                        \
    X(SIN, "sin", 1, PRIMARY, FLOATS)                                          \
    X(COS, "cos", 1, PRIMARY, FLOATS)                                          \
    X(POW, "pow", 2, PRIMARY, FLOATS)

#define OP_ENUMERATOR(name, spelling, arguments, precedence, rule) OP_##name,
enum op { OPS(OP_ENUMERATOR) OP_COUNT };
#undef OP_ENUMERATOR

struct op_info {
    const char *spelling;
    unsigned arguments;
    enum precedence precedence;
    enum op_rule rule;
};

static inline const struct op_info *op_info(enum op op) {
#define OP_ROW(name, spelling, arguments, precedence, rule) \
    {spelling, arguments, PRECEDENCE_##precedence, RULE_##rule},
    static const struct op_info ops[] = {OPS(OP_ROW)};
#undef OP_ROW
    return &ops[op];
}

/* The function of that name, or OP_ERROR. */
enum op op_find_function(const char *name);

static inline bool op_divides(enum op op) {
    return op == OP_DIV || op == OP_MOD || op == OP_FLOORDIV || op == OP_FLOORMOD;
}
