/* ptxas alone decides whether PTX is valid. ptxd's own parser is asked just for the order of a
 * user's kernels, for the line of a message that has none, and for the address checker. */
#include "server/assembler/assembler.h"

#include <dlfcn.h>
#include <unistd.h>

#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/ptx/parse.h"
#include "server/assembler/tidy.h"
#include "server/compiler/attempt.h"
#include "server/compiler/functions.h"
#include "server/compiler/inspect.h"

enum { MOST_OF_A_SEVERITY = LIMIT_DIAGNOSTICS / 2, MOST_TEXT_BYTES = 2000 };

bool assembler_load(struct arena *arena, const struct backend *backend, const char **error) {
    void *library = dlopen(backend->locate(arena, backend->library), RTLD_NOW);
    if (library && backend->bind(library))
        return true;
    *error = dlerror();
    return false;
}

const struct backend *assembler_load_best(struct arena *arena, const char **error) {
    const struct backend *backend =
        access(tools_path(arena, ptx_compiler_backend.library), F_OK) == 0 ? &ptx_compiler_backend
                                                                           : &jit_link_backend;
    return assembler_load(arena, backend, error) ? backend : nullptr;
}

const char *assembler_retarget(struct arena *arena, const char *ptx, enum target target) {
    const char *name = text_past(ptx, ".target ");
    return arena_printf(arena, "%.*s%s%s", (int)(name - ptx), ptx, target_info(target)->name,
                        name + strcspn(name, "\n"));
}

struct run {
    struct arena *arena;
    const struct compiler_job *job;
    const char *ptx;
    const struct ptx_module *module; /* nullptr until it is needed */
    struct map functions;            /* of the module, by name */
    string_vec lines;                /* empty until they are needed */
};

static const struct ptx_module *module_of(struct run *run) {
    if (!run->module) {
        run->module = ptx_parse(run->arena, run->ptx, nullptr);
        VEC_EACH (function, &run->module->functions)
            *map_slot(&run->functions, (*function)->name) = *function;
    }
    return run->module;
}

static bool is_about_target(const struct log_entry *entry) {
    return !entry->ptx_line &&
           (strstr(entry->text, "with .target '") || strstr(entry->text, "specified by .target"));
}

/* 0 if the message is about nothing in particular. */
static uint32_t find_line(struct run *run, const struct log_entry *entry) {
    const char *number = text_past(entry->text, "encountered on line ");
    if (entry->ptx_line || number)
        return number ? text_take_number(&number) : entry->ptx_line;
    const struct ptx_module *module = module_of(run);
    if (is_about_target(entry))
        return module->target_place.line;
    for (const char *quote = entry->text; (quote = text_past(quote, "'"));) {
        const struct ptx_function *named =
            map_get_bytes(&run->functions, quote, strcspn(quote, "'"));
        if (named)
            return named->place.line;
    }
    return 0;
}

static struct compiler_message convert(struct run *run, const struct log_entry *entry) {
    const char *text = text_replace(run->arena, entry->text + strspn(entry->text, " "),
                                    "file 'application ptx input'", "the text");
    struct compiler_message message = {.severity = entry->severity,
                                       .code = DIAG_COMPILER,
                                       .line = find_line(run, entry),
                                       .text = text_presentable(run->arena, text, MOST_TEXT_BYTES)};
    if (!run->lines.count)
        run->lines = text_lines(run->arena, run->ptx);
    if (message.line > run->lines.count)
        message.line = (uint32_t)run->lines.count;
    if (message.line)
        message.column = (uint32_t)strspn(run->lines.items[message.line - 1], " \t") + 1;
    if (entry->finding) {
        message.code = entry->finding->code;
        message.column = entry->finding->place.column;
        message.help = entry->finding->help;
    } else if (is_about_target(entry) && module_of(run)->target) {
        const char *wanted = target_info(run->job->target)->name;
        message.code = DIAG_NEEDS_TARGET;
        message.text = arena_printf(run->arena, "PTX for %.40s cannot be assembled for %s",
                                    run->module->target, wanted);
        message.help = arena_printf(run->arena, "ask for the target %.40s, or write `.target %s`",
                                    run->module->target, wanted);
    }
    return message;
}

static void report(struct run *run, const struct assembly *assembly,
                   struct compiler_result *result) {
    size_t counts[] = {[SEVERITY_ERROR] = 0, [SEVERITY_WARNING] = 0};
    log_entries entries = log_parse(run->arena, assembly->log);
    result->transient |= attempt_explain_silent_abort(&entries);
    if (!run->job->generated) {
        finding_vec findings = inspect_module(run->job, module_of(run), false, assembly->ok);
        inspect_merge(run->arena, &findings, &entries);
    }
    VEC_EACH (entry, &entries) {
        if (!text_after(entry->text, "Ptx assembly aborted") &&
            counts[entry->severity]++ < MOST_OF_A_SEVERITY)
            VEC_PUSH(run->arena, &result->messages, convert(run, entry));
    }
    if (!assembly->ok && !counts[SEVERITY_ERROR])
        VEC_PUSH(
            run->arena, &result->messages,
            (struct compiler_message){.code = DIAG_COMPILER,
                                      .text = "the assembler does not take this for PTX",
                                      .help = "a module starts with `.version` and `.target`"});
}

/* In the order of the text as far as that is known; the report has them all, in an order of its
 * own. */
static string_vec kernel_symbols(struct run *run, const char *log) {
    string_vec symbols = {};
    if (run->job->generated)
        return functions_kernels(run->arena, run->ptx);
    VEC_EACH (function, &module_of(run)->functions) {
        if ((*function)->is_entry && (*function)->is_defined)
            VEC_PUSH(run->arena, &symbols, (*function)->name);
    }
    while ((log = text_past(log, "Compiling entry function '")))
        VEC_PUSH(run->arena, &symbols, arena_strndup(run->arena, log, strcspn(log, "'")));
    return symbols;
}

struct compiler_result assembler_run(struct arena *arena, const struct backend *backend,
                                     const struct compiler_job *job) {
    struct run run = {arena, job,
                      job->generated ? assembler_retarget(arena, job->source, job->target)
                                     : tidy_ptx(arena, job->source),
                      .functions.arena = arena};
    struct assembly assembly = backend->assemble(arena, run.ptx, job->target, &job->options);
    struct compiler_result result = {.ok = assembly.ok,
                                     .transient =
                                         !assembly.ok && log_ran_out_of_memory(assembly.log),
                                     .cubin = assembly.cubin,
                                     .cubin_size = assembly.cubin_size};
    report(&run, &assembly, &result);
    if (!result.ok)
        return result;
    if (job->want_ptx)
        result.ptx = job->generated ? run.ptx : job->source;
    string_vec symbols = kernel_symbols(&run, assembly.log);
    if (!functions_list(arena, &symbols, assembly.log, &job->names, &(string_vec){}, &result))
        VEC_PUSH(arena, &result.messages,
                 (struct compiler_message){.severity = SEVERITY_WARNING,
                                           .code = DIAG_NO_KERNELS,
                                           .text = "the PTX defines no kernel",
                                           .help = "a kernel is an `.entry`"});
    return result;
}
