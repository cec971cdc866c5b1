/* Finds the machine's GPUs, through a process of its own: the front never loads the driver. */
#pragma once

#include "server/ipc/gpu_messages.h"

struct gpu_choice {
    struct blob *owner; /* of the texts; or nullptr */
    struct gpu_survey survey;
    bool chosen[MOST_GPUS];
};

/* `wanted` is the value of --gpus. False, after saying why, if it names a GPU that is not there. */
bool gpu_survey_choose(const char *wanted, struct gpu_choice *choice);
