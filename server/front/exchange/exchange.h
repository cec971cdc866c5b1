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
    /* Called once, unless the exchange is cancelled. `reply` is nullptr if there was no memory. */
    void (*deliver)(void *context, struct reply *reply);
    void *context;
};

struct exchange;

void exchange_init(const struct config *config);

/* nullptr if there is no memory. */
struct exchange *exchange_new(const struct post *post);

/* An exchange ends when it delivers, which may be inside this call. */
void exchange_start(struct exchange *exchange);
void exchange_cancel(struct exchange *exchange);
