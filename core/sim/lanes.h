/* The 32 lanes of a warp, and loops over them that a compiler can turn into vector code. */
#pragma once

#include <stdint.h>
#include <string.h>

enum { LANES = 32 };

typedef uint32_t lanes; /* a set of them */
typedef uint64_t row[LANES];

#define ALL_LANES UINT32_MAX
#define LANE_BIT(lane) ((lanes)1 << (lane))
#define FIRST_LANE(set) ((unsigned)__builtin_ctz(set))
#define LANE_EACH(lane, set)                    \
    for (lanes lane##_left = (set), (lane) = 0; \
         lane##_left && ((lane) = FIRST_LANE(lane##_left), true); lane##_left &= lane##_left - 1)

/* A function that is also compiled for AVX2, with all that it calls; the loader picks one. The
 * sanitized build has only the plain one, so the tests run both. */
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_ADDRESS__)
#define VECTORISED __attribute__((target_clones("arch=x86-64-v3", "default"), flatten))
#else
#define VECTORISED
#endif

#ifdef __clang__
#define INDEPENDENT
#else
#define INDEPENDENT _Pragma("GCC ivdep")
#endif

/* Every lane, in any order: none may read what another writes. */
#define LANE_ALL(lane) INDEPENDENT for (size_t(lane) = 0; (lane) < LANES; (lane)++)

/* The same for a set, with a loop of its own for the whole warp. */
#define LANE_DO(lane, set, ...)   \
    do {                          \
        if ((set) == ALL_LANES) { \
            LANE_ALL (lane)       \
                __VA_ARGS__;      \
        } else {                  \
            LANE_EACH (lane, set) \
                __VA_ARGS__;      \
        }                         \
    } while (0)

/* All ones or all zeros. To choose with these keeps a loop free of branches. */
static inline uint64_t ones_if(uint64_t bit) {
    return -bit;
}

static inline void row_put(uint64_t *out, const uint64_t *values, lanes mask) {
    if (mask == ALL_LANES)
        LANE_ALL (lane)
            out[lane] = values[lane];
    else
        LANE_ALL (lane)
            out[lane] ^= (out[lane] ^ values[lane]) & ones_if((uint64_t)mask >> lane & 1);
}

/* The lanes whose bits under `mask` are those of `wanted`. */
static inline lanes row_matches(const uint64_t *values, uint64_t mask, uint64_t wanted) {
    uint64_t found = 0;
    LANE_ALL (lane)
        found |= (uint64_t)(((values[lane] ^ wanted) & mask) == 0) << lane;
    return (lanes)found;
}
