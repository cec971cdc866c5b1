/* One HTTP request, from its headers to its line in the log. */
#pragma once

#include <microhttpd.h>

#include "server/config.h"
#include "server/front/http/listener.h"

/* False if there is no memory. */
bool calls_start(const struct config *config, const struct listener *listener);

/* libmicrohttpd's callbacks. */
enum MHD_Result call_handle(void *unused, struct MHD_Connection *connection, const char *path,
                            const char *method, const char *version, const char *bytes,
                            size_t *size, void **state);
void call_close(void *unused, struct MHD_Connection *connection, void **state,
                enum MHD_RequestTerminationCode reason);

bool calls_are_over();

/* Tells each client that is waiting for workers to retry. */
void calls_turn_away();
