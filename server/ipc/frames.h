/* A worker's or a runner's end of its socket to the front. Both calls block. */
#pragma once

#include "server/ipc/messages.h"

enum { WORKER_FD = 3 };

/* The next job, which `order` and `payload` then point into. nullptr when the front has gone. */
struct blob *frames_read_job(struct slice *order, struct slice *payload);

/* False when the front has gone. */
bool frames_write_result(struct slice result, bool retiring);
