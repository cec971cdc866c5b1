/* Two buffers: callers fill one while the writer's thread empties the other. */
#include "server/log.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

#include "server/thread.h"

enum {
    BUFFER_BYTES = 1 << 20,
    /* Under load the writer sleeps between batches, so that a line costs no system call. */
    BATCH_US = 5000,
    STOP_WAIT_SECONDS = 1,
};

static char buffers[2][BUFFER_BYTES];

static struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    pthread_t writer;
    bool buffered;
    size_t filling; /* which buffer */
    size_t length;
    uint64_t dropped;
} lines = {.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};

static bool is_writable(int timeout_ms) {
    return poll(&(struct pollfd){.fd = STDERR_FILENO, .events = POLLOUT}, 1, timeout_ms) == 1;
}

/* In pieces that end at a line and that a pipe takes whole, since the spawner writes there too. */
static void write_batch(const char *bytes, size_t size) {
    while (size && is_writable(-1)) {
        const char *end = memrchr(bytes, '\n', size < PIPE_BUF ? size : PIPE_BUF);
        ssize_t written = write(STDERR_FILENO, bytes, (size_t)(end + 1 - bytes));
        if (written < 0 && errno != EAGAIN)
            return;
        if (written > 0) {
            bytes += written;
            size -= (size_t)written;
        }
    }
}

static void *run_writer(void *unused) {
    for (bool more = true; more;) {
        pthread_mutex_lock(&lines.lock);
        while (!lines.length && lines.buffered)
            pthread_cond_wait(&lines.changed, &lines.lock);
        const char *batch = buffers[lines.filling];
        size_t size = lines.length;
        more = lines.buffered;
        lines.filling ^= 1;
        lines.length = 0;
        pthread_mutex_unlock(&lines.lock);
        write_batch(batch, size);
        if (more)
            usleep(BATCH_US);
    }
    return unused;
}

static bool put(const char *line, size_t size) {
    if (!lines.buffered)
        return is_writable(0) && write(STDERR_FILENO, line, size) > 0;
    if (lines.length > BUFFER_BYTES - size)
        return false;
    memcpy(buffers[lines.filling] + lines.length, line, size);
    lines.length += size;
    pthread_cond_signal(&lines.changed);
    return true;
}

void log_line(const char *format, ...) {
    char line[PIPE_BUF];
    va_list args;
    va_start(args, format);
    (void)vsnprintf(line, sizeof line, format, args);
    va_end(args);
    size_t length = strlen(line);
    line[length] = '\n';
    pthread_mutex_lock(&lines.lock);
    lines.dropped += !put(line, length + 1);
    pthread_mutex_unlock(&lines.lock);
}

void log_start() {
    pthread_mutex_lock(&lines.lock);
    lines.buffered = pthread_create(&lines.writer, nullptr, run_writer, nullptr) == 0;
    pthread_mutex_unlock(&lines.lock);
}

void log_stop() {
    pthread_mutex_lock(&lines.lock);
    bool had_writer = lines.buffered;
    lines.buffered = false;
    pthread_cond_signal(&lines.changed);
    pthread_mutex_unlock(&lines.lock);
    if (had_writer)
        thread_join_within(lines.writer, STOP_WAIT_SECONDS);
}

uint64_t log_dropped_lines() {
    pthread_mutex_lock(&lines.lock);
    uint64_t dropped = lines.dropped;
    pthread_mutex_unlock(&lines.lock);
    return dropped;
}
