/* A worker: reads jobs from its socket and answers each, in a sandbox. */
#pragma once

#include "server/assembler/assembler.h"
#include "server/ipc/frames.h"

/* What every worker inherits from the spawner. */
struct worker_setup {
    struct spawner_settings settings;
    const struct compiler_toolchain *toolchain;
    const struct backend *assembler;
    bool has_disassembler;
    bool sandboxed;
};

/* One job, as a role's function sees it. */
struct task {
    const struct worker_setup *setup;
    struct arena *arena;
    struct slice order;
    struct slice payload;
    bool out_of_memory;  /* an earlier try at this job ran out: say so, and do nothing else */
    struct slice result; /* for the function to set */
    bool retire;         /* likewise, if the process should take no more jobs */
};

/* Decodes what the front or another worker sent. A fault ends the process. */
void task_decode(const struct task *task, wire_codec *codec, struct slice bytes, void *message);

/* Returns the exit status. `after_crash` is how the last worker in its slot ended, for the front.
 */
int worker_main(struct arena *arena, const struct worker_setup *setup, struct spawner_command post,
                bool after_crash);
