/* A request's `run`, for any device:
 *
 *     run_read --> run_bind --> (a device) --> outcome_judge --> run_write
 */
#pragma once

#include <jansson.h>

#include "core/base/buf.h"
#include "core/run/rules.h"

enum run_device { RUN_NONE, RUN_GPU, RUN_SIMULATOR };

/* A field with a fault is left at its default. */
struct run_request {
    enum run_device device;
    const char *entry; /* or nullptr */
    struct launch_shape shape;
    json_t *args; /* a list, not yet looked into; or nullptr */
    uint32_t timeout_ms;
    uint32_t repeat;
    bool reset;
    bool flush;
};

struct run_request run_read(json_t *value, const struct path *path, uint32_t max_timeout_ms,
                            struct diags *diags);

/* Reads the arguments as those of the entry that the request chooses. nullptr after a report. The
 * launch belongs to diags->arena. */
const struct launch *run_bind(const struct run_request *run, const entry_vec *entries,
                              enum target target, struct diags *diags);

/* For `cuda` that is not compiled yet: reports what is wrong with the arguments for any entry. */
void run_check_args(const struct run_request *run, struct diags *diags);

/* Writes `,"run":{..}`. */
void run_write(struct buf *out, enum run_device device, const struct launch *launch,
               const struct outcome *outcome);
