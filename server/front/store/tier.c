/* The loop queues errands, and the thread runs them in order and hands them back. Only the loop
 * holds or releases a shared blob.
 *
 * A tier that fails to open or to read is down, and one that keeps a reader waiting too long is
 * behind. Either way requests pass it by, until an errand with no reader finds it well again. */
#include "server/front/store/tier.h"

#include <openssl/crypto.h>
#include <openssl/hmac.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "core/base/clock.h"
#include "server/front/loop.h"
#include "server/front/store/toolchain.h"
#include "server/log.h"
#include "server/thread.h"

constexpr int READ_LIMIT_MS = 2000;
constexpr int PROBE_DELAY_MS = 1000;
constexpr int COMPLAINT_INTERVAL_MS = 60000;
constexpr int MOST_UNWRITTEN_BYTES = 128 << 20;
constexpr int STOP_WAIT_SECONDS = 5;
constexpr int FAULT_SIZE = 200;

enum errand_kind { ERRAND_OPEN, ERRAND_GET, ERRAND_PUT };

struct errand {
    enum errand_kind kind;
    struct digest key;
    struct blob *value;         /* to write, or that was read */
    struct tier_reader *reader; /* nullptr once nobody waits; the loop's alone */
    struct timer deadline;
    struct tier *tier;
    bool rejected;
    bool unreachable;
    char fault[FAULT_SIZE]; /* empty if all went well */
    STAILQ_ENTRY(errand) link;
};

STAILQ_HEAD(errands, errand);

struct tier {
    const struct tier_driver *driver;
    struct digest secret;
    pthread_t thread;
    bool is_open; /* the thread's alone */

    pthread_mutex_t lock;
    pthread_cond_t has_work;
    struct errands waiting;
    struct errands done;
    bool stopping;

    /* The loop's alone. */
    struct watch wakeup;
    struct timer probe;
    size_t errands;
    size_t unwritten_bytes;
    bool behind;
    double next_complaint_ms;
    struct tier_totals totals;
};

/* False if there is no memory. */
static bool sign(const struct tier *tier, const char *purpose, const struct digest *subject,
                 struct slice rest, struct digest *signature) {
    struct digest message =
        digest_of((struct slice[]){{purpose, strlen(purpose)}, {subject, DIGEST_BYTES}, rest}, 3);
    return HMAC(EVP_sha256(), &tier->secret, sizeof tier->secret, message.bytes, sizeof message,
                signature->bytes, nullptr) != nullptr;
}

static const char *read_entry(struct tier *tier, const struct digest *name, struct errand *errand) {
    struct blob *entry = nullptr;
    const char *fault = tier->driver->get(name, &entry);
    errand->rejected = entry != nullptr;
    if (entry && entry->size >= DIGEST_BYTES) {
        struct slice value = {entry->bytes + DIGEST_BYTES, entry->size - DIGEST_BYTES};
        struct digest seal;
        bool sealed = sign(tier, "seal", name, value, &seal);
        errand->rejected = sealed && CRYPTO_memcmp(&seal, entry->bytes, DIGEST_BYTES) != 0;
        if (sealed && !errand->rejected)
            errand->value = blob_copy(value);
    }
    blob_release(entry);
    return fault;
}

static const char *write_entry(struct tier *tier, const struct digest *name, struct slice value) {
    struct digest seal;
    struct blob *entry =
        sign(tier, "seal", name, value, &seal) ? blob_new(DIGEST_BYTES + value.size) : nullptr;
    if (!entry)
        return "out of memory";
    memcpy(entry->bytes, &seal, DIGEST_BYTES);
    memcpy(entry->bytes + DIGEST_BYTES, value.bytes, value.size);
    const char *fault = tier->driver->put(name, blob_slice(entry));
    blob_release(entry);
    return fault;
}

static const char *transfer(struct tier *tier, struct errand *errand) {
    const struct digest *identity = toolchain_await_identity();
    if (!identity)
        return "the toolchain is not known";
    struct digest name;
    if (!sign(tier, "name", identity, (struct slice){&errand->key, DIGEST_BYTES}, &name))
        return "out of memory";
    return errand->kind == ERRAND_GET ? read_entry(tier, &name, errand)
                                      : write_entry(tier, &name, blob_slice(errand->value));
}

static bool attempt(struct tier *tier, struct errand *errand) {
    const char *fault = tier->is_open ? nullptr : tier->driver->open();
    errand->unreachable = fault != nullptr;
    if (!fault && errand->kind != ERRAND_OPEN)
        fault = transfer(tier, errand);
    (void)snprintf(errand->fault, sizeof errand->fault, "%s", fault ? fault : "");
    tier->is_open = !fault;
    if (fault)
        tier->driver->close();
    return !fault;
}

static struct errand *next_errand(struct tier *tier) {
    pthread_mutex_lock(&tier->lock);
    while (STAILQ_EMPTY(&tier->waiting) && !tier->stopping)
        pthread_cond_wait(&tier->has_work, &tier->lock);
    struct errand *errand = STAILQ_FIRST(&tier->waiting);
    if (errand)
        STAILQ_REMOVE_HEAD(&tier->waiting, link);
    pthread_mutex_unlock(&tier->lock);
    return errand;
}

static void *run_errands(void *context) {
    struct tier *tier = context;
    bool unreachable = false;
    for (struct errand *errand; (errand = next_errand(tier));) {
        /* What was queued before the tier went down does not wait for it in turn. */
        errand->unreachable = unreachable && errand->kind != ERRAND_OPEN;
        bool was_open = tier->is_open;
        /* A connection may have been closed while it was idle. */
        if (!errand->unreachable && !attempt(tier, errand) && was_open)
            attempt(tier, errand);
        unreachable = errand->unreachable;
        pthread_mutex_lock(&tier->lock);
        STAILQ_INSERT_TAIL(&tier->done, errand, link);
        pthread_mutex_unlock(&tier->lock);
        eventfd_write(tier->wakeup.fd, 1);
    }
    if (tier->is_open)
        tier->driver->close();
    return nullptr;
}

static struct errand *send_errand(struct tier *tier, struct errand wanted) {
    struct errand *errand = malloc(sizeof *errand);
    if (!errand)
        return nullptr;
    *errand = wanted;
    errand->tier = tier;
    tier->errands++;
    pthread_mutex_lock(&tier->lock);
    STAILQ_INSERT_TAIL(&tier->waiting, errand, link);
    pthread_mutex_unlock(&tier->lock);
    pthread_cond_signal(&tier->has_work);
    return errand;
}

static void probe(void *tier) {
    if (!send_errand(tier, (struct errand){.kind = ERRAND_OPEN}))
        timer_start(&((struct tier *)tier)->probe, PROBE_DELAY_MS);
}

void tier_cancel(struct tier_reader *reader) {
    if (!reader->errand)
        return;
    timer_stop(&reader->errand->deadline);
    reader->errand->reader = nullptr;
    reader->errand = nullptr;
}

static void answer(struct errand *errand, struct blob *value) {
    struct tier_reader *reader = errand->reader;
    if (!reader)
        return;
    *(value ? &errand->tier->totals.hits : &errand->tier->totals.misses) += 1;
    tier_cancel(reader);
    reader->answer(reader->context, value);
}

static void on_deadline(void *context) {
    struct errand *errand = context;
    errand->tier->behind = true;
    answer(errand, nullptr);
}

static void note_health(struct tier *tier, const struct errand *errand) {
    struct tier_totals *totals = &tier->totals;
    bool down = errand->unreachable || (*errand->fault && errand->kind == ERRAND_GET);
    if (*errand->fault) {
        totals->errors++;
        if ((down && totals->up) || clock_ms() >= tier->next_complaint_ms) {
            LOG("warning: the %s cache: %s", totals->name, errand->fault);
            tier->next_complaint_ms = clock_ms() + COMPLAINT_INTERVAL_MS;
        }
    }
    if (down) {
        totals->up = false;
        timer_start(&tier->probe, PROBE_DELAY_MS);
    } else if (errand->kind == ERRAND_OPEN && !totals->up) {
        totals->up = true;
        LOG("the %s cache is in use again", totals->name);
    }
}

static void settle(struct tier *tier, struct errand *errand) {
    note_health(tier, errand);
    tier->behind &= --tier->errands > 0;
    tier->totals.rejected += errand->rejected;
    if (errand->kind == ERRAND_PUT) {
        tier->unwritten_bytes -= errand->value->size;
        tier->totals.writes += !errand->unreachable && !*errand->fault;
    }
    answer(errand, errand->value);
    blob_release(errand->value);
    free(errand);
}

static void on_wakeup(void *context, uint32_t) {
    struct tier *tier = context;
    eventfd_read(tier->wakeup.fd, &(eventfd_t){});
    struct errands done = STAILQ_HEAD_INITIALIZER(done);
    pthread_mutex_lock(&tier->lock);
    STAILQ_CONCAT(&done, &tier->done);
    pthread_mutex_unlock(&tier->lock);
    for (struct errand *errand = STAILQ_FIRST(&done), *next; errand; errand = next) {
        next = STAILQ_NEXT(errand, link);
        settle(tier, errand);
    }
}

struct tier *tier_start(const struct tier_driver *driver, const struct digest *secret) {
    struct tier *tier = malloc(sizeof *tier);
    if (!tier)
        return nullptr;
    *tier = (struct tier){.driver = driver,
                          .secret = *secret,
                          .lock = PTHREAD_MUTEX_INITIALIZER,
                          .has_work = PTHREAD_COND_INITIALIZER,
                          .waiting = STAILQ_HEAD_INITIALIZER(tier->waiting),
                          .done = STAILQ_HEAD_INITIALIZER(tier->done),
                          .wakeup = {eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), on_wakeup, tier},
                          .probe = {.fire = probe, .context = tier},
                          .totals = {driver->name, .up = true}};
    if (!loop_watch(&tier->wakeup, EPOLLIN) ||
        pthread_create(&tier->thread, nullptr, run_errands, tier) != 0) {
        LOG("cannot start the %s cache: %m", driver->name);
        close(tier->wakeup.fd);
        free(tier);
        return nullptr;
    }
    probe(tier);
    return tier;
}

void tier_stop(struct tier *tier) {
    pthread_mutex_lock(&tier->lock);
    tier->stopping = true;
    pthread_mutex_unlock(&tier->lock);
    pthread_cond_signal(&tier->has_work);
    if (!thread_join_within(tier->thread, STOP_WAIT_SECONDS))
        return;
    on_wakeup(tier, 0);
    timer_stop(&tier->probe);
    close(tier->wakeup.fd);
    free(tier);
}

bool tier_get(struct tier *tier, const struct digest *key, struct tier_reader *reader) {
    if (!tier->totals.up || tier->behind)
        return false;
    struct errand *errand = send_errand(tier, (struct errand){ERRAND_GET, *key, .reader = reader});
    if (!errand)
        return false;
    reader->errand = errand;
    errand->deadline = (struct timer){.fire = on_deadline, .context = errand};
    timer_start(&errand->deadline, READ_LIMIT_MS);
    return true;
}

void tier_put(struct tier *tier, const struct digest *key, struct blob *value) {
    if (tier->totals.up && tier->unwritten_bytes + value->size <= MOST_UNWRITTEN_BYTES &&
        send_errand(tier, (struct errand){ERRAND_PUT, *key, .value = value}))
        tier->unwritten_bytes += blob_hold(value)->size;
}

struct tier_totals tier_totals(const struct tier *tier) {
    return tier->totals;
}
