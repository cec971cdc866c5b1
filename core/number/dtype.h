/* The types of values, and C's rules for mixing them. */
#pragma once

#include "core/base/diag.h"

/* Holds any value of any dtype, and any sum of 64-bit integers. The alignment keeps trees small. */
typedef __int128 wide __attribute__((aligned(8)));
typedef unsigned __int128 uwide __attribute__((aligned(8)));

enum dtype {
    DTYPE_ERROR, /* of something already reported; it fits everywhere */
    DTYPE_BOOL,
    DTYPE_INT8,
    DTYPE_INT16,
    DTYPE_INT32,
    DTYPE_INT64,
    DTYPE_UINT8,
    DTYPE_UINT16,
    DTYPE_UINT32,
    DTYPE_UINT64,
    DTYPE_UINT128,
    DTYPE_FLOAT16,
    DTYPE_BFLOAT16,
    DTYPE_FLOAT32,
    DTYPE_FLOAT64,
    DTYPE_TEXTURE,
    DTYPE_SURFACE,
    DTYPE_TENSORMAP,
    DTYPE_POINTER, /* users cannot name it */
    DTYPE_COUNT
};

/* PTX ISA, "Tensor-map" */
enum { TENSORMAP_BYTES = 128, TENSORMAP_ALIGN = 64, TENSORMAP_RANK = 5 };

const char *dtype_name(enum dtype type);
unsigned dtype_bytes(enum dtype type);
unsigned dtype_bits(enum dtype type);

static inline bool dtype_is_signed(enum dtype type) {
    return type >= DTYPE_INT8 && type <= DTYPE_INT64;
}

static inline bool dtype_is_unsigned(enum dtype type) {
    return type >= DTYPE_UINT8 && type <= DTYPE_UINT128;
}

static inline bool dtype_is_integer(enum dtype type) {
    return dtype_is_signed(type) || dtype_is_unsigned(type);
}

static inline bool dtype_is_float(enum dtype type) {
    return type >= DTYPE_FLOAT16 && type <= DTYPE_FLOAT64;
}

static inline bool dtype_is_half(enum dtype type) {
    return type == DTYPE_FLOAT16 || type == DTYPE_BFLOAT16;
}

static inline bool dtype_is_number(enum dtype type) {
    return type == DTYPE_BOOL || dtype_is_integer(type) || dtype_is_float(type);
}

/* Whether facts are kept of its values. */
static inline bool dtype_is_ranged(enum dtype type) {
    return type >= DTYPE_BOOL && type <= DTYPE_UINT64;
}

/* Of a ranged dtype. */
wide dtype_min(enum dtype type);
wide dtype_max(enum dtype type);

/* `value` as an integer dtype holds it. */
wide dtype_wrap(enum dtype type, wide value);

/* DTYPE_ERROR if there is none of that width. */
enum dtype dtype_integer(unsigned bits, bool is_signed);
enum dtype dtype_float(unsigned bits);

/* The type that arithmetic on one number, or on two, is done in. */
enum dtype dtype_promote(enum dtype type);
enum dtype dtype_common(enum dtype a, enum dtype b);

/* Its own name and PTX's. Returns how many those are. */
enum { DTYPE_MOST_NAMES = 3 };
size_t dtype_names(enum dtype type, const char *names[static DTYPE_MOST_NAMES]);

/* By its own name or PTX's; DTYPE_ERROR if there is none. */
enum dtype dtype_find(const char *name);

/* The same, but reports `unknown-name`. */
enum dtype dtype_require(const char *name, struct place place, struct diags *diags);

/* The dtype that `name` means in C or numpy ("float", "half"), or the closest name, or nullptr. */
const char *dtype_suggest(const char *name);
