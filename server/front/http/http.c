/* Runs libmicrohttpd from the front's loop, and winds it down. call.c has each request. */
#include "server/front/http/http.h"

#include <malloc.h>
#include <microhttpd.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "protocol/limits.h"
#include "server/front/files.h"
#include "server/front/http/call.h"
#include "server/front/http/peer.h"
#include "server/front/loop.h"
#include "server/log.h"

enum {
    IDLE_SECONDS = 60,
    /* After the port has closed, for a request that is on its way over an open connection. */
    LINGER_MS = 100,
    TRIM_AFTER_CONNECTIONS = 64,
    TRIM_DELAY_MS = 250,
    /* For headers, and for each piece of a body. All of it is cleared after each request. */
    CONNECTION_BUFFER_BYTES = 32 << 10,
};

enum phase {
    PHASE_SERVING,
    PHASE_LEAVING, /* /health fails, and the rest is served */
    PHASE_CLOSED,  /* takes no new requests */
};

static struct {
    struct MHD_Daemon *daemon;
    int listener;
    struct watch watch;
    struct timer timer;
    enum phase phase;
    struct timer linger;
    struct timer trim;
    unsigned most_connections; /* since the last trim */
    char *certificate;         /* nullptr without TLS */
    char *private_key;
} server;

static unsigned connection_count() {
    return MHD_get_daemon_info(server.daemon, MHD_DAEMON_INFO_CURRENT_CONNECTIONS)->num_connections;
}

static bool is_at_connection_limit() {
    return connection_count() >= LIMIT_CONNECTIONS;
}

static void trim_heap(void *) {
    server.most_connections = 0;
    malloc_trim(0);
}

/* The allocator would keep the buffers of a crowd that has left. */
static void trim_after_crowd() {
    unsigned count = connection_count();
    if (count > server.most_connections)
        server.most_connections = count;
    else if (count + TRIM_AFTER_CONNECTIONS < server.most_connections && !server.trim.armed)
        timer_start(&server.trim, TRIM_DELAY_MS);
}

static void run_daemon(void *) {
    /* A callback that wants another run at once starts the timer itself. */
    timer_stop(&server.timer);
    bool was_at_limit = is_at_connection_limit();
    MHD_run(server.daemon);
    /* It starts to accept again only in the run after the one that made room. */
    if (was_at_limit && !is_at_connection_limit())
        timer_start(&server.timer, 0);
    trim_after_crowd();
    MHD_UNSIGNED_LONG_LONG delay_ms;
    if (!server.timer.armed && MHD_get_timeout(server.daemon, &delay_ms) == MHD_YES)
        timer_start(&server.timer, (double)delay_ms);
    if (server.phase == PHASE_CLOSED && calls_are_over() &&
        (!server.linger.armed || !connection_count()))
        loop_stop(EXIT_SUCCESS);
}

void http_wake() {
    timer_start(&server.timer, 0);
}

static void on_daemon_ready(void *, uint32_t) {
    http_wake();
}

static void note_connection(void *, struct MHD_Connection *connection, void **state,
                            enum MHD_ConnectionNotificationCode change) {
    if (change == MHD_CONNECTION_NOTIFY_STARTED)
        *state = peer_open(
            MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd,
            server.certificate != nullptr);
    else
        peer_close(*state);
}

/* Decoding %00 would cut the path short, so such a path stays as it came and matches nothing. */
static size_t unescape(void *, struct MHD_Connection *, char *text) {
    return strstr(text, "%00") ? strlen(text) : MHD_http_unescape(text);
}

static bool read_tls_files(const struct config *config) {
    return !config->tls_cert ||
           ((server.certificate = files_read_text(config->tls_cert, "the TLS certificate")) &&
            (server.private_key = files_read_text(config->tls_key, "the TLS key")));
}

bool http_start(const struct config *config, const struct listener *listener) {
    if (!read_tls_files(config) || !calls_start(config, listener))
        return false;
    server.listener = listener->fd;
    server.timer.fire = server.linger.fire = run_daemon;
    server.trim.fire = trim_heap;
    struct MHD_OptionItem options[] = {
        {MHD_OPTION_LISTEN_SOCKET, listener->fd, nullptr},
        {MHD_OPTION_CONNECTION_LIMIT, LIMIT_CONNECTIONS, nullptr},
        {MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS, nullptr},
        {MHD_OPTION_CONNECTION_MEMORY_LIMIT, CONNECTION_BUFFER_BYTES, nullptr},
        {MHD_OPTION_SIGPIPE_HANDLED_BY_APP, true, nullptr},
        {MHD_OPTION_NOTIFY_COMPLETED, (intptr_t)call_close, nullptr},
        {MHD_OPTION_NOTIFY_CONNECTION, (intptr_t)note_connection, nullptr},
        {MHD_OPTION_UNESCAPE_CALLBACK, (intptr_t)unescape, nullptr},
        {config->tls_cert ? MHD_OPTION_HTTPS_MEM_CERT : MHD_OPTION_END, 0, server.certificate},
        {MHD_OPTION_HTTPS_MEM_KEY, 0, server.private_key},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1"},
        {MHD_OPTION_END, 0, nullptr},
    };
    unsigned flags =
        MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME | (config->tls_cert ? MHD_USE_TLS : 0);
    server.daemon = MHD_start_daemon(flags, 0, nullptr, nullptr, call_handle, nullptr,
                                     MHD_OPTION_ARRAY, options, MHD_OPTION_END);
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

void http_announce_drain() {
    server.phase = PHASE_LEAVING;
}

bool http_is_draining() {
    return server.phase != PHASE_SERVING;
}

bool http_is_closed() {
    return server.phase == PHASE_CLOSED;
}

/* Closing the port would reset the connections that the kernel has accepted already. */
static void accept_backlog() {
    struct pollfd backlog = {.fd = server.listener, .events = POLLIN};
    for (int runs = 0; runs < SOMAXCONN && !is_at_connection_limit() && poll(&backlog, 1, 0) == 1;
         runs++)
        MHD_run(server.daemon);
    /* A connection is first read in the run after the one that accepted it. */
    MHD_run(server.daemon);
}

void http_drain() {
    if (server.phase == PHASE_CLOSED)
        return;
    accept_backlog();
    server.phase = PHASE_CLOSED;
    timer_start(&server.linger, LINGER_MS);
    MHD_quiesce_daemon(server.daemon);
    /* Without this, new clients would connect and hang instead of being refused. */
    shutdown(server.listener, SHUT_RDWR);
    http_wake();
}

void http_stop() {
    http_drain();
    calls_turn_away();
    /* One run resumes the connections and takes their replies, and another writes them. */
    MHD_run(server.daemon);
    MHD_run(server.daemon);
    MHD_stop_daemon(server.daemon);
    close(server.listener);
}
