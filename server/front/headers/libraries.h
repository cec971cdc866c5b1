/* Keeps a snapshot of the folders of --include-dir, and takes another when they change. */
#pragma once

#include <stdbool.h>

/* A digest of the snapshot's paths and contents, in hex; "" if no library is mounted. */
struct snapshot {
    char name[33];
};

/* `folders` are separated by commas, and may be "". Logs why on failure. */
bool libraries_open(const char *folders, const char *private_folder);

/* Where workers find the snapshots; NULL if no library is mounted. */
const char *libraries_path(void);

/* The libraries as they are now; NULL, after logging why, if they can't be copied. */
const struct snapshot *libraries_current(void);

void libraries_close(void);
