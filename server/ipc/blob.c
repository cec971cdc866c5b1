/* Reference counts, for a single thread. */
#include "server/ipc/blob.h"

#include <stdlib.h>
#include <string.h>

struct blob *blob_new(size_t size) {
    return blob_resize(nullptr, size);
}

struct blob *blob_copy(struct slice bytes) {
    struct blob *blob = blob_new(bytes.size);
    if (blob)
        memcpy(blob->bytes, bytes.bytes, bytes.size);
    return blob;
}

struct blob *blob_resize(struct blob *blob, size_t size) {
    struct blob *moved = realloc(blob, sizeof *blob + size);
    if (moved) {
        moved->holders = 1;
        moved->size = size;
    }
    return moved;
}

struct blob *blob_hold(struct blob *blob) {
    if (blob)
        blob->holders++;
    return blob;
}

void blob_release(struct blob *blob) {
    if (blob && --blob->holders == 0)
        free(blob);
}
