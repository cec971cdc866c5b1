/* A register's value as a formula in the coordinates of one execution: its thread, its block, and
 * the iteration of each loop. Two unknowns are never taken to be the same. */
#pragma once

#include "core/findings/estimate.h"

/* The coordinates after these are loops. A search narrows the highest first. */
enum coordinate { THREAD_X = 1, BLOCK_X = THREAD_X + 3, FIRST_LOOP = BLOCK_X + 3 };

enum term_kind {
    TERM_UNKNOWN,
    TERM_CONSTANT,
    TERM_COORDINATE,
    TERM_ITERATION, /* of `loop`, from 0 */
    TERM_POINTER,   /* the start of `origin`, in the form `constant` */
    TERM_OPERATION,
    TERM_BOTH,
    TERM_EITHER,
    TERM_NOT,
    TERM_SELECT,
    TERM_GATE,      /* the second argument where the first holds; unknown elsewhere */
    TERM_REMAINDER, /* the first argument, which looks like the second modulo `constant` */
    TERM_CARRIED,   /* what a register holds as an iteration starts */
};

struct term {
    enum term_kind kind : 8;
    uint8_t bits;
    uint8_t coordinates; /* those that it may depend on, as coordinate_bit()s */
    struct operation operation;
    uint32_t newest_loop; /* the highest id of a loop in which it changes, or 0 */
    struct term *args[3];
    int64_t constant;
    union {
        const struct origin *origin;
        const struct loop *loop;
        struct carried *carried;
    };
    struct memo *memo; /* the evaluator's */
};

/* Ids count from 1 as loops are entered, so an inner loop's is the higher. */
struct loop {
    uint32_t id;
    const struct loop *parent;
    struct term *entered; /* within one iteration of the parent */
    struct term *iteration;
    struct term *reached; /* once entered, it gets as far as `iteration` */
    struct term *left;    /* `iteration` is its last; nullptr while it is being traced */
    int64_t most_iterations;
};

struct carried {
    const struct loop *loop;
    struct term *start;
    struct term *next;
    struct term *step;    /* if each iteration adds the same; and then */
    struct term *formula; /* its value in terms of loop->iteration */
    VEC(struct term *) unrolled;
};

static inline uint8_t coordinate_bit(uint32_t coordinate) {
    return (uint8_t)(1U << (coordinate < FIRST_LOOP ? coordinate : FIRST_LOOP));
}

struct term *term_new(struct arena *arena, struct term term);
struct term *term_constant(struct arena *arena, int64_t number, unsigned bits);

/* `loop`, which may be nullptr, is the innermost in which it may change. */
struct term *term_unknown(struct arena *arena, unsigned bits, const struct loop *loop);

/* These fold constants. `b` is nullptr for an action with one argument. */
struct term *term_apply(struct arena *arena, struct operation operation, struct term *a,
                        struct term *b);
struct term *term_binary(struct arena *arena, enum action action, bool is_signed, struct term *a,
                         struct term *b);
struct term *term_with_constant(struct arena *arena, enum action action, bool is_signed,
                                struct term *a, int64_t b);
struct term *term_resize(struct arena *arena, struct term *a, unsigned bits, bool is_signed);
struct term *term_both(struct arena *arena, struct term *a, struct term *b);
struct term *term_either(struct arena *arena, struct term *a, struct term *b);
struct term *term_not(struct arena *arena, struct term *a);
struct term *term_select(struct arena *arena, struct term *condition, struct term *a,
                         struct term *b);
struct term *term_gate(struct arena *arena, struct term *condition, struct term *a);

/* remainder.c: `sum` as it is, or as a TERM_REMAINDER. */
struct term *term_spot_remainder(struct arena *arena, struct term *sum);

/* The same kind of term as `model`, over other arguments. */
struct term *term_rebuild(struct arena *arena, const struct term *model, struct term *args[3]);

static inline bool term_is(const struct term *term, int64_t number) {
    return term->kind == TERM_CONSTANT && term->constant == number;
}

static inline bool term_does(const struct term *term, enum action action) {
    return term->kind == TERM_OPERATION && term->operation.action == action;
}
