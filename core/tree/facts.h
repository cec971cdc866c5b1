/* What is known of an integer without running the kernel: its range and its zero bits. */
#pragma once

#include "core/number/value.h"

struct facts {
    wide low; /* both ends included */
    wide high;
    uint64_t zeros; /* bits that are 0 once the value is extended to 64 bits */
};

struct facts facts_range(wide low, wide high);

/* Any value of a ranged dtype; no meaning for another. */
struct facts facts_of_type(enum dtype type);

/* Either one. */
struct facts facts_join(struct facts a, struct facts b);

unsigned facts_trailing_zeros(struct facts facts);

/* Whether no bit can be set in both, which makes `|` and `^` the same as `+`. */
static inline bool facts_disjoint(struct facts a, struct facts b) {
    return (a.zeros | b.zeros) == UINT64_MAX;
}

static inline bool facts_within(struct facts facts, wide low, wide high) {
    return facts.low >= low && facts.high <= high;
}

/* The facts of an operation on ranged arguments with a ranged result. *exact tells that the result
 * is the mathematical one: nothing wrapped, or wrapping would have been undefined. */
struct facts facts_apply(enum op op, enum dtype type, const struct facts *args, bool *exact);
