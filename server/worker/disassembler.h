/* SASS from NVIDIA's nvdisasm, which is only a program, and a worker can neither fork nor exec.
 *
 * So before a compiler confines itself it forks a launcher, which keeps one standby ready at a
 * time. A standby takes a sandbox of its own, in which nvdisasm is the one program that can be run,
 * and waits for one cubin. The launcher has no sandbox, and reads neither cubin nor text. All share
 * a process group, so whatever ends the worker ends them too. */
#pragma once

#include "server/worker/worker.h"

#define DISASSEMBLER "nvdisasm"

/* Call it before the worker takes its own name and sandbox. If it fails, so does disassemble(). */
void disassembler_start(struct arena *arena, const struct worker_setup *setup);

/* nullptr if nvdisasm failed, and then it will not work again in this process. */
const char *disassemble(struct arena *arena, struct slice cubin);
