/* The secret with which nodes authenticate the entries that they share. */
#pragma once

#include "server/ipc/digest.h"

/* Both log why on failure. */
bool secret_read(const char *path, struct digest *secret);

/* The user's own, which is made at random the first time. */
bool secret_read_default(struct digest *secret);
