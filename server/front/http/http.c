/* libmicrohttpd calls handle() once for a request's headers, once for each piece of its body, and
 * once at its end. A request that needs workers is suspended there, and handle() runs a last time
 * when its reply has come. */
#include "server/front/http/http.h"

#include <microhttpd.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "core/base/clock.h"
#include "protocol/limits.h"
#include "server/front/clients/pending.h"
#include "server/front/clients/tokens.h"
#include "server/front/exchange/exchange.h"
#include "server/front/files.h"
#include "server/front/http/guard.h"
#include "server/front/http/routes.h"
#include "server/front/loop.h"
#include "server/front/metrics.h"
#include "server/log.h"

enum {
    IDLE_SECONDS = 60,
    /* After the port has closed, for a request that is on its way over an open connection. */
    LINGER_MS = 100,
    CONNECTION_BUFFER_BYTES = 64 << 10,
    /* A client that is still sending when it is refused sees a broken pipe instead of the reason,
     * so this much of an unwanted body is read and thrown away. */
    MOST_DISCARDED_BYTES = 16 * LIMIT_BODY_BYTES,
};

#define REQUEST_ID_HEADER "X-Request-Id"

enum phase {
    PHASE_SERVING,
    PHASE_LEAVING, /* /health fails, and the rest is served */
    PHASE_CLOSED,  /* takes no new requests */
};

struct call {
    struct MHD_Connection *connection;
    struct post post;
    struct call_record record;
    size_t received;
    struct pending pending;
    bool decided; /* `reply` is the reply, or NULL for lack of memory */
    struct reply *reply;
    struct exchange *exchange;
    bool suspended;
    bool takes_interim; /* the client speaks HTTP/1.1 */
    struct watch client;
    LIST_ENTRY(call) link;
};

static struct {
    const struct config *config;
    struct guard guard;
    struct MHD_Daemon *daemon;
    int listener;
    struct watch watch;
    struct timer timer;
    enum phase phase;
    struct timer linger;
    char *certificate; /* NULL without TLS */
    char *private_key;
    LIST_HEAD(, call) calls;
} server;

static unsigned connection_count(void) {
    return MHD_get_daemon_info(server.daemon, MHD_DAEMON_INFO_CURRENT_CONNECTIONS)->num_connections;
}

static bool is_at_connection_limit(void) {
    return connection_count() >= LIMIT_CONNECTIONS;
}

static void run_daemon(void *unused) {
    (void)unused;
    /* A callback that wants another run at once starts the timer itself. */
    timer_stop(&server.timer);
    bool was_at_limit = is_at_connection_limit();
    MHD_run(server.daemon);
    /* It starts to accept again only in the run after the one that made room. */
    if (was_at_limit && !is_at_connection_limit())
        timer_start(&server.timer, 0);
    MHD_UNSIGNED_LONG_LONG delay_ms;
    if (!server.timer.armed && MHD_get_timeout(server.daemon, &delay_ms) == MHD_YES)
        timer_start(&server.timer, (double)delay_ms);
    if (server.phase == PHASE_CLOSED && LIST_EMPTY(&server.calls) &&
        (!server.linger.armed || !connection_count()))
        loop_stop(EXIT_SUCCESS);
}

static void on_daemon_ready(void *unused, uint32_t events) {
    (void)unused, (void)events;
    timer_start(&server.timer, 0);
}

/* Also the exchange's way to deliver. */
static void decide(void *context, struct reply *reply) {
    struct call *call = context;
    call->decided = true;
    call->reply = reply;
    blob_release(call->post.body);
    call->post.body = NULL;
    pending_release(&call->pending);
    call->exchange = NULL;
    if (call->suspended) {
        call->suspended = false;
        loop_unwatch(&call->client);
        MHD_resume_connection(call->connection);
        timer_start(&server.timer, 0);
    }
}

static void abandon(struct call *call, struct reply *reply) {
    exchange_cancel(call->exchange);
    decide(call, reply);
}

/* A client that has closed its socket looks the same as one that has only finished sending, until
 * something is written to it. An interim response is harmless to the second, and draws a reset from
 * the first. Under TLS nothing can be written there, and both count as gone. */
static void on_client_event(void *context, uint32_t events) {
    static const char interim[] = "HTTP/1.1 100 Continue\r\n\r\n";
    struct call *call = context;
    if (events & (EPOLLERR | EPOLLHUP) || server.certificate) {
        abandon(call, NULL);
        return;
    }
    loop_rewatch(&call->client, 0);
    if (call->takes_interim &&
        send(call->client.fd, interim, strlen(interim), MSG_DONTWAIT | MSG_NOSIGNAL) < 0)
        abandon(call, NULL);
}

static const char *header(const struct call *call, const char *name) {
    const char *value = MHD_lookup_connection_value(call->connection, MHD_HEADER_KIND, name);
    return value ? value : "";
}

static int socket_of(const struct call *call) {
    return MHD_get_connection_info(call->connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
}

static size_t announced_size(const struct call *call) {
    return strtoull(header(call, MHD_HTTP_HEADER_CONTENT_LENGTH), NULL, 10);
}

static bool prefers_bare_cubin(const struct call *call) {
    const char *accept = header(call, MHD_HTTP_HEADER_ACCEPT);
    const char *bare = strcasestr(accept, "application/octet-stream");
    const char *json = strcasestr(accept, "application/json");
    return bare && (!json || bare < json);
}

static struct reply *too_large(void) {
    return reply_refusal(MHD_HTTP_CONTENT_TOO_LARGE, DIAG_TOO_LARGE, NULL,
                         "the body is larger than the limit of %d bytes", LIMIT_BODY_BYTES);
}

static void read_headers(struct call *call, const char *path, const char *method,
                         const char *version) {
    struct reply *reply = NULL;
    enum route_kind route = ROUTE_ANSWERED;
    call->post.client = tokens_identify(header(call, MHD_HTTP_HEADER_AUTHORIZATION));
    call->pending.client = call->post.client;
    if (server.phase == PHASE_CLOSED)
        reply = reply_busy("the daemon is stopping");
    else if (guard_admit(&server.guard, call->connection, version, &reply))
        route = routes_follow(server.config, method, path, call->post.client, &reply);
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
    struct blob *body = allowed ? blob_resize(call->post.body, size) : NULL;
    if (body)
        call->post.body = body;
    else
        decide(call, reply_busy(PENDING_FULL));
    return body != NULL;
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

/* libmicrohttpd misses an end of file that arrives along with data, and would keep the part of the
 * body until the connection timed out. */
static bool is_cut_short(const struct call *call) {
    return call->received < announced_size(call) &&
           recv(socket_of(call), &(char){0}, 1, MSG_PEEK | MSG_DONTWAIT) == 0;
}

/* Not in the handler's call that ends the body: libmicrohttpd would then read again on resuming,
 * and hang up on a client that had finished sending. It calls once more straight away. */
static void suspend(struct call *call) {
    call->suspended = true;
    MHD_suspend_connection(call->connection);
    call->client = (struct watch){socket_of(call), on_client_event, call};
    loop_watch(&call->client, EPOLLRDHUP);
}

static void add_headers(const struct call *call, const struct reply *reply,
                        struct MHD_Response *response) {
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, reply->content_type);
    MHD_add_response_header(response, MHD_HTTP_HEADER_X_CONTENT_TYPE_OPTIONS, "nosniff");
    MHD_add_response_header(response, REQUEST_ID_HEADER, call->record.id);
    if (reply->status == MHD_HTTP_UNAUTHORIZED)
        MHD_add_response_header(response, MHD_HTTP_HEADER_WWW_AUTHENTICATE, "Bearer");
    if (reply->policy)
        MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_SECURITY_POLICY, reply->policy);
    if (reply->allow)
        MHD_add_response_header(response, MHD_HTTP_HEADER_ALLOW, reply->allow);
    if (reply->status == MHD_HTTP_SERVICE_UNAVAILABLE)
        MHD_add_response_header(response, MHD_HTTP_HEADER_RETRY_AFTER, "1");
    /* After a 400 or a 413 it may be unclear where the next request would start. */
    if (http_is_draining() || reply->status == MHD_HTTP_BAD_REQUEST ||
        reply->status == MHD_HTTP_CONTENT_TOO_LARGE)
        MHD_add_response_header(response, MHD_HTTP_HEADER_CONNECTION, "close");
}

static enum MHD_Result send_reply(struct call *call) {
    struct reply *reply = call->reply;
    if (!reply)
        return MHD_NO;
    struct MHD_IoVec pieces[REPLY_PIECES];
    for (size_t i = 0; i < reply->count; i++) {
        pieces[i] = (struct MHD_IoVec){reply->pieces[i].bytes, reply->pieces[i].size};
        call->record.bytes_out += reply->pieces[i].size;
        /* What only this reply holds stays in memory for as long as the client takes to read it. */
        if (reply->owners[i] && reply->owners[i]->holders == 1)
            pending_add(&call->pending, reply->owners[i]->size);
    }
    struct MHD_Response *response =
        MHD_create_response_from_iovec(pieces, (unsigned)reply->count, reply_free, reply);
    if (!response)
        return MHD_NO;
    call->reply = NULL;
    call->record.status = reply->status;
    call->record.cubins = reply->cubins;
    call->record.cached = reply->cached;
    add_headers(call, reply, response);
    enum MHD_Result queued = MHD_queue_response(call->connection, reply->status, response);
    MHD_destroy_response(response);
    return queued;
}

static enum MHD_Result open_call(struct MHD_Connection *connection, const char *path,
                                 const char *method, const char *version, void **state) {
    struct call *call = *state = malloc(sizeof *call);
    if (!call)
        return MHD_NO;
    *call = (struct call){.connection = connection,
                          .post = {.arrived_ms = clock_ms(), .deliver = decide, .context = call}};
    LIST_INSERT_HEAD(&server.calls, call, link);
    record_open(&call->record, method, header(call, REQUEST_ID_HEADER));
    call->record.route = routes_name(path);
    read_headers(call, path, method, version);
    /* A reply this early closes the connection, so it is only for a body that need not be sent. */
    bool spare_upload = strcasecmp(header(call, MHD_HTTP_HEADER_EXPECT), "100-continue") == 0 ||
                        announced_size(call) > MOST_DISCARDED_BYTES;
    return call->decided && spare_upload ? send_reply(call) : MHD_YES;
}

static enum MHD_Result handle(void *unused, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *bytes,
                              size_t *size, void **state) {
    (void)unused;
    struct call *call = *state;
    if (!call)
        return open_call(connection, path, method, version, state);
    if (*size) {
        read_body(call, bytes, *size);
        *size = 0;
        return call->received > MOST_DISCARDED_BYTES || is_cut_short(call) ? MHD_NO : MHD_YES;
    }
    if (call->exchange)
        suspend(call);
    else if (!call->decided && resize_body(call, call->received))
        call->exchange = exchange_start(&call->post);
    return call->decided ? send_reply(call) : MHD_YES;
}

static void report(struct call *call) {
    call->record.client = call->post.client;
    call->record.bytes_in = call->received;
    call->record.ms = clock_ms() - call->post.arrived_ms;
    metrics_count_call(&call->record);
    if (server.config->request_log)
        record_log(&call->record);
}

static void close_call(void *unused, struct MHD_Connection *connection, void **state,
                       enum MHD_RequestTerminationCode reason) {
    (void)unused, (void)connection, (void)reason;
    struct call *call = *state;
    if (!call)
        return;
    report(call);
    if (call->exchange)
        exchange_cancel(call->exchange);
    reply_free(call->reply);
    blob_release(call->post.body);
    pending_release(&call->pending);
    LIST_REMOVE(call, link);
    free(call);
    *state = NULL;
}

/* Decoding %00 would cut the path short, so such a path stays as it came and matches nothing. */
static size_t unescape(void *unused, struct MHD_Connection *connection, char *text) {
    (void)unused, (void)connection;
    return strstr(text, "%00") ? strlen(text) : MHD_http_unescape(text);
}

static bool read_tls_files(const struct config *config) {
    return !config->tls_cert ||
           ((server.certificate = files_read_text(config->tls_cert, "the TLS certificate")) &&
            (server.private_key = files_read_text(config->tls_key, "the TLS key")));
}

bool http_start(const struct config *config, const struct listener *listener) {
    if (!read_tls_files(config))
        return false;
    server.config = config;
    server.guard = (struct guard){listener->loopback, config->allow_hosts};
    server.listener = listener->fd;
    server.timer.fire = server.linger.fire = run_daemon;
    struct MHD_OptionItem options[] = {
        {MHD_OPTION_LISTEN_SOCKET, listener->fd, NULL},
        {MHD_OPTION_CONNECTION_LIMIT, LIMIT_CONNECTIONS, NULL},
        {MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS, NULL},
        {MHD_OPTION_CONNECTION_MEMORY_LIMIT, CONNECTION_BUFFER_BYTES, NULL},
        {MHD_OPTION_SIGPIPE_HANDLED_BY_APP, true, NULL},
        {MHD_OPTION_NOTIFY_COMPLETED, (intptr_t)close_call, NULL},
        {MHD_OPTION_UNESCAPE_CALLBACK, (intptr_t)unescape, NULL},
        {config->tls_cert ? MHD_OPTION_HTTPS_MEM_CERT : MHD_OPTION_END, 0, server.certificate},
        {MHD_OPTION_HTTPS_MEM_KEY, 0, server.private_key},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1"},
        {MHD_OPTION_END, 0, NULL},
    };
    unsigned flags =
        MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME | (config->tls_cert ? MHD_USE_TLS : 0);
    server.daemon = MHD_start_daemon(flags, 0, NULL, NULL, handle, NULL, MHD_OPTION_ARRAY, options,
                                     MHD_OPTION_END);
    if (!server.daemon) {
        if (config->tls_cert)
            LOG("cannot serve HTTPS: %s and %s must be a certificate and its unencrypted key, in "
                "PEM",
                config->tls_cert, config->tls_key);
        else
            LOG("cannot serve HTTP on %s: %m", listener->name);
        return false;
    }
    server.watch.fd = MHD_get_daemon_info(server.daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
    server.watch.ready = on_daemon_ready;
    return loop_watch(&server.watch, EPOLLIN);
}

void http_announce_drain(void) {
    server.phase = PHASE_LEAVING;
}

bool http_is_draining(void) {
    return server.phase != PHASE_SERVING;
}

/* Closing the port would reset the connections that the kernel has accepted already. */
static void accept_backlog(void) {
    struct pollfd backlog = {.fd = server.listener, .events = POLLIN};
    for (int runs = 0; runs < SOMAXCONN && !is_at_connection_limit() && poll(&backlog, 1, 0) == 1;
         runs++)
        MHD_run(server.daemon);
    /* A connection is first read in the run after the one that accepted it. */
    MHD_run(server.daemon);
}

void http_drain(void) {
    if (server.phase == PHASE_CLOSED)
        return;
    accept_backlog();
    server.phase = PHASE_CLOSED;
    timer_start(&server.linger, LINGER_MS);
    MHD_quiesce_daemon(server.daemon);
    /* Without this, new clients would connect and hang instead of being refused. */
    shutdown(server.listener, SHUT_RDWR);
    timer_start(&server.timer, 0);
}

void http_stop(void) {
    http_drain();
    for (struct call *call = LIST_FIRST(&server.calls); call; call = LIST_NEXT(call, link))
        if (call->exchange)
            abandon(call, reply_busy("the daemon is stopping"));
    /* One run resumes the connections and takes their replies, and another writes them. */
    MHD_run(server.daemon);
    MHD_run(server.daemon);
    MHD_stop_daemon(server.daemon);
    close(server.listener);
}
