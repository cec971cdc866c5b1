/* The GPUs that ptxd compiles for. `a` adds what only that exact GPU has, `f` what its family has.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* X(name, compute capability, suffix, most shared memory a block can have in KiB), oldest first. */
#define TARGETS(X)         \
    X(75, 75, 0, 64)       \
    X(80, 80, 0, 163)      \
    X(86, 86, 0, 99)       \
    X(87, 87, 0, 163)      \
    X(88, 88, 0, 99)       \
    X(89, 89, 0, 99)       \
    X(90, 90, 0, 227)      \
    X(90a, 90, 'a', 227)   \
    X(100, 100, 0, 227)    \
    X(100f, 100, 'f', 227) \
    X(100a, 100, 'a', 227) \
    X(103, 103, 0, 227)    \
    X(103f, 103, 'f', 227) \
    X(103a, 103, 'a', 227) \
    X(110, 110, 0, 227)    \
    X(110f, 110, 'f', 227) \
    X(110a, 110, 'a', 227) \
    X(120, 120, 0, 99)     \
    X(120f, 120, 'f', 99)  \
    X(120a, 120, 'a', 99)  \
    X(121, 121, 0, 99)     \
    X(121f, 121, 'f', 99)  \
    X(121a, 121, 'a', 99)

#define TARGET_ENUMERATOR(name, sm, suffix, shared_kib) TARGET_##name,
enum target { TARGETS(TARGET_ENUMERATOR) TARGET_COUNT };
#undef TARGET_ENUMERATOR

enum { WARP_SIZE = 32 };

struct target_info {
    const char *name; /* "sm_90a" */
    int sm;           /* 90 */
    char suffix;      /* 'a', 'f' or 0 */
    size_t shared_bytes;
};

typedef uint32_t target_set;

#define TARGET_BIT(target) ((target_set)1 << (target))
#define TARGETS_ALL (TARGET_BIT(TARGET_COUNT) - 1)
#define TARGETS_FROM(target) (TARGETS_ALL & ~(TARGET_BIT(target) - 1))
#define TARGET_EACH(each, set)                                  \
    for (enum target each = 0; (each) < TARGET_COUNT; (each)++) \
        if (TARGET_BIT(each) & (set))

/* CUDA C++ Programming Guide, "Technical Specifications"; the same for every target. */
extern const unsigned most_threads[3];
extern const unsigned most_blocks[3];
enum { MOST_BLOCK_THREADS = 1024, MOST_CLUSTER_BLOCKS = 16 };

const struct target_info *target_info(enum target target);
bool target_find(const char *name, enum target *target);
