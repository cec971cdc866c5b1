/* The other end of a connection: notices when it has gone, which libmicrohttpd does not while a
 * request waits, nor when the end of file arrives along with data. */
#pragma once

#include "server/front/clients/connections.h"
#include "server/front/loop.h"

/* Who to tell, while a request waits. */
struct peer_waiter {
    void (*gone)(void *context);
    void *context;
    bool takes_interim; /* the client speaks HTTP/1.1 */
};

struct peer {
    struct connection connection;
    bool tls;
    bool ended;     /* it will send no more */
    bool answering; /* a request has been read, and its answer is not all sent */
    struct peer_waiter waiter;
    struct watch watch;
    struct timer closer;
};

/* nullptr if there is no memory, which peer_close() takes too. */
struct peer *peer_open(int socket, bool tls);
void peer_close(struct peer *peer);

void peer_set_answering(struct peer *peer, bool answering);

/* A zeroed waiter ends the wait. No callback runs inside this call. */
void peer_set_waiter(struct peer *peer, struct peer_waiter waiter);
