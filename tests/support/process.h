/* Runs other programs for tests and benchmarks. Each dies with the calling process. */
#pragma once

#include "tests/support/daemon.h"

struct process {
    const char *const *words;       /* ends with nullptr; the first is looked for on the PATH */
    const char *folder;             /* to run in; or nullptr */
    const char *const *environment; /* "NAME=VALUE" to add, ending with nullptr; or nullptr */

    pid_t pid;
    int out_fd;
    int err_fd;
    int status; /* as a shell would give it; this and the rest are set by process_wait() */
    const char *out;
    const char *err;
};

struct process *process_start(struct process process);
struct process *process_wait(struct process *process);

/* Fails, showing what the process printed, unless it has ended with `status`. */
struct process *assert_exit(struct process *process, int status);

/* Runs a line of sh in `folder`, and waits for it. */
struct process *shell(const char *folder, const char *line);

/* Makes the folders that lead to it too. */
void write_file(const char *folder, const char *name, const char *text);

/* The absolute path of $PTXC. */
const char *ptxc_path();

/* "http://127.0.0.1:PORT" */
const char *url_of(int port);

/* A socket on a free port of 127.0.0.1. The first refuses connections until it is told to listen.
 */
int bind_free_port(int *port);
int listen_on_free_port(int *port);
