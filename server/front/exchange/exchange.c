/* The stages of a request:
 *
 *     replay --miss--> plan --> look up --> compile each --> bind --> run --> explain --> answer
 *
 * Each stage is skipped if it has nothing to do. `explain` is a second visit to a planner, which
 * turns the compilers' messages and fates into diagnostics. `bind` is such a visit too, which also
 * makes the launch of a request with `run`; for the simulator, it goes on to run it. */
#include "server/front/exchange/exchange.h"

#include <math.h>
#include <microhttpd.h>
#include <stdlib.h>

#include "core/base/clock.h"
#include "server/front/clients/pending.h"
#include "server/front/exchange/compilation.h"
#include "server/front/exchange/replay.h"
#include "server/front/gpu/pool.h"
#include "server/front/headers/libraries.h"
#include "server/front/store/cache.h"
#include "server/front/store/store.h"
#include "server/front/workers/pool.h"

/* One target of the request. */
struct part {
    struct exchange *exchange;
    struct store_lookup lookup;
    struct waiter waiter;
    struct answer_cubin cubin; /* holds its result */
    enum fate fate;
    struct compiled compiled; /* zero unless the fate is FATE_DONE */
};

struct exchange {
    struct post post;
    enum target native;
    struct digest key;
    struct snapshot libraries;
    struct job job; /* for a planner */
    double submitted_ms;
    struct blob *plan_owner;
    struct plan plan;
    uint32_t timeout_ms;
    struct timings timings;
    struct pending pending;
    uint32_t unfinished;
    uint32_t part_count;
    struct part parts[TARGET_COUNT];
    struct run_order run;
    struct gpu_job gpu_job;
    struct blob *report_owner;
    struct gpu_report report;
};

static const struct config *settings;

void exchange_init(const struct config *config) {
    settings = config;
}

static void leave_compilations(struct exchange *exchange) {
    for (uint32_t i = 0; i < exchange->part_count; i++) {
        store_cancel(&exchange->parts[i].lookup);
        compilation_leave(&exchange->parts[i].waiter);
    }
}

void exchange_cancel(struct exchange *exchange) {
    pool_cancel(&exchange->job);
    gpu_pool_cancel(&exchange->gpu_job);
    blob_release(exchange->gpu_job.launch);
    blob_release(exchange->report_owner);
    leave_compilations(exchange);
    for (uint32_t i = 0; i < exchange->part_count; i++)
        blob_release(exchange->parts[i].cubin.result);
    blob_release(exchange->plan_owner);
    pending_release(&exchange->pending);
    free(exchange);
}

static void finish(struct exchange *exchange, struct reply *reply) {
    struct post post = exchange->post;
    exchange_cancel(exchange);
    post.deliver(post.context, reply);
}

static struct reply *timed_reply(const struct post *post, const struct answer *answer,
                                 struct timings timings) {
    timings.total_ms = clock_ms() - post->arrived_ms;
    return reply_answer(answer, &timings, post->bare);
}

static void send_answer(struct exchange *exchange) {
    const struct plan *plan = &exchange->plan;
    struct answer answer = {plan->status, plan->head, .head_owner = exchange->plan_owner,
                            .run = exchange->report.fields, .run_owner = exchange->report_owner};
    bool repeatable = plan->cacheable && exchange->run.stage == RUN_NOT_YET;
    for (const struct part *part = exchange->parts; part < exchange->parts + exchange->part_count;
         part++) {
        repeatable &= part->fate == FATE_DONE && !part->compiled.transient;
        if (plan->with_cubins && part->compiled.ok)
            answer.cubins[answer.cubin_count++] = part->cubin;
    }
    if (repeatable)
        replay_store(&exchange->key, &answer);
    finish(exchange, timed_reply(&exchange->post, &answer, exchange->timings));
}

static void ask_planner(struct exchange *exchange) {
    exchange->submitted_ms = clock_ms();
    pool_submit(&exchange->job, 0);
}

static void on_gpu_answer(void *context, struct blob *answer) {
    struct exchange *exchange = context;
    if (!answer) {
        finish(exchange, NULL);
        return;
    }
    exchange->report_owner = blob_hold(answer);
    pending_add(&exchange->pending, answer->size);
    wire_decode(NULL, gpu_report_codec, blob_slice(answer), &exchange->report);
    exchange->timings.ran = exchange->gpu_job.run_ms > 0;
    exchange->timings.lock_wait_ms = exchange->gpu_job.lock_wait_ms;
    exchange->timings.run_ms = exchange->gpu_job.run_ms;
    exchange->run = (struct run_order){RUN_FAILED, .diagnostics = exchange->report.diagnostics};
    if (exchange->report.diagnostics.size)
        ask_planner(exchange);
    else
        send_answer(exchange);
}

static void run_on_gpu(struct exchange *exchange) {
    const struct plan *plan = &exchange->plan;
    const struct part *part = &exchange->parts[exchange->run.part];
    if (gpu_pool_full(settings->queue, exchange->post.client)) {
        finish(exchange, reply_busy("the queue of runs is full"));
        return;
    }
    if (!pending_reserve(&exchange->pending, exchange->plan_owner->size + plan->launch.size)) {
        finish(exchange, reply_busy(PENDING_FULL));
        return;
    }
    exchange->gpu_job.launch = blob_copy(plan->launch);
    exchange->gpu_job.cubin_owner = part->cubin.result;
    exchange->gpu_job.cubin = part->compiled.cubin;
    exchange->gpu_job.timeout_ms = (uint32_t)fmin(plan->run_timeout_ms, settings->max_timeout_ms);
    if (exchange->gpu_job.launch)
        gpu_pool_submit(&exchange->gpu_job);
    else
        finish(exchange, NULL);
}

/* The simulator keeps the run's deadline itself. The job's own covers what comes before and after:
 * planning, and the compile that finds the line of a fault. */
static void run_on_simulator(struct exchange *exchange) {
    if (pool_full(ROLE_SIMULATOR, settings->queue, exchange->post.client)) {
        finish(exchange, reply_busy("the queue of simulations is full"));
        return;
    }
    exchange->job.role = ROLE_SIMULATOR;
    exchange->job.limit_ms +=
        fmin(exchange->plan.run_timeout_ms, settings->max_timeout_ms) + exchange->timeout_ms;
    ask_planner(exchange);
}

static void start_run(struct exchange *exchange, bool compiled_in_silence) {
    const struct plan *plan = &exchange->plan;
    uint32_t part =
        plan->device == RUN_GPU ? gpu_pool_choose(plan->targets, plan->target_count) : 0;
    exchange->run =
        (struct run_order){RUN_TO_BIND, part, .runnable = exchange->parts[part].compiled.runnable};
    exchange->gpu_job = (struct gpu_job){plan->targets[part], .client = exchange->post.client,
                                         .finish = on_gpu_answer, .context = exchange};
    if (plan->device == RUN_SIMULATOR)
        run_on_simulator(exchange);
    else if (compiled_in_silence && plan->launch.size)
        run_on_gpu(exchange);
    else
        ask_planner(exchange);
}

static void after_compiles(struct exchange *exchange) {
    double now = clock_ms();
    double first_start = INFINITY;
    bool passed = true;
    bool silent = true;
    for (const struct part *part = exchange->parts; part < exchange->parts + exchange->part_count;
         part++) {
        passed &= part->compiled.ok;
        silent &= !part->compiled.messages.size;
        if (part->waiter.started_ms > 0)
            first_start = fmin(first_start, part->waiter.started_ms);
    }
    if (first_start <= now) {
        exchange->timings.queue_ms += first_start - exchange->submitted_ms;
        exchange->timings.compile_ms = now - first_start;
    }
    if (passed && exchange->plan.device != RUN_NONE)
        start_run(exchange, silent);
    else if (passed && silent)
        send_answer(exchange);
    else
        ask_planner(exchange);
}

static void keep_result(struct part *part, struct blob *result) {
    part->fate = FATE_DONE;
    part->cubin.result = blob_hold(result);
    wire_decode(NULL, compiled_codec, blob_slice(result), &part->compiled);
}

static void on_compiled(void *context, enum fate fate, struct blob *result) {
    struct part *part = context;
    struct exchange *exchange = part->exchange;
    if (result && !pending_reserve(&exchange->pending, result->size)) {
        finish(exchange, reply_busy(PENDING_FULL));
        return;
    }
    part->fate = fate;
    part->cubin.cached = part->waiter.joined;
    if (result)
        keep_result(part, result);
    /* After one target has run out of time, the others would only make the failure slower. */
    if (fate == FATE_TIMED_OUT)
        leave_compilations(exchange);
    if (fate == FATE_TIMED_OUT || --exchange->unfinished == 0)
        after_compiles(exchange);
}

/* Whether the part has its result by now, or will get it from a job that is under way. */
static bool is_provided(struct part *part) {
    if (!part->exchange->plan.cacheable)
        return false;
    struct blob *hit = part->cubin.result ? NULL : cache_get(&part->cubin.key);
    if (hit)
        keep_result(part, hit);
    return part->cubin.result || compilation_exists(&part->cubin.key);
}

static void compile(struct exchange *exchange) {
    const struct plan *plan = &exchange->plan;
    bool needs_job = false;
    for (uint32_t i = 0; i < exchange->part_count; i++)
        needs_job |= !is_provided(&exchange->parts[i]);
    if (needs_job && pool_full(ROLE_COMPILER, settings->queue, exchange->post.client)) {
        finish(exchange, reply_busy("the queue of compiles is full"));
        return;
    }
    exchange->submitted_ms = clock_ms();
    for (uint32_t i = 0; i < exchange->part_count; i++) {
        struct part *part = &exchange->parts[i];
        if (part->cubin.result)
            continue;
        struct compilation_request request = {
            part->cubin.key,      plan->targets[i],      plan,
            exchange->plan_owner, exchange->post.client, .rank = exchange->unfinished++};
        if (!compilation_await(&request, &part->waiter)) {
            finish(exchange, NULL);
            return;
        }
    }
    if (!exchange->unfinished)
        after_compiles(exchange);
}

static void on_looked_up(void *context, struct blob *result) {
    struct part *part = context;
    if (result)
        keep_result(part, result);
    if (--part->exchange->unfinished == 0)
        compile(part->exchange);
}

/* Sets up the parts, and asks the lasting caches for those that memory lacks. */
static void look_up(struct exchange *exchange) {
    const struct plan *plan = &exchange->plan;
    struct digest unit = digest_of(&plan->unit, 1);
    exchange->timeout_ms = plan->timeout_ms && plan->timeout_ms <= settings->max_timeout_ms
                               ? plan->timeout_ms
                               : settings->timeout_ms;
    exchange->part_count = plan->target_count;
    for (uint32_t i = 0; i < plan->target_count; i++) {
        const struct slice key[] = {
            {"unit", 4}, {&plan->targets[i], sizeof plan->targets[i]}, {&unit, sizeof unit}};
        struct part *part = &exchange->parts[i];
        *part = (struct part){.exchange = exchange,
                              .lookup = {on_looked_up, .context = part},
                              .waiter = {exchange->timeout_ms, on_compiled, .context = part},
                              .cubin = {digest_of(key, COUNT_OF(key)), .cached = true},
                              .fate = FATE_CANCELLED};
        if (plan->cacheable && !is_provided(part))
            exchange->unfinished += store_find(&part->cubin.key, &part->lookup);
    }
    if (!exchange->unfinished)
        compile(exchange);
}

static struct blob *write_plan_order(void *context) {
    struct exchange *exchange = context;
    exchange->timings.queue_ms += clock_ms() - exchange->submitted_ms;
    struct plan_order order = {exchange->post.check_only, exchange->native,
                               exchange->timeout_ms,      .outcome_count = exchange->part_count,
                               .run = exchange->run,      .libraries = exchange->libraries.name};
    for (uint32_t i = 0; i < exchange->part_count; i++) {
        const struct part *part = &exchange->parts[i];
        order.outcomes[i] =
            (struct target_outcome){part->fate, part->compiled.ok, part->compiled.messages};
    }
    return wire_encode(plan_order_codec, &order);
}

static struct reply *planner_failure(enum role role, enum fate fate) {
    if (fate == FATE_TIMED_OUT && role == ROLE_SIMULATOR)
        return reply_refusal(MHD_HTTP_UNPROCESSABLE_CONTENT, DIAG_TIMEOUT, NULL,
                             "the simulation did not finish in time");
    if (fate == FATE_TIMED_OUT)
        return reply_refusal(MHD_HTTP_UNPROCESSABLE_CONTENT, DIAG_TOO_COMPLEX, NULL,
                             "checking the request took more than %u ms",
                             settings->check_timeout_ms);
    return reply_refusal(MHD_HTTP_INTERNAL_SERVER_ERROR, DIAG_INTERNAL,
                         "if it happens again, report it with the request",
                         "the worker that was %s the request died",
                         role == ROLE_SIMULATOR ? "simulating" : "checking");
}

static void on_planned(void *context, enum fate fate, struct blob *result) {
    struct exchange *exchange = context;
    struct plan *plan = &exchange->plan;
    if (fate != FATE_DONE || !wire_decode(NULL, plan_codec, blob_slice(result), plan)) {
        finish(exchange, planner_failure(exchange->job.role, fate));
        return;
    }
    bool first_visit = !exchange->plan_owner;
    blob_release(exchange->plan_owner);
    exchange->plan_owner = blob_hold(result);
    exchange->timings.check_ms += plan->check_ms;
    exchange->timings.render_ms += plan->render_ms;
    exchange->timings.ran |= plan->simulated_ms > 0;
    exchange->timings.run_ms += plan->simulated_ms;
    if (exchange->run.stage == RUN_TO_BIND && plan->launch.size)
        run_on_gpu(exchange);
    else if (!first_visit || !plan->target_count)
        send_answer(exchange);
    else if (pending_reserve(&exchange->pending, result->size))
        look_up(exchange);
    else
        finish(exchange, reply_busy(PENDING_FULL));
}

struct exchange *exchange_start(const struct post *post) {
    const struct snapshot *libraries = libraries_current();
    if (!libraries) {
        post->deliver(post->context, reply_busy("the mounted header libraries cannot be read"));
        return NULL;
    }
    enum target native = gpu_pool_native();
    struct digest key =
        replay_key(post->check_only, native, libraries->name, blob_slice(post->body));
    struct answer answer;
    if (replay_find(&key, &answer)) {
        post->deliver(post->context, timed_reply(post, &answer, (struct timings){0}));
        return NULL;
    }
    struct exchange *exchange = calloc(1, sizeof *exchange);
    if (!exchange) {
        post->deliver(post->context, NULL);
        return NULL;
    }
    exchange->post = *post;
    exchange->pending.client = post->client;
    exchange->native = native;
    exchange->key = key;
    exchange->libraries = *libraries;
    exchange->job = (struct job){.role = ROLE_PLANNER,
                                 .client = post->client,
                                 .payload_owner = post->body,
                                 .payload = blob_slice(post->body),
                                 .limit_ms = settings->check_timeout_ms,
                                 .start = write_plan_order,
                                 .finish = on_planned,
                                 .context = exchange};
    ask_planner(exchange);
    return exchange;
}
