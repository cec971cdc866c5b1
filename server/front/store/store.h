/* Compiled results that outlast the daemon: on its disk, and in the Valkey that nodes share.
 * Nothing here waits, and whatever goes wrong is a miss. */
#pragma once

#include "server/config.h"
#include "server/front/store/tier.h"

enum { STORE_TIERS = 2 };

/* The owner keeps it until it has been answered or cancelled. */
struct store_lookup {
    /* `result` is nullptr on a miss, and otherwise a struct compiled that is known to decode. */
    void (*answer)(void *context, struct blob *result);
    void *context;

    /* The store's own. */
    struct digest key;
    size_t tier;
    struct tier_reader reader;
};

/* False, after logging why, if a setting is wrong. */
bool store_configure(const struct config *config);

/* After the spawner has started. */
void store_start(const struct config *config);
void store_stop();

/* Asks each tier in turn, and copies a hit into the memory cache and the nearer tiers. False, with
 * no answer to come, if there is no tier to ask. No callback runs inside this call. */
bool store_find(const struct digest *key, struct store_lookup *lookup);

/* Does nothing if the lookup is zeroed or has been answered. */
void store_cancel(struct store_lookup *lookup);

/* Keeps a struct compiled in the memory cache and in every tier. */
void store_put(const struct digest *key, struct blob *result);

/* Of the tiers in use, and returns how many those are. */
size_t store_totals(struct tier_totals totals[STORE_TIERS]);
