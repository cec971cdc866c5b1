/* All lookups end before any compile starts, so that a request is refused whole or not at all. */
#include "server/front/exchange/parts.h"

#include <math.h>

#include "core/base/clock.h"
#include "server/front/discard.h"
#include "server/front/store/cache.h"
#include "server/front/workers/pool.h"

static void stop_waiting(struct parts *parts) {
    VEC_EACH (part, parts) {
        store_cancel(&part->lookup);
        compilation_leave(&part->waiter);
    }
}

void parts_release(struct parts *parts) {
    hashing_cancel(&parts->unit);
    stop_waiting(parts);
    VEC_EACH (part, parts)
        discard_blob(part->cubin.result);
}

static void succeed(struct parts *parts) {
    double now = clock_ms();
    double first_start = INFINITY;
    VEC_EACH (part, parts)
        if (part->waiter.started_ms > 0)
            first_start = fmin(first_start, part->waiter.started_ms);
    if (first_start <= now) {
        parts->queue_ms = first_start - parts->submitted_ms;
        parts->compile_ms = now - first_start;
    }
    parts->finish(parts->context, nullptr);
}

static void keep_result(struct part *part, struct blob *result) {
    part->fate = FATE_DONE;
    part->cubin.result = blob_hold(result);
    wire_decode(nullptr, compiled_codec, blob_slice(result), &part->compiled);
}

static void on_compiled(void *context, enum fate fate, struct blob *result) {
    struct part *part = context;
    struct parts *parts = part->parts;
    if (fate == FATE_CANCELLED || (result && !pending_reserve(parts->pending, result->size))) {
        parts->finish(parts->context, result ? PENDING_FULL : REPLY_NO_MEMORY);
        return;
    }
    part->fate = fate;
    part->cubin.cached = part->waiter.joined;
    if (result)
        keep_result(part, result);
    /* After one target has run out of time, the others would only make the failure slower. */
    if (fate == FATE_TIMED_OUT)
        stop_waiting(parts);
    if (fate == FATE_TIMED_OUT || --parts->unfinished == 0)
        succeed(parts);
}

/* Whether the part has its result by now, or will get it from a job that is under way. */
static bool is_provided(struct part *part) {
    if (!part->parts->plan->cacheable)
        return false;
    struct blob *hit = part->cubin.result ? nullptr : cache_get(&part->cubin.key);
    if (hit)
        keep_result(part, hit);
    return part->cubin.result || compilation_exists(&part->cubin.key);
}

static void compile(struct parts *parts) {
    uint32_t client = parts->pending->client;
    bool needs_job = false;
    VEC_EACH (part, parts)
        needs_job |= !is_provided(part);
    if (needs_job && pool_full(ROLE_COMPILER, parts->queue_limit, client)) {
        parts->finish(parts->context, "the queue of compiles is full (limit `queue`)");
        return;
    }
    parts->submitted_ms = clock_ms();
    VEC_EACH (part, parts) {
        if (part->cubin.result)
            continue;
        struct compilation_request request = {.key = part->cubin.key,
                                              .target = parts->plan->targets[part - parts->items],
                                              .plan = parts->plan,
                                              .plan_owner = parts->plan_owner,
                                              .client = client,
                                              .rank = parts->unfinished++};
        if (!compilation_await(&request, &part->waiter)) {
            parts->finish(parts->context, REPLY_NO_MEMORY);
            return;
        }
    }
    if (!parts->unfinished)
        succeed(parts);
}

static void on_looked_up(void *context, struct blob *result) {
    struct part *part = context;
    if (result)
        keep_result(part, result);
    if (--part->parts->unfinished == 0)
        compile(part->parts);
}

static void look_up(void *context) {
    struct parts *parts = context;
    parts->count = parts->plan->target_count;
    VEC_EACH (part, parts) {
        enum target target = parts->plan->targets[part - parts->items];
        const struct slice key[] = {
            {"unit", 4}, {&target, sizeof target}, {&parts->unit.digest, DIGEST_BYTES}};
        *part = (struct part){.cubin = {digest_of(key, COUNT_OF(key)), .cached = true},
                              .fate = FATE_CANCELLED,
                              .parts = parts,
                              .lookup = {on_looked_up, .context = part},
                              .waiter = {parts->timeout_ms, on_compiled, .context = part}};
        if (parts->plan->cacheable && !is_provided(part))
            parts->unfinished += store_find(&part->cubin.key, &part->lookup);
    }
    if (!parts->unfinished)
        compile(parts);
}

void parts_start(struct parts *parts) {
    hashing_start(&parts->unit, parts->plan->unit, look_up, parts);
}
