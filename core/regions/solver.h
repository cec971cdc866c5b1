/* Small systems of linear inequalities over the integers.
 *
 * Fourier-Motzkin elimination does the work. It is exact over the integers when each pair of bounds
 * on the column has a coefficient of 1 (Pugh, "The Omega test"); where it is not, a search decides.
 */
#pragma once

#include "core/number/value.h"

enum { SOLVER_COLUMNS = 24, SOLVER_ROWS = 128 };

typedef uint32_t column_set;

/* The sum of factors[i] * x[i], plus the constant, is at least 0. */
struct row {
    int64_t factors[SOLVER_COLUMNS];
    wide constant;
    column_set columns; /* those whose factor is not 0 */
};

/* Start with problem_clear(). */
struct problem {
    bool contradicted; /* it has no solution */
    bool lossy;        /* a row did not fit and was dropped, so it allows too much */
    size_t count;
    struct row rows[SOLVER_ROWS];
};

enum answer { ANSWER_UNKNOWN, ANSWER_NO, ANSWER_YES };

/* Room to work in, and a ceiling on all the work done with it; past that, answers are unknown. */
struct solver;
struct solver *solver_new(struct arena *arena, size_t steps);
bool solver_spend(struct solver *solver, size_t steps);

void problem_clear(struct problem *problem);
void problem_copy(struct problem *to, const struct problem *from);

/* May change *row, to an equal one in lower terms. */
void problem_add(struct problem *problem, struct row *row);

enum shadow {
    SHADOW_REAL, /* what is left holds wherever there was a solution */
    SHADOW_DARK, /* there was a solution wherever what is left holds */
};

/* Returns whether the two shadows are the same here, so that what is left is exact. */
bool solver_eliminate(struct solver *solver, struct problem *problem, column_set columns,
                      enum shadow shadow);

enum answer solver_satisfiable(struct solver *solver, const struct problem *problem);

/* Lowers `bound`, which no solution's `objective` passes, as far as it can prove. */
wide solver_maximum(struct solver *solver, const struct problem *problem, struct row objective,
                    wide bound);
