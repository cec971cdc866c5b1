/* Keeps the memory that unanswered requests hold in the front within LIMIT_PENDING_BYTES. Past it,
 * a client that holds little is still let in, up to twice the limit, so a flood shuts out only its
 * own. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* What one holder has. */
struct pending {
    uint32_t client; /* as in tokens.h */
    size_t bytes;
};

/* Adds `bytes` to the holder's share; false if that would pass the limit. */
bool pending_reserve(struct pending *share, size_t bytes);

/* For memory that is in use already, and so can only hold back later requests. */
void pending_add(struct pending *share, size_t bytes);

void pending_release(struct pending *share);

/* What to tell a client after pending_reserve() has failed. */
#define PENDING_FULL "the daemon is holding too many large requests (limit `pending_bytes`)"
