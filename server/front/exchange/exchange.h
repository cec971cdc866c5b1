/* One POST, from its body to its reply. */
#pragma once

#include "server/config.h"
#include "server/front/reply.h"

struct post {
    struct blob *body; /* the caller keeps it until the exchange ends */
    uint32_t client;   /* as in tokens.h */
    bool check_only;
    bool bare;
    double arrived_ms;
    /* Called once, unless the exchange is cancelled. `reply` is NULL if there was no memory. */
    void (*deliver)(void *context, struct reply *reply);
    void *context;
};

struct exchange;

void exchange_init(const struct config *config);

/* Returns NULL if the reply was delivered inside this call. An exchange ends when it delivers. */
struct exchange *exchange_start(const struct post *post);
void exchange_cancel(struct exchange *exchange);
