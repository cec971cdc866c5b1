/* No byte of any request reaches this process, so nothing that a user sends can crash or hang it,
 * and every worker starts from the same clean memory. */
#include "server/worker/spawner.h"

#include <fcntl.h>
#include <jansson.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/base/buf.h"
#include "core/isa/grammar.h"
#include "server/compiler/pch/pch.h"
#include "server/log.h"
#include "server/worker/disassembler.h"
#include "server/worker/sandbox.h"
#include "server/worker/worker.h"

enum { SPAWNER_BUDGET_BYTES = 256 << 20 };

/* So that Ctrl-C and a signal to the front's group reach only the front. Not by a new session:
 * Linux may schedule each as a whole, and workers' niceness would then count for nothing. */
static void leave_terminal() {
    setpgid(0, 0);
    int terminal = open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (terminal >= 0) {
        ioctl(terminal, TIOCNOTTY);
        close(terminal);
    }
}

static void start_afresh(const char *name) {
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, nullptr);
    closefrom(SPAWNER_FD + 1);
    prctl(PR_SET_NAME, name);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

void detach_from_front(const char *name) {
    start_afresh(name);
    setsid();
}

static bool receive_settings(struct arena *arena, struct spawner_settings *settings) {
    char *bytes = arena_alloc(arena, SPAWNER_MESSAGE_BYTES, 1);
    ssize_t size = recv(SPAWNER_FD, bytes, SPAWNER_MESSAGE_BYTES, 0);
    return size > 0 && wire_decode(arena, spawner_settings_codec,
                                   (struct slice){bytes, (size_t)size}, settings);
}

static bool sandbox_works(const struct worker_setup *setup) {
    pid_t child = fork();
    if (child == 0)
        _exit(sandbox_enter(&(struct sandbox){.readable = setup->toolchain->readable}) ? 0 : 1);
    int status = 1;
    if (child > 0)
        waitpid(child, &status, 0);
    if (status != 0)
        LOG("warning: Landlock or seccomp is not available here, so %s",
            setup->settings.allow_unsandboxed
                ? "users' C++ can read any file that this daemon can"
                : "users' C++ will be refused; --allow-unsandboxed overrides that");
    return status == 0;
}

static const char *list_sources(struct arena *arena, const struct compiler_toolchain *toolchain) {
    struct buf lines = {.arena = arena};
    char real[PATH_MAX];
    VEC_EACH (source, &toolchain->sources)
        buf_printf(&lines, "%s\n", realpath(*source, real) ? real : "");
    return buf_text(&lines);
}

/* Loads the instruction table, NVRTC and the assembler, and tells the front how that went. */
static bool warm_up(struct arena *arena, struct worker_setup *setup) {
    struct spawner_hello hello = {.nvrtc_version = "", .assembler = "", .toolchain_sources = ""};
    /* In a sandbox, jansson could not open /dev/urandom for its hash tables. */
    json_object_seed(0);
    isa_grammar();
    setup->toolchain = compiler_load(arena, &hello.error);
    setup->assembler = setup->toolchain ? assembler_load_best(arena, &hello.error) : nullptr;
    setup->has_disassembler = access(tools_path(arena, DISASSEMBLER), X_OK) == 0;
    if (setup->assembler) {
        if (setup->settings.pch_dir)
            pch_reserve_heap(arena, setup->settings.pch_dir);
        setup->sandboxed = sandbox_works(setup);
        hello = (struct spawner_hello){nullptr,
                                       setup->toolchain->version,
                                       setup->assembler->name,
                                       list_sources(arena, setup->toolchain),
                                       setup->has_disassembler,
                                       setup->sandboxed};
    }
    struct slice bytes = wire_encode_in(arena, spawner_hello_codec, &hello);
    return send(SPAWNER_FD, bytes.bytes, bytes.size, MSG_NOSIGNAL) > 0 && setup->assembler;
}

/* Returns the socket that came with the command, or -1 when the front has gone. */
static int receive_command(struct spawner_command *command) {
    struct descriptor_message control = {};
    struct msghdr message = {.msg_iov = &(struct iovec){command, sizeof *command},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    int socket = -1;
    bool whole = recvmsg(SPAWNER_FD, &message, 0) == sizeof *command;
    const struct cmsghdr *header = CMSG_FIRSTHDR(&message);
    if (whole && header)
        memcpy(&socket, CMSG_DATA(header), sizeof socket);
    return socket;
}

static bool is_sent_from_outside(int signal) {
    return signal == SIGKILL || signal == SIGTERM || signal == SIGINT || signal == SIGHUP;
}

/* Returns whether it had ended by its own doing. Workers are reaped only here, so a pid can't have
 * passed to another process. */
static bool end_worker(pid_t pid) {
    int status = 0;
    if (pid <= 0 || kill(-pid, SIGKILL) != 0 || waitpid(pid, &status, 0) != pid)
        return false;
    while (waitpid(-pid, nullptr, 0) > 0)
        continue;
    if (WIFSIGNALED(status) && WTERMSIG(status) != SIGKILL)
        LOG("worker %d died: %s", (int)pid, strsignal(WTERMSIG(status)));
    else if (WIFEXITED(status) && WEXITSTATUS(status) != 0)
        LOG("worker %d exited with status %d", (int)pid, WEXITSTATUS(status));
    return !WIFSIGNALED(status) || !is_sent_from_outside(WTERMSIG(status));
}

/* The worker keeps its socket and no other descriptor: not even the log, which it could forge. */
static pid_t start_worker(struct arena *arena, const struct worker_setup *setup,
                          struct spawner_command command, int socket, bool after_crash) {
    pid_t spawner = getpid();
    pid_t pid = fork();
    if (pid < 0)
        LOG("%s: %m", "cannot fork a worker");
    else
        setpgid(pid, 0); /* on both sides, so that the group is there for whichever runs first */
    if (pid != 0)
        return pid;
    int null = open("/dev/null", O_RDWR);
    bool ok = null >= 0 && prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == spawner &&
              dup2(socket, WORKER_FD) == WORKER_FD;
    for (int fd = 0; ok && fd < WORKER_FD; fd++)
        ok = dup2(null, fd) == fd;
    closefrom(WORKER_FD + 1);
    _exit(ok ? worker_main(arena, setup, command, after_crash) : EXIT_FAILURE);
}

static void obey(struct arena *arena, const struct worker_setup *setup) {
    pid_t *workers = ARENA_ARRAY(arena, pid_t, setup->settings.slots);
    struct spawner_command command;
    for (int socket; (socket = receive_command(&command)) >= 0; close(socket)) {
        bool crashed = end_worker(workers[command.slot]);
        workers[command.slot] = start_worker(arena, setup, command, socket, crashed);
    }
    for (uint32_t slot = 0; slot < setup->settings.slots; slot++)
        end_worker(workers[slot]);
}

int spawner_main() {
    start_afresh(SPAWNER_NAME);
    leave_terminal();
    prctl(PR_SET_CHILD_SUBREAPER, 1); /* for the disassembler of a worker that has ended */
    struct arena *arena = arena_new(SPAWNER_BUDGET_BYTES);
    struct worker_setup setup = {};
    bool ready = arena && receive_settings(arena, &setup.settings) && warm_up(arena, &setup);
    if (ready)
        obey(arena, &setup);
    arena_free(arena);
    return ready ? EXIT_SUCCESS : EXIT_FAILURE;
}
