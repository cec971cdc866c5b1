/* The HTTP server, on the front's loop. */
#pragma once

#include "server/config.h"
#include "server/front/http/listener.h"

#define HTTP_STOPPING "the daemon is stopping"

bool http_start(const struct config *config, const struct listener *listener);

/* Has libmicrohttpd run before the loop next sleeps, as it must after a connection is resumed. */
void http_wake();

/* Fails /health and closes each connection after its answer, but goes on serving. */
void http_announce_drain();
bool http_is_draining();

/* Takes no new requests, and stops the loop once the accepted ones have been answered. */
void http_drain();
bool http_is_closed(); /* since that call */

/* Tells clients that are still waiting to retry, and closes their connections. */
void http_stop();
