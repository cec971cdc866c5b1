/* A run on the simulator, with its faults placed in the request. */
#pragma once

#include "core/base/source_map.h"
#include "protocol/request.h"
#include "server/compiler/compiler.h"

struct simulation {
    const struct request *request;
    const source_map *map;          /* of the source that was compiled or assembled */
    const struct compiler_job *job; /* that made the PTX, or nullptr if the source is the PTX */
    const struct ptx_module *module;
    const struct launch *launch;
};

/* Reports a fault or a mismatch, and writes `,"run":{..}`. Returns the milliseconds that it ran. */
double simulate(const struct simulation *simulation, struct buf *out, struct diags *diags);
