/* Starts and stops daemons, and finds their processes through /proc. */
#include "tests/support/daemon.h"

#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "core/base/buf.h"
#include "tests/support/client.h"

static const char *log_path(const struct daemon *daemon) {
    return format("%s/log", daemon->folder);
}

[[noreturn]] static void become_daemon(const struct daemon *daemon, struct daemon_options options) {
    int log = open(log_path(daemon), O_WRONLY | O_CREAT | O_APPEND, S_IRUSR | S_IWUSR);
    if (log < 0)
        _exit(EXIT_FAILURE);
    dup2(log, STDOUT_FILENO);
    dup2(log, STDERR_FILENO);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setenv("PTXD_LISTEN", "127.0.0.1:0", true);
    setenv("PTXD_GPUS", "none", true);
    setenv("XDG_CACHE_HOME", daemon->folder, true);
    setenv("XDG_STATE_HOME", daemon->folder, true);
    unsetenv("PTXD_CACHE_DIR");
    unsetenv("PTXD_VALKEY");
    if (options.before_exec)
        options.before_exec();
    string_vec words = {};
    const char *program = getenv("PTXD");
    VEC_PUSH(scratch(), &words, program ? program : "build/ptxd");
    for (const char *const *flag = options.flags; flag && *flag; flag++)
        VEC_PUSH(scratch(), &words, *flag);
    VEC_PUSH(scratch(), &words, nullptr);
    execv(words.items[0], (char *const *)words.items);
    _exit(EXIT_FAILURE);
}

struct daemon *daemon_launch(struct daemon_options options) {
    struct daemon *daemon = ARENA_NEW(scratch(), struct daemon);
    daemon->folder = make_folder();
    daemon->pid = fork();
    assert_true(daemon->pid >= 0);
    if (daemon->pid == 0)
        become_daemon(daemon, options);
    return daemon;
}

bool daemon_has_port(struct daemon *daemon) {
    static const char announcement[] = "://127.0.0.1:";
    const char *log = read_file(log_path(daemon));
    const char *found = log ? strstr(log, announcement) : nullptr;
    if (found)
        daemon->port = (int)strtol(found + strlen(announcement), nullptr, 10);
    else if (waitpid(daemon->pid, nullptr, WNOHANG) != 0)
        fail_msg("the daemon did not start: %s", log);
    return found != nullptr;
}

struct daemon *daemon_start(struct daemon_options options) {
    struct daemon *daemon = daemon_launch(options);
    WAIT_UNTIL(daemon_has_port(daemon));
    WAIT_UNTIL(get(daemon, "/health")->status == 200);
    return daemon;
}

int daemon_wait(struct daemon *daemon, const char **log) {
    enum { SIGNALLED = 128 };
    int status = 0;
    WAIT_UNTIL(waitpid(daemon->pid, &status, WNOHANG) == daemon->pid);
    if (log)
        *log = read_file(log_path(daemon));
    remove_tree(daemon->folder);
    return WIFEXITED(status) ? WEXITSTATUS(status) : SIGNALLED + WTERMSIG(status);
}

/* Without the line for each request, which would crowd a sanitizer's report out of a message. */
static const char *notices_in(const char *log) {
    struct buf notices = {.arena = scratch()};
    for (char *rest = format("%s", log), *line; (line = strsep(&rest, "\n"));)
        if (*line != '{')
            buf_printf(&notices, "%s\n", line);
    return buf_text(&notices);
}

void daemon_stop(struct daemon *daemon) {
    kill(daemon->pid, SIGTERM);
    const char *log;
    int status = daemon_wait(daemon, &log);
    if (status != 0)
        fail_msg("the daemon ended with status %d:\n%s", status, notices_in(log));
}

int daemon_setup(void **state) {
    *state = daemon_start((struct daemon_options){.flags = FLAGS("--workers", "2")});
    return 0;
}

int daemon_teardown(void **state) {
    daemon_stop(*state);
    return 0;
}

const char *process_status(pid_t pid, const char *field) {
    const char *status = read_file(format("/proc/%d/status", (int)pid));
    const char *found = status ? strstr(format("\n%s", status), format("\n%s:", field)) : nullptr;
    if (!found)
        return nullptr;
    found += strlen(field) + 2;
    found += strspn(found, "\t ");
    return arena_strndup(scratch(), found, strcspn(found, "\n"));
}

static pid_t parent_of(pid_t pid) {
    const char *parent = process_status(pid, "PPid");
    return parent ? (pid_t)strtol(parent, nullptr, 10) : 0;
}

bool process_lives(pid_t pid) {
    const char *state = process_status(pid, "State");
    return state && *state != 'Z' && *state != 'X';
}

pid_vec daemon_processes(const struct daemon *daemon, const char *name) {
    glob_t all;
    assert_int_equal(glob("/proc/[0-9]*", GLOB_NOSORT, nullptr, &all), 0);
    pid_vec found = {};
    for (size_t i = 0; i < all.gl_pathc; i++) {
        pid_t pid = (pid_t)strtol(all.gl_pathv[i] + strlen("/proc/"), nullptr, 10);
        const char *its_name = read_file(format("%s/comm", all.gl_pathv[i]));
        if (!its_name || strcmp(its_name, format("%s\n", name)) != 0 || !process_lives(pid))
            continue;
        pid_t ancestor = parent_of(pid);
        while (ancestor && ancestor != daemon->pid)
            ancestor = parent_of(ancestor);
        if (ancestor)
            VEC_PUSH(scratch(), &found, pid);
    }
    globfree(&all);
    return found;
}

void daemon_signal(const struct daemon *daemon, const char *name, int signal) {
    pid_vec pids = daemon_processes(daemon, name);
    assert_true(pids.count > 0);
    VEC_EACH (pid, &pids)
        kill(*pid, signal);
}

long daemon_info(const struct daemon *daemon, const char *path) {
    return number_at(get(daemon, "/info")->json, path);
}

long daemon_metric(const struct daemon *daemon, const char *sample) {
    const char *start = format("\nptxd_%s ", sample);
    const char *found = strstr(get(daemon, "/metrics")->body, start);
    return found ? strtol(found + strlen(start), nullptr, 10) : -1;
}

const char *daemon_log(const struct daemon *daemon) {
    return read_file(log_path(daemon));
}

void assert_daemon_exits(const char *const *flags, int status, const char *words) {
    const char *log;
    assert_int_equal(daemon_wait(daemon_launch((struct daemon_options){.flags = flags}), &log),
                     status);
    assert_contains(log, words);
}
