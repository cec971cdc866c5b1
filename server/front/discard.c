/* A blob shrinks from its end, and its first bytes link it to the next. */
#include "server/front/discard.h"

#include <sys/mman.h>

#include "server/front/loop.h"

enum { STEP_BYTES = 2 << 20 };

static void shrink_all(void *unused);

static struct blob *first;
static struct timer next_step = {.fire = shrink_all};

static struct blob **link_in(struct blob *blob) {
    return (struct blob **)blob->bytes;
}

static bool is_large(const struct blob *blob) {
    return blob->size > 3 * STEP_BYTES;
}

static void shrink(struct blob *blob) {
    blob->size -= (uintptr_t)(blob->bytes + blob->size) % STEP_BYTES + STEP_BYTES;
    madvise(blob->bytes + blob->size, STEP_BYTES, MADV_DONTNEED);
}

static void shrink_all(void *) {
    for (struct blob **link = &first, *blob; (blob = *link);) {
        if (is_large(blob)) {
            shrink(blob);
            link = link_in(blob);
        } else {
            *link = *link_in(blob);
            blob_release(blob);
        }
    }
    if (first)
        timer_start(&next_step, 0);
}

void discard_blob(struct blob *blob) {
    if (!blob || blob->holders > 1 || !is_large(blob)) {
        blob_release(blob);
        return;
    }
    *link_in(blob) = first;
    first = blob;
    timer_start(&next_step, 0);
}
