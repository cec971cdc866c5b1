#include "core/run/entry.h"

#include <string.h>

enum { MOST_OPERANDS = 3 };

static void add_param(struct arena *arena, struct entry *entry, struct entry_param param,
                      uint32_t align) {
    param.at.offset = (entry->param_size + align - 1) / align * align;
    entry->param_size = param.at.offset + param.at.size;
    VEC_PUSH(arena, &entry->params, param);
}

struct entry entry_of_kernel(const struct kernel *kernel, const char *symbol) {
    struct entry entry = {kernel->name, symbol, kernel,
                          .dynamic_shared_bytes = kernel->dynamic_shared_bytes};
    memcpy(entry.block, kernel->block, sizeof entry.block);
    memcpy(entry.cluster, kernel->cluster, sizeof entry.cluster);
    VEC_EACH (each, &kernel->params) {
        const struct symbol *param = *each;
        uint32_t size = dtype_bytes(param->space == SPACE_GLOBAL ? DTYPE_POINTER : param->type);
        add_param(kernel->arena, &entry,
                  (struct entry_param){arena_printf(kernel->arena, "`%s`", param->name),
                                       .at.size = size, .symbol = param},
                  param->type == DTYPE_TENSORMAP ? TENSORMAP_ALIGN : size);
    }
    VEC_EACH (buffer, &kernel->shared)
        if (!kernel->dynamic_shared_bytes)
            entry.static_shared_bytes += (uint64_t)symbol_most_bytes(*buffer);
    return entry;
}

static void read_directives(const struct ptx_function *function, struct entry *entry) {
    VEC_EACH (directive, &function->directives) {
        const uint32_t *values = directive->values;
        if (strcmp(directive->name, "reqntid") == 0)
            memcpy(entry->block, values, sizeof entry->block);
        else if (strcmp(directive->name, "reqnctapercluster") == 0)
            memcpy(entry->cluster, values, sizeof entry->cluster);
        else if (strcmp(directive->name, "maxntid") == 0)
            entry->most_threads = values[0] * values[1] * values[2];
        else if (strcmp(directive->name, "maxclusterrank") == 0)
            entry->most_cluster_blocks = values[0];
        else if (strcmp(directive->name, "explicitcluster") == 0)
            entry->needs_cluster = true;
    }
}

static struct entry entry_of_function(struct arena *arena, const struct ptx_function *function) {
    struct entry entry = {.name = function->name, .symbol = function->name};
    VEC_EACH (param, &function->params) {
        const struct ptx_variable *variable = param->variable;
        add_param(arena, &entry,
                  (struct entry_param){arena_printf(arena, "argument %zu", entry.params.count),
                                       .at.size = (uint32_t)variable->bytes,
                                       .type = variable->is_array ? nullptr : variable->type},
                  variable->align ? variable->align : 1);
    }
    read_directives(function, &entry);
    VEC_EACH (variable, &function->variables)
        if ((*variable)->space == ISA_SPACE_SHARED)
            entry.static_shared_bytes += (*variable)->bytes;
    return entry;
}

entry_vec entries_of_module(const struct ptx_module *module) {
    entry_vec entries = {};
    VEC_EACH (function, &module->functions)
        if ((*function)->is_entry && (*function)->is_defined)
            VEC_PUSH(module->arena, &entries, entry_of_function(module->arena, *function));
    return entries;
}

struct evaluator {
    const struct entry *entry;
    const char *param_bytes;
};

static bool evaluate(const struct evaluator *evaluator, const struct expr *expr,
                     struct value *value);

static bool evaluate_symbol(const struct evaluator *evaluator, const struct symbol *symbol,
                            struct value *value) {
    VEC_EACH (param, &evaluator->entry->params) {
        if (param->symbol == symbol) {
            *value = element_read(symbol->type, evaluator->param_bytes + param->at.offset, 0);
            return true;
        }
    }
    return symbol->value && evaluate(evaluator, symbol->value, value);
}

static bool evaluate(const struct evaluator *evaluator, const struct expr *expr,
                     struct value *value) {
    *value = expr_value(expr);
    if (expr->op == OP_CONST)
        return true;
    if (expr->op == OP_SYMBOL)
        return evaluate_symbol(evaluator, expr->symbol, value);
    struct value args[MOST_OPERANDS];
    if (!expr->count || !evaluate(evaluator, expr->args[0], &args[0]))
        return false;
    if (expr->op == OP_SELECT)
        return evaluate(evaluator, expr->args[args[0].bits ? 1 : 2], value);
    if (expr->op == (args[0].bits ? OP_LOGICAL_OR : OP_LOGICAL_AND)) {
        *value = args[0];
        return true;
    }
    for (size_t i = 1; i < expr->count; i++)
        if (!evaluate(evaluator, expr->args[i], &args[i]))
            return false;
    return value_apply(expr->op, expr->type, args, value);
}

bool entry_evaluate(const struct entry *entry, const void *param_bytes, const struct expr *extent,
                    wide *value) {
    struct value result;
    bool defined = evaluate(&(struct evaluator){entry, param_bytes}, extent, &result);
    *value = result.bits;
    return defined;
}
