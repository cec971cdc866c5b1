/* The daemon's workers, called in this process. Each requires that its answer is well-formed. */
#pragma once

#include <jansson.h>

#include "server/ipc/gpu_messages.h"
#include "server/ipc/messages.h"

/* A planner's visit to `body`, as the front hears of it. */
struct plan service_plan(struct arena *arena, struct slice body, struct plan_order order);

/* A runner's work on a launch, with a kernel that does nothing. Large buffers are not made. */
void service_run(struct arena *arena, const struct launch *launch);
