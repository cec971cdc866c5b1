/* The spawner is this program run again, not a fork, so that no worker ever sees the front's
 * memory, descriptors or environment. */
#include "server/front/workers/spawner_link.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "server/front/loop.h"
#include "server/front/store/toolchain.h"
#include "server/log.h"
#include "server/worker/spawner.h"

static const char *const KEPT_VARIABLES[] = {"LD_LIBRARY_PATH=", "ASAN_OPTIONS=", "UBSAN_OPTIONS=",
                                             "CUDA_VISIBLE_DEVICES=", "CUDA_DEVICE_ORDER="};

struct greeting {
    char bytes[SPAWNER_MESSAGE_BYTES];
    struct spawner_hello hello;
};

static struct {
    const struct spawner_settings *settings;
    pid_t pid; /* 0 while there is no spawner */
    struct watch watch;
    struct greeting first;
} spawner;

/* Returns a socket of this type to the new process, or -1 with errno set. */
static int run_self(char *const *words, int type, pid_t *pid) {
    int pair[2];
    if (socketpair(AF_UNIX, type | SOCK_CLOEXEC, 0, pair) != 0)
        return -1;
    char *environment[COUNT_OF(KEPT_VARIABLES) + 1] = {};
    for (size_t i = 0, kept = 0; i < COUNT_OF(KEPT_VARIABLES); i++)
        for (char **entry = environ; *entry && kept <= i; entry++)
            if (strncmp(*entry, KEPT_VARIABLES[i], strlen(KEPT_VARIABLES[i])) == 0)
                environment[kept++] = *entry;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    int error = posix_spawn_file_actions_adddup2(&actions, pair[1], SPAWNER_FD);
    if (!error)
        error = posix_spawn(pid, "/proc/self/exe", &actions, nullptr, words, environment);
    posix_spawn_file_actions_destroy(&actions);
    close(pair[1]);
    if (error)
        close(pair[0]);
    errno = error;
    return error ? -1 : pair[0];
}

int spawner_link_run(char *const *words, pid_t *pid) {
    return run_self(words, SOCK_STREAM, pid);
}

void spawner_link_stop() {
    if (!spawner.pid)
        return;
    loop_unwatch(&spawner.watch);
    close(spawner.watch.fd);
    waitpid(spawner.pid, nullptr, 0);
    spawner.pid = 0;
}

static bool give_up(const char *why) {
    LOG("cannot start the compiler: %s", why);
    spawner_link_stop();
    return false;
}

static bool receive_hello(struct greeting *greeting) {
    ssize_t size = recv(spawner.watch.fd, greeting->bytes, sizeof greeting->bytes, 0);
    if (size <= 0 || !wire_decode(nullptr, spawner_hello_codec,
                                  (struct slice){greeting->bytes, (size_t)size}, &greeting->hello))
        return give_up("it ended before it was ready");
    return !greeting->hello.error || give_up(greeting->hello.error);
}

/* As a container's first process, the front inherits a dead spawner's workers. A runner
 * leads a session; it and the spawner have their own reapers. */
static void reap_orphans() {
    for (siginfo_t ended = {}; waitid(P_ALL, 0, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 &&
                               ended.si_pid && ended.si_pid != spawner.pid &&
                               getsid(ended.si_pid) != ended.si_pid;)
        waitpid(ended.si_pid, nullptr, 0);
}

static void on_later_hello(void *, uint32_t) {
    struct greeting later;
    loop_unwatch(&spawner.watch);
    reap_orphans();
    if (receive_hello(&later))
        toolchain_confirm(later.hello.toolchain_sources);
}

static bool launch() {
    int fd = run_self((char *[]){SPAWNER_NAME, nullptr}, SOCK_SEQPACKET, &spawner.pid);
    spawner.watch = (struct watch){fd, .ready = on_later_hello};
    struct blob *settings =
        fd >= 0 ? wire_encode(spawner_settings_codec, spawner.settings) : nullptr;
    bool sent = settings && send(fd, settings->bytes, settings->size, MSG_NOSIGNAL) > 0;
    blob_release(settings);
    return sent || give_up(strerror(errno));
}

bool spawner_link_start(const struct spawner_settings *settings) {
    spawner.settings = settings;
    return launch() && receive_hello(&spawner.first);
}

static bool start_again() {
    if (spawner.pid)
        LOG("the spawner (process %d) has died, and will be started again", (int)spawner.pid);
    spawner_link_stop();
    return launch() && (loop_watch(&spawner.watch, EPOLLIN) || give_up(strerror(errno)));
}

const struct spawner_hello *spawner_link_hello() {
    return &spawner.first.hello;
}

static bool send_command(struct spawner_command command, int socket) {
    struct descriptor_message control = {};
    struct msghdr message = {.msg_iov = &(struct iovec){&command, sizeof command},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    struct cmsghdr *header = CMSG_FIRSTHDR(&message);
    *header = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(sizeof socket), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(header), &socket, sizeof socket);
    return sendmsg(spawner.watch.fd, &message, MSG_NOSIGNAL) > 0;
}

int spawner_link_replace(uint32_t slot, enum role role) {
    int pair[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) != 0)
        return -1;
    struct spawner_command command = {slot, role};
    bool sent = spawner.pid && send_command(command, pair[1]);
    if (!sent && (!spawner.pid || errno == EPIPE || errno == ECONNRESET))
        sent = start_again() && send_command(command, pair[1]);
    close(pair[1]);
    if (!sent)
        close(pair[0]);
    return sent ? pair[0] : -1;
}
