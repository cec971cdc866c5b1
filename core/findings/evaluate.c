/* Evaluates a term by recursion, reading only the arguments that matter. */
#include "core/findings/evaluate.h"

enum {
    MOST_DEPTH = 400,
    STEPS_FOR_A_LOOP = 3000,
    UNROLLING_AT_LEAST = 2000,
    UNROLLING_PER_INSTRUCTION = 2,
};

struct memo {
    bool has_whole;
    uint64_t epoch;
    struct estimate whole;
    struct estimate latest;
};

static struct estimate evaluate_coordinate(const struct evaluator *evaluator, uint32_t coordinate) {
    struct range range = evaluator->box[coordinate];
    return estimate_range(range.low, evaluator->extent == EXTENT_CORNER ? range.low : range.high,
                          coordinate);
}

/* What is blind on one side can never prove `both`, but the other side may yet prove `either`. */
static struct estimate evaluate_logic(struct evaluator *evaluator, struct term *term) {
    bool deciding = term->kind == TERM_EITHER;
    struct estimate a = evaluator_get(evaluator, term->args[0]);
    if (estimate_is(a, deciding))
        return a;
    struct estimate b = evaluator_get(evaluator, term->args[1]);
    if (estimate_is(b, deciding) || estimate_is_exact(a))
        return b;
    if (estimate_is_exact(b))
        return a;
    if (estimate_is_blind(a) != estimate_is_blind(b))
        return estimate_is_blind(a) == deciding ? b : a;
    return a.varies >= b.varies ? a : b;
}

static struct estimate evaluate_select(struct evaluator *evaluator, struct term *term) {
    struct estimate test = evaluator_get(evaluator, term->args[0]);
    if (estimate_is_exact(test))
        return evaluator_get(evaluator, term->args[test.low ? 1 : 2]);
    struct estimate a = evaluator_get(evaluator, term->args[1]);
    struct estimate b = evaluator_get(evaluator, term->args[2]);
    return estimate_join(a, b, test.varies, term->bits);
}

/* Where the gate is shut nothing can be proved, so a box has the value of where it is open. */
static struct estimate evaluate_gate(struct evaluator *evaluator, struct term *term) {
    struct estimate open = evaluator_get(evaluator, term->args[0]);
    if (!estimate_may_be_proved(open))
        return estimate_unknown(term->bits);
    evaluator->gate = MAX(evaluator->gate, open.varies);
    return evaluator_get(evaluator, term->args[1]);
}

static struct estimate evaluate_remainder(struct evaluator *evaluator, struct term *term) {
    struct estimate value = evaluator_get(evaluator, term->args[0]);
    struct estimate dividend = evaluator_get(evaluator, term->args[1]);
    if (!value.varies || estimate_is_blind(value) || value.origin || dividend.origin)
        return value;
    evaluator->gate = MAX(evaluator->gate, value.varies);
    value.low = term->operation.is_signed && dividend.low < 0 ? 1 - term->constant : 0;
    value.high = term->constant - 1;
    return value;
}

/* Iterations past those that can be followed do not count. */
static struct estimate evaluate_carried(struct evaluator *evaluator, struct term *term) {
    struct carried *carried = term->carried;
    if (carried->formula)
        return evaluator_get(evaluator, carried->formula);
    struct estimate iterations = evaluator_get(evaluator, carried->loop->iteration);
    struct estimate all = estimate_unknown(term->bits);
    int64_t at = iterations.low;
    for (; at <= iterations.high && at < MOST_UNROLLED; at++) {
        struct estimate one =
            evaluator_get(evaluator, loop_unroll(&evaluator->unroller, carried, (size_t)at));
        if (!one.knowable && !one.origin)
            break;
        all = at == iterations.low ? one : estimate_join(all, one, iterations.varies, term->bits);
        if (term == carried->loop->reached && estimate_is(one, false))
            return all;
    }
    if (at > iterations.low && at <= iterations.high)
        evaluator->gate = MAX(evaluator->gate, iterations.varies);
    return all;
}

static struct estimate compute(struct evaluator *evaluator, struct term *term) {
    struct estimate value = estimate_constant(0);
    switch (term->kind) {
    case TERM_UNKNOWN: return estimate_unknown(term->bits);
    case TERM_CONSTANT: return estimate_constant(term->constant);
    case TERM_COORDINATE: return evaluate_coordinate(evaluator, (uint32_t)term->constant);
    case TERM_ITERATION:
        return evaluate_coordinate(evaluator, loop_coordinate(evaluator, term->loop));
    case TERM_POINTER:
        value.origin = term->origin;
        value.form = (enum form)term->constant;
        break;
    case TERM_OPERATION:
        if (term->args[1])
            value = evaluator_get(evaluator, term->args[1]);
        return estimate_apply(term->operation, evaluator_get(evaluator, term->args[0]), value);
    case TERM_BOTH:
    case TERM_EITHER: return evaluate_logic(evaluator, term);
    case TERM_NOT:
        value = evaluator_get(evaluator, term->args[0]);
        return estimate_is_exact(value) ? estimate_constant(!value.low) : value;
    case TERM_SELECT: return evaluate_select(evaluator, term);
    case TERM_GATE: return evaluate_gate(evaluator, term);
    case TERM_REMAINDER: return evaluate_remainder(evaluator, term);
    case TERM_CARRIED: return evaluate_carried(evaluator, term);
    }
    return value;
}

static const struct estimate *recall(const struct evaluator *evaluator, const struct term *term) {
    const struct memo *memo = term->memo;
    bool is_whole = evaluator->extent == EXTENT_WHOLE;
    bool is_unchanged =
        evaluator->extent == EXTENT_BOX && !(term->coordinates & evaluator->narrowed);
    if (memo->has_whole &&
        (is_whole || is_unchanged || (estimate_is_exact(memo->whole) && !memo->whole.gate)))
        return &memo->whole;
    return !is_whole && memo->epoch == evaluator->epoch ? &memo->latest : nullptr;
}

struct estimate evaluator_get(struct evaluator *evaluator, struct term *term) {
    if (term->kind < TERM_OPERATION)
        return compute(evaluator, term);
    if (!term->memo)
        term->memo = ARENA_NEW(evaluator->arena, struct memo);
    struct memo *memo = term->memo;
    const struct estimate *known = recall(evaluator, term);
    if (known) {
        evaluator->gate = MAX(evaluator->gate, known->gate);
        return *known;
    }
    bool is_whole = evaluator->extent == EXTENT_WHOLE;
    if (evaluator->depth == MOST_DEPTH || (!is_whole && !evaluator->steps))
        return estimate_unknown(term->bits);
    evaluator->steps -= !is_whole;
    uint32_t outer_gate = evaluator->gate;
    evaluator->gate = 0;
    evaluator->depth++;
    struct estimate value = compute(evaluator, term);
    evaluator->depth--;
    value.gate = evaluator->gate;
    evaluator->gate = MAX(outer_gate, value.gate);
    *(is_whole ? &memo->whole : &memo->latest) = value;
    memo->has_whole |= is_whole;
    memo->epoch = is_whole ? 0 : evaluator->epoch;
    return value;
}

void evaluator_look_at(struct evaluator *evaluator, enum extent extent) {
    evaluator->extent = extent;
    evaluator->epoch++;
}

static bool may_reach(struct evaluator *evaluator, const struct loop *loop, int64_t iteration) {
    evaluator->box[loop_coordinate(evaluator, loop)] = (struct range){iteration, iteration};
    evaluator_look_at(evaluator, EXTENT_BOX);
    return estimate_may_be_proved(evaluator_get(evaluator, loop->reached));
}

/* Gallops, then bisects. Too low an answer only hides faults. */
static int64_t last_iteration(struct evaluator *evaluator, const struct loop *loop) {
    int64_t reached = 0, beyond = 1;
    evaluator->steps = STEPS_FOR_A_LOOP;
    if (term_does(loop->reached, DO_LESS)) /* it is counted */
        return loop->most_iterations - 1;
    while (beyond < loop->most_iterations && may_reach(evaluator, loop, beyond)) {
        reached = beyond;
        beyond = MIN(beyond * 8, loop->most_iterations);
    }
    while (beyond - reached > 1) {
        int64_t middle = reached + (beyond - reached) / 2;
        *(may_reach(evaluator, loop, middle) ? &reached : &beyond) = middle;
    }
    return reached;
}

struct evaluator evaluator_new(struct arena *arena, const struct trace *trace) {
    struct evaluator evaluator = {
        .arena = arena,
        .box = ARENA_ARRAY(arena, struct range, FIRST_LOOP + trace->loops.count),
        .loop_count = trace->loops.count,
        .unroller = {{.arena = arena},
                     UNROLLING_AT_LEAST + UNROLLING_PER_INSTRUCTION * trace->instructions},
    };
    for (unsigned axis = 0; axis < 3; axis++) {
        evaluator.box[THREAD_X + axis].high = trace->shape.block[axis] - 1;
        evaluator.box[BLOCK_X + axis].high = trace->shape.grid[axis] - 1;
    }
    VEC_EACH (loop, &trace->loops) {
        int64_t last = last_iteration(&evaluator, *loop);
        evaluator.box[loop_coordinate(&evaluator, *loop)] = (struct range){0, last};
    }
    return evaluator;
}
