/* The daemon, as something to send requests to. */
#pragma once

#include "client/command.h"
#include "client/wire.h"

struct service {
    const char *url;           /* with its scheme, and no "/" at its end */
    const char *authorization; /* a header's line, which must never be printed; or nullptr */
    const char *ca_file;       /* or nullptr */
    uint32_t retry_seconds;
    bool awaits_start; /* a refused connection is tried for all of that time too */
    uint32_t wait_seconds;
};

/* From flags and the environment. Exits if they are wrong. */
struct service service_configure(struct arena *arena, const struct command *command);

struct answer {
    long status;
    const char *text;
    json_t *json;      /* an object that belongs to the arena, or nullptr */
    const char *fault; /* why `json` is nullptr */
    const char *help;  /* for that fault, or nullptr */
};

/* POSTs `body`, or GETs if it is nullptr. Tries again while that may help. */
struct answer service_call(struct arena *arena, const struct service *service, const char *path,
                           const char *body);
