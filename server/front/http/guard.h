/* What a request's headers must satisfy before it is routed. */
#pragma once

#include <microhttpd.h>

#include "server/front/reply.h"

struct guard {
    bool loopback;           /* the daemon listens there */
    const char *allow_hosts; /* as in struct config */
};

/* False if the request is refused, with *refusal set. */
bool guard_admit(const struct guard *guard, struct MHD_Connection *connection, const char *version,
                 struct reply **refusal);
