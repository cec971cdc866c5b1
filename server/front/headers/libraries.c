/* A thread makes each copy. While it runs, the snapshots are that thread's alone. */
#include "server/front/headers/libraries.h"

#include <sys/eventfd.h>
#include <unistd.h>

#include "server/front/loop.h"
#include "server/thread.h"

enum { STOP_WAIT_SECONDS = 5 };

static void on_copied(void *unused, uint32_t events);

static TAILQ_HEAD(, libraries_reader) readers = TAILQ_HEAD_INITIALIZER(readers);
static struct watch wakeup = {-1, .ready = on_copied};
static pthread_t copier;
static uint64_t copies; /* that have been started */
static bool copying;
static bool copied; /* the thread's, until it is joined */
static bool readable = true;

static void *copy(void *unused) {
    copied = snapshots_take();
    eventfd_write(wakeup.fd, 1);
    return unused;
}

static void close_wakeup() {
    loop_unwatch(&wakeup);
    close(wakeup.fd);
}

static void start_copy() {
    wakeup.fd = eventfd(0, EFD_CLOEXEC);
    copying = loop_watch(&wakeup, EPOLLIN) && pthread_create(&copier, nullptr, copy, nullptr) == 0;
    copies++;
    readable &= copying;
    if (!copying)
        close_wakeup();
}

static void refresh() {
    if (!copying && (!readable || snapshots_are_outdated()))
        start_copy();
}

void libraries_cancel(struct libraries_reader *reader) {
    if (reader->copy)
        TAILQ_REMOVE(&readers, reader, link);
    reader->copy = 0;
}

static void answer(struct libraries_reader *reader) {
    libraries_cancel(reader);
    reader->snapshot = snapshots_newest();
    reader->answer(reader->context, readable);
}

static void answer_up_to(uint64_t last_copy) {
    for (struct libraries_reader *reader;
         (reader = TAILQ_FIRST(&readers)) && reader->copy <= last_copy;)
        answer(reader);
}

/* Those who came during the copy can use it too, unless something has changed meanwhile. */
static void on_copied(void *, uint32_t) {
    pthread_join(copier, nullptr);
    close_wakeup();
    copying = false;
    readable = copied;
    answer_up_to(copies);
    if (!TAILQ_EMPTY(&readers))
        refresh();
    if (!copying)
        answer_up_to(UINT64_MAX);
}

void libraries_read(struct libraries_reader *reader) {
    uint64_t next = copies + 1;
    refresh();
    if (!copying) {
        answer(reader);
        return;
    }
    reader->copy = next;
    TAILQ_INSERT_TAIL(&readers, reader, link);
}

bool libraries_are_readable() {
    refresh();
    return readable;
}

bool libraries_stop() {
    return !copying || thread_join_within(copier, STOP_WAIT_SECONDS);
}
