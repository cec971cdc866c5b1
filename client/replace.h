/* Replaces files, so that each is whole whenever and however the process ends. */
#pragma once

#include "core/base/arena.h"

struct file {
    const char *path;
    const void *bytes;
    size_t size;
};

/* Writes them all under temporary names, and only then renames them, from the last to the first.
 * Returns nullptr, or else the file that failed, with errno set. SIGINT, SIGTERM and SIGHUP wait
 * for it, so that they leave no temporary file. */
const struct file *replace_files(struct arena *arena, const struct file *files, size_t count);

/* Call it once, before there are threads. */
void replace_prepare();

/* False, with errno set, if it fails. `mode` is fopen()'s. */
bool file_write(const struct file *file, const char *path, const char *mode);
