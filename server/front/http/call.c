/* libmicrohttpd calls call_handle() once for a request's headers, once for each piece of its body,
 * and once at its end. A request that needs workers is suspended there, and that runs a last time
 * when its reply has come. */
#include "server/front/http/call.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "core/base/clock.h"
#include "protocol/limits.h"
#include "server/front/clients/pending.h"
#include "server/front/clients/tokens.h"
#include "server/front/discard.h"
#include "server/front/exchange/exchange.h"
#include "server/front/http/guard.h"
#include "server/front/http/http.h"
#include "server/front/http/peer.h"
#include "server/front/http/response.h"
#include "server/front/http/routes.h"
#include "server/front/metrics.h"

/* A client that is still sending when it is refused sees a broken pipe instead of the reason, so
 * this much of an unwanted body is read and thrown away. */
enum { MOST_DISCARDED_BYTES = 16 * LIMIT_BODY_BYTES };

enum { SLOW_READER_MS = 1000 };

struct call {
    struct MHD_Connection *connection;
    struct peer *peer;
    struct post post;
    struct call_record record;
    size_t received;
    struct pending pending;
    bool decided; /* `reply` is the reply, or nullptr for lack of memory */
    struct reply *reply;
    size_t shared_bytes; /* of the reply, which the cache or another reply holds too */
    struct timer slow_reader;
    struct exchange *exchange;
    bool suspended;
    bool gone;          /* the client has left */
    bool last;          /* the connection closes after this call */
    bool takes_interim; /* the client speaks HTTP/1.1 */
    LIST_ENTRY(call) link;
};

static const struct config *settings;
static struct guard guard;
static LIST_HEAD(, call) calls;

/* Also the exchange's way to deliver. */
static void decide(void *context, struct reply *reply) {
    struct call *call = context;
    call->decided = true;
    call->reply = reply;
    discard_blob(call->post.body);
    call->post.body = nullptr;
    pending_release(&call->pending);
    call->exchange = nullptr;
    if (call->suspended) {
        call->suspended = false;
        peer_set_waiter(call->peer, (struct peer_waiter){});
        MHD_resume_connection(call->connection);
        http_wake();
    }
}

static void abandon(struct call *call, struct reply *reply) {
    exchange_cancel(call->exchange);
    decide(call, reply);
}

static void on_gone(void *context) {
    struct call *call = context;
    call->gone = true;
    abandon(call, nullptr);
}

static const char *header(const struct call *call, const char *name) {
    const char *value = MHD_lookup_connection_value(call->connection, MHD_HEADER_KIND, name);
    return value ? value : "";
}

static size_t announced_size(const struct call *call) {
    return strtoull(header(call, MHD_HTTP_HEADER_CONTENT_LENGTH), nullptr, 10);
}

static bool prefers_bare_cubin(const struct call *call) {
    const char *accept = header(call, MHD_HTTP_HEADER_ACCEPT);
    const char *bare = strcasestr(accept, "application/octet-stream");
    const char *json = strcasestr(accept, "application/json");
    return bare && (!json || bare < json);
}

static struct reply *too_large() {
    return reply_refusal(MHD_HTTP_CONTENT_TOO_LARGE, DIAG_TOO_LARGE, nullptr,
                         "the body may have %d bytes (limit `body_bytes`)", LIMIT_BODY_BYTES);
}

static void read_headers(struct call *call, const char *path, const char *method,
                         const char *version) {
    struct reply *reply = nullptr;
    enum route_kind route = ROUTE_ANSWERED;
    call->post.client = tokens_identify(header(call, MHD_HTTP_HEADER_AUTHORIZATION));
    call->pending.client = call->post.client;
    call->last = !connections_claim(&call->peer->connection, call->post.client);
    if (http_is_closed())
        reply = reply_busy(HTTP_STOPPING);
    else if (call->last)
        reply = reply_busy("this token has too many connections (limit `connections`)");
    else if (guard_admit(&guard, call->connection, version, &reply))
        route = routes_follow(settings, method, path, call->post.client, &reply);
    if (route == ROUTE_ANSWERED) {
        decide(call, reply);
    } else if (announced_size(call) > LIMIT_BODY_BYTES) {
        decide(call, too_large());
    } else {
        call->post.check_only = route == ROUTE_CHECK;
        call->post.bare = prefers_bare_cubin(call);
        call->takes_interim = strcmp(version, MHD_HTTP_VERSION_1_1) == 0;
    }
}

static bool resize_body(struct call *call, size_t size) {
    size_t held = call->pending.bytes;
    bool allowed = size <= held || pending_reserve(&call->pending, size - held);
    struct blob *body = allowed ? blob_resize(call->post.body, size) : nullptr;
    if (body)
        call->post.body = body;
    else
        decide(call, reply_busy(allowed ? REPLY_NO_MEMORY : PENDING_FULL));
    return body != nullptr;
}

/* Memory follows the bytes that have come, not the size that was announced. */
static void read_body(struct call *call, const char *bytes, size_t size) {
    size_t before = call->received;
    call->received += size;
    if (!call->decided && call->received > LIMIT_BODY_BYTES)
        decide(call, too_large());
    if (call->decided)
        return;
    if (call->received > call->pending.bytes) {
        size_t most = announced_size(call) ? announced_size(call) : LIMIT_BODY_BYTES;
        size_t doubled = 2 * call->received < most ? 2 * call->received : most;
        if (!resize_body(call, doubled > call->received ? doubled : call->received))
            return;
    }
    memcpy(call->post.body->bytes + before, bytes, size);
}

/* Not in the handler's call that ends the body: libmicrohttpd would then read again on resuming,
 * and hang up on a client that had finished sending. It calls once more straight away. */
static void suspend(struct call *call) {
    call->suspended = true;
    MHD_suspend_connection(call->connection);
    peer_set_waiter(call->peer, (struct peer_waiter){on_gone, call, call->takes_interim});
}

static void on_slow_reader(void *context) {
    struct call *call = context;
    pending_add(&call->pending, call->shared_bytes);
}

/* A reply stays in memory for as long as the client takes to read it. What it shares is counted
 * only for a slow client, which may outlast the other holders. */
static void count_reply(struct call *call, const struct reply *reply) {
    pending_add(&call->pending, reply_held_bytes(reply, false));
    call->shared_bytes = reply_held_bytes(reply, true);
    call->slow_reader = (struct timer){.fire = on_slow_reader, .context = call};
    if (call->shared_bytes > LOOP_PIECE_BYTES)
        timer_start(&call->slow_reader, SLOW_READER_MS);
}

static enum MHD_Result send_reply(struct call *call) {
    if (call->gone)
        return MHD_NO;
    struct reply *reply = call->reply;
    call->reply = nullptr;
    if (reply)
        count_reply(call, reply);
    return response_queue(call->connection, reply, call->last || http_is_draining(), &call->record);
}

static void start_exchange(struct call *call) {
    call->exchange = exchange_new(&call->post);
    if (call->exchange)
        exchange_start(call->exchange);
    else
        decide(call, nullptr);
}

static enum MHD_Result open_call(struct MHD_Connection *connection, const char *path,
                                 const char *method, const char *version, void **state) {
    struct peer *peer =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    struct call *call = *state = peer ? malloc(sizeof *call) : nullptr;
    if (!call)
        return response_queue(connection, nullptr, true, &(struct call_record){});
    *call = (struct call){.connection = connection,
                          .peer = peer,
                          .post = {.arrived_ms = clock_ms(), .deliver = decide, .context = call}};
    LIST_INSERT_HEAD(&calls, call, link);
    record_open(&call->record, method, header(call, REQUEST_ID_HEADER));
    call->record.route = routes_name(path);
    read_headers(call, path, method, version);
    /* A reply this early closes the connection, so it is only for a body that need not be sent. */
    bool spare_upload = strcasecmp(header(call, MHD_HTTP_HEADER_EXPECT), "100-continue") == 0 ||
                        announced_size(call) > MOST_DISCARDED_BYTES;
    return call->decided && spare_upload ? send_reply(call) : MHD_YES;
}

enum MHD_Result call_handle(void *, struct MHD_Connection *connection, const char *path,
                            const char *method, const char *version, const char *bytes,
                            size_t *size, void **state) {
    struct call *call = *state;
    if (!call)
        return open_call(connection, path, method, version, state);
    if (*size) {
        read_body(call, bytes, *size);
        *size = 0;
        return call->received > MOST_DISCARDED_BYTES ? MHD_NO : MHD_YES;
    }
    peer_set_answering(call->peer, true);
    if (call->exchange)
        suspend(call);
    else if (!call->decided && resize_body(call, call->received))
        start_exchange(call);
    return call->decided ? send_reply(call) : MHD_YES;
}

static void report(struct call *call) {
    call->record.client = call->post.client;
    call->record.bytes_in = call->received;
    call->record.ms = clock_ms() - call->post.arrived_ms;
    metrics_count_call(&call->record);
    if (settings->request_log)
        record_log(&call->record);
}

void call_close(void *, struct MHD_Connection *, void **state, enum MHD_RequestTerminationCode) {
    struct call *call = *state;
    if (!call)
        return;
    report(call);
    timer_stop(&call->slow_reader);
    peer_set_answering(call->peer, false);
    if (call->exchange)
        exchange_cancel(call->exchange);
    reply_free(call->reply);
    discard_blob(call->post.body);
    pending_release(&call->pending);
    LIST_REMOVE(call, link);
    free(call);
    *state = nullptr;
}

bool calls_start(const struct config *config, const struct listener *listener) {
    settings = config;
    guard = (struct guard){listener->loopback, config->allow_hosts};
    routes_init();
    return response_init();
}

bool calls_are_over() {
    return LIST_EMPTY(&calls);
}

void calls_turn_away() {
    for (struct call *call = LIST_FIRST(&calls); call; call = LIST_NEXT(call, link))
        if (call->exchange)
            abandon(call, reply_busy(HTTP_STOPPING));
}
