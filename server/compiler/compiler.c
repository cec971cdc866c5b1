/* Takes a job through NVRTC. A clean compile calls it once. Whatever needs another call (a wrong
 * guess about implicit names, host code, the line of an assembler's message) is paid for only by
 * the source that needs it. */
#include "server/compiler/compiler.h"

#include <ctype.h>

#include "core/base/text.h"
#include "core/ptx/parse.h"
#include "server/compiler/functions.h"
#include "server/compiler/host_code.h"
#include "server/compiler/inspect.h"
#include "server/compiler/libraries.h"
#include "server/compiler/locate.h"
#include "server/compiler/messages.h"
#include "server/compiler/pch/use.h"
#include "server/compiler/renumber.h"
#include "server/compiler/toolkit.h"

/* The front end stops at 100 errors, so much host code is found in several rounds. */
enum { MOST_HOST_CODE_ROUNDS = 6 };

/* A name becomes a line of source, which it must not be able to end or to continue. */
static bool is_one_line(const char *name) {
    for (const char *at = name; *at; at++) {
        if (iscntrl((unsigned char)*at) || (*at == '\\' && !at[strspn(at + 1, " ") + 1]))
            return false;
    }
    return !strstr(name, "/*") && !strstr(name, "R\"");
}

static void refuse(struct arena *arena, struct compiler_result *result, enum compiler_origin origin,
                   size_t index, const char *text) {
    VEC_PUSH(arena, &result->messages,
             (struct compiler_message){.severity = SEVERITY_ERROR,
                                       .code = DIAG_COMPILER,
                                       .origin = origin,
                                       .index = index,
                                       .text = text});
}

static void check_inputs(const struct unit *unit, struct compiler_result *result) {
    for (size_t i = 0; i < unit->job->names.count; i++) {
        const char *name = unit->job->names.items[i];
        if (!name[strspn(name, " ")] || !is_one_line(name))
            refuse(unit->arena, result, COMPILER_ORIGIN_NAME, i,
                   "a name is one expression on one line, such as `add<float, 4>`");
    }
    if (unit->repeated)
        refuse(unit->arena, result, COMPILER_ORIGIN_HEADER, unit->repeated->index,
               "another header has the same path");
}

static bool failed_in_front_end(const struct attempt *attempt) {
    return !attempt->ok && !attempt->out_of_memory && !*attempt->ptx;
}

static struct attempt try_without_host_code(struct unit *unit, struct recipe *recipe,
                                            struct attempt attempt) {
    for (int round = 0; round < MOST_HOST_CODE_ROUNDS && failed_in_front_end(&attempt) &&
                        host_code_suspected(unit, &attempt.entries);
         round++) {
        struct recipe probing = *recipe;
        probing.reject_host_code = true;
        struct attempt probe = pch_attempt(unit_with_real_lines(unit), &probing);
        if (!host_code_remove(unit, &probe.entries))
            break;
        recipe->lost_host_code = true;
        attempt = pch_attempt(unit, recipe);
    }
    return attempt;
}

/* Keeps the first failure unless the second thought gets further. */
static struct attempt try_other_implicit_names(const struct unit *unit, struct recipe *recipe,
                                               struct attempt attempt) {
    struct recipe other = *recipe;
    if (!failed_in_front_end(&attempt) ||
        !implicit_reconsider(unit->arena, &other.implicit, attempt.log))
        return attempt;
    struct attempt second = pch_attempt(unit, &other);
    if (failed_in_front_end(&second))
        return attempt;
    *recipe = other;
    return second;
}

static struct attempt mend(struct unit *unit, struct recipe *recipe, struct attempt attempt) {
    if (!unit->job->users_cpp)
        return attempt;
    attempt = try_other_implicit_names(unit, recipe, attempt);
    if (unit->job->generated)
        return attempt;
    attempt = try_without_host_code(unit, recipe, attempt);
    return recipe->lost_host_code ? try_other_implicit_names(unit, recipe, attempt) : attempt;
}

static finding_vec inspect(const struct unit *unit, const struct attempt *attempt) {
    if (unit->job->generated || !*attempt->ptx)
        return (finding_vec){};
    return inspect_module(unit->job, ptx_parse(unit->arena, attempt->ptx, nullptr), true,
                          attempt->ok && unit->job->want_cubin);
}

/* The same compile again, for its messages alone, if they need real line numbers: those of a source
 * with #line, or those that the assembler and the address checker give as lines of PTX. */
static struct attempt explain(const struct unit *unit, struct recipe recipe,
                              const struct attempt *attempt) {
    finding_vec findings = inspect(unit, attempt);
    recipe.line_info = findings.count || (!attempt->ok && *attempt->ptx);
    VEC_EACH (entry, &attempt->entries)
        recipe.line_info |= entry->ptx_line != 0;
    bool renumbered = attempt->entries.count && unit->has_line_directive;
    if (!recipe.line_info && !renumbered)
        return *attempt;
    struct attempt again = pch_attempt(unit_with_real_lines(unit), &recipe);
    log_entries real = again.entries;
    if (again.ok != attempt->ok || failed_in_front_end(&again) != failed_in_front_end(attempt))
        again = *attempt;
    if (unit->has_line_directive) {
        log_entries entries = renumber_entries(unit, &attempt->entries, &real);
        VEC_EACH (entry, &again.entries)
            if (entry->from_assembler)
                VEC_PUSH(unit->arena, &entries, *entry);
        again.entries = entries;
    }
    finding_vec placed = findings.count ? inspect(unit, &again) : findings;
    inspect_merge(unit->arena, &placed, &again.entries);
    again.ok &= !inspect_found_error(&placed);
    return again;
}

static void warn_of_missing_kernels(const struct unit *unit, size_t kernels, bool lost_host_code,
                                    struct compiler_result *result) {
    struct unit_place launch = {};
    if (lost_host_code && !unit->job->names.count)
        launch = host_code_template_launch(unit);
    if (kernels && !launch.file)
        return;
    struct compiler_message message =
        message_at(launch, SEVERITY_WARNING,
                   kernels ? "host code is left out, so this launch does not instantiate its kernel"
                           : "the source defines no kernel");
    message.code = kernels ? DIAG_COMPILER : DIAG_NO_KERNELS;
    message.help = "a kernel is a __global__ function; for a template, list each instance in "
                   "`names`, such as \"add<float, 4>\"";
    VEC_PUSH(unit->arena, &result->messages, message);
}

struct compiler_result compiler_run(struct arena *arena, const struct compiler_job *job) {
    struct compiler_result result = {};
    struct unit *unit = unit_new(arena, job);
    check_inputs(unit, &result);
    if (result.messages.count)
        return result;

    struct survey survey = survey_unit(unit);
    struct recipe recipe = recipe_choose(unit, &survey);
    if (survey.reads_clock) /* a precompiled header would hold the time when it was made */
        unit->shelf = nullptr;
    struct attempt attempt = mend(unit, &recipe, pch_attempt(unit, &recipe));
    struct attempt explained = explain(unit, recipe, &attempt);
    messages_from_attempt(unit, &survey, &explained, &result);
    result.ok = explained.ok;
    result.transient = attempt.out_of_memory || explained.out_of_memory || survey.reads_clock ||
                       (job->libraries && !libraries_folders(arena, job->libraries).count);
    if (!result.ok)
        return result;
    result.cubin = attempt.cubin;
    result.cubin_size = attempt.cubin_size;
    result.ptx = job->want_ptx ? attempt.ptx : nullptr;
    string_vec symbols = functions_kernels(arena, attempt.ptx);
    size_t kernels =
        functions_list(arena, &symbols, attempt.log, &job->names, &attempt.symbols, &result);
    warn_of_missing_kernels(unit, kernels, recipe.lost_host_code, &result);
    return result;
}

struct compiler_trace compiler_trace(struct arena *arena, const struct compiler_job *job) {
    struct compiler_job *as_far_as_ptx = arena_copy(arena, job, sizeof *job);
    as_far_as_ptx->want_cubin = false;
    struct unit *unit = unit_new(arena, as_far_as_ptx);
    struct survey survey = survey_unit(unit);
    struct recipe recipe = recipe_choose(unit, &survey);
    recipe.line_info = true;
    struct attempt attempt = mend(unit, &recipe, pch_attempt(unit, &recipe));
    if (unit->has_line_directive)
        attempt = pch_attempt(unit_with_real_lines(unit), &recipe);
    return (struct compiler_trace){attempt.ptx, unit, ptx_lines_new(arena, attempt.ptx)};
}

struct compiler_message compiler_trace_find(const struct compiler_trace *trace, uint32_t ptx_line) {
    struct log_entry entry = {.text = "", .from_assembler = true, .ptx_line = ptx_line};
    return message_at(locate_entry(trace->unit, trace->lines, &entry), SEVERITY_ERROR, nullptr);
}

const struct compiler_toolchain *compiler_load(struct arena *arena, const char **error) {
    struct compiler_toolchain *toolchain = toolkit_load(arena, error);
    if (!toolchain)
        return nullptr;
    struct compiler_job job = {.source = "#include <vector_types.h>\n"
                                         "__global__ void k(float *p) { *p = __expf(*p); }",
                               .users_cpp = true,
                               .target = TARGET_90,
                               .want_cubin = true,
                               .want_ptx = true};
    struct compiler_result result = compiler_run(arena, &job);
    if (!result.ok) {
        *error = arena_printf(arena, "NVRTC cannot compile: %s", result.messages.items[0].text);
        return nullptr;
    }
    /* Only the banner of its PTX has the patch level. */
    const char *version = text_past(result.ptx, ", V");
    if (version)
        toolchain->version = arena_strndup(arena, version, strcspn(version, "\n"));
    return toolchain;
}
