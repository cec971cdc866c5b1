/* What a daemon holds of the machine, as /proc and its folder show. */
#pragma once

#include "tests/support/daemon.h"

enum holding {
    FRONT_KIB,
    CHILDREN_KIB, /* proportional, so that the pages they share count once */
    FRONT_DESCRIPTORS,
    CHILDREN_DESCRIPTORS,
    PROCESSES, /* zombies too */
    FILES,
    DISK_KIB, /* without the log */
    HOLDING_COUNT
};

struct footprint {
    long of[HOLDING_COUNT];
};

struct footprint footprint_take(const struct daemon *daemon);

/* The children of a process, and theirs. Zombies are among them. */
pid_vec footprint_descendants(pid_t pid);

long footprint_descriptors(pid_t pid);
