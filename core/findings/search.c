/* Branch and bound. A box that may hold a fault is halved, the low half first, so the witness is an
 * early one. Boxes only steer: a witness is always confirmed by evaluating its one execution. */
#include "core/findings/search.h"

enum {
    OWN_STEPS = 200,
    MOST_STEPS = 12000,
    SPARE_STEPS_AT_LEAST = 16000,
    SPARE_STEPS_PER_INSTRUCTION = 4,
    STEPS_FOR_A_CORNER = 1000,
    MOST_HALVINGS = 300,
};

struct hunt {
    struct evaluator *evaluator;
    const struct question *question;
    struct witness *witness;
    unsigned depth;
};

/* What a box says of the question. */
struct outlook {
    enum verdict verdict;
    uint32_t narrow; /* the coordinate that stands most in the way of a proof, or 0 */
    struct estimate subject;
    int64_t bytes;
};

/* Returns false if the condition cannot be proved in the box. */
static bool weigh(struct evaluator *evaluator, struct term *condition, uint32_t *undecided) {
    struct estimate value = evaluator_get(evaluator, condition);
    *undecided = MAX(*undecided, estimate_is_exact(value) ? 0 : value.varies);
    return estimate_may_be_proved(value);
}

static struct outlook look(const struct hunt *hunt, enum extent extent) {
    struct evaluator *evaluator = hunt->evaluator;
    const struct use *use = hunt->question->use;
    evaluator_look_at(evaluator, extent);
    evaluator->gate = 0;
    struct outlook outlook = {.subject = evaluator_get(evaluator, use->subject)};
    struct estimate bytes = estimate_constant(use->spec->address.bytes);
    if (use->bytes)
        bytes = estimate_as_number(evaluator_get(evaluator, use->bytes), 32);
    outlook.bytes = MAX(1, estimate_is_blind(bytes) ? bytes.low : bytes.high);
    if (outlook.subject.origin == &origin_mixed)
        outlook.verdict = estimate_is_blind(outlook.subject) ? VERDICT_CLEAN : VERDICT_OPEN;
    else
        outlook.verdict = hunt->question->judge(hunt->question, outlook.subject, outlook.bytes);
    if (!outlook.verdict)
        return outlook;

    bool may_happen = weigh(evaluator, use->happens, &outlook.narrow);
    for (const struct loop *loop = use->loop; loop && may_happen; loop = loop->parent)
        may_happen = weigh(evaluator, loop->entered, &outlook.narrow) &&
                     weigh(evaluator, loop->reached, &outlook.narrow);
    if (!may_happen)
        outlook.verdict = VERDICT_CLEAN;
    else if (outlook.narrow)
        outlook.verdict = VERDICT_OPEN;
    else
        outlook.narrow = MAX(MAX(outlook.subject.varies, bytes.varies), evaluator->gate);
    return outlook;
}

static bool try_corner(const struct hunt *hunt) {
    const struct evaluator *evaluator = hunt->evaluator;
    struct outlook outlook = look(hunt, EXTENT_CORNER);
    if (outlook.verdict != VERDICT_FAULTY)
        return false;
    struct witness *witness = hunt->witness;
    *witness =
        (struct witness){hunt->question->use, .subject = outlook.subject, .bytes = outlook.bytes};
    for (unsigned axis = 0; axis < 3; axis++) {
        witness->thread[axis] = evaluator->box[THREAD_X + axis].low;
        witness->block[axis] = evaluator->box[BLOCK_X + axis].low;
    }
    for (const struct loop *loop = witness->use->loop;
         loop && witness->loop_count < MOST_WITNESS_LOOPS; loop = loop->parent)
        witness->iterations[witness->loop_count++] =
            evaluator->box[loop_coordinate(evaluator, loop)].low;
    return true;
}

static bool hunt_in(struct hunt *hunt, struct outlook outlook) {
    struct evaluator *evaluator = hunt->evaluator;
    if (!outlook.verdict || !evaluator->steps)
        return false;
    evaluator->steps--;
    if (outlook.verdict == VERDICT_FAULTY && try_corner(hunt))
        return true;
    struct range *range = &evaluator->box[outlook.narrow];
    struct range whole = *range;
    if (whole.low == whole.high || hunt->depth == MOST_HALVINGS)
        return false;
    /* Halves that start at a power of two keep more bits constant. */
    int64_t half = INT64_C(1) << (63 - __builtin_clzll((uint64_t)(whole.low ^ whole.high)));
    int64_t middle = whole.high & -half;
    const struct range halves[] = {{whole.low, middle - 1}, {middle, whole.high}};
    bool found = false;
    uint8_t narrowed = evaluator->narrowed;
    evaluator->narrowed |= coordinate_bit(outlook.narrow);
    hunt->depth++;
    for (size_t i = 0; i < COUNT_OF(halves) && !found; i++) {
        *range = halves[i];
        found = hunt_in(hunt, look(hunt, EXTENT_BOX));
    }
    hunt->depth--;
    evaluator->narrowed = narrowed;
    *range = whole;
    return found;
}

/* A search that ran out of steps has not seen the far end, where bounds are most often passed. */
static bool try_last_execution(const struct hunt *hunt, const struct loop *loop, uint32_t axis) {
    struct evaluator *evaluator = hunt->evaluator;
    if (!loop && axis == FIRST_LOOP)
        return try_corner(hunt);
    struct range *range = &evaluator->box[loop ? loop_coordinate(evaluator, loop) : axis];
    int64_t low = range->low;
    range->low = range->high;
    bool found = try_last_execution(hunt, loop ? loop->parent : nullptr, loop ? axis : axis + 1);
    range->low = low;
    return found;
}

bool search_witness(struct searcher *searcher, const struct question *question,
                    struct witness *witness) {
    struct evaluator *evaluator = &searcher->evaluator;
    struct hunt hunt = {evaluator, question, witness, 0};
    struct outlook outlook = look(&hunt, EXTENT_WHOLE);
    if (!outlook.verdict)
        return false;
    size_t borrowed = MIN(searcher->spare_steps / 2, MOST_STEPS);
    evaluator->steps = OWN_STEPS + borrowed;
    bool found = hunt_in(&hunt, outlook);
    searcher->spare_steps -= borrowed - MIN(borrowed, evaluator->steps);
    if (found || evaluator->steps)
        return found;
    evaluator->steps = STEPS_FOR_A_CORNER;
    return try_last_execution(&hunt, question->use->loop, THREAD_X);
}

struct estimate search_overview(struct searcher *searcher, const struct use *use) {
    evaluator_look_at(&searcher->evaluator, EXTENT_WHOLE);
    return evaluator_get(&searcher->evaluator, use->subject);
}

struct searcher searcher_new(struct arena *arena, const struct trace *trace) {
    return (struct searcher){evaluator_new(arena, trace),
                             SPARE_STEPS_AT_LEAST +
                                 SPARE_STEPS_PER_INSTRUCTION * trace->instructions};
}
