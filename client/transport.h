/* One HTTP exchange, through libcurl. */
#pragma once

#include "client/service.h"
#include "core/base/buf.h"

struct call {
    const struct service *service;
    const char *path;
    const char *body; /* nullptr for a GET */
};

struct reply {
    long status;
    long retry_after_seconds;
    struct buf body;
    const char *fault; /* why there is no answer, or nullptr */
    bool refused;      /* nothing listens there */
    bool may_pass;     /* that fault is of the kind that a restart or a lost node causes */
};

/* Call it once, before there are threads. */
void transport_prepare(const struct service *service);

/* Each thread keeps its connection for its next call. */
void transport_send(const struct call *call, struct reply *reply);
