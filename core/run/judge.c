/* Holds a run's buffers to what the request expects of them. */
#include <math.h>
#include <string.h>

#include "core/base/buf.h"
#include "core/number/real.h"
#include "core/run/bytes.h"
#include "core/run/launch.h"

/* How far apart two elements are, and whether the tolerances allow it. */
struct difference {
    double distance;
    bool passes;
};

static struct value expected(const struct launch_buffer *buffer, uint64_t index) {
    return element_read(buffer->type, buffer->expect.bytes, buffer->expect.is_uniform ? 0 : index);
}

static inline struct difference weigh(const struct expectation *expect, double distance,
                                      double size) {
    return (struct difference){distance, distance <= expect->atol + expect->rtol * size};
}

static struct difference differ_as_integers(const struct launch_buffer *buffer,
                                            const void *contents, uint64_t index) {
    wide got = element_read(buffer->type, contents, index).bits;
    wide want = expected(buffer, index).bits;
    bool is_signed = dtype_is_signed(buffer->type);
    bool above = is_signed ? got > want : (uwide)got > (uwide)want;
    uwide gap = (uwide)got - (uwide)want;
    return weigh(&buffer->expect, (double)(above ? gap : -gap),
                 (double)(uwide)(is_signed ? wide_abs(want) : want));
}

static inline double real_at(enum dtype type, const void *contents, uint64_t index) {
    const unsigned char *bytes = contents;
    if (type == DTYPE_FLOAT32)
        return single_of(bytes_read(bytes + index * sizeof(float), sizeof(float)));
    if (type == DTYPE_FLOAT64)
        return double_of(bytes_read(bytes + index * sizeof(double), sizeof(double)));
    uint64_t bits = bytes_read(bytes + index * sizeof(uint16_t), sizeof(uint16_t));
    return type == DTYPE_FLOAT16 ? real_widen(REAL_HALF, bits) : real_widen(REAL_BRAIN, bits);
}

static inline struct difference differ_as_reals(const struct launch_buffer *buffer,
                                                const void *contents, uint64_t index) {
    const struct expectation *expect = &buffer->expect;
    double got = real_at(buffer->type, contents, index);
    double want = real_at(buffer->type, expect->bytes, expect->is_uniform ? 0 : index);
    if (got == want || (isnan(got) && isnan(want)))
        return (struct difference){0, true};
    if (!isfinite(got) || !isfinite(want))
        return (struct difference){INFINITY, false};
    return weigh(expect, fabs(got - want), fabs(want));
}

/* A buffer is uniform if it equals itself, moved by one element. */
static bool has_expected_bytes(const struct launch_buffer *buffer, const char *contents) {
    if (!buffer->expect.is_uniform)
        return memcmp(contents, buffer->expect.bytes, buffer->bytes) == 0;
    size_t size = dtype_bytes(buffer->type);
    return memcmp(contents, buffer->expect.bytes, size) == 0 &&
           memcmp(contents, contents + size, buffer->bytes - size) == 0;
}

static const char *element_text(struct arena *arena, struct value value) {
    if (!dtype_is_float(value.type) || isfinite(value_real(value)))
        return value_text(arena, value);
    return isnan(value_real(value)) ? "nan" : value_real(value) < 0 ? "-inf" : "inf";
}

/* "[2, 5], which is 7 instead of 8" */
static const char *describe(struct arena *arena, const struct launch_buffer *buffer,
                            const void *contents, uint64_t index) {
    struct buf text = {.arena = arena};
    buf_putc(&text, '[');
    uint64_t stride = launch_elements(buffer);
    for (uint32_t i = 0; i < buffer->rank; i++) {
        stride /= buffer->shape[i];
        buf_puts(&text, i ? ", " : "");
        buf_put_number(&text, index / stride % buffer->shape[i]);
    }
    buf_printf(&text, "], which is %s instead of %s",
               element_text(arena, element_read(buffer->type, contents, index)),
               element_text(arena, expected(buffer, index)));
    return buf_text(&text);
}

static void judge_buffer(const struct launch_buffer *buffer, const void *contents,
                         struct diags *diags) {
    if (!buffer->expect.bytes || !buffer->bytes || has_expected_bytes(buffer, contents))
        return;
    bool is_float = dtype_is_float(buffer->type);
    uint64_t count = launch_elements(buffer);
    uint64_t misses = 0;
    uint64_t first = 0;
    uint64_t worst = 0;
    double worst_distance = -1;
    for (uint64_t i = 0; i < count; i++) {
        struct difference difference = is_float ? differ_as_reals(buffer, contents, i)
                                                : differ_as_integers(buffer, contents, i);
        if (difference.passes)
            continue;
        first = misses++ ? first : i;
        if (difference.distance > worst_distance) {
            worst = i;
            worst_distance = difference.distance;
        }
    }
    if (misses)
        diag_error(diags, DIAG_MISMATCH, place_of(buffer->path),
                   "%s is not as expected in %llu of %llu elements; the first is %s, and the worst "
                   "is %s",
                   buffer->label, (unsigned long long)misses, (unsigned long long)count,
                   describe(diags->arena, buffer, contents, first),
                   describe(diags->arena, buffer, contents, worst));
}

void outcome_judge(const struct launch *launch, const struct outcome *outcome,
                   struct diags *diags) {
    for (size_t i = 0; outcome->contents && i < launch->buffers.count; i++)
        judge_buffer(&launch->buffers.items[i], outcome->contents[i], diags);
}
