/* What each client has of one queue and its workers, so that a flood from one starves no other. */
#pragma once

#include <stddef.h>

#include "server/front/clients/tokens.h"

/* Start with it zeroed. */
struct shares {
    size_t clients; /* that have a job */
    uint64_t starts;
    struct share {
        uint32_t jobs; /* waiting or running */
        uint32_t running;
        uint64_t last_start;
    } of[CLIENT_END];
};

/* A job is added, may then be started, and is removed. */
void shares_add(struct shares *shares, uint32_t client);
void shares_start(struct shares *shares, uint32_t client);
void shares_remove(struct shares *shares, uint32_t client, bool started);

/* Whether `client` goes before `other`: it has fewer workers, or has gone longer without one. */
bool shares_prefer(const struct shares *shares, uint32_t client, uint32_t other);

/* Whether the client has its equal part of `room` for jobs. One that has not is let into a queue
 * that others have filled. */
bool shares_used_up(const struct shares *shares, uint32_t client, size_t room);
