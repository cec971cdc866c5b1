/* An argument of a run that is a buffer. */
#pragma once

#include "core/run/launch.h"
#include "protocol/input.h"

/* What a kernel's parameter declares of its buffer. */
struct declared_buffer {
    enum dtype type; /* DTYPE_ERROR if the request has to give it, and the shape */
    uint32_t rank;
    uint64_t shape[LIMIT_RANK];
    enum passing passing; /* PASS_ADDRESS with no `type` leaves the choice to the request */
};

/* Fills in all but the buffer's label, alignment and offset. */
bool run_buffer_read(struct input in, const struct declared_buffer *declared,
                     struct launch_buffer *buffer);
