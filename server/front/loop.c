/* An epoll loop. Timers are a sorted list: only running jobs have one, so there are few. */
#include "server/front/loop.h"

#include <math.h>

#include "core/base/clock.h"
#include "server/log.h"

enum { BATCH = 64 };

static int epoll_fd;
static struct epoll_event batch[BATCH];
static int batch_size;
static TAILQ_HEAD(, timer) timers = TAILQ_HEAD_INITIALIZER(timers);
static bool stopped;
static int exit_status;

bool loop_init() {
    epoll_fd = epoll_create1(EPOLL_CLOEXEC);
    if (epoll_fd < 0)
        LOG("%s: %m", "cannot create an epoll descriptor");
    return epoll_fd >= 0;
}

static bool control(int operation, struct watch *watch, uint32_t events) {
    struct epoll_event event = {.events = events, .data.ptr = watch};
    return epoll_ctl(epoll_fd, operation, watch->fd, &event) == 0;
}

bool loop_watch(struct watch *watch, uint32_t events) {
    return control(EPOLL_CTL_ADD, watch, events);
}

void loop_rewatch(struct watch *watch, uint32_t events) {
    control(EPOLL_CTL_MOD, watch, events);
}

void loop_unwatch(struct watch *watch) {
    control(EPOLL_CTL_DEL, watch, 0);
    for (int i = 0; i < batch_size; i++)
        if (batch[i].data.ptr == watch)
            batch[i].data.ptr = nullptr;
}

void timer_stop(struct timer *timer) {
    if (timer->armed)
        TAILQ_REMOVE(&timers, timer, link);
    timer->armed = false;
}

void timer_start(struct timer *timer, double delay_ms) {
    timer_stop(timer);
    timer->armed = true;
    timer->due_ms = clock_ms() + delay_ms;
    struct timer *later = TAILQ_FIRST(&timers);
    while (later && later->due_ms <= timer->due_ms)
        later = TAILQ_NEXT(later, link);
    if (later)
        TAILQ_INSERT_BEFORE(later, timer, link);
    else
        TAILQ_INSERT_TAIL(&timers, timer, link);
}

/* Fires the timers that were due on entry; one that restarts itself can't keep sockets waiting. */
static void fire_timers() {
    double now = clock_ms();
    for (struct timer *timer; (timer = TAILQ_FIRST(&timers)) && timer->due_ms <= now;) {
        timer_stop(timer);
        timer->fire(timer->context);
    }
}

static int sleep_ms() {
    const struct timer *next = TAILQ_FIRST(&timers);
    return next ? (int)fmax(0, ceil(next->due_ms - clock_ms())) : -1;
}

int loop_run() {
    while (!stopped) {
        batch_size = epoll_wait(epoll_fd, batch, BATCH, sleep_ms());
        for (int i = 0; i < batch_size; i++) {
            struct watch *watch = batch[i].data.ptr;
            if (watch)
                watch->ready(watch->context, batch[i].events);
        }
        batch_size = 0;
        fire_timers();
    }
    return exit_status;
}

void loop_stop(int status) {
    stopped = true;
    exit_status = status;
}
