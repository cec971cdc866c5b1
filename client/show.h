/* The daemon's answers as text for standard output. */
#pragma once

#include <jansson.h>

#include "core/base/buf.h"

/* On one line. */
void show_json(struct buf *out, const char *answer);

void show_info(struct buf *out, const char *url, json_t *info);

/* What the kernel printed, the buffers that came back, and its time. `run` may be nullptr. */
void show_run(struct buf *out, const json_t *run);
