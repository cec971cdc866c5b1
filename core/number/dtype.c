#include "core/number/dtype.h"

#include <string.h>

#include "core/base/suggest.h"

static const struct {
    const char *name;
    unsigned bytes;
    const char *ptx_names[2];
    const char *elsewhere; /* what C calls it: suggested, but not accepted */
} dtypes[DTYPE_COUNT] = {
    [DTYPE_ERROR] = {"error", 1, {0}, nullptr},
    [DTYPE_BOOL] = {"bool", 1, {"pred"}, nullptr},
    [DTYPE_INT8] = {"int8", 1, {"s8"}, "char"},
    [DTYPE_INT16] = {"int16", 2, {"s16"}, "short"},
    [DTYPE_INT32] = {"int32", 4, {"s32"}, "int"},
    [DTYPE_INT64] = {"int64", 8, {"s64"}, "long"},
    [DTYPE_UINT8] = {"uint8", 1, {"u8", "b8"}, "byte"},
    [DTYPE_UINT16] = {"uint16", 2, {"u16", "b16"}, "ushort"},
    [DTYPE_UINT32] = {"uint32", 4, {"u32", "b32"}, "unsigned"},
    [DTYPE_UINT64] = {"uint64", 8, {"u64", "b64"}, "size_t"},
    [DTYPE_UINT128] = {"uint128", 16, {"u128", "b128"}, nullptr},
    [DTYPE_FLOAT16] = {"float16", 2, {"f16"}, "half"},
    [DTYPE_BFLOAT16] = {"bfloat16", 2, {"bf16"}, nullptr},
    [DTYPE_FLOAT32] = {"float32", 4, {"f32"}, "float"},
    [DTYPE_FLOAT64] = {"float64", 8, {"f64"}, "double"},
    [DTYPE_TEXTURE] = {"texture", 8, {0}, nullptr},
    [DTYPE_SURFACE] = {"surface", 8, {0}, nullptr},
    [DTYPE_TENSORMAP] = {"tensormap", TENSORMAP_BYTES, {0}, nullptr},
    [DTYPE_POINTER] = {"pointer", 8, {0}, nullptr},
};

const char *dtype_name(enum dtype type) {
    return dtypes[type].name;
}

unsigned dtype_bytes(enum dtype type) {
    return dtypes[type].bytes;
}

unsigned dtype_bits(enum dtype type) {
    return dtypes[type].bytes * 8;
}

wide dtype_min(enum dtype type) {
    return dtype_is_signed(type) ? -dtype_max(type) - 1 : 0;
}

wide dtype_max(enum dtype type) {
    return type == DTYPE_BOOL ? 1 : ((wide)1 << (dtype_bits(type) - dtype_is_signed(type))) - 1;
}

wide dtype_wrap(enum dtype type, wide value) {
    unsigned spare = 128 - dtype_bits(type);
    uwide raised = (uwide)value << spare;
    return dtype_is_signed(type) ? (wide)raised >> spare : (wide)(raised >> spare);
}

static enum dtype sized(bool (*is_of_family)(enum dtype), unsigned bits) {
    for (enum dtype type = 0; type < DTYPE_COUNT; type++) {
        if (is_of_family(type) && dtype_bits(type) == bits)
            return type;
    }
    return DTYPE_ERROR;
}

enum dtype dtype_integer(unsigned bits, bool is_signed) {
    return sized(is_signed ? dtype_is_signed : dtype_is_unsigned, bits);
}

enum dtype dtype_float(unsigned bits) {
    return sized(dtype_is_float, bits);
}

enum dtype dtype_promote(enum dtype type) {
    if (dtype_is_half(type))
        return DTYPE_FLOAT32;
    return dtype_is_number(type) && dtype_bytes(type) < 4 ? DTYPE_INT32 : type;
}

enum dtype dtype_common(enum dtype a, enum dtype b) {
    a = dtype_promote(a);
    b = dtype_promote(b);
    if (dtype_is_float(a) != dtype_is_float(b))
        return dtype_is_float(a) ? a : b;
    if (dtype_bytes(a) != dtype_bytes(b))
        return dtype_bytes(a) > dtype_bytes(b) ? a : b;
    return dtype_is_unsigned(a) ? a : b;
}

static bool spelled(const char *spelling, const char *name) {
    return spelling && strcmp(spelling, name) == 0;
}

enum dtype dtype_find(const char *name) {
    for (enum dtype type = DTYPE_BOOL; type < DTYPE_POINTER; type++) {
        if (spelled(dtypes[type].name, name) || spelled(dtypes[type].ptx_names[0], name) ||
            spelled(dtypes[type].ptx_names[1], name))
            return type;
    }
    return DTYPE_ERROR;
}

size_t dtype_names(enum dtype type, const char *names[static DTYPE_MOST_NAMES]) {
    size_t count = 0;
    names[count++] = dtypes[type].name;
    for (; count < DTYPE_MOST_NAMES && dtypes[type].ptx_names[count - 1]; count++)
        names[count] = dtypes[type].ptx_names[count - 1];
    return count;
}

const char *dtype_suggest(const char *name) {
    struct suggestion closest = {.wanted = name};
    for (enum dtype type = DTYPE_BOOL; type < DTYPE_POINTER; type++) {
        if (spelled(dtypes[type].elsewhere, name))
            return dtypes[type].name;
        suggestion_offer(&closest, dtypes[type].name);
    }
    return closest.best;
}

enum dtype dtype_require(const char *name, struct place place, struct diags *diags) {
    enum dtype type = dtype_find(name);
    if (type != DTYPE_ERROR)
        return type;
    struct diag *diag = diag_error(diags, DIAG_UNKNOWN_NAME, place, "there is no dtype `%s`", name);
    if (!suggestion_help(&(struct suggestion){.best = dtype_suggest(name)}, diags, diag))
        diag_help(diags, diag,
                  "the dtypes are bool, int8 to int64, uint8 to uint128, float16, bfloat16, "
                  "float32 and float64, and for parameters texture, surface and tensormap");
    return DTYPE_ERROR;
}
