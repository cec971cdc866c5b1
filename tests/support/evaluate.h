/* A plain evaluation of a kernel tree, before or after the passes: one thread after another, each
 * statement as it stands. Of the instructions it knows `ld` and `st`. */
#pragma once

#include "core/tree/tree.h"

struct evaluation {
    struct kernel *kernel;
    /* One for each parameter: a scalar's value, or a buffer's bytes, which are changed in place. */
    void **args;
    /* For a tree after the passes: an overflow is a fault only if its result is used. */
    bool speculates;
    /* Each may be nullptr. `element` is a flat index into no view; a nullptr `scope` is the whole
     * launch.
     */
    void (*on_access)(struct evaluation *evaluation, const struct symbol *buffer, size_t element,
                      bool writes);
    void (*on_scope)(struct evaluation *evaluation, const struct stmt *scope, bool enters);
    void *owner;
    struct machine *machine;
};

/* The checked tree of a script's one kernel, which must have no errors. */
struct kernel *checked_kernel(struct arena *arena, const char *script);

/* Arguments for a kernel of generate_kernel(): modest numbers, but any bits in unsigned buffers. */
void **random_arguments(struct arena *arena, const struct kernel *kernel, uint64_t seed);

/* nullptr, or why the kernel's result is undefined. A NaN counts as that, since its bits are. */
const char *evaluate(struct evaluation *evaluation);

/* For the callbacks: the latest symbol of that name, or nullptr, and the value of a scalar. */
struct symbol *evaluation_find(const struct evaluation *evaluation, const char *name);
wide evaluation_value(const struct evaluation *evaluation, const struct symbol *scalar);

/* Turns indices into a view into those into the buffer under it, which it returns. */
struct symbol *evaluation_resolve(const struct evaluation *evaluation, struct symbol *buffer,
                                  wide *indices);

/* The element's value, with no callback; false if it is outside the buffer. */
bool evaluation_peek(struct evaluation *evaluation, struct symbol *buffer, const wide *indices,
                     wide *bits);
