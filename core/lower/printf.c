/* printf is a call of the driver's vprintf, with the arguments laid out in local memory as a C
 * struct of them would be (PTX Writer's Guide to Interoperability, "System Calls"). */
#include <string.h>

#include "core/isa/notation.h"
#include "core/lower/lowerer.h"

enum { POINTER_BYTES = 8 };

static struct ptx_operand add_param(struct ptx_module *module, const struct ptx_function *owner,
                                    const char *name, unsigned bytes) {
    struct ptx_variable param = {.name = name,
                                 .owner = owner,
                                 .space = ISA_SPACE_PARAM,
                                 .type = &isa_find_sized_type(ISA_BITS, bytes * 8)->type,
                                 .align = bytes,
                                 .bytes = bytes};
    return (struct ptx_operand){.kind = PTX_VARIABLE, .variable = ptx_add_variable(module, param)};
}

static struct ptx_operand find_vprintf(struct lowerer *lowerer) {
    struct ptx_module *module = lowerer->module;
    if (!lowerer->vprintf) {
        struct ptx_function *declared = ptx_add_function(module, "vprintf");
        declared->linkage = PTX_EXTERN;
        declared->place = module->target_place;
        VEC_PUSH(module->arena, &declared->results, add_param(module, declared, "status", 4));
        VEC_PUSH(module->arena, &declared->params,
                 add_param(module, declared, "format", POINTER_BYTES));
        VEC_PUSH(module->arena, &declared->params,
                 add_param(module, declared, "arguments", POINTER_BYTES));
        lowerer->vprintf = declared;
    }
    return (struct ptx_operand){.kind = PTX_FUNCTION, .function = lowerer->vprintf};
}

static struct ptx_operand generic_address(struct coder *coder, const char *opcode,
                                          const struct ptx_variable *variable) {
    return COMPUTE(coder, DTYPE_UINT64, opcode, coder_address_of(coder, DTYPE_UINT64, variable));
}

static struct ptx_operand lower_string(struct coder *coder, const char *text) {
    struct map *strings = &coder->lowerer->strings;
    void **slot = map_slot(strings, text);
    if (!*slot) {
        struct ptx_variable *string =
            coder_declare_bytes(coder, arena_printf(coder->arena, "$text%zu", strings->count),
                                ISA_SPACE_GLOBAL, 1, strlen(text) + 1);
        string->owner = nullptr;
        string->initial = (const unsigned char *)text;
        string->initial_bytes = string->bytes;
        *slot = string;
    }
    return generic_address(coder, "cvta.global.u64", *slot);
}

/* One buffer serves all of a kernel's calls, and grows to fit them. */
static void pass(struct coder *coder, uint64_t *used, enum dtype type, struct ptx_operand value) {
    struct ptx_variable *buffer = coder->print_arguments;
    unsigned bytes = dtype_bytes(type);
    uint64_t offset = (*used + bytes - 1) / bytes * bytes;
    lower_store(
        coder, SPACE_LOCAL, type,
        (struct ptx_operand){.kind = PTX_VARIABLE, .variable = buffer, .value = (int64_t)offset},
        value);
    *used = offset + bytes;
    buffer->bytes = *used > buffer->bytes ? *used : buffer->bytes;
}

void lower_printf(struct coder *coder, const struct stmt *stmt) {
    if (!coder->print_arguments) {
        coder->print_arguments =
            coder_declare_bytes(coder, "$arguments", ISA_SPACE_LOCAL, POINTER_BYTES, POINTER_BYTES);
        VEC_PUSH(coder->arena, &coder->function->variables, coder->print_arguments);
    }
    uint64_t used = 0;
    VEC_EACH (string, &stmt->strings)
        pass(coder, &used, DTYPE_UINT64, lower_string(coder, *string));
    VEC_EACH (argument, &stmt->arguments) {
        struct expr *value = argument->value;
        if (dtype_is_float(value->type))
            value = expr_convert(coder->arena, DTYPE_FLOAT64, value);
        pass(coder, &used, value->type, lower_expr(coder, value));
    }
    struct ptx_operand format = lower_string(coder, stmt->text);
    struct ptx_operand arguments = generic_address(coder, "cvta.local.u64", coder->print_arguments);
    struct ptx_operand status = coder_register(coder, nullptr, DTYPE_INT32);
    EMIT(coder, "call", coder_group(coder, PTX_LIST, &status, 1), find_vprintf(coder->lowerer),
         coder_group(coder, PTX_LIST, PTX_OPERANDS(format, arguments)));
}
