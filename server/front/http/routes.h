/* The endpoints. */
#pragma once

#include "server/config.h"
#include "server/front/reply.h"

enum route_kind { ROUTE_ANSWERED, ROUTE_COMPILE, ROUTE_CHECK };

/* Loads what pages need and could not do without if memory ran short later. */
void routes_init();

/* With ROUTE_ANSWERED, *reply is a page or a refusal; otherwise the body has yet to be read. */
enum route_kind routes_follow(const struct config *config, const char *method, const char *path,
                              uint32_t client, struct reply **reply);

/* The endpoint that a path leads to, or "other". */
const char *routes_name(const char *path);
