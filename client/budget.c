/* An answer does not say where a kernel is defined, so its name is sought in the user's text. */
#include "client/budget.h"

#include "core/base/cpp_lexer.h"
#include "core/base/text.h"

struct mention {
    const struct document *file;
    const char *at;
};

/* Notes each name that follows the word that opens a kernel in CUDA, PTX or a script. */
static void note_definitions(struct map *definitions, const struct document *file) {
    struct arena *arena = definitions->arena;
    struct cpp_lexer lexer = {.at = file->text};
    bool in_head = false;
    for (struct cpp_token token; (token = cpp_next(&lexer)).kind != CPP_END;) {
        if (in_head && token.kind == CPP_NAME) {
            void **slot = map_slot_bytes(definitions, token.text, token.length);
            if (!*slot)
                *slot =
                    arena_copy(arena, &(struct mention){file, token.text}, sizeof(struct mention));
        }
        in_head = cpp_is(token, "__global__ entry kernel") || (in_head && !cpp_is(token, "{ ;"));
    }
}

static struct location locate_in_json(const struct job *job, const char *name) {
    json_t *kernels = json_object_get(job->request, "kernel");
    for (size_t i = 0; i < json_array_size(kernels); i++)
        if (!strcmp(field_text(json_array_get(kernels, i), "name"), name))
            return job_locate(job, arena_printf(job->arena, "/kernel/%zu/name", i), 0, 0);
    return job_locate(job, json_is_object(kernels) ? "/kernel/name" : "", 0, 0);
}

static struct location locate_kernel(const struct job *job, struct map *definitions,
                                     const json_t *function) {
    const char *name = field_text(function, "name");
    if (job->language == LANGUAGE_JSON)
        return locate_in_json(job, name);
    if (job->language == LANGUAGE_PTX)
        name = field_text(function, "symbol");
    name = text_last_part(arena_strndup(job->arena, name, strcspn(name, "<(")), ':');
    size_t files = job->sources ? job->sources->files.count : 1;
    for (size_t i = definitions->count ? files : 0; i < files; i++)
        note_definitions(definitions, i ? job->sources->files.items[i]->document : job->input);
    const struct mention *found = map_get(definitions, name);
    return found ? document_locate(found->file, found->at)
                 : (struct location){.document = job->input};
}

static void check_function(struct job *job, struct map *definitions, const char *target,
                           const json_t *function) {
    const struct command *command = job->command;
    const struct {
        uint32_t used;
        uint32_t budget;
        const char *unit;
    } uses[] = {
        {field_number(function, "registers"), command->max_registers, "registers"},
        {field_number(function, "shared_bytes") + field_number(function, "dynamic_shared_bytes"),
         command->max_shared_bytes, "bytes of shared memory"},
        {field_number(function, "spill_bytes"), command->no_spills ? 0 : NOT_GIVEN,
         "bytes of spills"},
    };
    struct buf usage = {.arena = job->arena};
    buf_printf(&usage, "`%s` on %s uses ", field_text(function, "name"), target);
    const char *opening = arena_printf(job->arena, "%s", buf_text(&usage));
    for (size_t i = 0; i < COUNT_OF(uses); i++) {
        buf_printf(&usage, "%s%u %s", i ? ", " : "", uses[i].used, uses[i].unit);
        if (uses[i].used > uses[i].budget)
            job_fail(job, STATUS_KERNEL, locate_kernel(job, definitions, function), "over-budget",
                     arena_printf(job->arena, "%s%u %s, and the budget is %u", opening,
                                  uses[i].used, uses[i].unit, uses[i].budget));
    }
    if (command->resource_usage)
        VEC_PUSH(job->arena, &job->notes,
                 (struct note){"note", "", buf_text(&usage), "", {.document = job->input}});
}

void budget_check(struct job *job) {
    struct map definitions = {.arena = job->arena}; /* filled when it is first needed */
    size_t index;
    json_t *cubin;
    json_array_foreach (json_object_get(job->answer, "cubins"), index, cubin) {
        json_t *functions = json_object_get(cubin, "functions");
        for (size_t i = 0; i < json_array_size(functions); i++)
            check_function(job, &definitions, field_text(cubin, "target"),
                           json_array_get(functions, i));
    }
}
