#include "server/worker/disassembler.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "server/compiler/folders.h"
#include "server/worker/sandbox.h"

/* The worker writes a cubin's size and the cubin, which a standby reads. The launcher answers with
 * this and the text. */
struct ending {
    long status; /* as from waitpid() */
    size_t text_size;
};

static int launcher = -1; /* the worker's end of the socket */

static bool read_whole(int socket, void *into, size_t size) {
    ssize_t got = 1;
    for (char *at = into; size && got > 0; at += got, size -= (size_t)got)
        got = read(socket, at, size);
    return got > 0;
}

/* The file of the loaded library that holds `address`. */
static char *library_at(struct arena *arena, const void *address) {
    Dl_info info;
    return arena_printf(arena, "%s", dladdr(address, &info) ? info.dli_fname : "");
}

static bool confine(struct arena *arena, const struct worker_setup *setup) {
    struct sandbox sandbox = {};
    VEC_PUSH(arena, &sandbox.programs, tools_path(arena, DISASSEMBLER));
    const void *loader = (const void *)getauxval(AT_BASE); /* NOLINT(performance-no-int-to-ptr) */
    VEC_PUSH(arena, &sandbox.programs, library_at(arena, loader));
    VEC_PUSH(arena, &sandbox.readable,
             dirname(library_at(arena, dlsym(RTLD_DEFAULT, "gnu_get_libc_version"))));
    return sandbox_limit(setup->settings.memory_mb) &&
           (sandbox_enter(&sandbox) || !setup->sandboxed);
}

/* Into standard input, a file in memory, since nvdisasm seeks. */
static bool receive_cubin(struct arena *arena) {
    size_t size = 0;
    if (!read_whole(WORKER_FD, &size, sizeof size))
        return false;
    char *cubin = arena_alloc(arena, size, 1);
    return read_whole(WORKER_FD, cubin, size) && write(STDIN_FILENO, cubin, size) == (ssize_t)size;
}

[[noreturn]] static void run_standby(struct arena *arena, const struct worker_setup *setup,
                                     int text) {
    prctl(PR_SET_NAME, "ptxd-sass");
    bool ready = prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 &&
                 dup2(memfd_create("cubin", 0), STDIN_FILENO) == STDIN_FILENO &&
                 dup2(text, STDOUT_FILENO) == STDOUT_FILENO;
    closefrom(WORKER_FD + 1);
    if (ready && confine(arena, setup) && receive_cubin(arena) && close(WORKER_FD) == 0)
        execve(tools_path(arena, DISASSEMBLER),
               (char *[]){"nvdisasm", "--print-code", "/dev/stdin", nullptr}, (char *[]){nullptr});
    _exit(EXIT_FAILURE);
}

/* Returns whether all went well. */
static bool launch_one(struct arena *arena, const struct worker_setup *setup) {
    int text = memfd_create("sass", 0);
    pid_t standby = text < 0 ? -1 : fork();
    if (standby == 0)
        run_standby(arena, setup, text);
    int status = 0;
    struct stat file;
    if (standby < 0 || waitpid(standby, &status, 0) != standby || fstat(text, &file) != 0)
        return false;
    struct ending ending = {status, status ? 0 : (size_t)file.st_size};
    bool sent = write(WORKER_FD, &ending, sizeof ending) == sizeof ending;
    for (off_t at = 0; sent && (size_t)at < ending.text_size;)
        sent = sendfile(WORKER_FD, text, &at, ending.text_size - (size_t)at) > 0;
    close(text);
    return sent && !status;
}

[[noreturn]] static void run_launcher(struct arena *arena, const struct worker_setup *setup,
                                      int socket) {
    bool working = prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && dup2(socket, WORKER_FD) == WORKER_FD;
    closefrom(WORKER_FD + 1);
    while (working)
        working = launch_one(arena, setup);
    _exit(EXIT_FAILURE);
}

void disassembler_start(struct arena *arena, const struct worker_setup *setup) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0)
        return;
    prctl(PR_SET_NAME, "ptxd-launcher");
    if (fork() == 0)
        run_launcher(arena, setup, ends[1]);
    close(ends[1]);
    launcher = ends[0];
}

static bool was_killed(int status) {
    return WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL;
}

const char *disassemble(struct arena *arena, struct slice cubin) {
    (void)signal(SIGPIPE, SIG_IGN);
    bool sent = write(launcher, &cubin.size, sizeof cubin.size) == sizeof cubin.size &&
                write(launcher, cubin.bytes, cubin.size) == (ssize_t)cubin.size;
    struct ending ending = {};
    bool answered = read_whole(launcher, &ending, sizeof ending);
    char *text = arena_alloc(arena, ending.text_size + 1, 1);
    if (sent && answered && !ending.status && read_whole(launcher, text, ending.text_size))
        return text;
    int status = (int)ending.status;
    if (!status)
        wait(&status); /* for the launcher */
    /* That was no fault of the cubin's, and a killed worker's job is given to another. */
    if (was_killed(status))
        (void)raise(SIGKILL);
    return nullptr;
}
