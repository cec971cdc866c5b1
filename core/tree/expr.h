/* Typed expressions. Every conversion is a node, so an operator's arguments already have the type
 * it works in. Nodes never change once made, and carry what is known of their value. */
#pragma once

#include "core/tree/facts.h"

struct symbol;

struct expr {
    enum op op;
    enum dtype type;
    bool constant;  /* will be an OP_CONST once loops are unrolled, unless its value is undefined */
    bool stable;    /* reads no variable and no memory: the same wherever its names are in scope */
    bool risky;     /* loads or divides, so it must stay under the conditions that guard it */
    bool exact;     /* as in facts_apply() */
    unsigned level; /* scratch, for placer_home() */
    uint32_t hash;  /* the same for equal expressions */
    size_t count;
    struct place place;
    struct facts facts;
    wide bits; /* of an OP_CONST, as in struct value */
    /* Of an OP_SYMBOL. For an OP_LOAD or an OP_ADDRESS, the buffer, or after hoisting a let of a
     * pointer. */
    struct symbol *symbol;
    struct expr *args[]; /* the indices, for an OP_LOAD or an OP_ADDRESS */
};

typedef VEC(struct expr *) expr_vec;

struct expr *expr_error(struct arena *arena, struct place place);
struct expr *expr_const(struct arena *arena, struct value value, struct place place);
struct expr *expr_integer(struct arena *arena, enum dtype type, wide number, struct place place);
struct expr *expr_symbol(struct arena *arena, struct symbol *symbol, struct place place);

/* Folds constant arguments, and passes an error on. `buffer` is for OP_LOAD and OP_ADDRESS. */
struct expr *expr_new(struct arena *arena, enum op op, enum dtype type, struct symbol *buffer,
                      struct expr *const *args, size_t count, struct place place);

/* `expr` with other arguments. */
struct expr *expr_rebuild(struct arena *arena, const struct expr *expr, struct expr *const *args);

/* These take their place from the first argument. */
struct expr *expr_convert(struct arena *arena, enum dtype type, struct expr *a);
struct expr *expr_unary(struct arena *arena, enum op op, struct expr *a);
struct expr *expr_select(struct arena *arena, struct expr *condition, struct expr *a,
                         struct expr *b);

/* Converts the arguments as the operator's rule says. */
struct expr *expr_binary(struct arena *arena, enum op op, struct expr *a, struct expr *b);
struct expr *expr_with(struct arena *arena, enum op op, struct expr *a, wide number);

/* Applies rewrite() to every node, arguments first. A node whose arguments stay is not copied. */
struct expr *expr_rewrite(struct arena *arena, struct expr *expr,
                          struct expr *(*rewrite)(struct expr *node, void *context), void *context);

/* Counts its nodes, but stops once they are more than `most`. */
size_t expr_size(const struct expr *expr, size_t most);

bool expr_equal(const struct expr *a, const struct expr *b);

/* After expansion: whether it is a var, or an element of a local buffer at a constant index. */
bool expr_is_register(const struct expr *expr);

/* What a pointer points into, or a load reads; for a choice of pointers, one of them, as they are
 * alike. */
struct symbol *expr_pointee(const struct expr *pointer);

static inline bool expr_is(const struct expr *expr, wide number) {
    return expr->op == OP_CONST && !dtype_is_float(expr->type) && expr->bits == number;
}

static inline struct value expr_value(const struct expr *constant) {
    return (struct value){constant->type, constant->bits};
}
