/* A user's file in memory, and places in it. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "core/base/vec.h"

struct document {
    const char *path;  /* as the user would write it */
    const char *text;  /* with no byte order mark, and "\n" for each line's end */
    const char *fault; /* why it can't be used, or nullptr; `text` is then empty */
};

/* Lines and characters count from 1, and 0 is unknown. With no document, it is the command line. */
struct location {
    const struct document *document;
    uint32_t line;
    uint32_t column;
};

/* Of a file, however it is reached. It has no padding, so it can be a map's key. */
struct identity {
    dev_t device;
    ino_t inode;
};

/* False unless `path` leads to a regular file. */
bool identify_file(const char *path, struct identity *identity);

/* "-" is standard input. */
struct document *document_read(struct arena *arena, const char *path);

/* `at` points into the document's text. */
struct location document_locate(const struct document *document, const char *at);

/* The start of the line, or nullptr if there is none. */
const char *document_line(const struct document *document, uint32_t line);

static inline bool is_continuation_byte(char byte) {
    return (byte & 0xc0) == 0x80;
}

/* `text` with "?" for each byte that is not UTF-8, which JSON can't carry. */
const char *as_utf8(struct arena *arena, const char *text);

bool is_utf8(struct arena *arena, const char *text);
