/* The files are some 300 MB, so a thread reads them, and only if their inodes, sizes or times
 * differ from the memo's. Those never enter the identity, which is the same on any node with equal
 * files.
 *
 * Compilers read headers from disk, so after a change their results would belong to no identity.
 * inotify queues the event before a compiler can see the change. */
#include "server/front/store/toolchain.h"

#define OPENSSL_API_COMPAT 10101
#include <fcntl.h>
#include <fts.h>
#include <limits.h>
#include <openssl/sha.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#include "server/log.h"
#include "server/thread.h"

enum {
    CHUNK_BYTES = 1 << 16,
    STOP_WAIT_SECONDS = 5,
    CHANGES = IN_MODIFY | IN_CREATE | IN_DELETE | IN_MOVE | IN_DELETE_SELF | IN_MOVE_SELF,
};

static struct {
    struct timespec started;
    char *sources; /* as the first spawner gave them */
    const char *memo_path;
    bool identify;
    int changes; /* inotify */
    bool has_thread;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t finished;
    atomic_bool read;
    atomic_bool spoiled; /* a file has changed */
    atomic_bool unknown; /* a file could not be watched or read */
    atomic_bool stopping;
    bool reported;
    struct digest identity;
} toolchain = {.lock = PTHREAD_MUTEX_INITIALIZER, .finished = PTHREAD_COND_INITIALIZER};

static void give_up(const char *action, const char *path) {
    if (!atomic_exchange(&toolchain.unknown, true))
        LOG("warning: results stay in memory: cannot %s %s: %m", action, path);
}

static bool has_event() {
    return poll(&(struct pollfd){.fd = toolchain.changes, .events = POLLIN}, 1, 0) > 0;
}

static bool is_certain() {
    return !toolchain.spoiled && !toolchain.unknown && !toolchain.stopping && !has_event();
}

static void hash_content(SHA256_CTX *hash, const char *path) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    char chunk[CHUNK_BYTES];
    ssize_t size = -1;
    while (fd >= 0 && (size = read(fd, chunk, sizeof chunk)) > 0 && !toolchain.stopping)
        SHA256_Update(hash, chunk, (size_t)size);
    if (fd >= 0)
        close(fd);
    /* What the daemon may not open, its compilers may not either. */
    else if (access(path, R_OK) != 0)
        return;
    if (size < 0)
        give_up("read", path);
}

static bool is_before(struct timespec a, struct timespec b) {
    return a.tv_sec < b.tv_sec || (a.tv_sec == b.tv_sec && a.tv_nsec < b.tv_nsec);
}

static bool changed_since_start(const char *path, struct stat *facts) {
    struct timespec now;
    bool exists = stat(path, facts) == 0;
    clock_gettime(CLOCK_REALTIME, &now);
    return !exists ||
           (is_before(toolchain.started, facts->st_ctim) && is_before(facts->st_ctim, now));
}

static void watch_and_stamp(SHA256_CTX *hash, const FTSENT *file) {
    struct stat facts = {};
    bool is_link = lstat(file->fts_path, &facts) == 0 && S_ISLNK(facts.st_mode);
    /* A folder's watch covers the files in it, but not what its links lead to. */
    if ((file->fts_info == FTS_D || file->fts_level == FTS_ROOTLEVEL || is_link) &&
        inotify_add_watch(toolchain.changes, file->fts_path, CHANGES) < 0)
        give_up("watch", file->fts_path);
    if (changed_since_start(file->fts_path, &facts))
        toolchain.spoiled = true;
    SHA256_Update(hash, &facts.st_ino, sizeof facts.st_ino);
    SHA256_Update(hash, &facts.st_mtim, sizeof facts.st_mtim);
    SHA256_Update(hash, &facts.st_ctim, sizeof facts.st_ctim);
}

static void hash_if_file(SHA256_CTX *hash, const FTSENT *file) {
    if (file->fts_info == FTS_F)
        hash_content(hash, file->fts_path);
}

typedef void visitor(SHA256_CTX *hash, const FTSENT *file);

static int by_name(const FTSENT **a, const FTSENT **b) {
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

/* Hashes each file's name inside `root`, its size, and what `visit` adds. */
static void walk_source(SHA256_CTX *hash, char *root, visitor *visit) {
    FTS *walk = fts_open((char *[]){root, nullptr}, FTS_LOGICAL | FTS_NOCHDIR, by_name);
    if (!walk) {
        give_up("list", root);
        return;
    }
    /* fts_close() leaks a walk that has never been read. */
    for (const FTSENT *file; (file = fts_read(walk)) && !toolchain.stopping;) {
        if (file->fts_info != FTS_F && file->fts_info != FTS_D)
            continue;
        const char *name = file->fts_path + strlen(root);
        off_t size = file->fts_info == FTS_F ? file->fts_statp->st_size : -1;
        SHA256_Update(hash, name, strlen(name) + 1);
        SHA256_Update(hash, &size, sizeof size);
        visit(hash, file);
    }
    fts_close(walk);
}

static struct digest walk_sources(visitor *visit) {
    SHA256_CTX hash;
    SHA256_Init(&hash);
    for (const char *line = toolchain.sources, *end; (end = strchr(line, '\n')); line = end + 1) {
        char root[PATH_MAX];
        (void)snprintf(root, sizeof root, "%.*s", (int)(end - line), line);
        SHA256_Update(&hash, "\n", 1);
        if (*root)
            walk_source(&hash, root, visit);
    }
    struct digest digest;
    SHA256_Final(digest.bytes, &hash);
    return digest;
}

/* `check` ties the content to the files' stamps, and gives away a damaged memo. */
struct memo {
    struct digest content;
    struct digest check;
};

static struct digest memo_check(const struct digest *stamps, const struct digest *content) {
    return digest_of((struct slice[]){{stamps, sizeof *stamps}, {content, sizeof *content}}, 2);
}

static struct digest find_content(const struct digest *stamps) {
    int fd = toolchain.memo_path
                 ? open(toolchain.memo_path, O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR)
                 : -1;
    struct memo memo = {};
    bool is_whole = fd >= 0 && pread(fd, &memo, sizeof memo, 0) == sizeof memo;
    struct digest check = memo_check(stamps, &memo.content);
    if (!is_whole || memcmp(&check, &memo.check, sizeof check) != 0) {
        memo.content = walk_sources(hash_if_file);
        memo.check = memo_check(stamps, &memo.content);
        if (fd >= 0 && is_certain() && pwrite(fd, &memo, sizeof memo, 0) < 0)
            LOG("cannot write %s: %m", toolchain.memo_path);
    }
    if (fd >= 0)
        close(fd);
    return memo.content;
}

static void finish_reading() {
    pthread_mutex_lock(&toolchain.lock);
    toolchain.read = true;
    pthread_cond_broadcast(&toolchain.finished);
    pthread_mutex_unlock(&toolchain.lock);
}

static void *read_files(void *unused) {
    struct digest stamps = walk_sources(watch_and_stamp);
    if (toolchain.identify) {
        struct digest content = find_content(&stamps);
        SHA256_CTX hash;
        SHA256_Init(&hash);
        SHA256_Update(&hash, &content, sizeof content);
        hash_content(&hash, "/proc/self/exe");
        SHA256_Final(toolchain.identity.bytes, &hash);
    }
    finish_reading();
    return unused;
}

void toolchain_note_start() {
    clock_gettime(CLOCK_REALTIME, &toolchain.started);
}

void toolchain_start(const char *sources, bool identify, const char *memo_path) {
    toolchain.identify = identify;
    toolchain.memo_path = memo_path;
    toolchain.sources = strdup(sources);
    toolchain.changes = inotify_init1(IN_CLOEXEC);
    toolchain.has_thread = toolchain.sources && toolchain.changes >= 0 &&
                           pthread_create(&toolchain.thread, nullptr, read_files, nullptr) == 0;
    if (!toolchain.has_thread) {
        give_up("watch", "the toolchain");
        finish_reading();
    }
}

void toolchain_stop() {
    toolchain.stopping = true;
    if (toolchain.has_thread)
        thread_join_within(toolchain.thread, STOP_WAIT_SECONDS);
}

const struct digest *toolchain_await_identity() {
    pthread_mutex_lock(&toolchain.lock);
    while (!toolchain.read)
        pthread_cond_wait(&toolchain.finished, &toolchain.lock);
    pthread_mutex_unlock(&toolchain.lock);
    return is_certain() ? &toolchain.identity : nullptr;
}

bool toolchain_may_be_identified() {
    return !toolchain.unknown && toolchain_is_intact();
}

bool toolchain_is_read() {
    return toolchain.read;
}

void toolchain_confirm(const char *sources) {
    if (toolchain.sources && strcmp(toolchain.sources, sources) != 0)
        toolchain.spoiled = true;
}

bool toolchain_is_intact() {
    if (!toolchain.spoiled && has_event())
        toolchain.spoiled = true;
    if (toolchain.spoiled && !toolchain.reported) {
        toolchain.reported = true;
        LOG("warning: %s", "the toolchain's files may have changed, so nothing is cached until the "
                           "daemon is started again");
    }
    return !toolchain.spoiled;
}
