#include "core/ptx/spelling.h"

#include <ctype.h>
#include <string.h>

#include "core/isa/grammar.h"

struct taken {
    size_t next_suffix;
};

static bool take(struct map *names, const char *name) {
    void **slot = map_slot(names, name);
    bool is_free = !*slot;
    if (is_free)
        *slot = ARENA_NEW(names->arena, struct taken);
    return is_free;
}

static const char *take_in_function(struct spellings *spellings, const char *wanted) {
    struct map *names = &spellings->function_names;
    bool is_free = take(names, wanted);
    struct taken *first = map_get(names, wanted);
    const char *name = wanted;
    while (!is_free || map_get(&spellings->module_names, name)) {
        name = arena_printf(names->arena, "%s_%zu", wanted, ++first->next_suffix);
        is_free = take(names, name);
    }
    return name;
}

struct spellings spell_module(const struct ptx_module *module) {
    struct spellings spellings = {
        .module = module,
        .scratch.arena = module->arena,
        .module_names.arena = module->arena,
        .variables = ARENA_ARRAY(module->arena, const char *, module->variables.count)};
    static const char *const keywords[] = {"WARP_SZ", "function_name", "generic", "inlined_at"};
    for (size_t i = 0; i < COUNT_OF(keywords); i++)
        map_add(&spellings.module_names, keywords[i]);
    VEC_EACH (special, &isa_grammar()->specials)
        *map_slot_bytes(&spellings.module_names, special->name, strcspn(special->name, ".")) =
            special;
    VEC_EACH (function, &module->functions)
        map_add(&spellings.module_names, (*function)->name);
    VEC_EACH (variable, &module->variables) {
        spellings.variables[(*variable)->id] = (*variable)->name;
        if (!(*variable)->owner)
            map_add(&spellings.module_names, (*variable)->name);
    }
    return spellings;
}

static const struct {
    const char *type;
    const char *stem;
} stems[] = {{"pred", "%p"}, {"b8", "%rb"},   {"b16", "%rs"}, {"b32", "%r"},
             {"b64", "%rd"}, {"b128", "%rq"}, {"f32", "%f"},  {"f64", "%fd"}};

static struct family *family_of(struct spellings *spellings, const struct isa_type *type) {
    VEC_EACH (family, &spellings->families) {
        if (family->type == type)
            return family;
    }
    struct family family = {.type = type};
    for (size_t i = 0; i < COUNT_OF(stems); i++) {
        if (strcmp(stems[i].type, type->name) == 0)
            family.stem = stems[i].stem;
    }
    VEC_PUSH(spellings->module->arena, &spellings->families, family);
    return &spellings->families.items[spellings->families.count - 1];
}

/* Whether it could be one of a family of temporaries. */
static bool looks_temporary(const char *name) {
    size_t length = strlen(name);
    size_t stem = length;
    while (isdigit((unsigned char)name[stem - 1]))
        stem--;
    for (size_t i = 0; stem < length && i < COUNT_OF(stems); i++) {
        if (strncmp(stems[i].stem, name, stem) == 0 && !stems[i].stem[stem])
            return true;
    }
    return false;
}

static const char *spell_register(struct spellings *spellings, const struct ptx_register *reg) {
    struct arena *arena = spellings->module->arena;
    struct family *family = family_of(spellings, reg->type);
    if (!reg->name && family->stem) {
        spellings->scratch.length = 0;
        buf_puts(&spellings->scratch, family->stem);
        buf_put_number(&spellings->scratch, family->count++);
        return arena_strndup(arena, spellings->scratch.bytes, spellings->scratch.length);
    }
    const char *name = reg->name ? reg->name : "t";
    name = *name == '%' ? name : arena_printf(arena, "%%%s", name);
    name = take_in_function(spellings,
                            looks_temporary(name) ? arena_printf(arena, "%s_", name) : name);
    VEC_PUSH(arena, &family->named, name);
    return name;
}

static void spell_variable(struct spellings *spellings, const struct ptx_variable *variable) {
    spellings->variables[variable->id] = take_in_function(spellings, variable->name);
}

/* The function's head declares these, so they join no family. */
static void spell_params(struct spellings *spellings, const struct ptx_function *function,
                         const ptx_operand_vec *params) {
    VEC_EACH (param, params) {
        if (param->kind == PTX_VARIABLE)
            spell_variable(spellings, param->variable);
        else if (param->kind == PTX_REGISTER)
            spellings->registers[param->index] = take_in_function(
                spellings, arena_printf(spellings->module->arena, "%s_",
                                        function->registers.items[param->index].name));
    }
}

void spell_function(struct spellings *spellings, const struct ptx_function *function) {
    struct arena *arena = spellings->module->arena;
    spellings->function_names = (struct map){.arena = arena};
    spellings->families.count = 0;
    spellings->registers = ARENA_ARRAY(arena, const char *, function->registers.count);
    spellings->labels = ARENA_ARRAY(arena, const char *, function->labels.count);
    spell_params(spellings, function, &function->results);
    spell_params(spellings, function, &function->params);
    VEC_EACH (variable, &function->variables)
        spell_variable(spellings, *variable);
    for (size_t i = 0; i < function->registers.count; i++) {
        if (!spellings->registers[i])
            spellings->registers[i] = spell_register(spellings, &function->registers.items[i]);
    }
    for (size_t i = 0; i < function->labels.count; i++)
        spellings->labels[i] = take_in_function(spellings, function->labels.items[i].name);
}
