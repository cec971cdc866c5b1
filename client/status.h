/* ptxc's exit statuses. When several files fail, the largest wins. */
#pragma once

#include "core/base/arena.h"

enum status {
    STATUS_OK,
    STATUS_KERNEL,  /* it was rejected, is over a budget, or its run failed */
    STATUS_USAGE,   /* the command line is wrong, or a file can't be read or written */
    STATUS_SERVICE, /* the daemon is unreachable, busy, or refuses this client */
};

/* Prints "ptxc: error: ..." and exits with STATUS_USAGE. */
[[noreturn]] void fail_usage(const char *format, ...) PRINTF_LIKE(1, 2);
