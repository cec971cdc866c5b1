/* A chained hash table with a list in order of use. A key is a digest, and so its own hash. */
#include "server/front/store/cache.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

#include "server/front/discard.h"
#include "server/front/store/toolchain.h"

/* The default budget holds about this many small results. Unused buckets are never paged in. */
enum { BUCKETS = 1 << 18 };

struct entry {
    struct digest key;
    struct blob *value;
    LIST_ENTRY(entry) in_bucket;
    TAILQ_ENTRY(entry) by_use;
};

static LIST_HEAD(bucket, entry) buckets[BUCKETS];
static TAILQ_HEAD(, entry) oldest_first = TAILQ_HEAD_INITIALIZER(oldest_first);
static size_t budget;
static size_t used;

void cache_init(size_t budget_bytes) {
    budget = budget_bytes;
}

static size_t cost_of(const struct blob *value) {
    return sizeof(struct entry) + sizeof *value + value->size;
}

static struct bucket *bucket_of(const struct digest *key) {
    uint32_t hash;
    memcpy(&hash, key->bytes, sizeof hash);
    return &buckets[hash % BUCKETS];
}

static struct entry *find(const struct digest *key) {
    struct entry *entry = LIST_FIRST(bucket_of(key));
    while (entry && memcmp(entry->key.bytes, key->bytes, DIGEST_BYTES) != 0)
        entry = LIST_NEXT(entry, in_bucket);
    return entry;
}

static void drop(struct entry *entry) {
    LIST_REMOVE(entry, in_bucket);
    TAILQ_REMOVE(&oldest_first, entry, by_use);
    used -= cost_of(entry->value);
    discard_blob(entry->value);
    free(entry);
}

static void shrink_to(size_t bytes) {
    for (struct entry *entry = TAILQ_FIRST(&oldest_first), *next; used > bytes; entry = next) {
        next = TAILQ_NEXT(entry, by_use);
        drop(entry);
    }
}

size_t cache_bytes() {
    return used;
}

void cache_clear() {
    shrink_to(0);
}

struct blob *cache_get(const struct digest *key) {
    struct entry *entry = find(key);
    if (!entry || !toolchain_is_intact())
        return nullptr;
    TAILQ_REMOVE(&oldest_first, entry, by_use);
    TAILQ_INSERT_TAIL(&oldest_first, entry, by_use);
    return entry->value;
}

void cache_put(const struct digest *key, struct blob *value) {
    struct entry *entry = cost_of(value) <= budget / 2 ? malloc(sizeof *entry) : nullptr;
    if (!entry)
        return;
    *entry = (struct entry){.key = *key, .value = blob_hold(value)};
    struct entry *earlier = find(key);
    if (earlier)
        drop(earlier);
    LIST_INSERT_HEAD(bucket_of(key), entry, in_bucket);
    TAILQ_INSERT_TAIL(&oldest_first, entry, by_use);
    used += cost_of(value);
    shrink_to(budget);
}
