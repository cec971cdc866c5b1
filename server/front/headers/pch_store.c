/* Builds run in a lane of their own, so no request waits for one. A file is named for the digest of
 * its recipe and no worker may list the folder, so only those who know all that went into a file
 * can name it. The digest is taken here, whatever a compiler says. */
#include "server/front/headers/pch_store.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/clock.h"
#include "server/front/workers/pool.h"
#include "server/ipc/digest.h"

constexpr int MOST_ENTRIES = 512;
constexpr int MOST_WAITING_BUILDS = 32;
constexpr int BUILD_LIMIT_MS = 60000;
/* After a failure that may pass, such as a full disk. */
constexpr int RETRY_MS = 60000;

enum pch_state { PCH_SEEN, PCH_BUILDING, PCH_READY, PCH_REFUSED };

struct pch {
    struct digest key;
    enum pch_state state;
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
    static char path[PATH_MAX + DIGEST_HEX_SIZE + sizeof PCH_READY_PATH PCH_PROOF_ENDING];
    char name[DIGEST_HEX_SIZE];
    digest_hex(&pch->key, name);
    (void)snprintf(path, sizeof path, PCH_READY_PATH, store.folder, name,
                   pch->is_proof ? PCH_PROOF_ENDING : PCH_HEAD_ENDING);
    return path;
}

/* Back to PCH_SEEN. A compile that has the file open goes on; one that has not does without. */
static void reset(struct pch *pch) {
    if (pch->state == PCH_BUILDING) {
        pool_cancel(&pch->job);
        blob_release(pch->job.payload_owner);
        store.totals.building--;
    } else if (pch->state == PCH_READY) {
        unlink(path_of(pch));
        store.totals.files -= !pch->is_proof;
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

static struct blob *on_start(void *) {
    return wire_encode(build_order_codec, &(struct build_order){store.staging});
}

/* Moves the builder's file to where compilers can read it. */
static struct built take_file(struct pch *pch) {
    struct stat file;
    if (stat(store.staging, &file) != 0 || (size_t)file.st_size > store.budget_bytes)
        return (struct built){.ok = false};
    pch->bytes = (size_t)file.st_size;
    make_room(pch->bytes);
    if (rename(store.staging, path_of(pch)) != 0)
        return (struct built){.transient = true};
    store.totals.files++;
    store.totals.bytes += pch->bytes;
    return (struct built){.ok = true};
}

static struct built mark_proved(const struct pch *pch) {
    int fd = open(path_of(pch), O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    bool ok = fd >= 0 && close(fd) == 0;
    return (struct built){.ok = ok, .transient = !ok};
}

static void on_finish(void *context, enum fate fate, struct blob *result) {
    struct pch *pch = context;
    reset(pch);
    struct built built = {};
    if (fate != FATE_DONE || !wire_decode(nullptr, built_codec, blob_slice(result), &built))
        built = (struct built){.transient = true};
    if (built.ok)
        built = pch->is_proof ? mark_proved(pch) : take_file(pch);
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
    store.totals.building++;
    pool_submit(&pch->job, 0);
}

/* The key's entry, now the most recently used; or nullptr. */
static struct pch *touch(const struct digest *key) {
    struct pch *pch = TAILQ_FIRST(&store.oldest_first);
    while (pch && memcmp(pch->key.bytes, key->bytes, DIGEST_BYTES) != 0)
        pch = TAILQ_NEXT(pch, link);
    if (pch) {
        TAILQ_REMOVE(&store.oldest_first, pch, link);
        TAILQ_INSERT_TAIL(&store.oldest_first, pch, link);
    }
    return pch;
}

/* nullptr without memory. */
static struct pch *add_entry(const struct digest *key, bool is_proof) {
    struct pch *oldest = TAILQ_FIRST(&store.oldest_first);
    if (oldest && store.entries >= MOST_ENTRIES)
        forget(oldest);
    struct pch *pch = malloc(sizeof *pch);
    if (!pch)
        return nullptr;
    *pch = (struct pch){.key = *key, .is_proof = is_proof};
    TAILQ_INSERT_TAIL(&store.oldest_first, pch, link);
    store.entries++;
    return pch;
}

/* Starts a build, if one is needed and the recipe has been asked for `patience` times before.
 * Returns whether it can never be built. */
static bool ask_for(struct slice recipe, bool is_proof, unsigned patience) {
    if (!recipe.size)
        return false;
    struct digest key = digest_of(&recipe, 1);
    struct pch *pch = touch(&key);
    if (!pch && !(pch = add_entry(&key, is_proof)))
        return false;
    if (pch->state == PCH_READY && access(path_of(pch), F_OK) != 0)
        reset(pch);
    if (pch->asked++ >= patience && pch->state == PCH_SEEN)
        build(pch, recipe);
    return pch->state == PCH_REFUSED;
}

static void ask_for_missed(const struct pch_note *note) {
    unsigned patience = note->may_be_rare;
    /* An exact recipe holds macros' values, and a sweep over values uses each only once. */
    if (ask_for(note->proof, true, patience))
        ask_for(note->exact, false, 1);
    else
        ask_for(note->shared, false, patience);
}

static void take_note(const struct pch_note *note) {
    if (note->kind == PCH_MISSED) {
        ask_for_missed(note);
        return;
    }
    struct pch *pch = touch(&note->key);
    if (!pch || pch->state != PCH_READY)
        return;
    if (note->kind == PCH_USED) {
        store.totals.uses += !pch->is_proof;
        return;
    }
    reset(pch);
    if (pch->discards++)
        pch->retry_at_ms = clock_ms() + RETRY_MS;
}

void pch_store_note(struct slice report) {
    struct pch_report decoded = {};
    if (store.folder && wire_decode(nullptr, pch_report_codec, report, &decoded))
        for (uint32_t i = 0; i < decoded.count; i++)
            take_note(&decoded.notes[i]);
}

struct pch_totals pch_store_totals() {
    return store.totals;
}

void pch_store_stop() {
    for (struct pch *pch = TAILQ_FIRST(&store.oldest_first), *next; pch; pch = next) {
        next = TAILQ_NEXT(pch, link);
        forget(pch);
    }
}
