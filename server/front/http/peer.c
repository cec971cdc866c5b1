/* A client that has closed its socket looks the same as one that has only finished sending, until
 * something is written to it. An interim response is harmless to the second, and draws a reset from
 * the first. Under TLS nothing can be written there, and both count as gone. */
#include "server/front/http/peer.h"

#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

/* For libmicrohttpd to act on what came before the end of file. */
enum { CLOSE_DELAY_MS = 100 };

static void close_if_spent(void *context) {
    struct peer *peer = context;
    if (peer->answering)
        return;
    if (recv(peer->watch.fd, &(char){}, 1, MSG_PEEK | MSG_DONTWAIT) > 0)
        timer_start(&peer->closer, CLOSE_DELAY_MS);
    else
        shutdown(peer->watch.fd, SHUT_RDWR);
}

static bool may_be_listening(const struct peer *peer, uint32_t events) {
    static const char interim[] = "HTTP/1.1 100 Continue\r\n\r\n";
    return !(events & (EPOLLERR | EPOLLHUP)) && !peer->tls &&
           (!peer->waiter.takes_interim ||
            send(peer->watch.fd, interim, strlen(interim), MSG_DONTWAIT | MSG_NOSIGNAL) >= 0);
}

static void on_end(void *context, uint32_t events) {
    struct peer *peer = context;
    peer->ended = true;
    if (!peer->waiter.gone)
        timer_start(&peer->closer, CLOSE_DELAY_MS);
    else if (may_be_listening(peer, events))
        loop_rewatch(&peer->watch, EPOLLONESHOT); /* for a reset */
    else
        peer->waiter.gone(peer->waiter.context);
}

struct peer *peer_open(int socket, bool tls) {
    struct peer *peer = malloc(sizeof *peer);
    if (!peer)
        return nullptr;
    *peer = (struct peer){.tls = tls,
                          .watch = {socket, on_end, peer},
                          .closer = {.fire = close_if_spent, .context = peer}};
    connections_add(&peer->connection, socket);
    loop_watch(&peer->watch, EPOLLRDHUP | EPOLLONESHOT);
    return peer;
}

void peer_close(struct peer *peer) {
    if (!peer)
        return;
    timer_stop(&peer->closer);
    loop_unwatch(&peer->watch);
    connections_remove(&peer->connection);
    free(peer);
}

void peer_set_answering(struct peer *peer, bool answering) {
    peer->answering = answering;
    if (peer->ended && !answering)
        timer_start(&peer->closer, CLOSE_DELAY_MS);
}

void peer_set_waiter(struct peer *peer, struct peer_waiter waiter) {
    peer->waiter = waiter;
    if (peer->ended && waiter.gone)
        loop_rewatch(&peer->watch, EPOLLRDHUP | EPOLLONESHOT);
}
