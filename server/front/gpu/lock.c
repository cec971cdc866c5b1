/* Lock files are opened afresh each time, since a cleaner of /tmp may have removed the old ones. */
#include "server/front/gpu/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/arena.h"
#include "core/base/clock.h"

/* TVM tries its lock every 100 ms and never queues, so a busy daemon must leave it gaps. They
 * start at multiples of a period of the machine's clock, so that all daemons leave the same. */
constexpr int TVM_GAP_MS = 115;
constexpr int TVM_PERIOD_MS = 5000;
/* Waiting for long jobs to end makes a gap dear; the next one is then put off. */
constexpr int WORK_PER_PAUSE = 50;

static const char *own_folder;
static char tvm_folder[PATH_MAX];

static struct {
    unsigned holders;
    double free_since_ms;
    double pause_due_ms;
    double paused_at_ms; /* 0 unless a job has been held back for the coming gap */
} tvm = {.free_since_ms = -TVM_GAP_MS};

/* Where Python's tempfile.gettempdir() looks. */
static const char *temporary_folder() {
    static const char *const variables[] = {"TMPDIR", "TEMP", "TMP"};
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *value = getenv(variables[i]);
        if (value && *value)
            return value;
    }
    return "/tmp";
}

void gpu_locks_init(const char *folder) {
    const char *chosen = getenv("TVM_TEST_LOCK_DIR");
    own_folder = folder;
    if (chosen && *chosen)
        (void)snprintf(tvm_folder, sizeof tvm_folder, "%s", chosen);
    else
        (void)snprintf(tvm_folder, sizeof tvm_folder, "%s/tvm-testing-locks", temporary_folder());
}

struct gpu_lock gpu_lock_for(const char *uuid) {
    return (struct gpu_lock){uuid, -1, -1, -1};
}

/* What it creates, every user can open for writing, as TVM and flock(1) do. */
static int open_lock(const char *folder, const char *name, const char *suffix) {
    enum { FLAGS = O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK };
    char path[PATH_MAX + NAME_MAX];
    (void)snprintf(path, sizeof path, "%s/%s.%s", folder, name, suffix);
    int fd = open(path, FLAGS);
    if (fd >= 0 || errno != ENOENT)
        return fd;
    if (mkdir(folder, ACCESSPERMS) == 0)
        chmod(folder, ACCESSPERMS);
    fd = open(path, FLAGS | O_CREAT | O_EXCL, DEFFILEMODE);
    if (fd >= 0)
        fchmod(fd, DEFFILEMODE);
    return fd < 0 && errno == EEXIST ? open(path, FLAGS) : fd;
}

static void drop(int *held) {
    if (*held >= 0)
        close(*held);
    *held = -1;
}

static enum lock_result take(int *held, const char *folder, const char *name, const char *suffix,
                             int kind) {
    if (*held >= 0)
        return LOCK_TAKEN;
    *held = open_lock(folder, name, suffix);
    if (*held >= 0 && flock(*held, kind | LOCK_NB) == 0)
        return LOCK_TAKEN;
    int error = errno;
    drop(held);
    errno = error;
    return error == EWOULDBLOCK ? LOCK_BUSY : LOCK_BROKEN;
}

static bool owes_tvm_a_gap() {
    double now = clock_ms();
    double gap_end = tvm.free_since_ms + TVM_GAP_MS;
    if (!tvm.holders && now >= gap_end) {
        double pause = tvm.paused_at_ms > 0 ? gap_end - tvm.paused_at_ms : 0;
        double earliest = now + fmax(TVM_PERIOD_MS / 2.0, WORK_PER_PAUSE * pause);
        tvm.pause_due_ms = ceil(earliest / TVM_PERIOD_MS) * TVM_PERIOD_MS;
        tvm.paused_at_ms = 0;
    }
    if (now >= tvm.pause_due_ms && tvm.paused_at_ms == 0)
        tvm.paused_at_ms = now;
    return now >= tvm.pause_due_ms;
}

enum lock_result gpu_lock_try(struct gpu_lock *lock) {
    if (owes_tvm_a_gap())
        return LOCK_BUSY;
    enum lock_result result = take(&lock->turn, own_folder, lock->uuid, "turn", LOCK_EX);
    if (result == LOCK_TAKEN)
        result = take(&lock->own, own_folder, lock->uuid, "lock", LOCK_EX);
    if (result == LOCK_TAKEN)
        result = take(&lock->tvm, tvm_folder, "gpu", "lock", LOCK_SH);
    drop(result == LOCK_TAKEN ? &lock->turn : &lock->own);
    tvm.holders += result == LOCK_TAKEN;
    return result;
}

void gpu_lock_release(struct gpu_lock *lock) {
    if (lock->tvm >= 0 && --tvm.holders == 0)
        tvm.free_since_ms = clock_ms();
    drop(&lock->tvm);
    drop(&lock->own);
    drop(&lock->turn);
}
