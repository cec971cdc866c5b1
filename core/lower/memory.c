/* Buffers, pointers into them, loads and stores. */
#include "core/isa/notation.h"
#include "core/lower/lowerer.h"

enum dtype lower_address_dtype(enum space space) {
    return space == SPACE_SHARED ? DTYPE_UINT32 : DTYPE_UINT64;
}

static const char *ptx_space(enum space space) {
    return space == SPACE_PARAM ? "param" : space_name(space);
}

struct ptx_operand lower_offset(struct coder *coder, enum dtype type, struct ptx_operand address,
                                int64_t bytes) {
    address.value = (int64_t)((uint64_t)address.value + (uint64_t)bytes);
    return address.value < INT32_MIN || address.value > INT32_MAX
               ? coder_in_register(coder, type, address)
               : address;
}

static struct ptx_operand scale(struct coder *coder, const struct expr *index, unsigned bytes,
                                enum dtype type) {
    while (index->op == OP_CONVERT && index->exact && dtype_bits(index->args[0]->type) >= 32)
        index = index->args[0];
    struct ptx_operand value = lower_expr(coder, index);
    if (type == DTYPE_UINT64 && dtype_bits(index->type) == 32)
        return COMPUTE(coder, type, opcode_typed(coder, "mul.wide", index->type), value,
                       immediate(bytes));
    value = lower_conversion(coder, type, index->type, value);
    return bytes == 1 ? value
                      : COMPUTE(coder, type, opcode_untyped(coder, "shl", type), value,
                                immediate(__builtin_ctz(bytes)));
}

struct expr *lower_varying_part(struct expr *index, uint64_t *constant) {
    for (; (index->op == OP_ADD || index->op == OP_SUB) && index->exact &&
           index->args[1]->op == OP_CONST;
         index = index->args[0])
        *constant += (uint64_t)(index->op == OP_ADD ? index->args[1]->bits : -index->args[1]->bits);
    return index;
}

struct ptx_operand lower_element(struct coder *coder, const struct expr *access) {
    const struct symbol *buffer = expr_pointee(access);
    enum dtype type = lower_address_dtype(buffer->space);
    unsigned bytes = dtype_bytes(buffer->type);
    struct ptx_operand address = coder->values[access->symbol->id];
    uint64_t constant = 0;
    const struct expr *index = lower_varying_part(access->args[0], &constant);
    const struct ptx_operand *cursor = cursor_pointer(coder, access->symbol, index);
    if (cursor) {
        address = *cursor;
    } else if (index->op == OP_CONST) {
        constant += (uint64_t)index->bits;
    } else {
        struct ptx_operand base = {.kind = PTX_REGISTER, .index = address.index};
        address.index = COMPUTE(coder, type, opcode_typed(coder, "add", type), base,
                                scale(coder, index, bytes, type))
                            .index;
    }
    return lower_offset(coder, type, address, (int64_t)(constant * bytes));
}

/* A global address is its own generic one. A shared base may lie below 0 until its offset is added.
 */
struct ptx_operand lower_pointer_number(struct coder *coder, const struct expr *expr) {
    enum space space = expr_pointee(expr->args[0])->space;
    struct ptx_operand pointer = lower_expr(coder, expr->args[0]);
    if (expr->op != OP_BITCAST || space == SPACE_GLOBAL)
        return pointer;
    struct ptx_operand base = {.kind = PTX_REGISTER, .index = pointer.index};
    if (space == SPACE_SHARED)
        base = lower_conversion(coder, DTYPE_INT64, DTYPE_INT32, base);
    const char *opcode = arena_printf(coder->arena, "cvta.%s.u64", ptx_space(space));
    pointer.index = COMPUTE(coder, DTYPE_UINT64, opcode, base).index;
    return pointer;
}

/* In memory a bool is a byte. */
static const char *access_opcode(const struct coder *coder, const char *verb, enum space space,
                                 enum dtype type) {
    return arena_printf(coder->arena, "%s.%s.%s", verb, ptx_space(space),
                        type == DTYPE_UINT128 ? "v2.u64"
                        : type == DTYPE_BOOL  ? "u8"
                                              : lower_type_name(type));
}

struct ptx_operand lower_load(struct coder *coder, enum space space, enum dtype type,
                              struct ptx_operand address) {
    const char *opcode = access_opcode(coder, "ld", space, type);
    address.is_address = true;
    if (type == DTYPE_UINT128) {
        struct halves halves = wide_new(coder);
        EMIT(coder, opcode, wide_vector(coder, halves), address);
        return wide_join(coder, halves);
    }
    if (type != DTYPE_BOOL)
        return COMPUTE(coder, type, opcode, address);
    return lower_conversion(coder, type, DTYPE_UINT16,
                            COMPUTE(coder, DTYPE_UINT16, opcode, address));
}

void lower_store(struct coder *coder, enum space space, enum dtype type, struct ptx_operand address,
                 struct ptx_operand value) {
    address.is_address = true;
    if (type == DTYPE_UINT128)
        value = wide_vector(coder, wide_split(coder, value));
    else if (type == DTYPE_BOOL && value.kind == PTX_REGISTER)
        value = lower_conversion(coder, DTYPE_UINT16, type, value);
    EMIT(coder, access_opcode(coder, "st", space, type), address, value);
}

struct ptx_variable *coder_declare_bytes(struct coder *coder, const char *name,
                                         enum isa_space space, unsigned align, uint64_t bytes) {
    return ptx_add_variable(coder->lowerer->module,
                            (struct ptx_variable){.name = name,
                                                  .owner = coder->function,
                                                  .place = coder->place,
                                                  .space = space,
                                                  .type = &isa_find_type("b8")->type,
                                                  .align = align,
                                                  .bytes = bytes,
                                                  .is_array = true});
}

struct ptx_operand coder_address_of(struct coder *coder, enum dtype type,
                                    const struct ptx_variable *variable) {
    return COMPUTE(coder, type, opcode_typed(coder, "mov", type),
                   (struct ptx_operand){.kind = PTX_VARIABLE, .variable = variable});
}

struct ptx_variable *coder_declare_buffer(struct coder *coder, const struct symbol *buffer) {
    coder->place = buffer->place;
    struct ptx_variable *variable = coder_declare_bytes(
        coder, buffer->name, buffer->space == SPACE_SHARED ? ISA_SPACE_SHARED : ISA_SPACE_LOCAL,
        buffer->align, (uint64_t)symbol_most_bytes(buffer));
    VEC_PUSH(coder->arena, &coder->function->variables, variable);
    enum dtype type = lower_address_dtype(buffer->space);
    coder->values[buffer->id] =
        coder_keep(coder, buffer->name, type, coder_address_of(coder, type, variable));
    return variable;
}
