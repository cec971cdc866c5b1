/* Starts the front's parts in order, runs its loop, and stops them. The first SIGTERM lets accepted
 * requests finish; SIGINT or a second signal does not wait. SIGHUP reads the tokens again. */
#include "server/front/front.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "server/front/clients/tokens.h"
#include "server/front/exchange/exchange.h"
#include "server/front/gpu/pool.h"
#include "server/front/headers/libraries.h"
#include "server/front/headers/pch_dir.h"
#include "server/front/headers/pch_store.h"
#include "server/front/http/http.h"
#include "server/front/http/listener.h"
#include "server/front/loop.h"
#include "server/front/store/cache.h"
#include "server/front/store/store.h"
#include "server/front/store/toolchain.h"
#include "server/front/workers/pool.h"
#include "server/front/workers/spawner_link.h"
#include "server/log.h"

static void stop_now(void *) {
    loop_stop(EXIT_SUCCESS);
}

static void close_port(void *) {
    http_drain();
}

static struct watch signals;
static struct timer drain_delay = {.fire = close_port};
static struct timer drain_deadline = {.fire = stop_now};

static void on_signal(void *context, uint32_t) {
    const struct config *config = context;
    struct signalfd_siginfo caught;
    if (read(signals.fd, &caught, sizeof caught) != sizeof caught)
        return;
    if (caught.ssi_signo == SIGHUP) {
        if (tokens_load(config->token_file))
            LOG("read %s again", config->token_file);
        return;
    }
    if (caught.ssi_signo != SIGTERM || drain_deadline.armed) {
        loop_stop(EXIT_SUCCESS);
        return;
    }
    LOG("stopping: accepted requests have %u ms to finish", config->drain_timeout_ms);
    http_announce_drain();
    timer_start(&drain_delay, config->drain_delay_ms);
    timer_start(&drain_deadline, (double)config->drain_delay_ms + config->drain_timeout_ms);
}

static bool watch_signals(const struct config *config) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGTERM);
    sigaddset(&set, SIGINT);
    if (config->token_file)
        sigaddset(&set, SIGHUP);
    sigprocmask(SIG_BLOCK, &set, nullptr);
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGXFSZ, SIG_IGN);
    signals =
        (struct watch){signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK), on_signal, (void *)config};
    return loop_watch(&signals, EPOLLIN);
}

static void raise_descriptor_limit() {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

static int serve(const struct config *config, const struct listener *listener) {
    int status = EXIT_FAILURE;
    cache_init((size_t)config->cache_mb << 20);
    store_start(config);
    exchange_init(config);
    if (pool_start(config->workers) && gpu_pool_start(config) && http_start(config, listener)) {
        LOG("listening on %s://%s with %u workers and NVRTC %s",
            config->tls_cert ? "https" : "http", listener->name, config->workers,
            spawner_link_hello()->nvrtc_version);
        status = loop_run();
        http_stop();
    }
    pch_store_stop();
    gpu_pool_stop();
    pool_stop();
    store_stop();
    cache_clear();
    return status;
}

static bool is_guarded(const struct config *config, const struct listener *listener) {
    if (listener->loopback)
        return true;
    if (!config->token_file)
        LOG("listening on %s, beyond this machine, needs --token-file", listener->name);
    else if (!config->tls_cert)
        LOG("warning: %s", "without --tls-cert, tokens cross the network in the clear");
    return config->token_file != nullptr;
}

static int run(const struct config *config) {
    struct listener listener;
    raise_descriptor_limit();
    if ((config->token_file && !tokens_load(config->token_file)) || !store_configure(config) ||
        !listener_open(config->listen, &listener) || !is_guarded(config, &listener))
        return EXIT_FAILURE;
    if (config->pch_mb || *config->include_dirs)
        pch_dir_open(config->cache_dir);
    toolchain_note_start();
    bool mounted = snapshots_open(config->include_dirs, pch_dir_path());
    const char *pch_dir = config->pch_mb ? pch_dir_path() : nullptr;
    pch_store_init(pch_dir, (size_t)config->pch_mb << 20);
    struct spawner_settings settings = {.pch_dir = pch_dir,
                                        .libraries_dir = snapshots_path(),
                                        .slots = pool_slots(config->workers),
                                        .memory_mb = config->worker_memory_mb,
                                        .max_timeout_ms = config->max_timeout_ms,
                                        .allow_unsandboxed = config->allow_unsandboxed};
    int status = mounted && spawner_link_start(&settings) ? serve(config, &listener) : EXIT_FAILURE;
    spawner_link_stop();
    if (libraries_stop())
        snapshots_close();
    pch_dir_close();
    return status;
}

int front_main(const struct config *config) {
    /* Before the first thread, which inherits the blocked signals. */
    if (!loop_init() || !watch_signals(config))
        return EXIT_FAILURE;
    log_start();
    int status = run(config);
    log_stop();
    return status;
}
