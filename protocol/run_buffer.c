/* A buffer of a run: its dtype and shape, its first contents, what is expected of it, and the
 * descriptor that it is passed as. */
#include "protocol/run_buffer.h"

#include <string.h>

#include "core/run/rules.h"
#include "protocol/json_bytes.h"
#include "protocol/json_number.h"

/* Contents that the request spells out. */
struct contents {
    struct input in;
    const void *bytes; /* nullptr if there are none, or after a report */
    uint64_t size;
};

/* The one of `keys`, which end with a nullptr, that the object has; else an absent field. */
static struct input one_of(struct input in, const char *const *keys) {
    struct input found = input_member(in, *keys);
    while (*++keys) {
        struct input other = input_member(in, *keys);
        if (other.value && found.value)
            INPUT_REFUSE(other, "a buffer has `%s` or `%s`, not both", found.path->key, *keys);
        else if (other.value)
            found = other;
    }
    return found;
}

static struct contents read_list(struct input in, enum dtype type) {
    struct contents contents = {.in = in};
    if (!input_expect(in, json_is_array(in.value), "a flat list of numbers"))
        return contents;
    size_t count = json_array_size(in.value);
    void *bytes = arena_alloc(in.diags->arena, count, dtype_bytes(type));
    for (size_t i = 0; i < count; i++) {
        struct value value = {};
        const char *fault =
            json_read_number(in.diags->arena, json_array_get(in.value, i), type, &value);
        if (fault) {
            INPUT_REFUSE(input_item(in, i), "%s", fault);
            return contents;
        }
        element_write(value, bytes, i);
    }
    return (struct contents){in, bytes, count * dtype_bytes(type)};
}

/* Whether the field gives all elements at once. */
static bool is_uniform(struct input in) {
    return strcmp(in.path->key, "fill") == 0 ||
           (strcmp(in.path->key, "expect") == 0 && !json_is_array(in.value));
}

static struct contents read_contents(struct input in, enum dtype type) {
    if (!in.value || is_uniform(in))
        return (struct contents){.in = in};
    if (!strstr(in.path->key, "base64"))
        return read_list(in, type);
    size_t size = 0;
    const void *bytes = json_read_base64(in.diags, in.value, in.path, &size);
    return (struct contents){in, bytes, size};
}

static void check_size(const struct contents *contents, const struct launch_buffer *buffer) {
    unsigned unit = json_is_array(contents->in.value) ? dtype_bytes(buffer->type) : 1;
    if (contents->bytes && contents->size != buffer->bytes)
        INPUT_REFUSE(contents->in, "%s has %llu %s, but `%s` has %llu", buffer->label,
                     (unsigned long long)(buffer->bytes / unit),
                     json_is_array(contents->in.value) ? "elements" : "bytes",
                     contents->in.path->key, (unsigned long long)(contents->size / unit));
}

static enum dtype read_dtype(struct input in, enum dtype declared, const char *label) {
    struct input field = input_member(in, "dtype");
    enum dtype type = field.value ? input_dtype(field) : declared;
    if (type == DTYPE_ERROR && !field.value)
        INPUT_REFUSE(in, "%s needs a `dtype`, which only a kernel's buffer supplies", label);
    if (type == DTYPE_ERROR || declared == DTYPE_ERROR || type == declared)
        return type;
    INPUT_REFUSE(field, "%s is a buffer of %s, not of %s", label, dtype_name(declared),
                 dtype_name(type));
    return DTYPE_ERROR;
}

static void read_shape(struct input in, const struct declared_buffer *declared,
                       struct launch_buffer *buffer) {
    if (!input_expect(in, json_is_array(in.value), "a list of extents"))
        return;
    if (json_array_size(in.value) > LIMIT_RANK) {
        INPUT_REFUSE(in, "a buffer may have %d dimensions (limit `rank`)", LIMIT_RANK);
        return;
    }
    for (buffer->rank = 0; buffer->rank < json_array_size(in.value); buffer->rank++)
        buffer->shape[buffer->rank] = input_count(input_item(in, buffer->rank), 0, INT64_MAX, 0);
    if (declared->type == DTYPE_ERROR ||
        (buffer->rank == declared->rank &&
         memcmp(buffer->shape, declared->shape, sizeof buffer->shape) == 0))
        return;
    struct buf text = {.arena = in.diags->arena};
    for (uint32_t i = 0; i < declared->rank; i++)
        buf_printf(&text, "%s%llu", i ? ", " : "", (unsigned long long)declared->shape[i]);
    diag_help(in.diags, INPUT_REFUSE(in, "the shape of %s is [%s]", buffer->label, buf_text(&text)),
              "leave `shape` out, since the kernel supplies it");
}

/* With no shape from the kernel or the request, the buffer is as long as what is spelled out. */
static void choose_shape(struct input in, const struct declared_buffer *declared,
                         const struct contents *spelled, struct launch_buffer *buffer) {
    struct input shape = input_member(in, "shape");
    if (shape.value) {
        read_shape(shape, declared, buffer);
    } else if (declared->type != DTYPE_ERROR) {
        buffer->rank = declared->rank;
        memcpy(buffer->shape, declared->shape, sizeof buffer->shape);
    } else if (spelled->bytes) {
        unsigned size = dtype_bytes(buffer->type);
        buffer->shape[buffer->rank++] = (spelled->size + size - 1) / size;
    } else {
        INPUT_REFUSE(in, "%s needs a `shape`, which only a kernel's buffer supplies",
                     buffer->label);
    }
    /* A size past every limit stands for any larger one. */
    wide bytes = dtype_bytes(buffer->type);
    for (uint32_t i = 0; i < buffer->rank; i++)
        bytes = wide_min(bytes * buffer->shape[i], (wide)1 << 48);
    buffer->bytes = (uint64_t)bytes;
}

static struct fill read_fill(struct input in, struct input seed, enum dtype type) {
    const char *word = json_is_string(in.value) ? json_string_value(in.value) : "";
    struct value value = {};
    if (strcmp(word, "random") == 0) {
        bool seeded = seed.value && input_number(seed, DTYPE_UINT64, &value);
        return (struct fill){FILL_RANDOM, .seed = seeded ? (uint64_t)value.bits : 0};
    }
    if (seed.value)
        INPUT_REFUSE(seed, "`seed` is for \"fill\": \"random\"");
    if (strcmp(word, "iota") == 0)
        return (struct fill){.kind = FILL_IOTA};
    if (!in.value)
        return (struct fill){.kind = FILL_VALUE};
    const char *fault = json_read_number(in.diags->arena, in.value, type, &value);
    if (fault)
        diag_help(in.diags, INPUT_REFUSE(in, "%s", fault),
                  "`fill` is a number, \"iota\" or \"random\"");
    return (struct fill){FILL_VALUE,
                         .bytes = arena_copy(in.diags->arena, &value.bits, sizeof value.bits)};
}

static double read_tolerance(struct input in, const struct contents *expected) {
    if (!in.value || !input_expect(in, json_is_number(in.value), "a number"))
        return 0;
    if (!expected->in.value)
        INPUT_REFUSE(in, "`%s` is for a buffer with `expect` or `expect_base64`", in.path->key);
    else if (json_number_value(in.value) < 0)
        INPUT_REFUSE(in, "a tolerance cannot be negative");
    return json_number_value(in.value);
}

static struct expectation read_expectation(struct input in, const struct contents *expected,
                                           enum dtype type) {
    struct expectation expect = {expected->bytes, expected->in.value && is_uniform(expected->in),
                                 read_tolerance(input_member(in, "rtol"), expected),
                                 read_tolerance(input_member(in, "atol"), expected)};
    struct value value = {};
    if (expect.is_uniform && input_number(expected->in, type, &value))
        expect.bytes = arena_copy(in.diags->arena, &value.bits, sizeof value.bits);
    return expect;
}

static void read_tensormap(struct input in, struct launch_buffer *buffer) {
    static const char *const fields[] = {"box", "swizzle", "oob_fill", nullptr};
    static const char *const fills[] = {"zero", "nan", nullptr};
    struct tensormap *map = &buffer->tensormap;
    size_t errors = in.diags->errors;
    if (in.value && !input_object(in, fields))
        return;
    struct input box = input_member(in, "box");
    if (buffer->rank < 1 || buffer->rank > TENSORMAP_RANK)
        INPUT_REFUSE(in, "a tensormap has one to %d dimensions, not %u", TENSORMAP_RANK,
                     buffer->rank);
    else if (json_array_size(box.value) != buffer->rank)
        INPUT_REFUSE(box.value ? box : in,
                     "a tensormap needs a `box`: a list with an extent for each of the buffer's %u "
                     "dimensions",
                     buffer->rank);
    for (uint32_t i = 0; in.diags->errors == errors && i < buffer->rank; i++)
        map->box[i] = (uint32_t)input_count(input_item(box, i), 1, UINT32_MAX, 1);
    struct input swizzle = input_member(in, "swizzle");
    map->swizzle = (uint32_t)input_count(swizzle, 0, UINT32_MAX, 0);
    if (map->swizzle && map->swizzle != 32 && map->swizzle != 64 && map->swizzle != 128)
        INPUT_REFUSE(swizzle, "`swizzle` is 0, 32, 64 or 128 bytes");
    map->fills_nan = input_choice(input_member(in, "oob_fill"), fills);
    if (in.diags->errors == errors)
        tensormap_check(buffer, in.path, in.diags);
}

static void read_image(struct input in, struct launch_buffer *buffer) {
    static const char *const fields[] = {"filter",  "address", "normalized", "channels",
                                         "layered", "cubemap", nullptr};
    static const char *const *const surface_fields = &fields[3];
    static const char *const filters[] = {"point", "linear", nullptr};
    static const char *const addresses[] = {"clamp", "wrap", "mirror", "border", nullptr};
    struct image *image = &buffer->image;
    size_t errors = in.diags->errors;
    if (in.value && !input_object(in, buffer->passing == PASS_SURFACE ? surface_fields : fields))
        return;
    image->linear = input_choice(input_member(in, "filter"), filters);
    image->address = (enum image_address)input_choice(input_member(in, "address"), addresses);
    image->normalized = input_flag(input_member(in, "normalized"), false);
    image->layered = input_flag(input_member(in, "layered"), false);
    image->cubemap = input_flag(input_member(in, "cubemap"), false);
    struct input channels = input_member(in, "channels");
    image->channels = (uint32_t)input_count(channels, 1, UINT32_MAX, 1);
    if (image->channels == 3 || image->channels > 4)
        INPUT_REFUSE(channels, "`channels` is 1, 2 or 4");
    if (in.diags->errors == errors)
        image_lay_out(buffer, in.path, in.diags);
}

static void read_passing(struct input in, const struct declared_buffer *declared,
                         struct launch_buffer *buffer) {
    static const char *const keys[] = {"tensormap", "texture", "surface", nullptr};
    struct input given = one_of(in, keys);
    for (size_t i = 0; keys[i]; i++)
        if (given.value && keys[i] == given.path->key)
            buffer->passing = (enum passing)(PASS_TENSORMAP + i);
    bool is_declared = declared->type != DTYPE_ERROR || declared->passing != PASS_ADDRESS;
    if (is_declared && given.value && buffer->passing != declared->passing) {
        INPUT_REFUSE(given, "%s is no %s", buffer->label, given.path->key);
        return;
    }
    if (!given.value) {
        buffer->passing = declared->passing;
        given.path = in.path;
    }
    if (buffer->passing == PASS_TENSORMAP)
        read_tensormap(given, buffer);
    else if (buffer->passing != PASS_ADDRESS)
        read_image(given, buffer);
}

bool run_buffer_read(struct input in, const struct declared_buffer *declared,
                     struct launch_buffer *buffer) {
    static const char *const fields[] = {
        "dtype", "shape", "data",   "base64",    "fill",    "seed",    "expect", "expect_base64",
        "rtol",  "atol",  "return", "tensormap", "texture", "surface", nullptr};
    static const char *const sources[] = {"data", "base64", "fill", nullptr};
    static const char *const expectations[] = {"expect", "expect_base64", nullptr};
    static const char *const returns[] = {"data", "base64", nullptr};
    size_t errors = in.diags->errors;
    input_object(in, fields);
    buffer->path = in.path;
    buffer->type = read_dtype(in, declared->type, buffer->label);
    if (buffer->type == DTYPE_ERROR)
        return false;
    struct contents first = read_contents(one_of(in, sources), buffer->type);
    struct contents expected = read_contents(one_of(in, expectations), buffer->type);
    buffer->fill = read_fill(input_member(in, "fill"), input_member(in, "seed"), buffer->type);
    if (first.bytes)
        buffer->fill = (struct fill){FILL_BYTES, .bytes = first.bytes};
    buffer->expect = read_expectation(in, &expected, buffer->type);
    struct input returned = input_member(in, "return");
    if (returned.value)
        buffer->returning = input_choice(returned, returns) ? RETURN_BASE64 : RETURN_DATA;
    if (in.diags->errors == errors)
        choose_shape(in, declared, first.bytes ? &first : &expected, buffer);
    if (in.diags->errors > errors)
        return false;
    check_size(&first, buffer);
    check_size(&expected, buffer);
    read_passing(in, declared, buffer);
    return in.diags->errors == errors;
}
