/* The memory cache: blobs by digest, within a budget, dropping the least recently used. */
#pragma once

#include "server/ipc/digest.h"

void cache_init(size_t budget_bytes);
void cache_clear();
size_t cache_bytes();

/* nullptr on a miss, as all are once the toolchain has changed. The caller holds the blob if it
 * needs it past the next cache_put(). */
struct blob *cache_get(const struct digest *key);

/* Holds `value`, unless it would take over half of the budget or there is no memory. */
void cache_put(const struct digest *key, struct blob *value);
