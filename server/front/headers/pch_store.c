/* Builds run in a lane of their own, so no request waits for one. A file's name is random and no
 * worker may list the folder, so a source can't name a file that another user's request caused.
 *
 * A proof is stored like a header, but has no file. */
#include "server/front/headers/pch_store.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/clock.h"
#include "server/front/workers/pool.h"
#include "server/ipc/digest.h"

enum {
    MOST_ENTRIES = 512,
    MOST_WAITING_BUILDS = 32,
    BUILD_LIMIT_MS = 60000,
    /* After a failure that may pass, such as a full disk. */
    RETRY_MS = 60000,
};

enum pch_state { PCH_SEEN, PCH_BUILDING, PCH_READY, PCH_REFUSED };

struct pch {
    struct digest key;
    enum pch_state state;
    enum target target;
    uint64_t serial;
    struct digest secret; /* names the file */
    bool is_proof;
    size_t bytes;
    double retry_at_ms;
    unsigned asked;
    unsigned discards;
    struct job job;
    TAILQ_ENTRY(pch) link;
};

static struct {
    const char *folder;
    char staging[PATH_MAX + sizeof "//new.pch" PCH_BUILDER_FOLDER]; /* where the builder writes */
    size_t budget_bytes;
    size_t entries;
    uint64_t serials;
    struct pch_totals totals;
    TAILQ_HEAD(, pch) oldest_first;
} store;

void pch_store_init(const char *folder, size_t budget_bytes) {
    store.folder = folder;
    if (folder)
        (void)snprintf(store.staging, sizeof store.staging, "%s/" PCH_BUILDER_FOLDER "/new.pch",
                       folder);
    store.budget_bytes = budget_bytes;
    TAILQ_INIT(&store.oldest_first);
}

/* Valid until the next call. */
static const char *path_of(const struct pch *pch) {
    static char path[PATH_MAX + DIGEST_HEX_SIZE + sizeof "//.pch" PCH_READY_FOLDER];
    char name[DIGEST_HEX_SIZE];
    digest_hex(&pch->secret, name);
    (void)snprintf(path, sizeof path, "%s/" PCH_READY_FOLDER "/%s.pch", store.folder, name);
    return path;
}

/* Back to PCH_SEEN. A compile that has the file open goes on; one that has not does without. */
static void reset(struct pch *pch) {
    if (pch->state == PCH_BUILDING) {
        pool_cancel(&pch->job);
        blob_release(pch->job.payload_owner);
        store.totals.building--;
    } else if (pch->state == PCH_READY && !pch->is_proof) {
        unlink(path_of(pch));
        store.totals.files--;
        store.totals.bytes -= pch->bytes;
    }
    pch->state = PCH_SEEN;
}

static void forget(struct pch *pch) {
    reset(pch);
    TAILQ_REMOVE(&store.oldest_first, pch, link);
    store.entries--;
    free(pch);
}

static void make_room(size_t bytes) {
    for (struct pch *pch = TAILQ_FIRST(&store.oldest_first);
         pch && store.totals.bytes + bytes > store.budget_bytes; pch = TAILQ_NEXT(pch, link))
        if (pch->state == PCH_READY && !pch->is_proof)
            reset(pch);
}

static struct blob *on_start(void *context) {
    const struct pch *pch = context;
    return wire_encode(build_order_codec, &(struct build_order){pch->target, store.staging});
}

/* Moves the builder's file to where compilers can read it. */
static struct built take_file(struct pch *pch) {
    struct stat file;
    if (stat(store.staging, &file) != 0 || (size_t)file.st_size > store.budget_bytes)
        return (struct built){.ok = false};
    pch->bytes = (size_t)file.st_size;
    make_room(pch->bytes);
    if (getrandom(&pch->secret, sizeof pch->secret, 0) != sizeof pch->secret ||
        rename(store.staging, path_of(pch)) != 0)
        return (struct built){.transient = true};
    store.totals.files++;
    store.totals.bytes += pch->bytes;
    return (struct built){.ok = true};
}

static void on_finish(void *context, enum fate fate, struct blob *result) {
    struct pch *pch = context;
    reset(pch);
    struct built built = {0};
    if (fate != FATE_DONE || !wire_decode(NULL, built_codec, blob_slice(result), &built))
        built = (struct built){.transient = true};
    if (built.ok && !pch->is_proof)
        built = take_file(pch);
    unlink(store.staging);
    if (built.ok || !built.transient)
        pch->state = built.ok ? PCH_READY : PCH_REFUSED;
    else
        pch->retry_at_ms = clock_ms() + RETRY_MS;
}

static void build(struct pch *pch, struct slice recipe) {
    if (clock_ms() < pch->retry_at_ms || pool_full(ROLE_BUILDER, MOST_WAITING_BUILDS, 0))
        return;
    struct blob *copy = blob_copy(recipe);
    if (!copy)
        return;
    pch->job = (struct job){.role = ROLE_BUILDER,
                            .payload_owner = copy,
                            .payload = blob_slice(copy),
                            .limit_ms = BUILD_LIMIT_MS,
                            .start = on_start,
                            .finish = on_finish,
                            .context = pch};
    pch->state = PCH_BUILDING;
    pch->serial = ++store.serials;
    store.totals.building++;
    pool_submit(&pch->job, 0);
}

/* The entry for a recipe, now the most recently used. NULL without memory. */
static struct pch *touch(enum target target, struct slice recipe) {
    struct digest key = digest_of((struct slice[]){{&target, sizeof target}, recipe}, 2);
    struct pch *pch = TAILQ_FIRST(&store.oldest_first);
    while (pch && memcmp(pch->key.bytes, key.bytes, DIGEST_BYTES) != 0)
        pch = TAILQ_NEXT(pch, link);
    if (pch) {
        TAILQ_REMOVE(&store.oldest_first, pch, link);
    } else if ((pch = malloc(sizeof *pch))) {
        *pch = (struct pch){.key = key, .target = target};
        store.entries++;
    } else {
        return NULL;
    }
    TAILQ_INSERT_TAIL(&store.oldest_first, pch, link);
    struct pch *oldest = TAILQ_FIRST(&store.oldest_first);
    if (store.entries > MOST_ENTRIES && oldest && oldest != pch)
        forget(oldest);
    return pch;
}

/* Starts a build, if one is needed and the recipe has been asked for `patience` times before. */
static struct pch *ask_for(enum target target, struct slice recipe, unsigned patience) {
    struct pch *pch = recipe.size ? touch(target, recipe) : NULL;
    if (pch && pch->asked++ >= patience && pch->state == PCH_SEEN)
        build(pch, recipe);
    return pch;
}

static bool is_in(const struct pch *pch, enum pch_state state) {
    return pch && pch->state == state;
}

uint64_t pch_store_choose(const struct recipes *recipes, struct compile_order *order) {
    if (!store.folder)
        return 0;
    struct pch *proof = ask_for(order->target, recipes->proof, 0);
    if (proof)
        proof->is_proof = true;
    order->pch_is_exact = is_in(proof, PCH_REFUSED);
    /* An exact recipe holds macros' values, and a sweep over values uses each only once. */
    const struct pch *head = order->pch_is_exact ? ask_for(order->target, recipes->exact, 1)
                                                 : ask_for(order->target, recipes->shared, 0);
    bool allowed = order->pch_is_exact || !recipes->proof.size || is_in(proof, PCH_READY);
    if (!allowed || !is_in(head, PCH_READY))
        return 0;
    store.totals.uses++;
    order->pch_path = path_of(head);
    return head->serial;
}

void pch_store_discard(uint64_t serial) {
    for (struct pch *pch = TAILQ_FIRST(&store.oldest_first); pch; pch = TAILQ_NEXT(pch, link)) {
        if (pch->state != PCH_READY || pch->serial != serial)
            continue;
        reset(pch);
        if (pch->discards++)
            pch->retry_at_ms = clock_ms() + RETRY_MS;
    }
}

struct pch_totals pch_store_totals(void) {
    return store.totals;
}

void pch_store_stop(void) {
    for (struct pch *pch = TAILQ_FIRST(&store.oldest_first), *next; pch; pch = next) {
        next = TAILQ_NEXT(pch, link);
        forget(pch);
    }
}
