/* A counted loop gets closed forms, so that its last iteration costs no more than its first. Any
 * other is unrolled, but only in the registers that an address or a condition asks for. */
#include "core/findings/loop.h"

enum { MOST_PATTERN_DEPTH = 12, MOST_COPY_DEPTH = 100 };

static bool is_invariant(const struct term *term, const struct loop *loop) {
    return term->newest_loop < loop->id;
}

struct term *loop_carry(struct arena *arena, const struct loop *loop, struct term *start) {
    struct carried *carried = ARENA_NEW(arena, struct carried);
    *carried = (struct carried){.loop = loop, .start = start};
    return term_new(arena, (struct term){.kind = TERM_CARRIED,
                                         .bits = start->bits,
                                         .newest_loop = loop->id,
                                         .carried = carried});
}

/* What `sum` adds to `carried`, or nullptr if that is not the same in each iteration. */
static struct term *find_step(struct arena *arena, struct term *sum, const struct term *carried,
                              unsigned depth) {
    if (sum == carried)
        return term_constant(arena, 0, sum->bits);
    bool adds = term_does(sum, DO_ADD);
    if (depth == MOST_PATTERN_DEPTH || (!adds && !term_does(sum, DO_SUBTRACT)))
        return nullptr;
    const struct loop *loop = carried->carried->loop;
    bool swapped = adds && is_invariant(sum->args[0], loop);
    struct term *added = sum->args[!swapped];
    struct term *step = is_invariant(added, loop)
                            ? find_step(arena, sum->args[swapped], carried, depth + 1)
                            : nullptr;
    return step ? term_binary(arena, sum->operation.action, true, step, added) : nullptr;
}

void loop_close_carried(struct arena *arena, struct term *term, struct term *next) {
    struct carried *carried = term->carried;
    carried->next = next;
    carried->step = term->bits > 1 ? find_step(arena, next, term, 0) : nullptr;
    if (!carried->step)
        return;
    struct term *count = term_resize(arena, carried->loop->iteration, term->bits, true);
    carried->formula = term_binary(arena, DO_ADD, true, carried->start,
                                   term_binary(arena, DO_MULTIPLY, true, count, carried->step));
}

/* start + iteration * step; both nullptr for a term of another shape. */
struct line {
    struct term *start;
    struct term *step;
};

static struct line find_line(struct arena *arena, struct term *term, const struct loop *loop,
                             unsigned depth) {
    if (is_invariant(term, loop))
        return (struct line){term, term_constant(arena, 0, term->bits)};
    if (term->kind == TERM_CARRIED && term->carried->loop == loop && term->carried->step)
        return (struct line){term->carried->start, term->carried->step};
    bool scales = (term_does(term, DO_MULTIPLY) || term_does(term, DO_SHIFT_LEFT)) &&
                  is_invariant(term->args[1], loop);
    if (depth == MOST_PATTERN_DEPTH / 2 ||
        (!scales && !term_does(term, DO_ADD) && !term_does(term, DO_SUBTRACT)))
        return (struct line){};
    struct line a = find_line(arena, term->args[0], loop, depth + 1);
    struct line b = find_line(arena, term->args[1], loop, depth + 1);
    if (!a.start || !b.start)
        return (struct line){};
    return (struct line){term_apply(arena, term->operation, a.start, b.start),
                         term_apply(arena, term->operation, a.step, scales ? b.start : b.step)};
}

/* How far `step` goes before the iteration at hand, in 64 bits. */
static struct term *distance_before(struct arena *arena, struct term *step,
                                    const struct loop *loop) {
    return term_binary(arena, DO_MULTIPLY, true,
                       term_with_constant(arena, DO_ADD, true, loop->iteration, -1),
                       term_resize(arena, step, ALL_BITS, true));
}

/* The two have not met yet if the gap between them has not closed. */
static struct term *stayed_apart(struct arena *arena, struct line a, struct line b,
                                 const struct loop *loop) {
    struct term *step = term_binary(arena, DO_SUBTRACT, true, a.step, b.step);
    if (step->kind != TERM_CONSTANT || !step->constant)
        return nullptr;
    struct term *gap = term_binary(arena, DO_SUBTRACT, true, b.start, a.start);
    gap = term_resize(arena, gap, ALL_BITS, true);
    struct term *gone = distance_before(arena, step, loop);
    return step->constant > 0 ? term_binary(arena, DO_LESS, true, gone, gap)
                              : term_binary(arena, DO_LESS, true, gap, gone);
}

/* The line's value in the iteration before. Adds to *unwrapped that it got there in one stretch. */
static struct term *value_before(struct arena *arena, struct line line, bool is_signed,
                                 const struct loop *loop, struct term **unwrapped) {
    if (term_is(line.step, 0))
        return line.start;
    struct term *gone = distance_before(arena, line.step, loop);
    struct term *exact =
        term_binary(arena, DO_ADD, true, term_resize(arena, line.start, ALL_BITS, is_signed), gone);
    unsigned bits = line.start->bits;
    struct term *number = term_binary(arena, DO_TAKE_OFFSET, true, exact, nullptr);
    if (is_signed && bits < ALL_BITS)
        number = term_with_constant(arena, DO_ADD, true, number, INT64_C(1) << (bits - 1));
    if (!is_signed || bits < ALL_BITS)
        *unwrapped =
            term_both(arena, *unwrapped,
                      term_with_constant(arena, DO_LESS, false, number,
                                         bits < ALL_BITS ? INT64_C(1) << bits : INT64_MAX));
    return term_resize(arena, exact, bits, is_signed);
}

/* An order between two lines that holds in two iterations holds in all between them. */
static struct term *stayed_ordered(struct arena *arena, struct operation less, bool wanted,
                                   struct line a, struct line b, const struct loop *loop) {
    struct term *first = term_apply(arena, less, a.start, b.start);
    struct term *held = wanted ? first : term_not(arena, first);
    struct term *left = value_before(arena, a, less.is_signed, loop, &held);
    struct term *right = value_before(arena, b, less.is_signed, loop, &held);
    struct term *last = term_apply(arena, less, left, right);
    return term_both(arena, held, wanted ? last : term_not(arena, last));
}

/* That `test` was `wanted` in every iteration before this one; nullptr if it has no closed form. */
static struct term *held_so_far(struct arena *arena, struct term *test, bool wanted,
                                const struct loop *loop, unsigned depth) {
    if (is_invariant(test, loop))
        return wanted ? test : term_not(arena, test);
    if (depth >= MOST_PATTERN_DEPTH)
        return nullptr;
    if (test->kind == TERM_NOT)
        return held_so_far(arena, test->args[0], !wanted, loop, depth + 1);
    if (test->kind == (wanted ? TERM_BOTH : TERM_EITHER)) {
        /* Chains of conditions lean left, and a full tree of this depth would be too much. */
        struct term *a = held_so_far(arena, test->args[0], wanted, loop, depth + 1);
        struct term *b = a ? held_so_far(arena, test->args[1], wanted, loop, depth + 4) : nullptr;
        return b ? term_both(arena, a, b) : nullptr;
    }
    if (!term_does(test, DO_LESS) && (wanted || !term_does(test, DO_EQUAL)))
        return nullptr;
    struct line a = find_line(arena, test->args[0], loop, 0);
    struct line b = find_line(arena, test->args[1], loop, 0);
    if (!a.start || !b.start)
        return nullptr;
    return term_does(test, DO_LESS) ? stayed_ordered(arena, test->operation, wanted, a, b, loop)
                                    : stayed_apart(arena, a, b, loop);
}

/* The trips of `for (i = a; i < b; i += c)` with constants, the commonest loop; otherwise 0. */
static int64_t count_trips(struct arena *arena, struct term *repeats, const struct loop *loop) {
    if (!term_does(repeats, DO_LESS) || repeats->args[1]->kind != TERM_CONSTANT)
        return 0;
    struct line next = find_line(arena, repeats->args[0], loop, 0);
    if (!next.start || next.start->kind != TERM_CONSTANT || next.step->kind != TERM_CONSTANT)
        return 0;
    int64_t first = next.start->constant, step = next.step->constant;
    int64_t end = repeats->args[1]->constant, most = INT64_C(1) << (MIN(next.step->bits, 32) - 2);
    if (first < 0 || first >= end || end > most || step <= 0 || step > most)
        return 0;
    return 1 + (end - first + step - 1) / step;
}

void loop_close(struct arena *arena, struct loop *loop, struct term *repeats) {
    loop->most_iterations = count_trips(arena, repeats, loop);
    if (loop->most_iterations) {
        loop->reached =
            term_with_constant(arena, DO_LESS, true, loop->iteration, loop->most_iterations);
        return;
    }
    struct term *held = held_so_far(arena, repeats, true, loop, 0);
    loop->most_iterations = held ? INT32_MAX : MOST_UNROLLED;
    if (held) {
        struct term *is_first = term_with_constant(arena, DO_EQUAL, true, loop->iteration, 0);
        loop->reached = term_either(arena, is_first, held);
        return;
    }
    loop->reached = loop_carry(arena, loop, term_constant(arena, true, 1));
    loop->reached->carried->next = term_both(arena, loop->reached, repeats);
}

static struct term *copy_for(struct unroller *unroller, struct term *term, const struct loop *loop,
                             size_t iteration, unsigned depth) {
    struct arena *arena = unroller->copies.arena;
    if (is_invariant(term, loop) || term->kind == TERM_UNKNOWN)
        return term;
    if (term == loop->iteration)
        return term_constant(arena, (int64_t)iteration, term->bits);
    struct carried *carried = term->kind == TERM_CARRIED ? term->carried : nullptr;
    bool is_inner = carried ? carried->loop != loop : term->kind == TERM_ITERATION;
    if (is_inner || !unroller->steps || depth == MOST_COPY_DEPTH)
        return term_unknown(arena, term->bits, nullptr);
    if (carried && !iteration)
        return carried->start;
    const uintptr_t key[] = {(uintptr_t)term, loop->id, iteration};
    struct term *copy = map_get_bytes(&unroller->copies, key, sizeof key);
    if (copy)
        return copy;
    unroller->steps--;
    if (carried) {
        copy = carried->formula ? copy_for(unroller, carried->formula, loop, iteration, depth + 1)
                                : copy_for(unroller, carried->next, loop, iteration - 1, depth + 1);
    } else {
        struct term *args[COUNT_OF(term->args)] = {};
        for (size_t i = 0; i < COUNT_OF(args) && term->args[i]; i++)
            args[i] = copy_for(unroller, term->args[i], loop, iteration, depth + 1);
        copy = term_rebuild(arena, term, args);
    }
    *map_slot_bytes(&unroller->copies, key, sizeof key) = copy;
    return copy;
}

struct term *loop_unroll(struct unroller *unroller, struct carried *carried, size_t iteration) {
    for (size_t done = carried->unrolled.count; done <= iteration; done++)
        VEC_PUSH(unroller->copies.arena, &carried->unrolled,
                 done ? copy_for(unroller, carried->next, carried->loop, done - 1, 0)
                      : carried->start);
    return carried->unrolled.items[iteration];
}
