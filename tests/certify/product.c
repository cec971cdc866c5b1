/* Takes trials through the product: its checker for each target, and both routes for one. */
#include <stdio.h>
#include <string.h>

#include "protocol/program.h"
#include "server/assembler/assembler.h"
#include "tests/certify/certify.h"

static const struct backend *direct_backend;

bool load_product(struct arena *arena, const char **error) {
    return compiler_load(arena, error) && (direct_backend = assembler_load_best(arena, error));
}

static void note_fault(struct trial *trial, const char *what, const char *detail) {
    (void)snprintf(trial->verdict->fault, sizeof trial->verdict->fault, "%s: %s", what, detail);
}

static struct program prepare(json_t *kernel, enum target target, bool direct,
                              struct diags *diags) {
    struct program_request request = {
        .kernel = kernel, .targets = TARGET_BIT(target), .direct = direct};
    return program_prepare(&request, diags);
}

static void check_on_every_target(struct arena *arena, struct trial *trial) {
    json_t *kernel = trial_kernel(arena, trial, "k");
    TARGET_EACH (target, TARGETS_ALL) {
        struct arena *scratch = arena_new(SIZE_MAX);
        struct diags *diags = diags_new(scratch);
        if (prepare(kernel, target, false, diags).source)
            trial->verdict->checked |= TARGET_BIT(target);
        VEC_EACH (diag, &diags->list)
            if ((*diag)->severity == SEVERITY_ERROR && (*diag)->code != DIAG_NEEDS_TARGET)
                note_fault(trial, "the checker refuses it", (*diag)->message);
        arena_free(scratch);
    }
    json_decref(kernel);
}

void check_batch(struct arena *arena, struct batch batch) {
    for (size_t i = 0; i < batch.count; i++)
        check_on_every_target(arena, batch.trials[i]);
}

static size_t occurrences(const char *text, const char *part) {
    size_t count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

/* The statement in kernel number `index` that is the trial's, from its guard to its `;`. */
static const char *find_statement(struct arena *arena, const char *ptx, size_t index,
                                  const struct trial *trial) {
    const char *entry = strstr(ptx, arena_printf(arena, ".entry k%zu(", index));
    const char *end = entry ? strstr(entry + 1, ".entry ") : nullptr;
    const char *start = arena_printf(arena, "%s%s%s", trial->with_guard ? "@p " : "", trial->opcode,
                                     trial->signature->operand_count ? " " : ";");
    const char *found = entry ? strstr(entry, start) : nullptr;
    return found && (!end || found < end) ? arena_strndup(arena, found, strcspn(found, ";"))
                                          : nullptr;
}

static void look_in_ptx(struct arena *arena, const char *ptx, size_t index, struct trial *trial) {
    size_t offsets = 0;
    for (size_t i = 0; i < trial->signature->operand_count; i++)
        offsets += trial->with_offset && trial->signature->operands[i].address.takes_offset;
    const char *statement = find_statement(arena, ptx, index, trial);
    if (!statement)
        note_fault(trial, "it is not in the PTX", trial->opcode);
    else if (occurrences(statement, arena_printf(arena, "+%d]", TRIAL_OFFSET)) != offsets)
        note_fault(trial, "its offsets are not in the PTX", statement);
    else
        trial->verdict->compiled = true;
}

static const char *first_error(const struct compiler_result *result) {
    VEC_EACH (message, &result->messages)
        if (message->severity == SEVERITY_ERROR)
            return message->text;
    return "the checker refuses it";
}

static struct compiler_result take_route(struct arena *arena, struct batch batch, bool direct) {
    json_t *kernels = json_array();
    for (size_t i = 0; i < batch.count; i++)
        json_array_append_new(kernels,
                              trial_kernel(arena, batch.trials[i], arena_printf(arena, "k%zu", i)));
    struct compiler_job job = {.source =
                                   prepare(kernels, batch.target, direct, diags_new(arena)).source,
                               .generated = true,
                               .target = batch.target,
                               .want_cubin = true,
                               .want_ptx = true};
    json_decref(kernels);
    if (!job.source)
        return (struct compiler_result){.ok = false};
    return direct ? assembler_run(arena, direct_backend, &job) : compiler_run(arena, &job);
}

void compile_batch(struct arena *arena, struct batch batch) {
    struct compiler_result result = take_route(arena, batch, false);
    const char *failure = "it does not compile";
    if (result.ok) {
        struct compiler_result direct = take_route(arena, batch, true);
        result = direct.ok ? result : direct;
        failure = "it does not compile on the direct route";
    }
    if (result.ok && result.cubin_size) {
        for (size_t i = 0; i < batch.count; i++)
            look_in_ptx(arena, result.ptx, i, batch.trials[i]);
    } else if (batch.count > 1) {
        compile_batch(arena, batch_half(batch, 0));
        compile_batch(arena, batch_half(batch, 1));
    } else {
        note_fault(batch.trials[0], failure, first_error(&result));
    }
}
