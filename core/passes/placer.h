/* What the passes that move computations share: a walk that can insert a let before any loop around
 * the statement at hand, and a table of the values that are available there. */
#pragma once

#include "core/tree/tree.h"

/* A block that the walk is inside. Its level is its place in the stack. */
struct frame {
    block out; /* its statements so far; one that has a body is added after that is walked */
    bool is_loop;
    bool closed;
};

/* A value that is computed in some frame, and so available for the rest of it. */
struct available {
    struct expr *value;
    const struct frame *frame;
    unsigned level;
    struct expr *use;      /* of its let, once it has one */
    struct symbol *symbol; /* the let that it is to get, if the kernel has one for it */
    size_t uses;
    bool hoisted;
    struct available *next;
};

struct placer {
    struct kernel *kernel;
    struct arena *arena;
    VEC(struct frame *) frames;
    struct map table; /* by hash, chains of struct available */
    /* Sees each statement before its body, and returns whether to keep it. */
    bool (*visit)(struct placer *placer, struct stmt *stmt);
    void *owner;
};

/* Gives each variable, buffer and counter its level on the way. */
void placer_run(struct kernel *kernel, bool (*visit)(struct placer *placer, struct stmt *stmt),
                void *owner);

static inline unsigned placer_level(const struct placer *placer) {
    return (unsigned)placer->frames.count - 1;
}

/* Where to compute a value that is needed at `level`: before the outermost loop that it does not
 * change in, if it is safe to compute where it may not be needed. */
unsigned placer_home(const struct placer *placer, struct expr *value, unsigned level);

/* An equal value that is available at `level`, or nullptr. */
struct available *placer_find(struct placer *placer, const struct expr *value, unsigned level);
struct available *placer_note(struct placer *placer, struct expr *value, unsigned level);

/* Declares a let in the frame at `level`, and returns a use of it. */
struct expr *placer_let(struct placer *placer, unsigned level, struct symbol *symbol,
                        struct expr *value);
