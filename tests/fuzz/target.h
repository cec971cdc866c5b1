/* A target gives one input to a parser and to what consumes its result, and aborts if something
 * does not hold. libFuzzer and the replay of its finds both go through fuzz_run(). */
#pragma once

#include "core/base/vec.h"
#include "server/ipc/blob.h"

enum fuzz_form { FORM_BYTES, FORM_TEXT, FORM_JSON };

struct fuzz_target {
    const char *name;
    enum fuzz_form form;
    /* A NUL follows an input of FORM_TEXT. Nothing follows the others. */
    void (*run)(struct arena *arena, struct slice input);
};

/* Ends with nullptr. */
extern const struct fuzz_target *const fuzz_targets[];

extern const struct fuzz_target request_target, expression_target, script_target, ptx_target,
    log_target, source_target, cubin_target, messages_target;

void fuzz_run(const struct fuzz_target *target, struct slice input);

/* An input that is several texts has this between them. */
#define PART_BREAK "\f"
string_vec fuzz_parts(struct arena *arena, struct slice input);
