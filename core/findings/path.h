/* The condition under which a thread gets to a point of a function. */
#pragma once

#include "core/findings/term.h"

/* Paths form a tree in which each implies its parent.
 *
 * `c or not c` is undecided when c is, so paths that meet again have to be recognised. Each has a
 * weight, which a branch divides at random: where the weights that meet add up to that of their
 * common ancestor, nothing has gone elsewhere (or sums of 64 random bits have collided). */
struct path_condition {
    struct term *term; /* within one iteration of the innermost loop */
    uint64_t weight;
    uint32_t depth;
    const struct path_condition *parent;
    const struct path_condition *skip; /* an ancestor, for searches in logarithmic time */
};

struct paths {
    struct arena *arena;
    uint64_t seed;
};

uint64_t path_new_weight(struct paths *paths);

/* `parent` is nullptr for the start of a kernel. */
const struct path_condition *path_new(struct paths *paths, const struct path_condition *parent,
                                      struct term *term, uint64_t weight);

/* Returns the part of *rest in which `test` holds, and leaves the other there. nullptr is a path
 * that no thread takes, here and below. */
const struct path_condition *path_branch(struct paths *paths, const struct path_condition **rest,
                                         struct term *test);
const struct path_condition *path_join(struct paths *paths, const struct path_condition *a,
                                       const struct path_condition *b);
bool path_implies(const struct path_condition *path, const struct path_condition *ancestor);
