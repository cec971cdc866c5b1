/* A trial as a JSON kernel. Operands take any of the dtypes and forms that the manual allows, and
 * results are stored, so that the assembler cannot drop the instruction unseen. */
#include <string.h>

#include "core/base/buf.h"
#include "tests/certify/certify.h"
#include "tests/support/generate.h"

struct builder {
    struct arena *arena;
    const struct trial *trial;
    uint64_t random;
    json_t *params;
    json_t *body;
    json_t *stores;
};

static bool one_in(struct builder *b, size_t chances) {
    return random_below(&b->random, chances) == 0;
}

static const char *new_name(struct builder *b) {
    return arena_printf(b->arena, "v%zu", json_array_size(b->params) + json_array_size(b->body));
}

static const char *parameter(struct builder *b, const char *dtype) {
    const char *name = new_name(b);
    json_array_append_new(b->params, json_pack("{s:s, s:s}", "name", name, "dtype", dtype));
    return name;
}

/* Each source is a different element, so that no two registers are known to be equal. */
static const char *source(struct builder *b, const char *dtype) {
    return arena_printf(b->arena, "%s(data[%zu])", dtype, random_below(&b->random, 256));
}

static const char *variable(struct builder *b, const char *dtype) {
    const char *name = new_name(b);
    json_array_append_new(b->body, json_pack("{s:s, s:s, s:s}", "var", name, "dtype", dtype,
                                             "value", source(b, dtype)));
    const char *element = arena_printf(b->arena, "data[%zu]", json_array_size(b->stores));
    json_array_append_new(b->stores, json_pack("{s:s, s:s}", "set", element, "value", name));
    return name;
}

static const char *integer_dtype(struct builder *b, unsigned bits, bool may_be_signed) {
    bool is_signed = may_be_signed && bits < 128 && one_in(b, 2);
    return arena_printf(b->arena, "%sint%u", is_signed ? "" : "u", bits);
}

static const char *pick_dtype(struct builder *b, struct isa_type type, unsigned bits) {
    switch (type.class) {
    case ISA_PREDICATE: return "bool";
    case ISA_SAMPLER:
    case ISA_TEXTURE: return one_in(b, 4) ? "uint64" : "texture";
    case ISA_SURFACE: return "surface";
    case ISA_UNSIGNED:
    case ISA_SIGNED: return integer_dtype(b, bits, true);
    case ISA_PACKED: return integer_dtype(b, bits, false);
    case ISA_BFLOAT: return one_in(b, 4) ? "uint16" : "bfloat16";
    case ISA_BITS:
        if (bits == 8 || bits == 128 || !one_in(b, 3))
            return integer_dtype(b, bits, true);
        break;
    case ISA_FLOAT:
        if (bits > type.bits || (bits == 16 && one_in(b, 4)))
            return integer_dtype(b, bits, false);
        break;
    }
    return arena_printf(b->arena, "float%u", bits);
}

/* One of the texts that the operand's patterns match; nullptr for none. */
static const char *pick_selector(struct builder *b, const struct isa_operand *operand) {
    string_vec patterns = isa_split(b->arena, operand->selectors, " ");
    const char *at =
        patterns.count ? patterns.items[random_below(&b->random, patterns.count)] : "-";
    if (strcmp(at, "-") == 0)
        return nullptr;
    struct buf selector = {.arena = b->arena};
    for (; *at; at++) {
        const char *close = *at == '[' ? strchr(at, ']') : nullptr;
        buf_putc(&selector, *(!close ? at : one_in(b, 2) ? at + 1 : close - 1));
        at = close ? close : at;
    }
    return buf_text(&selector);
}

static json_t *plain_value(struct builder *b, const struct isa_operand *operand, unsigned bits) {
    enum isa_class class = operand->type.class;
    const char *dtype = pick_dtype(b, operand->type, bits);
    if (operand->role != ISA_READ)
        return json_string(variable(b, dtype));
    if (b->trial->special)
        return json_string(b->trial->special->name);
    if (class == ISA_TEXTURE || class == ISA_SURFACE)
        return json_string(parameter(b, dtype));
    if ((operand->flags & ISA_IMMEDIATE) || (bits == operand->type.bits && one_in(b, 8)))
        return json_integer(pick_constant(operand, &b->random));
    return json_string(source(b, dtype));
}

static json_t *value(struct builder *b, const struct isa_operand *operand, unsigned bits) {
    json_t *plain = plain_value(b, operand, bits);
    const char *selector = pick_selector(b, operand);
    return selector ? json_pack("{s:o, s:s}", "of", plain, "select", selector) : plain;
}

static const char *address_base(struct builder *b, enum isa_space space) {
    bool is_shared = space == ISA_SPACE_SHARED || space == ISA_SPACE_SHARED_CLUSTER;
    if (is_shared || space == ISA_SPACE_TENSOR)
        return is_shared && one_in(b, 2) ? "tile" : parameter(b, "uint32");
    if (space == ISA_SPACE_PARAM && one_in(b, 2))
        return parameter(b, "tensormap");
    if ((space == ISA_SPACE_GLOBAL || space == ISA_SPACE_GENERIC) && one_in(b, 2))
        return "data";
    return parameter(b, "uint64");
}

static json_t *address(struct builder *b, const struct isa_address *address, bool in_bracket) {
    const char *base =
        in_bracket && one_in(b, 2) ? parameter(b, "tensormap") : address_base(b, address->space);
    if (b->trial->with_offset && address->takes_offset)
        return json_sprintf("addr(%s, %d)", base, TRIAL_OFFSET);
    return json_string(base);
}

/* ptxas 13.0 fails on some conversions into a register that is wider than their float. */
static unsigned pick_bits(struct builder *b, const struct isa_operand *operand) {
    bool float_result = operand->type.class == ISA_FLOAT && operand->role != ISA_READ;
    bool widen =
        (operand->flags & ISA_WIDER) && !float_result && operand->type.bits < 64 && one_in(b, 3);
    return widen ? operand->type.bits * 2 : operand->type.bits;
}

static json_t *operand_json(struct builder *b, const struct isa_operand *operand, bool in_bracket);

/* The members of a vector have one width, and the first is never `_`. */
static json_t *vector(struct builder *b, const struct isa_operand *operand) {
    json_t *list = json_array();
    unsigned bits = pick_bits(b, &operand->members[0]);
    for (size_t i = 0; i < operand->member_count; i++) {
        bool sink = i > 0 && (operand->members[i].flags & ISA_SINK) && one_in(b, 16);
        json_array_append_new(list, sink ? json_string("_") : value(b, &operand->members[i], bits));
    }
    return list;
}

static json_t *bracket(struct builder *b, const struct isa_operand *operand) {
    json_t *object = json_object();
    for (size_t i = 0; i < operand->member_count; i++) {
        json_object_set_new(object, i == 0 ? "at" : "coords",
                            operand_json(b, &operand->members[i], true));
    }
    return object;
}

static json_t *pair(struct builder *b, const struct isa_operand *operand) {
    json_t *first = operand_json(b, &operand->members[0], false);
    const struct isa_operand *second = &operand->members[1];
    bool first_is_sink = json_is_string(first) && strcmp(json_string_value(first), "_") == 0;
    return json_pack("{s:[o, o]}", "pair", first,
                     first_is_sink ? value(b, second, 1) : operand_json(b, second, false));
}

static json_t *operand_json(struct builder *b, const struct isa_operand *operand, bool in_bracket) {
    switch (operand->shape) {
    case ISA_ADDRESS: return address(b, &operand->address, in_bracket);
    case ISA_VECTOR: return vector(b, operand);
    case ISA_PAIR: return pair(b, operand);
    case ISA_BRACKET: return bracket(b, operand);
    case ISA_VALUE: break;
    }
    if ((operand->flags & ISA_SINK_ONLY) || ((operand->flags & ISA_SINK) && one_in(b, 4)))
        return json_string("_");
    return value(b, operand, pick_bits(b, operand));
}

json_t *trial_kernel(struct arena *arena, const struct trial *trial, const char *name) {
    struct builder b = {
        .arena = arena,
        .trial = trial,
        .random = trial->seed,
        .params = json_pack("[{s:s, s:s, s:[i], s:i}]", "name", "data", "dtype", "uint32", "shape",
                            256, "align", 128),
        .body = json_pack("[{s:s, s:s, s:[i], s:s, s:i}]", "alloc", "tile", "dtype", "uint32",
                          "shape", 256, "space", "shared", "align", 128),
        .stores = json_array(),
    };
    json_t *args = json_array();
    for (size_t i = 0; i < trial->signature->operand_count; i++)
        json_array_append_new(args, operand_json(&b, &trial->signature->operands[i], false));
    json_array_append_new(b.body, json_pack("{s:s, s:o, s:s*}", "ptx", trial->opcode, "args", args,
                                            "pred", trial->with_guard ? "data[255] > 0" : nullptr));
    json_array_extend(b.body, b.stores);
    json_decref(b.stores);
    return json_pack("{s:s, s:o, s:[i], s:o}", "name", name, "params", b.params, "block", 128,
                     "body", b.body);
}
