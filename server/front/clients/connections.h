/* Keeps one token, or clients with none, from taking every connection. A connection belongs to the
 * last token that came over it. */
#pragma once

#include <stdint.h>
#include <sys/queue.h>

struct connection {
    int socket;
    uint32_t client;
    double opened_ms;
    LIST_ENTRY(connection) link;
};

void connections_add(struct connection *connection, int socket);
void connections_remove(struct connection *connection);

/* False if the client, as in tokens.h, has so many others that it must give this one up. */
bool connections_claim(struct connection *connection, uint32_t client);
