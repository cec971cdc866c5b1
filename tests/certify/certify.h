/* Certification holds the instruction table to the assembler. Trials are made from the table
 * itself; each goes through the product as a JSON kernel, and to the assembler as one line of PTX.
 */
#pragma once

#include <jansson.h>

#include "tests/support/trials.h"

enum { TRIAL_OFFSET = 128 };

/* What became of a trial. It lies in memory that all processes share. */
struct verdict {
    bool compiled;        /* through the product, with the instruction in the PTX */
    target_set checked;   /* the targets for which the product accepts it */
    target_set assembled; /* and those for which the assembler does */
    target_set crashed;   /* where NVIDIA's compiler gave no verdict */
    char fault[400];
};

/* Some trials, and a target. */
struct batch {
    struct trial **trials;
    size_t count;
    enum target target;
};

typedef VEC(struct batch) batch_vec;

/* kernel.c */

json_t *trial_kernel(struct arena *arena, const struct trial *trial, const char *name);

/* product.c */

/* On failure, says why in *error. */
bool load_product(struct arena *arena, const char **error);

/* Ignores the target of the batch, and tries them all. */
void check_batch(struct arena *arena, struct batch batch);
void compile_batch(struct arena *arena, struct batch batch);

/* assembler.c */

void assemble_batch(struct arena *arena, struct batch batch);

/* pool.c */

/* Runs each batch in a process of its own, several at once. A batch whose process dies is halved,
 * down to the trial that is to blame. */
void run_batches(struct arena *arena, batch_vec batches, void (*run)(struct arena *, struct batch));

/* `which` is 0 or 1. */
struct batch batch_half(struct batch batch, size_t which);
