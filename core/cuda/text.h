/* Lines of generated source, each with the place in the request that it stands for. */
#pragma once

#include "core/base/buf.h"
#include "core/base/source_map.h"

/* Start with text_new(). */
struct text {
    struct buf buf;
    struct buf line; /* the one that is being formatted */
    source_map map;
    uint32_t lines;
    unsigned depth; /* of indentation */
};

struct text text_new(struct arena *arena);

/* One line, indented; a long one is broken after commas. */
void text_put(struct text *text, struct place place, const char *line);
void text_line(struct text *text, struct place place, const char *format, ...) PRINTF_LIKE(3, 4);

/* An empty line, unless there is one already or nothing at all. */
void text_gap(struct text *text);

/* Lines as they are. If `place` has a line, they are the user's own from there on. */
void text_verbatim(struct text *text, struct place place, const char *lines);

void text_append(struct text *text, const struct text *more);

/* A C string literal of any bytes, in plain ASCII. */
const char *text_quote(struct arena *arena, const char *bytes);
