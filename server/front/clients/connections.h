/* Keeps one token, or clients with none, from taking every connection. A connection belongs to the
 * last token that came over it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct connection;

/* NULL if there is no memory. The calls below take that too. */
struct connection *connections_add(int socket);
void connections_remove(struct connection *connection);

/* False if the client, as in tokens.h, has so many others that it must give this one up. */
bool connections_claim(struct connection *connection, uint32_t client);
