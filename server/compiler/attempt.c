#include "server/compiler/attempt.h"

#include "core/base/text.h"
#include "server/compiler/functions.h"
#include "server/compiler/libraries.h"
#include "server/compiler/toolkit.h"

#define IMPLICIT_PATH "/ptxd/implicit.h"

/* Such code has line information already, and NVRTC warns if it is asked for that too. */
static bool is_for_debugging(const struct unit *unit) {
    bool found = false;
    VEC_EACH (option, &unit->options)
        found |= strcmp(*option, "--device-debug") == 0;
    return found;
}

static string_vec make_flags(const struct unit *unit, const struct recipe *recipe) {
    struct arena *arena = unit->arena;
    const struct compiler_job *job = unit->job;
    const char *arch = text_after(target_info(job->target)->name, "sm_");
    const char *pch_verb = recipe->pch == PCH_CREATE ? "create" : "use";
    const char *const own[] = {
        arena_printf(arena, "-arch=%s_%s", job->want_cubin ? "sm" : "compute", arch),
        "--no-cache",       /* or it loads the driver, whose cache loses the assembler's report */
        "--frandom-seed=1", /* or names in anonymous namespaces vary */
        /* CCCL unrolls its type lists 16 deep, which takes NVRTC half a second to parse. */
        "-D_CCCL_META_UNROLL_LIMIT=4",
        /* This analysis of NVVM's miscounts a loop with an exit such as `i + x < x + 3`, and the
         * unroller then drops the exit. A release that lacks the option passes over it. */
        "-Xnvvm=-Xopt",
        "-Xnvvm=-track-trip-count-more=0",
        /* Or a precompiled header changes the order of instantiations, and so of globals. */
        "--instantiate-templates-in-pch=false",
        "--device-int128",
        "-I" TOOLKIT_INCLUDE,
        "-I" TOOLKIT_INCLUDE "cccl",
        recipe->implicit.int64_is_long_long ? "-D__PTXD_INT64=long long" : "-D__PTXD_INT64=long",
        job->users_cpp && !recipe->reject_host_code ? "-default-device" : NULL,
        recipe->minimal ? "--minimal" : NULL,
        recipe->lost_host_code ? "--diag-suppress=177" : NULL,
        /* The report of resources replaces the assembler's errors in the log. */
        recipe->line_info ? NULL : "--ptxas-options=-v",
        recipe->line_info && !is_for_debugging(unit) ? "-lineinfo" : NULL,
        recipe->pch ? arena_printf(arena, "--%s-pch=%s", pch_verb, job->pch_path) : NULL,
    };
    string_vec flags = {0};
    string_vec libraries = libraries_folders(arena, job->libraries);
    VEC_EACH (folder, &libraries)
        VEC_PUSH(arena, &flags, arena_printf(arena, "-I%s", *folder));
    for (size_t i = 0; i < COUNT_OF(own); i++) {
        if (own[i])
            VEC_PUSH(arena, &flags, own[i]);
    }
    VEC_EACH (option, &unit->options)
        VEC_PUSH(arena, &flags, *option);
    return flags;
}

static bool includes_anything(const struct unit *unit) {
    for (size_t i = 0; i < unit->file_count; i++) {
        if (unit->files[i].includes.count)
            return true;
    }
    return unit->has_computed_include;
}

/* The source, then every header that it might include. No two have the same name, which NVRTC
 * does not survive. */
static header_vec gather_files(const struct unit *unit, const struct recipe *recipe) {
    struct arena *arena = unit->arena;
    const char *implicit = implicit_text(arena, &recipe->implicit);
    header_vec files = unit_render(unit, *implicit ? "#include <" IMPLICIT_PATH ">\n" : "");
    if (!*implicit && !includes_anything(unit))
        return files;
    VEC_PUSH(arena, &files, (struct compiler_header){IMPLICIT_PATH, implicit});
    struct map plain_names = {.arena = arena};
    /* An #include that a macro spells cannot be rewritten, so it needs the plain name. */
    for (size_t i = 1; unit->has_computed_include && i < unit->file_count; i++) {
        const char *name = text_after(unit->files[i].path, UNIT_HEADER_FOLDER);
        const char *forward = arena_printf(arena, "#include \"%s\"\n", unit->files[i].path);
        VEC_PUSH(arena, &files, (struct compiler_header){name, forward});
        map_add(&plain_names, name);
        const char *spelled = unit->job->headers.items[i - 1].name; /* "./a.h", "/home/a.h" */
        if (!text_after(spelled, "/request/") && strcmp(spelled, IMPLICIT_PATH) != 0 &&
            map_add(&plain_names, spelled))
            VEC_PUSH(arena, &files, (struct compiler_header){spelled, forward});
    }
    header_vec shims = shims_all(arena);
    VEC_EACH (shim, &shims) {
        if (!map_get(&plain_names, shim->name))
            VEC_PUSH(arena, &files, *shim);
    }
    return files;
}

static void destroy_program(void *program) {
    nvrtc.DestroyProgram(program);
}

static nvrtcResult create_program(const struct unit *unit, const struct recipe *recipe,
                                  nvrtcProgram *program) {
    header_vec files = gather_files(unit, recipe);
    const char **names = ARENA_ARRAY(unit->arena, const char *, files.count);
    const char **texts = ARENA_ARRAY(unit->arena, const char *, files.count);
    for (size_t i = 0; i < files.count; i++) {
        names[i] = files.items[i].name;
        texts[i] = files.items[i].text;
    }
    nvrtcResult status = nvrtc.CreateProgram(program, texts[0], names[0], (int)files.count - 1,
                                             texts + 1, names + 1);
    if (status == NVRTC_SUCCESS)
        arena_defer(unit->arena, destroy_program, program);
    for (size_t i = 0; status == NVRTC_SUCCESS && i < unit->job->names.count; i++)
        status = nvrtc.AddNameExpression(*program, unit->job->names.items[i]);
    return status;
}

/* One of the program's outputs, with a NUL after it; empty if there is no such output. */
static const char *fetch(struct arena *arena, nvrtcProgram program,
                         nvrtcResult (*get_size)(nvrtcProgram, size_t *),
                         nvrtcResult (*get)(nvrtcProgram, char *), size_t *size) {
    if (get_size(program, size) != NVRTC_SUCCESS)
        *size = 0;
    char *bytes = arena_alloc(arena, *size + 1, 1);
    if (*size)
        get(program, bytes);
    return bytes;
}

static nvrtcResult fetch_symbols(const struct unit *unit, nvrtcProgram program,
                                 string_vec *symbols) {
    VEC_EACH (name, &unit->job->names) {
        const char *symbol = NULL;
        nvrtcResult status = nvrtc.GetLoweredName(program, *name, &symbol);
        if (status != NVRTC_SUCCESS)
            return status;
        VEC_PUSH(unit->arena, symbols, symbol);
    }
    return NVRTC_SUCCESS;
}

/* Reports what the assembler would have, had it run. */
static void find_undefined_functions(struct arena *arena, struct attempt *attempt) {
    string_vec undefined = functions_undefined(arena, attempt->ptx);
    VEC_EACH (symbol, &undefined) {
        const char *text = arena_printf(arena, "Unresolved extern function '%s'", *symbol);
        VEC_PUSH(
            arena, &attempt->entries,
            (struct log_entry){.severity = SEVERITY_ERROR, .text = text, .from_assembler = true});
        attempt->ok = false;
    }
}

struct attempt attempt_compile(const struct unit *unit, const struct recipe *recipe) {
    struct arena *arena = unit->arena;
    struct attempt attempt = {0};
    string_vec flags = make_flags(unit, recipe);
    nvrtcProgram *program = ARENA_NEW(arena, nvrtcProgram);
    nvrtcResult status = create_program(unit, recipe, program);
    if (status == NVRTC_SUCCESS)
        status = nvrtc.CompileProgram(*program, (int)flags.count, flags.items);
    if (status == NVRTC_SUCCESS && recipe->pch == PCH_CREATE)
        status = nvrtc.GetPCHCreateStatus(*program);
    if (status == NVRTC_SUCCESS)
        status = fetch_symbols(unit, *program, &attempt.symbols);

    size_t size = 0;
    attempt.log = fetch(arena, *program, nvrtc.GetProgramLogSize, nvrtc.GetProgramLog, &size);
    attempt.entries = log_parse(arena, attempt.log);
    attempt.ptx = fetch(arena, *program, nvrtc.GetPTXSize, nvrtc.GetPTX, &size);
    attempt.ok = status == NVRTC_SUCCESS;
    attempt.status = nvrtc.GetErrorString(status);
    attempt.out_of_memory = status == NVRTC_ERROR_OUT_OF_MEMORY ||
                            status == NVRTC_ERROR_PCH_CREATE_HEAP_EXHAUSTED ||
                            (!attempt.ok && log_ran_out_of_memory(attempt.log));
    if (attempt.ok && unit->job->want_cubin)
        attempt.cubin =
            fetch(arena, *program, nvrtc.GetCUBINSize, nvrtc.GetCUBIN, &attempt.cubin_size);
    else if (attempt.ok)
        find_undefined_functions(arena, &attempt);
    return attempt;
}

bool attempt_lacked_resources(const struct attempt *attempt) {
    /* The front end calls those catastrophic, as it does these two faults of the source. */
    return attempt->out_of_memory ||
           (!attempt->ok && strcasestr(attempt->log, "catastrophic error") &&
            !strstr(attempt->log, "open source file") && !strstr(attempt->log, "#error directive"));
}
