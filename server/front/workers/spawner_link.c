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

#include "server/front/store/toolchain.h"
#include "server/log.h"
#include "server/worker/spawner.h"

static const char *const KEPT_VARIABLES[] = {"LD_LIBRARY_PATH=", "ASAN_OPTIONS=", "UBSAN_OPTIONS=",
                                             "CUDA_VISIBLE_DEVICES=", "CUDA_DEVICE_ORDER="};

static struct {
    const struct spawner_settings *settings;
    pid_t pid; /* 0 while there is no spawner */
    int fd;
    char hello_bytes[SPAWNER_MESSAGE_BYTES];
    struct spawner_hello hello;
} spawner;

static int run_self(char *const *words, int socket, pid_t *pid) {
    char *environment[COUNT_OF(KEPT_VARIABLES) + 1] = {0};
    for (size_t i = 0, kept = 0; i < COUNT_OF(KEPT_VARIABLES); i++)
        for (char **entry = environ; *entry && kept <= i; entry++)
            if (strncmp(*entry, KEPT_VARIABLES[i], strlen(KEPT_VARIABLES[i])) == 0)
                environment[kept++] = *entry;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, socket, SPAWNER_FD);
    int error = posix_spawn(pid, "/proc/self/exe", &actions, NULL, words, environment);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

/* NULL, or why the spawner can't serve. */
static const char *greet(void) {
    struct blob *settings = wire_encode(spawner_settings_codec, spawner.settings);
    bool sent = settings && send(spawner.fd, settings->bytes, settings->size, MSG_NOSIGNAL) > 0;
    blob_release(settings);
    ssize_t size = sent ? recv(spawner.fd, spawner.hello_bytes, SPAWNER_MESSAGE_BYTES, 0) : 0;
    if (size <= 0 ||
        !wire_decode(NULL, spawner_hello_codec, (struct slice){spawner.hello_bytes, (size_t)size},
                     &spawner.hello))
        return "it ended before it was ready";
    if (!spawner.hello.error)
        toolchain_confirm(spawner.hello.toolchain_sources);
    return spawner.hello.error;
}

bool spawner_link_start(const struct spawner_settings *settings) {
    spawner.settings = settings;
    int pair[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) != 0) {
        LOG("%s: %m", "cannot make a socket for the spawner");
        return false;
    }
    spawner.fd = pair[0];
    int error = run_self((char *[]){SPAWNER_NAME, NULL}, pair[1], &spawner.pid);
    close(pair[1]);
    const char *fault = error ? strerror(error) : greet();
    if (!fault)
        return true;
    LOG("cannot start the compiler: %s", fault);
    if (error)
        close(spawner.fd);
    spawner_link_stop();
    return false;
}

void spawner_link_stop(void) {
    if (!spawner.pid)
        return;
    close(spawner.fd);
    waitpid(spawner.pid, NULL, 0);
    spawner.pid = 0;
}

const struct spawner_hello *spawner_link_hello(void) {
    return &spawner.hello;
}

static bool send_command(struct spawner_command command, int socket) {
    struct descriptor_message control = {0};
    struct msghdr message = {.msg_iov = &(struct iovec){&command, sizeof command},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    struct cmsghdr *header = CMSG_FIRSTHDR(&message);
    *header = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(sizeof socket), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(header), &socket, sizeof socket);
    return sendmsg(spawner.fd, &message, MSG_NOSIGNAL) > 0;
}

int spawner_link_replace(uint32_t slot, enum role role) {
    int pair[2];
    if ((!spawner.pid && !spawner_link_start(spawner.settings)) ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) != 0)
        return -1;
    bool sent = send_command((struct spawner_command){slot, role}, pair[1]);
    if (!sent && (errno == EPIPE || errno == ECONNRESET)) {
        LOG("the spawner (process %d) has died, and will be started again", (int)spawner.pid);
        spawner_link_stop();
    }
    close(pair[1]);
    if (!sent)
        close(pair[0]);
    return sent ? pair[0] : -1;
}

int spawner_link_run(char *const *words, pid_t *pid) {
    int pair[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) != 0)
        return -1;
    int error = run_self(words, pair[1], pid);
    close(pair[1]);
    if (error)
        close(pair[0]);
    errno = error;
    return error ? -1 : pair[0];
}
