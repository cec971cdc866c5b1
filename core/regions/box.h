/* The smallest box around some accesses to one buffer. */
#pragma once

#include "core/regions/walk.h"

struct reach {
    struct linear form;
    const struct assumption *assumed;
};

/* How far the box goes on one side: the largest of forms that could not be ordered. The lower side
 * holds negated indices, so both sides are maxima. */
typedef struct {
    struct reach *items;
    size_t count;
    size_t capacity;
    bool at_edge; /* there were too many, and the buffer's edge stands for them */
} side;

struct box {
    struct symbol *buffer;
    side (*sides)[2]; /* for each dimension, the lower and the upper */
};

/* False if the access turns out never to happen. */
bool box_around(struct walk *walk, const struct access *access, struct box *box);

/* Grows `box`, which may be zeroed, to hold `more`. */
void box_include(struct walk *walk, struct box *box, const struct box *more);

/* Whether that can be proved. */
bool box_contains(struct walk *walk, const struct box *box, const struct box *inner);

/* "A[vi, 0:16]", in the kernel's own arena. */
const char *box_text(struct walk *walk, const struct box *box);
