#include "server/compiler/attempt.h"

#include "core/base/text.h"
#include "server/compiler/functions.h"
#include "server/compiler/shims.h"
#include "server/compiler/toolkit.h"

/* A file of the call's takes the place of a shim: NVRTC does not survive two of one name. */
static header_vec with_shims(struct arena *arena, const header_vec *own) {
    header_vec files = {};
    struct map taken = {.arena = arena};
    VEC_EACH (file, own) {
        map_add(&taken, file->name);
        VEC_PUSH(arena, &files, *file);
    }
    header_vec shims = shims_all(arena);
    VEC_EACH (shim, &shims) {
        if (!map_get(&taken, shim->name))
            VEC_PUSH(arena, &files, *shim);
    }
    return files;
}

static void destroy_program(void *program) {
    nvrtc.DestroyProgram(program);
}

static nvrtcResult create_program(struct arena *arena, const struct call *call,
                                  nvrtcProgram *program) {
    header_vec files = call->needs_shims ? with_shims(arena, &call->files) : call->files;
    const char **names = ARENA_ARRAY(arena, const char *, files.count);
    const char **texts = ARENA_ARRAY(arena, const char *, files.count);
    for (size_t i = 0; i < files.count; i++) {
        names[i] = files.items[i].name;
        texts[i] = files.items[i].text;
    }
    nvrtcResult status = nvrtc.CreateProgram(program, texts[0], names[0], (int)files.count - 1,
                                             texts + 1, names + 1);
    if (status == NVRTC_SUCCESS)
        arena_defer(arena, destroy_program, program);
    for (size_t i = 0; status == NVRTC_SUCCESS && i < call->names.count; i++)
        status = nvrtc.AddNameExpression(*program, call->names.items[i]);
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

static nvrtcResult fetch_symbols(struct arena *arena, nvrtcProgram program, const string_vec *names,
                                 string_vec *symbols) {
    VEC_EACH (name, names) {
        const char *symbol = nullptr;
        nvrtcResult status = nvrtc.GetLoweredName(program, *name, &symbol);
        if (status != NVRTC_SUCCESS)
            return status;
        VEC_PUSH(arena, symbols, symbol);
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

bool attempt_explain_silent_abort(log_entries *entries) {
    VEC_EACH (entry, entries) {
        if (entry->severity != SEVERITY_ERROR)
            continue;
        if (!entry->from_assembler || !text_after(entry->text, "Ptx assembly aborted"))
            return false;
        entry->text = "the assembler stopped with no message, as it does when it needs more memory "
                      "than a worker may use (limit `worker_memory_bytes`)";
        return true;
    }
    return false;
}

struct attempt attempt_call(struct arena *arena, struct call call) {
    struct attempt attempt = {};
    nvrtcProgram *program = ARENA_NEW(arena, nvrtcProgram);
    nvrtcResult status = create_program(arena, &call, program);
    if (status == NVRTC_SUCCESS)
        status = nvrtc.CompileProgram(*program, (int)call.flags.count, call.flags.items);
    if (status == NVRTC_SUCCESS)
        status = fetch_symbols(arena, *program, &call.names, &attempt.symbols);

    size_t size = 0;
    attempt.log = fetch(arena, *program, nvrtc.GetProgramLogSize, nvrtc.GetProgramLog, &size);
    attempt.entries = log_parse(arena, attempt.log);
    attempt.ptx = fetch(arena, *program, nvrtc.GetPTXSize, nvrtc.GetPTX, &size);
    attempt.ok = status == NVRTC_SUCCESS;
    attempt.status = nvrtc.GetErrorString(status);
    nvrtcResult pch_status = nvrtc.GetPCHCreateStatus(*program);
    attempt.made_pch = pch_status == NVRTC_SUCCESS;
    attempt.out_of_memory = attempt_explain_silent_abort(&attempt.entries) ||
                            status == NVRTC_ERROR_OUT_OF_MEMORY ||
                            pch_status == NVRTC_ERROR_PCH_CREATE_HEAP_EXHAUSTED ||
                            (!attempt.ok && log_ran_out_of_memory(attempt.log));
    if (attempt.ok && call.assembles)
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
