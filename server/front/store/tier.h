/* One place where results last, with a thread that does its waiting. */
#pragma once

#include <stdint.h>

#include "server/ipc/digest.h"

/* Called only on the tier's thread. Each returns nullptr, or why it failed. */
struct tier_driver {
    const char *name;
    const char *(*open)(void);
    /* Leaves *value nullptr on a miss. */
    const char *(*get)(const struct digest *name, struct blob **value);
    const char *(*put)(const struct digest *name, struct slice value);
    /* Also after any failure; the next use opens it again. */
    void (*close)(void);
};

/* The owner keeps it until it has been answered or cancelled. */
struct tier_reader {
    /* `value` is nullptr on a miss. The callee holds it if it needs it later. */
    void (*answer)(void *context, struct blob *value);
    void *context;
    struct errand *errand; /* the tier's own */
};

struct tier_totals {
    const char *name;
    bool up;
    uint64_t hits;
    uint64_t misses;
    uint64_t rejected; /* entries whose seal was wrong */
    uint64_t writes;
    uint64_t errors;
};

/* `secret` names and seals the entries; one that is all zeros makes the seal a mere checksum.
 * nullptr if the tier can't start. */
struct tier *tier_start(const struct tier_driver *driver, const struct digest *secret);

/* Gives the writes that are waiting a few seconds. No reader may be left. */
void tier_stop(struct tier *tier);

/* False, with no answer to come, if the tier is down or behind. No callback runs inside it. */
bool tier_get(struct tier *tier, const struct digest *key, struct tier_reader *reader);
void tier_cancel(struct tier_reader *reader);

/* Writes in the background, unless the tier is down or behind. */
void tier_put(struct tier *tier, const struct digest *key, struct blob *value);

struct tier_totals tier_totals(const struct tier *tier);
