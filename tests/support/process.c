/* Output goes to files in memory, so that a process never waits for its reader. */
#include "tests/support/process.h"

#include <arpa/inet.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

enum { CANNOT_RUN = 127, SIGNALLED = 128 };

[[noreturn]] static void become(const struct process *process) {
    dup2(process->out_fd, STDOUT_FILENO);
    dup2(process->err_fd, STDERR_FILENO);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (const char *const *entry = process->environment; entry && *entry; entry++)
        putenv((char *)*entry);
    if (!process->folder || chdir(process->folder) == 0)
        execvp(process->words[0], (char *const *)process->words);
    perror(process->words[0]);
    _exit(CANNOT_RUN);
}

struct process *process_start(struct process process) {
    process.out_fd = memfd_create("out", MFD_CLOEXEC);
    process.err_fd = memfd_create("err", MFD_CLOEXEC);
    process.pid = fork();
    assert_true(process.pid >= 0);
    if (process.pid == 0)
        become(&process);
    return arena_copy(scratch(), &process, sizeof process);
}

static const char *read_from_start(int fd) {
    lseek(fd, 0, SEEK_SET);
    return read_and_close(fd);
}

struct process *process_wait(struct process *process) {
    int status = 0;
    assert_int_equal(waitpid(process->pid, &status, 0), process->pid);
    process->status = WIFEXITED(status) ? WEXITSTATUS(status) : SIGNALLED + WTERMSIG(status);
    process->out = read_from_start(process->out_fd);
    process->err = read_from_start(process->err_fd);
    return process;
}

struct process *assert_exit(struct process *process, int status) {
    if (process->status != status)
        fail_msg("exit status %d, not %d:\n%s%s", process->status, status, process->out,
                 process->err);
    return process;
}

struct process *shell(const char *folder, const char *line) {
    return process_wait(process_start((struct process){FLAGS("sh", "-c", line), .folder = folder}));
}

void write_file(const char *folder, const char *name, const char *text) {
    const char *path = format("%s/%s", folder, name);
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));)
        mkdir(arena_strndup(scratch(), path, (size_t)(slash - path)), S_IRWXU);
    FILE *file = fopen(path, "we");
    assert_true(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

const char *ptxc_path() {
    const char *given = getenv("PTXC");
    const char *path = realpath(given ? given : "build/ptxc", arena_alloc(scratch(), PATH_MAX, 1));
    assert_non_null(path);
    return path;
}

const char *url_of(int port) {
    return format("http://127.0.0.1:%d", port);
}

int bind_free_port(int *port) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    /* NOLINTNEXTLINE(clang-analyzer-unix.StdCLibraryFunctions): a failure of socket() fails here */
    assert_int_equal(bind(fd, (struct sockaddr *)&address, size), 0);
    assert_int_equal(getsockname(fd, (struct sockaddr *)&address, &size), 0);
    *port = ntohs(address.sin_port);
    return fd;
}

int listen_on_free_port(int *port) {
    int fd = bind_free_port(port);
    assert_int_equal(listen(fd, SOMAXCONN), 0);
    return fd;
}
