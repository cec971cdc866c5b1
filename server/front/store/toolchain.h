/* Names the toolchain by its content, and notices if it changes under the daemon. */
#pragma once

#include "server/ipc/digest.h"

/* Before the spawner loads anything: a file that changes from now on may differ from what it
 * loaded. */
void toolchain_note_start();

/* Starts to read the files and folders of `sources`, a path a line, in the background. Their digest
 * is kept in the file `memo_path`, unless that is nullptr, for as long as none of them changes.
 * Without `identify`, they are only watched. */
void toolchain_start(const char *sources, bool identify, const char *memo_path);
void toolchain_stop();

/* A digest of ptxd's own binary and of every file of the toolchain; nullptr if they could not be
 * read. It waits for them, so it is not for the front's loop. */
const struct digest *toolchain_await_identity();

/* False once that call is known to give nullptr. */
bool toolchain_may_be_identified();

/* Whether that call would return at once. */
bool toolchain_is_read();

/* For a spawner that was started again, which may have followed a link to another toolkit. */
void toolchain_confirm(const char *sources);

/* False from the moment that any of the files has changed. */
bool toolchain_is_intact();
