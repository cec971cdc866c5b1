/* Identical concurrent compiles are one job. It runs for as long as any request still wants it. */
#include "server/front/exchange/compilation.h"

#include <stdlib.h>
#include <string.h>

#include "core/base/clock.h"
#include "server/front/headers/pch_store.h"
#include "server/front/metrics.h"
#include "server/front/store/store.h"
#include "server/front/workers/pool.h"

struct compilation {
    struct job job;
    struct digest key;
    bool cacheable;
    bool running;
    enum target target;
    LIST_HEAD(, waiter) waiters;
    LIST_ENTRY(compilation) link;
};

/* No longer than the queue. */
static LIST_HEAD(, compilation) under_way;

static struct compilation *find(const struct digest *key) {
    struct compilation *each = LIST_FIRST(&under_way);
    while (each && !(each->cacheable && memcmp(each->key.bytes, key->bytes, DIGEST_BYTES) == 0))
        each = LIST_NEXT(each, link);
    return each;
}

bool compilation_exists(const struct digest *key) {
    return find(key) != nullptr;
}

static void release(struct compilation *compilation) {
    blob_release(compilation->job.payload_owner);
    free(compilation);
}

static void detach(struct waiter *waiter) {
    timer_stop(&waiter->deadline);
    LIST_REMOVE(waiter, link);
    waiter->compilation = nullptr;
}

void compilation_leave(struct waiter *waiter) {
    struct compilation *compilation = waiter->compilation;
    if (!compilation)
        return;
    detach(waiter);
    if (LIST_EMPTY(&compilation->waiters)) {
        pool_cancel(&compilation->job);
        LIST_REMOVE(compilation, link);
        release(compilation);
    }
}

static void on_deadline(void *context) {
    struct waiter *waiter = context;
    compilation_leave(waiter);
    metrics_count_compile(FATE_TIMED_OUT, false);
    waiter->finish(waiter->context, FATE_TIMED_OUT, nullptr);
}

static void start_clock(struct waiter *waiter) {
    waiter->started_ms = clock_ms();
    timer_start(&waiter->deadline, waiter->timeout_ms);
}

static struct blob *on_start(void *context) {
    struct compilation *compilation = context;
    compilation->running = true;
    for (struct waiter *each = LIST_FIRST(&compilation->waiters); each;
         each = LIST_NEXT(each, link))
        start_clock(each);
    return wire_encode(compile_order_codec, &(struct compile_order){compilation->target});
}

/* Without the report, which may hold a request's source. */
static void keep_result(const struct digest *key, struct compiled compiled, struct blob *whole) {
    bool has_report = compiled.pch_report.size > 0;
    compiled.pch_report = (struct slice){};
    struct blob *result = has_report ? wire_encode(compiled_codec, &compiled) : blob_hold(whole);
    if (result)
        store_put(key, result);
    blob_release(result);
}

static void on_finish(void *context, enum fate fate, struct blob *result) {
    struct compilation *compilation = context;
    LIST_REMOVE(compilation, link);
    struct compiled compiled = {};
    if (fate == FATE_DONE && !wire_decode(nullptr, compiled_codec, blob_slice(result), &compiled))
        fate = FATE_CRASHED;
    metrics_count_compile(fate, compiled.ok);
    if (fate == FATE_DONE && compilation->cacheable && !compiled.transient)
        keep_result(&compilation->key, compiled, result);
    if (fate == FATE_DONE && compiled.pch_report.size)
        pch_store_note(compiled.pch_report);
    for (struct waiter *waiter; (waiter = LIST_FIRST(&compilation->waiters));) {
        detach(waiter);
        waiter->finish(waiter->context, fate, fate == FATE_DONE ? result : nullptr);
    }
    release(compilation);
}

static struct compilation *start(const struct compilation_request *request) {
    struct compilation *compilation = malloc(sizeof *compilation);
    if (!compilation)
        return nullptr;
    *compilation = (struct compilation){
        .job = {.role = ROLE_COMPILER,
                .client = request->client,
                .payload_owner = blob_hold(request->plan_owner),
                .payload = request->plan->unit,
                .start = on_start,
                .finish = on_finish,
                .context = compilation},
        .key = request->key,
        .cacheable = request->plan->cacheable,
        .target = request->target,
    };
    LIST_INSERT_HEAD(&under_way, compilation, link);
    pool_submit(&compilation->job, request->rank);
    return compilation;
}

bool compilation_await(const struct compilation_request *request, struct waiter *waiter) {
    struct compilation *compilation = request->plan->cacheable ? find(&request->key) : nullptr;
    waiter->joined = compilation != nullptr;
    if (!compilation && !(compilation = start(request)))
        return false;
    waiter->compilation = compilation;
    waiter->deadline = (struct timer){.fire = on_deadline, .context = waiter};
    LIST_INSERT_HEAD(&compilation->waiters, waiter, link);
    if (compilation->running)
        start_clock(waiter);
    return true;
}
