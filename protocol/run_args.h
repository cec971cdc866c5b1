/* The arguments of a run. */
#pragma once

#include "core/run/entry.h"
#include "core/run/launch.h"
#include "protocol/input.h"

/* Reads every argument into `launch`. `entry` is nullptr if it is not known yet. */
void run_args_read(struct input in, const struct entry *entry, struct launch *launch);
