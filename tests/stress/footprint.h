/* What a daemon holds of the machine, as /proc and its folder show. */
#pragma once

#include "tests/support/daemon.h"

enum holding {
    HEAP_KIB,
    FRONT_KIB,    /* resident, and so with the gaps in its heap */
    CHILDREN_KIB, /* without files, and with the pages that they share counted once */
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
