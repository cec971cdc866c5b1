/* Copies of the folders of --include-dir. Only one thread at a time may call these. */
#pragma once

#include "server/ipc/digest.h"

/* A digest of the snapshot's paths and contents, in hex; "" if no library is mounted. */
struct snapshot {
    char name[DIGEST_HEX_SIZE];
};

/* Takes the first. `folders` are separated by commas, and may be "". Logs why on failure. */
bool snapshots_open(const char *folders, const char *private_folder);
void snapshots_close();

/* Where workers find them; nullptr if no library is mounted. */
const char *snapshots_path();

struct snapshot snapshots_newest();

/* Whether the folders may differ from the newest. If so, take another before asking again. */
bool snapshots_are_outdated();

/* Takes as long as the copying does. Logs why on failure. */
bool snapshots_take();
