/* A library to preload, which fails the allocation that a test chooses. The two share this struct
 * through the file that $PTXD_SHORTAGE names. */
#pragma once

#include <stdatomic.h>

struct shortage {
    atomic_long countdown; /* the allocation that takes it to 0 fails; 0 for none */
    atomic_bool lasts;     /* only the main thread counts, and its later allocations fail too */
    atomic_bool struck;
};
