#include "server/compiler/functions.h"

#include <stdlib.h>

#include "core/base/text.h"
#include "server/compiler/toolkit.h"

/* "ns::add<float, 4>(float*)", with the return type of a kernel left out. */
static const char *signature(struct arena *arena, const char *symbol) {
    int status = 0;
    char *text =
        text_after(symbol, "_Z") ? toolkit_demangle(symbol, nullptr, nullptr, &status) : nullptr;
    if (!text)
        return symbol;
    arena_defer(arena, free, text);
    const char *named = text_replace(arena, text, "(anonymous namespace)::", "");
    return text_after(named, "void ") ? named + strlen("void ") : named;
}

const char *functions_readable_name(struct arena *arena, const char *symbol) {
    const char *text = signature(arena, symbol);
    int depth = 0;
    for (const char *at = strrchr(text, ')'); at && at > text; at--) {
        depth += (*at == ')') - (*at == '(');
        if (!depth)
            return arena_strndup(arena, text, (size_t)(at - text));
    }
    return text;
}

/* The symbols that follow `directive` in PTX's top-level lines, which are not indented. */
static string_vec declared_with(struct arena *arena, const char *ptx, const char *directive) {
    string_vec symbols = {};
    for (const char *at = ptx; (at = text_past(at, directive));) {
        const char *line = at;
        while (line > ptx && line[-1] != '\n' && at - line < 32)
            line--;
        const char *name = at + strspn(at, " ");
        if (*name == '(') /* the result's declaration */
            name += strcspn(name, ")\n");
        name += strspn(name, ") ");
        if (*line == '.' && line > ptx && line[-1] == '\n')
            VEC_PUSH(arena, &symbols, arena_strndup(arena, name, strcspn(name, "( \n")));
    }
    return symbols;
}

string_vec functions_undefined(struct arena *arena, const char *ptx) {
    string_vec external = declared_with(arena, ptx, ".extern .func");
    string_vec undefined = {};
    VEC_EACH (symbol, &external) {
        /* CCCL calls a function of the second kind where the target lacks an instruction. */
        if (text_after(*symbol, "_Z") || strstr(*symbol, "is_not_supported_"))
            VEC_PUSH(arena, &undefined, *symbol);
    }
    return undefined;
}

/* The number that stands before `unit` in the line, or 0. */
static uint32_t amount(const char *line, const char *unit) {
    const char *at = strstr(line, unit);
    while (at && at > line && at[-1] != ' ')
        at--;
    return at ? text_take_number(&at) : 0;
}

static uint32_t larger(uint32_t a, uint32_t b) {
    return a > b ? a : b;
}

/* The report on a kernel goes on with the functions that it calls, whose spills are its own too. */
static void read_resources(struct arena *arena, const char *log, const struct map *kernels) {
    struct compiler_function *kernel = nullptr;
    string_vec lines = text_lines(arena, log);
    VEC_EACH (line, &lines) {
        if (!text_after(*line, "ptxas "))
            continue;
        const char *symbol = text_past(*line, "Compiling entry function '");
        if (symbol) {
            kernel = map_get_bytes(kernels, symbol, strcspn(symbol, "'"));
        } else if (kernel && strstr(*line, " bytes stack frame")) {
            kernel->stack_bytes = larger(kernel->stack_bytes, amount(*line, " bytes stack frame"));
            kernel->spill_bytes += amount(*line, " bytes spill stores");
        } else if (kernel && strstr(*line, ": Used ")) {
            kernel->registers = larger(kernel->registers, amount(*line, " registers"));
            kernel->shared_bytes = larger(kernel->shared_bytes, amount(*line, " bytes smem"));
            kernel->stack_bytes = larger(kernel->stack_bytes, amount(*line, " bytes cumulative"));
        }
    }
}

/* CUB adds this to every unit that includes it. */
static bool is_cubs_probe(const char *symbol) {
    return text_after(symbol, "_ZN3cub") && strstr(symbol, "11EmptyKernel");
}

/* Overloads are told apart by their parameters. */
static void name_kernels(struct arena *arena, struct compiler_function *kernels, size_t count) {
    struct map by_name = {.arena = arena};
    for (struct compiler_function *kernel = kernels; kernel < kernels + count; kernel++) {
        kernel->name = functions_readable_name(arena, kernel->symbol);
        void **slot = map_slot(&by_name, kernel->name);
        struct compiler_function *namesake = *slot;
        *slot = kernel;
        if (namesake) {
            namesake->name = signature(arena, namesake->symbol);
            kernel->name = signature(arena, kernel->symbol);
        }
    }
}

string_vec functions_kernels(struct arena *arena, const char *ptx) {
    return declared_with(arena, ptx, ".entry ");
}

size_t functions_list(struct arena *arena, const string_vec *symbols, const char *log,
                      const string_vec *names, const string_vec *lowered,
                      struct compiler_result *result) {
    struct compiler_function *kernels =
        ARENA_ARRAY(arena, struct compiler_function, symbols->count);
    struct map by_symbol = {.arena = arena};
    size_t count = 0;
    VEC_EACH (symbol, symbols) {
        if (is_cubs_probe(*symbol) || map_get(&by_symbol, *symbol))
            continue;
        kernels[count].symbol = *symbol;
        *map_slot(&by_symbol, *symbol) = &kernels[count++];
    }
    name_kernels(arena, kernels, count);
    read_resources(arena, log, &by_symbol);

    struct map named = {.arena = arena};
    for (size_t i = 0; i < lowered->count; i++) {
        const char *symbol = lowered->items[i];
        const struct compiler_function *kernel = map_get(&by_symbol, symbol);
        struct compiler_function entry =
            kernel ? *kernel : (struct compiler_function){.symbol = symbol};
        entry.name = names->items[i];
        VEC_PUSH(arena, &result->functions, entry);
        map_add(&named, symbol);
    }
    for (size_t i = 0; i < count; i++) {
        if (!map_get(&named, kernels[i].symbol))
            VEC_PUSH(arena, &result->functions, kernels[i]);
    }
    return count;
}
