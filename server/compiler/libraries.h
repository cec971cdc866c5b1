/* The operator's header libraries, as a compile sees them: a snapshot that never changes, named for
 * its contents, with a numbered folder for each --include-dir. Snapshots lie under one descriptor,
 * so that their paths, which a cubin may hold, are the same on every machine. */
#pragma once

#include "core/base/vec.h"

enum { LIBRARIES_FD = 100 };
#define LIBRARIES_PATH "/proc/self/fd/100/"

/* The snapshot's folders, in order; none if it is nullptr or has been removed. */
string_vec libraries_folders(struct arena *arena, const char *snapshot);

/* `text` with each path in the snapshot as an #include would spell it. */
const char *libraries_shorten(struct arena *arena, const char *snapshot, const char *text);
