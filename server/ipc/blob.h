/* Bytes that are shared instead of copied: by a message, the cache and any number of replies. */
#pragma once

#include <stddef.h>

/* A view of bytes that something else owns. */
struct slice {
    const void *bytes;
    size_t size;
};

struct blob {
    size_t holders;
    size_t size;
    char bytes[];
};

/* A new blob has one holder. nullptr if there is no memory. */
struct blob *blob_new(size_t size);
struct blob *blob_copy(struct slice bytes);

/* For a blob with one holder, or nullptr. Without memory it returns nullptr and leaves the blob be.
 */
struct blob *blob_resize(struct blob *blob, size_t size);

/* Both do nothing with nullptr. The last release frees the blob. */
struct blob *blob_hold(struct blob *blob);
void blob_release(struct blob *blob);

static inline struct slice blob_slice(const struct blob *blob) {
    return (struct slice){blob->bytes, blob->size};
}
