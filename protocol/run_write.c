/* The answer's `run`. */
#include <stdlib.h>

#include "protocol/json_bytes.h"
#include "protocol/json_number.h"
#include "protocol/json_write.h"
#include "protocol/run.h"

static void write_buffer(struct buf *out, const struct launch_buffer *buffer,
                         const void *contents) {
    buf_puts(out, "{\"sha256\":");
    json_write_sha256(out, contents, buffer->bytes);
    if (buffer->returning == RETURN_BASE64) {
        buf_puts(out, ",\"base64\":");
        json_write_base64(out, contents, buffer->bytes);
    } else if (buffer->returning == RETURN_DATA) {
        buf_puts(out, ",\"data\":[");
        for (uint64_t i = 0, count = launch_elements(buffer); i < count; i++) {
            if (i)
                buf_putc(out, ',');
            json_write_number(out, element_read(buffer->type, contents, i));
        }
        buf_putc(out, ']');
    }
    buf_putc(out, '}');
}

/* The next of each. */
struct cursor {
    const struct launch_arg *arg;
    const struct launch_buffer *buffer;
    void *const *contents;
};

static void write_outputs(struct buf *out, struct cursor *cursor, size_t count) {
    buf_putc(out, '[');
    for (size_t i = 0; i < count; i++) {
        const struct launch_arg *arg = cursor->arg++;
        buf_puts(out, i ? "," : "");
        switch (arg->kind) {
        case ARG_SCALAR: buf_puts(out, "null"); break;
        case ARG_BUFFER: write_buffer(out, cursor->buffer++, *cursor->contents++); break;
        case ARG_STRUCT:
            buf_puts(out, "{\"fields\":");
            write_outputs(out, cursor, arg->field_count);
            buf_putc(out, '}');
            break;
        }
    }
    buf_putc(out, ']');
}

static int compare_reals(const void *left, const void *right) {
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a > b) - (a < b);
}

static void write_samples(struct buf *out, const double *samples, size_t count) {
    double *sorted = arena_copy(out->arena, samples, count * sizeof *samples);
    qsort(sorted, count, sizeof *sorted, compare_reals);
    buf_printf(out, ",\"kernel_us\":{\"median\":%.3f,\"min\":%.3f,\"p90\":%.3f,\"samples\":[",
               (sorted[(count - 1) / 2] + sorted[count / 2]) / 2, sorted[0],
               sorted[(9 * count + 9) / 10 - 1]);
    for (size_t i = 0; i < count; i++)
        buf_printf(out, "%s%.3f", i ? "," : "", samples[i]);
    buf_puts(out, "]}");
}

void run_write(struct buf *out, enum run_device device, const struct launch *launch,
               const struct outcome *outcome) {
    buf_printf(out, ",\"run\":{\"device\":\"%s\"", device == RUN_SIMULATOR ? "sim" : "gpu");
    json_write_extents(out, "grid", launch->grid);
    json_write_extents(out, "block", launch->block);
    json_write_extents(out, "cluster", launch->cluster);
    json_write_field(out, "stdout", outcome->printed ? outcome->printed : "");
    buf_printf(out, ",\"stdout_truncated\":%s", outcome->printed_truncated ? "true" : "false");
    if (outcome->instructions)
        buf_printf(out, ",\"instructions\":%llu", (unsigned long long)outcome->instructions);
    if (outcome->contents) {
        buf_puts(out, ",\"outputs\":");
        write_outputs(
            out, &(struct cursor){launch->args.items, launch->buffers.items, outcome->contents},
            launch->params.count);
    }
    if (outcome->samples_us.count)
        write_samples(out, outcome->samples_us.items, outcome->samples_us.count);
    buf_putc(out, '}');
}
