/* Gives each request a snapshot of the mounted libraries that is no older than the request. */
#pragma once

#include <stdint.h>
#include <sys/queue.h>

#include "server/front/headers/snapshots.h"

#define LIBRARIES_UNREADABLE "the mounted header libraries cannot be read"

/* The owner keeps it until it has been answered or cancelled. */
struct libraries_reader {
    void (*answer)(void *context, bool readable);
    void *context;
    struct snapshot snapshot; /* set before the answer, if they are readable */

    /* This module's own. */
    uint64_t copy; /* the first that is sure to be new enough; 0 unless it waits */
    TAILQ_ENTRY(libraries_reader) link;
};

/* Answers inside this call, unless a new copy is needed. */
void libraries_read(struct libraries_reader *reader);

/* Does nothing if the reader is not waiting. */
void libraries_cancel(struct libraries_reader *reader);

/* Whether the last copy worked. Starts another if one is due, so that a fault shows and clears with
 * no request to find it. */
bool libraries_are_readable();

/* False if a copy is stuck, and so still uses the snapshots. */
bool libraries_stop();
