#include "tests/fuzz/target.h"

#include <string.h>

#include "tests/fuzz/require.h"

enum { BUDGET_BYTES = 32 << 20 };

const struct fuzz_target *const fuzz_targets[] = {
    &request_target, &expression_target, &script_target,   &ptx_target, &log_target,
    &source_target,  &cubin_target,      &messages_target, nullptr};

struct trial {
    const struct fuzz_target *target;
    struct arena *arena;
    struct slice input;
};

static void run_trial(void *context) {
    const struct trial *trial = context;
    struct slice input = trial->input;
    if (trial->target->form == FORM_TEXT) {
        const char *text = arena_strndup(trial->arena, input.bytes, input.size);
        input = (struct slice){text, strlen(text)};
    }
    trial->target->run(trial->arena, input);
}

/* Only these let a few bytes ask for much memory, each up to a limit that is above the budget. */
static bool asks_for_much(struct slice input) {
    static const char *const words[] = {"unroll", "print", "\"run\""};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (memmem(input.bytes, input.size, words[i], strlen(words[i])))
            return true;
    }
    return false;
}

void fuzz_run(const struct fuzz_target *target, struct slice input) {
    struct trial trial = {target, arena_new(BUDGET_BYTES), input};
    REQUIRE(trial.arena);
    bool fits_the_budget = arena_try(trial.arena, run_trial, &trial);
    REQUIRE(fits_the_budget || asks_for_much(input));
    arena_free(trial.arena);
}

string_vec fuzz_parts(struct arena *arena, struct slice input) {
    string_vec parts = {};
    for (const char *at = input.bytes;; at++) {
        size_t length = strcspn(at, PART_BREAK);
        VEC_PUSH(arena, &parts, arena_strndup(arena, at, length));
        at += length;
        if (!*at)
            return parts;
    }
}
