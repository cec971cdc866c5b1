/* A token may take another connection only while it holds less than three times as many as no token
 * holds. So one stops at three quarters of the limit, and the next at three quarters of the rest.
 */
#include "server/front/clients/connections.h"

#include <sys/socket.h>

#include "core/base/clock.h"
#include "protocol/limits.h"
#include "server/front/clients/tokens.h"
#include "server/front/loop.h"

/* With every connection taken, one that has shown no token for this long is closed. */
constexpr int GRACE_MS = 1000;

static void make_room(void *unused);

static LIST_HEAD(, connection) all;
static size_t count;
static size_t held[CLIENT_END];
static struct timer sweep = {.fire = make_room};

static void make_room(void *) {
    if (count < LIMIT_CONNECTIONS)
        return;
    double now = clock_ms();
    for (const struct connection *each = LIST_FIRST(&all); each; each = LIST_NEXT(each, link))
        if (!each->client && now - each->opened_ms >= GRACE_MS)
            shutdown(each->socket, SHUT_RDWR);
    timer_start(&sweep, GRACE_MS);
}

void connections_add(struct connection *connection, int socket) {
    *connection = (struct connection){socket, .opened_ms = clock_ms()};
    LIST_INSERT_HEAD(&all, connection, link);
    held[0]++;
    if (++count >= LIMIT_CONNECTIONS && tokens_required() && !sweep.armed)
        timer_start(&sweep, 0);
}

void connections_remove(struct connection *connection) {
    LIST_REMOVE(connection, link);
    held[connection->client]--;
    count--;
}

bool connections_claim(struct connection *connection, uint32_t client) {
    if (!client || connection->client == client)
        return true;
    if (held[client] >= 3 * (LIMIT_CONNECTIONS - (count - held[0])))
        return false;
    held[connection->client]--;
    held[connection->client = client]++;
    return true;
}
