#include "core/regions/solver.h"

#include <string.h>

enum { MOST_GUESSES = 4000, MOST_STRIDES = 70, GLIMPSE = 32 };

/* Products of these, and sums of such products, stay far inside 128 bits. */
#define MOST_FACTOR ((wide)1 << 40)
#define MOST_VALUE ((wide)1 << 80)

#define COLUMN_EACH(column, set)         \
    for (size_t left_ = (set), (column); \
         left_ && ((column) = (size_t)__builtin_ctzl(left_), true); left_ &= left_ - 1)

/* The rows that bounded a column when it was eliminated. */
struct level {
    size_t column;
    size_t count;
    struct row rows[SOLVER_ROWS];
};

struct solver {
    size_t steps;
    size_t guesses;
    struct problem scratch;
    struct problem probe;
    struct level levels[SOLVER_COLUMNS];
    wide values[SOLVER_COLUMNS];
};

struct solver *solver_new(struct arena *arena, size_t steps) {
    struct solver *solver = ARENA_NEW(arena, struct solver);
    solver->steps = steps;
    return solver;
}

bool solver_spend(struct solver *solver, size_t steps) {
    solver->steps -= steps < solver->steps ? steps : solver->steps;
    return solver->steps > 0;
}

void problem_clear(struct problem *problem) {
    problem->contradicted = problem->lossy = false;
    problem->count = 0;
}

void problem_copy(struct problem *to, const struct problem *from) {
    memcpy(to, from, offsetof(struct problem, rows) + from->count * sizeof(struct row));
}

/* Rounding the constant down is what makes this tighter than it is over the reals. */
static void reduce(struct row *row) {
    wide common = 0;
    COLUMN_EACH (i, row->columns)
        common =
            wide_abs(row->factors[i]) == 1 || common == 1 ? 1 : wide_gcd(common, row->factors[i]);
    if (common <= 1)
        return;
    COLUMN_EACH (i, row->columns)
        row->factors[i] /= (int64_t)common;
    row->constant = wide_floordiv(row->constant, common);
}

void problem_add(struct problem *problem, struct row *row) {
    if (!row->columns) {
        problem->contradicted |= row->constant < 0;
        return;
    }
    reduce(row);
    for (struct row *other = problem->rows; other < problem->rows + problem->count; other++) {
        if (other->columns == row->columns &&
            memcmp(other->factors, row->factors, sizeof row->factors) == 0) {
            other->constant = wide_max(wide_min(other->constant, row->constant), -MOST_VALUE);
            return;
        }
    }
    bool fits = problem->count < SOLVER_ROWS && wide_abs(row->constant) <= MOST_VALUE;
    COLUMN_EACH (i, row->columns)
        fits &= wide_abs(row->factors[i]) <= MOST_FACTOR;
    if (fits)
        problem->rows[problem->count++] = *row;
    problem->lossy |= !fits;
}

/* Adds what follows from a lower and an upper bound on a column, without that column. */
static void combine(struct problem *problem, const struct row *lower, const struct row *upper,
                    size_t column, enum shadow shadow) {
    wide a = lower->factors[column];
    wide b = -upper->factors[column];
    struct row sum = {.constant = b * lower->constant + a * upper->constant -
                                  (shadow == SHADOW_DARK ? (a - 1) * (b - 1) : 0)};
    COLUMN_EACH (i, lower->columns | upper->columns) {
        wide factor = b * lower->factors[i] + a * upper->factors[i];
        if (wide_abs(factor) > INT64_MAX) {
            problem->lossy = true;
            return;
        }
        sum.factors[i] = (int64_t)factor;
        sum.columns |= (column_set)(factor != 0) << i;
    }
    problem_add(problem, &sum);
}

static void eliminate(struct solver *solver, struct problem *problem, struct level *level,
                      enum shadow shadow) {
    size_t column = level->column;
    size_t kept = 0;
    level->count = 0;
    for (size_t i = 0; i < problem->count; i++) {
        if (problem->rows[i].factors[column])
            level->rows[level->count++] = problem->rows[i];
        else if (kept++ != i)
            problem->rows[kept - 1] = problem->rows[i];
    }
    problem->count = kept;
    const struct row *end = level->rows + level->count;
    for (const struct row *lower = level->rows; lower < end; lower++) {
        for (const struct row *upper = level->rows; upper < end && lower->factors[column] > 0;
             upper++) {
            if (upper->factors[column] > 0)
                continue;
            if (solver_spend(solver, 1 + problem->count / 8))
                combine(problem, lower, upper, column, shadow);
            else
                problem->lossy = true;
        }
    }
}

struct choice {
    size_t column; /* SOLVER_COLUMNS if no row has any of the columns */
    bool exact;
};

/* An exact column if there is one, and among those the one that makes the fewest rows. */
static struct choice choose_column(const struct problem *problem, column_set columns) {
    struct side {
        uint8_t rows;
        bool steep;
    } sides[SOLVER_COLUMNS][2] = {};
    column_set present = 0;
    for (const struct row *row = problem->rows; row < problem->rows + problem->count; row++) {
        present |= row->columns & columns;
        COLUMN_EACH (i, row->columns & columns) {
            sides[i][row->factors[i] > 0].rows++;
            sides[i][row->factors[i] > 0].steep |= row->factors[i] > 1 || row->factors[i] < -1;
        }
    }
    struct choice best = {SOLVER_COLUMNS, true};
    int least = INT32_MAX;
    COLUMN_EACH (i, present) {
        bool exact = !sides[i][0].steep || !sides[i][1].steep;
        int cost = sides[i][0].rows * sides[i][1].rows + (exact ? 0 : SOLVER_ROWS * SOLVER_ROWS);
        if (cost < least) {
            best = (struct choice){i, exact};
            least = cost;
        }
    }
    return best;
}

static column_set columns_of(const struct level *level) {
    column_set columns = 0;
    for (const struct row *row = level->rows; row < level->rows + level->count; row++)
        columns |= row->columns;
    return columns;
}

/* Returns how many levels a search must cover: all from the first inexact one on. */
static size_t eliminate_all(struct solver *solver, struct problem *problem, column_set columns,
                            enum shadow shadow) {
    size_t kept = 0;
    column_set searched = 0;
    while (!problem->contradicted) {
        struct choice choice = choose_column(problem, columns);
        if (choice.column == SOLVER_COLUMNS)
            break;
        struct level *level = &solver->levels[kept];
        level->column = choice.column;
        eliminate(solver, problem, level, shadow);
        if (kept || !choice.exact) {
            kept++;
            searched = (searched | columns_of(level)) & ~((column_set)1 << level->column);
        }
    }
    /* A column that cancelled out has no bounds of its own, but still needs a value. */
    COLUMN_EACH (column, searched) {
        solver->levels[kept].column = column;
        solver->levels[kept++].count = 0;
    }
    return kept;
}

bool solver_eliminate(struct solver *solver, struct problem *problem, column_set columns,
                      enum shadow shadow) {
    return !eliminate_all(solver, problem, columns, shadow) && !problem->lossy;
}

/* Gives values to the columns of the first `depth` levels, the last eliminated first. */
static enum answer search(struct solver *solver, size_t depth) {
    if (!depth)
        return ANSWER_YES;
    const struct level *level = &solver->levels[depth - 1];
    wide *value = &solver->values[level->column];
    wide low = -MOST_VALUE;
    wide high = MOST_VALUE;
    *value = 0;
    for (const struct row *row = level->rows; row < level->rows + level->count; row++) {
        wide rest = row->constant;
        COLUMN_EACH (i, row->columns)
            rest += row->factors[i] * solver->values[i];
        wide factor = row->factors[level->column];
        if (factor > 0)
            low = wide_max(low, -wide_floordiv(rest, factor));
        else
            high = wide_min(high, wide_floordiv(rest, -factor));
    }
    bool endless = low == -MOST_VALUE || high == MOST_VALUE;
    if (endless) {
        low = low == -MOST_VALUE ? wide_min(high, GLIMPSE) - GLIMPSE : low;
        high = low + GLIMPSE;
    }
    for (*value = low; *value <= high; ++*value) {
        if (!solver->guesses-- || !solver_spend(solver, 1))
            return ANSWER_UNKNOWN;
        enum answer answer = search(solver, depth - 1);
        if (answer != ANSWER_NO)
            return answer;
    }
    return endless ? ANSWER_UNKNOWN : ANSWER_NO;
}

enum answer solver_satisfiable(struct solver *solver, const struct problem *problem) {
    struct problem *rest = &solver->scratch;
    problem_copy(rest, problem);
    size_t depth = eliminate_all(solver, rest, UINT32_MAX, SHADOW_REAL);
    if (rest->contradicted)
        return ANSWER_NO;
    memset(solver->values, 0, sizeof solver->values);
    solver->guesses = MOST_GUESSES;
    return rest->lossy ? ANSWER_UNKNOWN : search(solver, depth);
}

static bool may_reach(struct solver *solver, const struct problem *problem, struct row objective,
                      wide value) {
    problem_copy(&solver->probe, problem);
    objective.constant -= value;
    problem_add(&solver->probe, &objective);
    return solver_satisfiable(solver, &solver->probe) != ANSWER_NO;
}

/* Steps down from the bound in growing strides, then halves the gap. The bound is usually right. */
wide solver_maximum(struct solver *solver, const struct problem *problem, struct row objective,
                    wide bound) {
    wide reached = bound;
    unsigned probes = 0;
    for (wide stride = 1; !may_reach(solver, problem, objective, reached); stride *= 2) {
        if (++probes > MOST_STRIDES)
            return bound;
        bound = reached - 1;
        reached -= stride;
    }
    while (reached < bound) {
        wide middle = reached + (bound - reached + 1) / 2;
        if (may_reach(solver, problem, objective, middle))
            reached = middle;
        else
            bound = middle - 1;
    }
    return bound;
}
