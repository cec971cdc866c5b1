/* A real ptxd for tests and benchmarks: $PTXD, on a free port, with a scratch folder of its own. */
#pragma once

#include <stddef.h>
#include <sys/types.h>

#include "core/base/vec.h"
#include "tests/support/scratch.h"

struct daemon_options {
    const char *const *flags;  /* ends with nullptr; or nullptr */
    void (*before_exec)(void); /* runs in the daemon's process; or nullptr */
};

struct daemon {
    pid_t pid;
    int port;
    const char *folder;      /* its XDG_CACHE_HOME, which also holds its log */
    const char *certificate; /* set it to reach the daemon over TLS */
};

#define FLAGS(...) ((const char *const[]){__VA_ARGS__, nullptr})

/* Returns once it is healthy. It dies with the calling process. */
struct daemon *daemon_start(struct daemon_options options);

/* Does not wait for anything; `port` is not set. */
struct daemon *daemon_launch(struct daemon_options options);

/* Sets `port` if the daemon has announced it. */
bool daemon_has_port(struct daemon *daemon);

/* Waits for it to end, removes its folder, and returns its status as a shell would. With `log`,
 * also gives what it printed. */
int daemon_wait(struct daemon *daemon, const char **log);

/* Sends SIGTERM, and fails unless the daemon exits with 0: a sanitizer's report fails the test. */
void daemon_stop(struct daemon *daemon);

/* cmocka fixtures that put a daemon with two workers in *state. */
int daemon_setup(void **state);
int daemon_teardown(void **state);

/* Its live descendants of this name, such as "ptxd-compiler". */
typedef VEC(pid_t) pid_vec;
pid_vec daemon_processes(const struct daemon *daemon, const char *name);

/* Sends each of them a signal. With SIGSTOP, jobs that reach them stay there until SIGCONT. */
void daemon_signal(const struct daemon *daemon, const char *name, int signal);

/* A number from /info, such as "limits/queue". */
long daemon_info(const struct daemon *daemon, const char *path);

/* A sample from /metrics, such as `cache_up{tier="disk"}` without its prefix; or -1. */
long daemon_metric(const struct daemon *daemon, const char *sample);

/* What it has printed so far. */
const char *daemon_log(const struct daemon *daemon);

/* Fails unless a daemon with these flags ends by itself with `status`, having printed `words`. */
void assert_daemon_exits(const char *const *flags, int status, const char *words);

bool process_lives(pid_t pid);

/* What follows "field:" in /proc/PID/status, or nullptr if the process is gone. */
const char *process_status(pid_t pid, const char *field);
