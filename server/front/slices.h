/* Bytes that lie in several places, and are sent as one run. */
#pragma once

#include <sys/param.h>
#include <sys/uio.h>

#include "server/ipc/blob.h"

/* Lists up to `most` bytes from `start` on, in at most `count` items, and returns how many. */
static inline size_t slices_window(const struct slice *slices, size_t count, size_t start,
                                   size_t most, struct iovec *window) {
    size_t items = 0;
    for (const struct slice *slice = slices; slice < slices + count; slice++) {
        size_t skipped = MIN(start, slice->size);
        size_t taken = MIN(slice->size - skipped, most);
        if (taken)
            window[items++] = (struct iovec){(char *)slice->bytes + skipped, taken};
        start -= skipped;
        most -= taken;
    }
    return items;
}
