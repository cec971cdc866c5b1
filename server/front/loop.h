/* The front's main thread: descriptors and timers, and the callbacks that wait on them. */
#pragma once

#include <stdint.h>
#include <sys/epoll.h>
#include <sys/queue.h>

/* The most bytes that one callback copies or hashes, so that a large request stalls no other. */
enum { LOOP_PIECE_BYTES = 128 << 10 };

struct watch {
    int fd;
    void (*ready)(void *context, uint32_t events);
    void *context;
};

/* Start with `{.fire = ..., .context = ...}`. */
struct timer {
    void (*fire)(void *context);
    void *context;
    bool armed;
    double due_ms;
    TAILQ_ENTRY(timer) link;
};

bool loop_init();

/* Returns the status given to loop_stop(). */
int loop_run();
void loop_stop(int status);

/* `events` are epoll's. After loop_unwatch() the watch is not called again, and may be freed. */
bool loop_watch(struct watch *watch, uint32_t events);
void loop_rewatch(struct watch *watch, uint32_t events);
void loop_unwatch(struct watch *watch);

/* Fires once. A delay of 0 means after the present callback, before the loop next sleeps. */
void timer_start(struct timer *timer, double delay_ms);
void timer_stop(struct timer *timer);
