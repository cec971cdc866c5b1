/* Diagnostics are data: a code, a severity, a place in the request, a message and maybe help. */
#pragma once

#include "core/base/map.h"
#include "core/base/place.h"
#include "core/base/vec.h"

/* Codes are permanent: retire one instead of reusing it. */
#define DIAG_CODES(X)                             \
    X(BAD_JSON, "bad-json")                       \
    X(BAD_REQUEST, "bad-request")                 \
    X(UNKNOWN_TARGET, "unknown-target")           \
    X(OPTION_NOT_ALLOWED, "option-not-allowed")   \
    X(UNAUTHORIZED, "unauthorized")               \
    X(FORBIDDEN, "forbidden")                     \
    X(TOO_LARGE, "too-large")                     \
    X(NO_GPU, "no-gpu")                           \
    X(BUSY, "busy")                               \
    X(INTERNAL, "internal")                       \
    X(SYNTAX, "syntax")                           \
    X(UNKNOWN_NAME, "unknown-name")               \
    X(TYPE_MISMATCH, "type-mismatch")             \
    X(DUPLICATE_NAME, "duplicate-name")           \
    X(BAD_LAUNCH, "bad-launch")                   \
    X(TOO_COMPLEX, "too-complex")                 \
    X(ROUTE_UNSUPPORTED, "route-unsupported")     \
    X(UNKNOWN_INSTRUCTION, "unknown-instruction") \
    X(BAD_MODIFIER, "bad-modifier")               \
    X(OPERAND_COUNT, "operand-count")             \
    X(BAD_OPERAND, "bad-operand")                 \
    X(NEEDS_TARGET, "needs-target")               \
    X(OFFSET_NOT_INTEGER, "offset-not-integer")   \
    X(OFFSET_RANGE, "offset-range")               \
    X(OFFSET_NOT_CONSTANT, "offset-not-constant") \
    X(OFFSET_NESTED, "offset-nested")             \
    X(OFFSET_UNSUPPORTED, "offset-unsupported")   \
    X(OFFSET_UNCONSUMED, "offset-unconsumed")     \
    X(ADDRESS_SPACE, "address-space")             \
    X(OUT_OF_BOUNDS, "out-of-bounds")             \
    X(BAD_SIZE, "bad-size")                       \
    X(UNDECLARED_ACCESS, "undeclared-access")     \
    X(COMPILER, "compiler")                       \
    X(COMPILER_CRASH, "compiler-crash")           \
    X(TIMEOUT, "timeout")                         \
    X(MISALIGNED, "misaligned")                   \
    X(FAULT, "fault")                             \
    X(MISMATCH, "mismatch")                       \
    X(RACE, "race")                               \
    X(DEADLOCK, "deadlock")                       \
    X(SIM_UNSUPPORTED, "sim-unsupported")         \
    X(NO_KERNELS, "no-kernels")

#define DIAG_ENUMERATOR(name, text) DIAG_##name,
enum diag_code { DIAG_CODES(DIAG_ENUMERATOR) DIAG_CODE_COUNT };
#undef DIAG_ENUMERATOR

enum severity { SEVERITY_ERROR, SEVERITY_WARNING };

struct diag {
    enum severity severity;
    enum diag_code code;
    const char *message;
    const char *help; /* nullptr when there is no likely fix */
    const char *pointer;
    uint32_t line; /* as in struct place */
    uint32_t column;
};

/* Start with diags_new(). */
struct diags {
    struct arena *arena;
    VEC(struct diag *) list;
    size_t errors; /* every error reported, kept or not */
    struct map seen;
};

struct diags *diags_new(struct arena *arena);

/* Each returns the record for diag_help(), or nullptr if it was not kept: because it repeats an
 * earlier one, or because there are LIMIT_DIAGNOSTICS already. The first error is always kept. */
struct diag *diag_add(struct diags *diags, struct diag diag);
struct diag *diag_error(struct diags *diags, enum diag_code code, struct place place,
                        const char *format, ...) PRINTF_LIKE(4, 5);
struct diag *diag_warning(struct diags *diags, enum diag_code code, struct place place,
                          const char *format, ...) PRINTF_LIKE(4, 5);

/* Does nothing if `diag` is nullptr. */
void diag_help(struct diags *diags, struct diag *diag, const char *format, ...) PRINTF_LIKE(3, 4);

const char *diag_code_name(enum diag_code code);
