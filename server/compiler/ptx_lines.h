/* From a line of PTX that was compiled with line information back to the source. */
#pragma once

#include "server/compiler/log.h"

struct ptx_frame {
    struct log_place place;
    const char *function; /* the mangled name of the inlined function that this is in, or nullptr */
};

/* The innermost first: the statement, the call that it was inlined at, and so on. */
typedef VEC(struct ptx_frame) ptx_frames;

struct ptx_lines *ptx_lines_new(struct arena *arena, const char *ptx);

/* The first line in a function's body that has `symbol` in it, or 0. */
uint32_t ptx_lines_using(const struct ptx_lines *lines, const char *symbol);

/* `line` counts from 1. Empty if the PTX does not say. */
ptx_frames ptx_lines_find(const struct ptx_lines *lines, uint32_t line);
