/* What an opcode says: its types and modifiers, and the function that carries it out for a warp. */
#pragma once

#include "core/isa/isa.h"
#include "core/number/real.h"
#include "core/number/value.h"
#include "core/sim/lanes.h"

struct machine;
struct operation;

/* `mask` is not empty, and holds the running lanes whose guard is true. */
typedef void handler(struct machine *machine, const struct operation *op, lanes mask);

struct type {
    unsigned bits;  /* of an element; 1 for a predicate */
    unsigned count; /* of the elements that are packed in a register */
    uint64_t mask;  /* of an element */
    uint64_t sign;  /* a signed integer's top bit, or else 0 */
    struct real_format real;
};

/* The modifiers that handlers ask about. */
/* clang-format off */
#define SIM_WORDS(X) \
    X(ftz) X(sat) X(satfinite) X(relu) X(NaN) X(xorsign) X(abs) X(hi) X(cc) X(clamp) X(shiftamt) \
    X(l) X(and) X(or) X(xor) X(add) X(inc) X(dec) X(min) X(max) X(exch) X(cas) X(popc) \
    X(volatile) X(relaxed) X(acquire) X(release) X(acq_rel) X(f4e) X(b4e) X(rc8) X(ecl) \
    X(ecr) X(up) X(down) X(bfly) X(all) X(any) X(ballot) X(arrive) X(red) X(arrive_drop) \
    X(expect_tx) X(parity) X(noinc) X(bulk) X(wait_all) X(trans) X(finite) X(infinite) X(number) \
    X(notanumber) X(normal) X(multicast) X(cache_hint) X(reduce) X(cv) X(level) X(zero)
/* clang-format on */

#define WORD_ENUMERATOR(word) WORD_##word,
enum word { SIM_WORDS(WORD_ENUMERATOR) WORD_COUNT };
#undef WORD_ENUMERATOR

#define HAS(form, word) (((form)->words >> WORD_##word & 1) != 0)

/* A comparison is the set of the outcomes that make it true. */
enum order { IS_LESS = 1, IS_EQUAL = 2, IS_GREATER = 4, IS_UNORDERED = 8 };

enum trait {
    TRAIT_PAIR = 1 << 0,   /* its first operand takes two slots, whether or not it is `d|p` */
    TRAIT_ROUNDS = 1 << 1, /* the host's rounding mode is set for it */
    TRAIT_ATOMIC = 1 << 2,
    TRAIT_LOAD = 1 << 3,
    TRAIT_BARRIER = 1 << 4,
};

/* Opcodes that one handler carries out. The first row that fits is taken. A table ends with a row
 * that has no name. */
struct family {
    const char *name;   /* the first word of the opcode, then any others that it must have */
    const char *allows; /* the other words that it may have, apart by spaces; "*" for any,
                         * and "SHAPE" for any such as m16n8k8 */
    handler *run;
    unsigned traits;
};

/* clang-format off */
#define SIM_CHAPTERS(X) \
    X(integer) X(bits) X(floating) X(compare) X(convert) X(access) X(control) X(collective) \
    X(barrier) X(mbarrier) X(copy) X(matrix) X(wmma) X(wgmma) X(image)
/* clang-format on */

#define DECLARE_FAMILIES(chapter) extern const struct family sim_##chapter##_families[];
SIM_CHAPTERS(DECLARE_FAMILIES)
#undef DECLARE_FAMILIES

struct form {
    const struct family *family; /* nullptr if the simulator does not know the opcode */
    uint64_t words;
    struct type type;   /* the first that the opcode names */
    struct type source; /* the second, or else the first */
    struct type third;
    enum isa_space space; /* ISA_SPACE_GENERIC if it names none */
    enum isa_space source_space;
    enum rounding rounding;
    bool to_integer; /* .rni and its kin */
    unsigned relation;
    unsigned count; /* .v4 or .x4; else 1 */
    unsigned rank;  /* .2d or .a2d */
    bool is_layered;
    unsigned rows; /* m, n and k of a product's shape */
    unsigned columns;
    unsigned depth;
    bool is_column_major[2]; /* its first and second of .row and .col */
};

const struct form *form_parse(struct arena *arena, const char *opcode);

/* A signed integer's bits as an int64_t's, or another's as a uint64_t's. */
static inline uint64_t type_extend(const struct type *type, uint64_t bits) {
    return ((bits & type->mask) ^ type->sign) - type->sign;
}

static inline wide type_number(const struct type *type, uint64_t bits) {
    uint64_t extended = type_extend(type, bits);
    return type->sign ? (wide)(int64_t)extended : (wide)extended;
}

/* Integers of the type are in the order of these. */
static inline uint64_t type_key(const struct type *type, uint64_t bits) {
    return (bits & type->mask) ^ type->sign;
}

/* Whether a load or a store is meant to be seen by other threads as they run. */
static inline bool form_is_ordered(const struct form *form) {
    return HAS(form, volatile) || HAS(form, relaxed) || HAS(form, acquire) || HAS(form, release);
}

/* The float `min` or `max` of the form. */
double form_extreme(const struct form *form, double x, double y, bool greater);

/* The new value of an element that an atomic or a reduction brings `operand` to. */
uint64_t form_reduce(const struct form *form, uint64_t old, uint64_t operand, bool is_global);

/* The same for each element in `size` bytes, with the results left in `operand`. */
void form_reduce_bytes(const struct form *form, const unsigned char *old, unsigned char *operand,
                       size_t size, bool is_global);
