/* The front has a thread for each thing that can block: the log, the disk, Valkey. */
#pragma once

#include <pthread.h>
#include <time.h>

/* A thread that is stuck must not keep the daemon from exiting. False if it is still running. */
static inline bool thread_join_within(pthread_t thread, int seconds) {
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += seconds;
    return pthread_timedjoin_np(thread, nullptr, &deadline) == 0;
}
