/* The arguments of a run, each against its parameter. A kernel's scalars are read first, since the
 * shapes of its buffers are in terms of them. */
#include "protocol/run_args.h"

#include <string.h>

#include "core/base/buf.h"
#include "core/tree/spell.h"
#include "protocol/limits.h"
#include "protocol/run_buffer.h"

enum {
    ADDRESS_BYTES = 8,
    ALLOCATION_ALIGN = 256,  /* what cuMemAlloc gives, and CUDA source relies on */
    DATA_ELEMENT_BYTES = 25, /* -1.2345678901234567e-308, */
};

struct binder {
    const struct entry *entry; /* or nullptr */
    struct launch *launch;
    unsigned char *bytes; /* of the parameters; nullptr if the entry is not known */
    uint64_t buffer_bytes;
    uint64_t returned_bytes;
};

/* Where an argument goes: a parameter, or a field of a struct. */
struct slot {
    const char *label;
    const struct entry_param *param; /* nullptr for a field, or if the entry is not known */
    uint32_t offset;
    uint32_t room;
    unsigned depth; /* of structs around it */
};

static enum launch_arg_kind kind_of(const json_t *value) {
    if (!json_is_object(value) || json_object_get(value, "value"))
        return ARG_SCALAR;
    return json_object_get(value, "struct") || json_object_get(value, "fields") ? ARG_STRUCT
                                                                                : ARG_BUFFER;
}

static bool fits(struct input in, struct slot slot, uint32_t size, const char *what) {
    if (slot.param && size != slot.room)
        INPUT_REFUSE(in, "the parameter for %s has %u bytes, but %s has %u", slot.label, slot.room,
                     what, size);
    else if (size > slot.room)
        INPUT_REFUSE(in, "%s has %u bytes, but its struct ends after %u", what, size, slot.room);
    return slot.param ? size == slot.room : size <= slot.room;
}

static bool is_float_param(struct slot slot) {
    return slot.param && slot.param->type &&
           (slot.param->type->class == ISA_FLOAT || slot.param->type->class == ISA_BFLOAT);
}

/* A bare number's dtype. PTX does not tell a signed parameter from an unsigned one. */
static enum dtype implied_dtype(struct input in, struct slot slot) {
    const struct isa_type *type = slot.param ? slot.param->type : nullptr;
    if (is_float_param(slot))
        return operand_natural_dtype(type);
    if (type && (type->class != ISA_BITS || !json_is_real(in.value))) {
        const char *text = json_string_value(in.value);
        bool negative = text ? *text == '-' : json_number_value(in.value) < 0;
        return dtype_integer(slot.room * 8, negative && slot.room <= sizeof(int64_t));
    }
    diag_help(in.diags,
              INPUT_REFUSE(in, "a bare number cannot be %s, whose dtype is not known", slot.label),
              "write {\"dtype\": \"int32\", \"value\": 1} for a scalar, or "
              "{\"struct\": SIZE, \"fields\": [..]} for a struct");
    return DTYPE_ERROR;
}

static enum dtype stated_dtype(struct input in, struct slot slot) {
    enum dtype type = input_dtype(in);
    const struct symbol *symbol = slot.param ? slot.param->symbol : nullptr;
    const struct isa_type *declared = slot.param ? slot.param->type : nullptr;
    bool clashes = symbol ? type != symbol->type
                          : declared && declared->class != ISA_BITS &&
                                dtype_is_float(type) != is_float_param(slot);
    if (type == DTYPE_ERROR || !clashes)
        return type;
    INPUT_REFUSE(in, "the parameter for %s is %s, not %s", slot.label,
                 symbol                 ? dtype_name(symbol->type)
                 : is_float_param(slot) ? "a float"
                                        : "an integer or a pointer",
                 dtype_name(type));
    return DTYPE_ERROR;
}

/* These return the argument's size, or 0 after a report. */

static uint32_t read_scalar(const struct binder *binder, struct input in, struct slot slot) {
    static const char *const fields[] = {"dtype", "value", nullptr};
    if (json_is_null(in.value) && !is_float_param(slot))
        return fits(in, slot, ADDRESS_BYTES, "a null pointer") ? ADDRESS_BYTES : 0;
    if (json_is_array(in.value)) {
        diag_help(in.diags, INPUT_REFUSE(in, "an argument is a number, null or an object"),
                  "a buffer is {\"data\": [..]}");
        return 0;
    }
    bool is_bare = !json_is_object(in.value) || !input_object(in, fields);
    struct input number = is_bare ? in : input_member(in, "value");
    enum dtype type = DTYPE_ERROR;
    if (json_object_get(in.value, "dtype"))
        type = stated_dtype(input_member(in, "dtype"), slot);
    else if (slot.param && slot.param->symbol)
        type = slot.param->symbol->type;
    else if (slot.param || slot.depth)
        type = implied_dtype(number, slot);
    struct value value = {};
    if (type == DTYPE_ERROR || !fits(in, slot, dtype_bytes(type), dtype_name(type)) ||
        !input_number(number, type, &value))
        return 0;
    if (binder->bytes)
        element_write(value, binder->bytes + slot.offset, 0);
    return dtype_bytes(type);
}

static bool evaluate_shape(const struct binder *binder, struct input in,
                           const struct symbol *symbol, struct declared_buffer *declared) {
    VEC_EACH (extent, &symbol->shape) {
        wide value;
        bool defined = entry_evaluate(binder->entry, binder->bytes, *extent, &value);
        if (!defined || value < 0 || value > INT64_MAX) {
            INPUT_REFUSE(in, "with these arguments the extent `%.200s` of `%s` is %s",
                         spell_text(in.diags->arena, *extent), symbol->name,
                         !defined    ? "undefined"
                         : value < 0 ? "negative"
                                     : "too large");
            return false;
        }
        declared->shape[declared->rank++] = (uint64_t)value;
    }
    declared->type = symbol->type;
    return true;
}

static void count_against_limits(struct binder *binder, struct input in,
                                 const struct launch_buffer *buffer) {
    binder->buffer_bytes += buffer->bytes;
    if (binder->buffer_bytes > (uint64_t)LIMIT_RUN_BUFFERS_MIB << 20)
        INPUT_ERROR(in, DIAG_TOO_LARGE,
                    "the buffers of a run may have %d MiB together (limit `run_buffers_mib`)",
                    LIMIT_RUN_BUFFERS_MIB);
    if (buffer->returning == RETURN_NOTHING)
        return;
    binder->returned_bytes += buffer->returning == RETURN_BASE64
                                  ? (buffer->bytes + 2) / 3 * 4
                                  : launch_elements(buffer) * DATA_ELEMENT_BYTES;
    if (binder->returned_bytes > LIMIT_RUN_RETURNED_BYTES)
        diag_help(in.diags,
                  INPUT_ERROR(input_member(in, "return"), DIAG_TOO_LARGE,
                              "the returned buffers could take more than %d bytes of JSON (limit "
                              "`run_returned_bytes`)",
                              LIMIT_RUN_RETURNED_BYTES),
                  "\"base64\" is shorter than \"data\", and `sha256` comes back in any case");
}

static uint32_t read_buffer(struct binder *binder, struct input in, struct slot slot) {
    const struct symbol *symbol = slot.param ? slot.param->symbol : nullptr;
    struct declared_buffer declared = {};
    struct launch_buffer buffer = {
        .label = slot.label, .align = ALLOCATION_ALIGN, .param_offset = slot.offset};
    if (symbol && symbol->space == SPACE_GLOBAL) {
        buffer.align = (uint32_t)wide_max(symbol->align, ALLOCATION_ALIGN);
        if (!evaluate_shape(binder, in, symbol, &declared))
            return 0;
    } else if (symbol) {
        declared.passing = symbol->type == DTYPE_TENSORMAP ? PASS_TENSORMAP
                           : symbol->type == DTYPE_TEXTURE ? PASS_TEXTURE
                                                           : PASS_SURFACE;
    } else if (is_float_param(slot)) {
        INPUT_REFUSE(in, "the parameter for %s is a float, not a pointer", slot.label);
        return 0;
    }
    if (!run_buffer_read(in, &declared, &buffer))
        return 0;
    count_against_limits(binder, in, &buffer);
    VEC_PUSH(in.diags->arena, &binder->launch->buffers, buffer);
    bool is_map = buffer.passing == PASS_TENSORMAP;
    const char *what = is_map ? "a tensormap" : "a buffer's address or handle";
    uint32_t align = is_map ? TENSORMAP_ALIGN : ADDRESS_BYTES;
    if (slot.depth && binder->entry && slot.offset % align)
        INPUT_REFUSE(in, "%s must lie at a multiple of %u bytes", what, align);
    uint32_t size = is_map ? TENSORMAP_BYTES : ADDRESS_BYTES;
    return fits(in, slot, size, what) ? size : 0;
}

static uint32_t read_arg(struct binder *binder, struct input in, struct slot slot);

/* `taken` marks the struct's bytes that earlier fields have. */
static void read_field(struct binder *binder, struct input in, struct slot whole, char *taken) {
    static const char *const fields[] = {"offset", "arg", nullptr};
    if (!input_object(in, fields))
        return;
    struct input at = input_member(in, "offset");
    struct input arg = input_member(in, "arg");
    if (!at.value || !arg.value) {
        INPUT_REFUSE(in, "a field needs `offset` and `arg`");
        return;
    }
    uint32_t offset = (uint32_t)input_count(at, 0, whole.room - 1, whole.room);
    if (offset == whole.room)
        return;
    const char *label = arena_printf(in.diags->arena, "the field at %u of %s", offset, whole.label);
    uint32_t size = read_arg(
        binder, arg,
        (struct slot){label, nullptr, whole.offset + offset, whole.room - offset, whole.depth + 1});
    if (memchr(taken + offset, true, size))
        INPUT_REFUSE(at, "this field overlaps an earlier one");
    memset(taken + offset, true, size);
}

static uint32_t read_struct(struct binder *binder, struct input in, struct slot slot) {
    static const char *const keys[] = {"struct", "fields", nullptr};
    input_object(in, keys);
    struct input size = input_member(in, "struct");
    struct input fields = input_member(in, "fields");
    if (!size.value)
        INPUT_REFUSE(in, "a struct needs its size in bytes as `struct`");
    if (slot.depth == LIMIT_RUN_STRUCT_DEPTH) {
        INPUT_REFUSE(in, "structs may nest %d deep (limit `run_struct_depth`)",
                     LIMIT_RUN_STRUCT_DEPTH);
        return 0;
    }
    uint32_t bytes = (uint32_t)input_limited(size, 1, LIMIT_RUN_PARAM_BYTES, "run_param_bytes", 0);
    if (!bytes || !fits(size, slot, bytes, "this struct") ||
        (fields.value && !input_expect(fields, json_is_array(fields.value), "a list of fields")))
        return 0;
    slot.room = bytes;
    char *taken = arena_alloc(in.diags->arena, bytes, 1);
    size_t errors = in.diags->errors;
    for (size_t i = 0; i < json_array_size(fields.value) && in.diags->errors == errors; i++)
        read_field(binder, input_item(fields, i), slot, taken);
    return bytes;
}

static uint32_t read_arg(struct binder *binder, struct input in, struct slot slot) {
    struct launch_arg arg = {kind_of(in.value),
                             (uint32_t)json_array_size(json_object_get(in.value, "fields"))};
    VEC_PUSH(in.diags->arena, &binder->launch->args, arg);
    switch (arg.kind) {
    case ARG_SCALAR: return read_scalar(binder, in, slot);
    case ARG_BUFFER: return read_buffer(binder, in, slot);
    case ARG_STRUCT: return read_struct(binder, in, slot);
    }
    return 0;
}

static struct slot slot_of(const struct binder *binder, struct arena *arena, size_t index) {
    if (!binder->entry)
        return (struct slot){arena_printf(arena, "argument %zu", index),
                             .room = LIMIT_RUN_PARAM_BYTES};
    const struct entry_param *param = &binder->entry->params.items[index];
    return (struct slot){param->label, param, param->at.offset, .room = param->at.size};
}

/* Holds an argument to the kind of a kernel's parameter, and reads it if that is a scalar. */
static void read_kernel_scalar(const struct binder *binder, struct input in, struct slot slot) {
    const struct symbol *symbol = slot.param->symbol;
    const char *type = dtype_name(symbol->type);
    enum launch_arg_kind kind = kind_of(in.value);
    if (symbol->space == SPACE_GLOBAL) {
        if (kind != ARG_BUFFER && !json_is_null(in.value))
            diag_help(in.diags, INPUT_REFUSE(in, "%s is a buffer of %s", slot.label, type),
                      "write {} for zeros, {\"fill\": 3} or {\"data\": [..]}");
    } else if (!dtype_is_number(symbol->type)) {
        if (kind != ARG_BUFFER)
            INPUT_REFUSE(in, "%s is a %s, so its argument is a buffer with `%s`", slot.label, type,
                         type);
    } else if (kind != ARG_SCALAR || json_is_null(in.value)) {
        INPUT_REFUSE(in, "%s is a scalar %s, so its argument is a number", slot.label, type);
    } else {
        read_scalar(binder, in, slot);
    }
}

static bool check_count(struct input in, const struct entry *entry) {
    size_t given = json_array_size(in.value);
    if (given == entry->params.count)
        return true;
    struct diag *diag =
        INPUT_REFUSE(in, "`%.200s` takes %zu argument%s, but `args` has %zu", entry->name,
                     entry->params.count, entry->params.count == 1 ? "" : "s", given);
    string_vec labels = {};
    VEC_EACH (param, &entry->params)
        VEC_PUSH(in.diags->arena, &labels, param->label);
    struct buf list = {.arena = in.diags->arena};
    buf_list(&list, labels.items, labels.count, "and");
    if (entry->kernel && labels.count)
        diag_help(in.diags, diag, "give one for each of %.1000s", buf_text(&list));
    return false;
}

void run_args_read(struct input in, const struct entry *entry, struct launch *launch) {
    struct arena *arena = in.diags->arena;
    if (entry && !check_count(in, entry))
        return;
    struct binder binder = {entry, .launch = launch};
    if (entry) {
        launch->param_bytes = binder.bytes = arena_alloc(arena, entry->param_size, 1);
        launch->param_size = entry->param_size;
        VEC_EACH (param, &entry->params)
            VEC_PUSH(arena, &launch->params, param->at);
    }
    size_t errors = in.diags->errors;
    size_t count = json_array_size(in.value);
    for (size_t i = 0; entry && entry->kernel && i < count; i++)
        read_kernel_scalar(&binder, input_item(in, i), slot_of(&binder, arena, i));
    if (in.diags->errors > errors)
        return;
    /* An argument whose size is not known yet will take a byte at least. */
    wide bytes = 0;
    for (size_t i = 0; i < count && bytes <= LIMIT_RUN_PARAM_BYTES; i++)
        bytes += wide_max(read_arg(&binder, input_item(in, i), slot_of(&binder, arena, i)), 1);
    if (bytes > LIMIT_RUN_PARAM_BYTES)
        INPUT_ERROR(in, DIAG_TOO_LARGE,
                    "the arguments may have %d bytes together (limit `run_param_bytes`)",
                    LIMIT_RUN_PARAM_BYTES);
}
