#include "client/show.h"

#include "client/wire.h"
#include "core/base/text.h"

void show_json(struct buf *out, const char *answer) {
    buf_puts(out, text_replace(out->arena, answer, "\n", ""));
    buf_putc(out, '\n');
}

static int append(const char *bytes, size_t size, void *out) {
    buf_append(out, bytes, size);
    return 0;
}

/* A string as it is, a list as its items, and anything else as JSON. */
static void show_value(struct buf *out, const json_t *value) {
    if (json_is_string(value)) {
        buf_puts(out, json_string_value(value));
    } else if (json_is_array(value)) {
        buf_puts(out, json_array_size(value) ? "" : "none");
        for (size_t i = 0; i < json_array_size(value); i++) {
            buf_puts(out, i ? " " : "");
            show_value(out, json_array_get(value, i));
        }
    } else {
        json_dump_callback(value, append, out, JSON_ENCODE_ANY);
    }
}

static void show_fields(struct buf *out, json_t *object, int indent) {
    const char *key;
    json_t *value;
    json_object_foreach (object, key, value) {
        buf_printf(out, "%*s%s:%c", indent, "", key, json_is_object(value) ? '\n' : ' ');
        if (json_is_object(value)) {
            show_fields(out, value, indent + 2);
            continue;
        }
        show_value(out, value);
        buf_putc(out, '\n');
    }
}

void show_info(struct buf *out, const char *url, json_t *info) {
    buf_printf(out, "url: %s\n", url);
    show_fields(out, info, 0);
}

/* `items` is base64, or the inside of a JSON list. */
static void show_buffer(struct buf *out, size_t index, const char *items) {
    buf_printf(out, "argument %zu: ", index);
    for (const char *c = items; *c; c += *c != '\0') {
        size_t length = strcspn(c, ",\"");
        buf_append(out, c, length);
        c += length;
        if (*c == ',')
            buf_putc(out, ' ');
    }
    buf_putc(out, '\n');
}

void show_run(struct buf *out, const json_t *run) {
    const char *printed = field_text(run, "stdout");
    buf_puts(out, printed);
    if (*printed && printed[strlen(printed) - 1] != '\n')
        buf_putc(out, '\n');
    if (json_is_true(json_object_get(run, "stdout_truncated")))
        buf_puts(out, "(the rest of what it printed was dropped)\n");
    size_t index;
    json_t *output;
    json_array_foreach (json_object_get(run, "outputs"), index, output) {
        json_t *data = json_object_get(output, "data");
        data = data ? data : json_object_get(output, "base64");
        if (json_is_string(data))
            show_buffer(out, index, json_string_value(data));
    }
    json_t *times = json_object_get(run, "kernel_us");
    if (times)
        buf_printf(out, "kernel: median %.3f us, min %.3f us, p90 %.3f us\n",
                   json_number_value(json_object_get(times, "median")),
                   json_number_value(json_object_get(times, "min")),
                   json_number_value(json_object_get(times, "p90")));
}
