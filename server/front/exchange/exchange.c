/* The stages of a request:
 *
 *     replay --miss--> plan --> get the parts --> bind --> run --> explain --> answer
 *
 * Each stage is skipped if it has nothing to do. `explain` is a second visit to a planner, which
 * turns the compilers' messages and fates into diagnostics. `bind` is such a visit too, which also
 * makes the launch of a request with `run`; for the simulator, it goes on to run it. */
#include "server/front/exchange/exchange.h"

#include <math.h>
#include <microhttpd.h>
#include <stdlib.h>

#include "core/base/clock.h"
#include "server/front/discard.h"
#include "server/front/exchange/parts.h"
#include "server/front/exchange/replay.h"
#include "server/front/gpu/pool.h"
#include "server/front/headers/libraries.h"
#include "server/front/workers/pool.h"

struct exchange {
    struct post post;
    struct hashing body;
    struct libraries_reader libraries;
    enum target native;
    struct digest key;
    struct job job; /* for a planner */
    double submitted_ms;
    struct blob *plan_owner;
    struct plan plan;
    struct timings timings;
    struct pending pending;
    struct parts parts;
    struct run_order run;
    struct gpu_job gpu_job;
    struct blob *report_owner;
    struct gpu_report report;
};

static const struct config *settings;

void exchange_init(const struct config *config) {
    settings = config;
}

void exchange_cancel(struct exchange *exchange) {
    hashing_cancel(&exchange->body);
    libraries_cancel(&exchange->libraries);
    pool_cancel(&exchange->job);
    gpu_pool_cancel(&exchange->gpu_job);
    discard_blob(exchange->gpu_job.launch);
    discard_blob(exchange->report_owner);
    parts_release(&exchange->parts);
    discard_blob(exchange->plan_owner);
    pending_release(&exchange->pending);
    free(exchange);
}

static void finish(struct exchange *exchange, struct reply *reply) {
    struct post post = exchange->post;
    exchange_cancel(exchange);
    post.deliver(post.context, reply);
}

static void finish_with(struct exchange *exchange, const struct answer *answer) {
    exchange->timings.total_ms = clock_ms() - exchange->post.arrived_ms;
    finish(exchange, reply_answer(answer, &exchange->timings, exchange->post.bare));
}

static void send_answer(struct exchange *exchange) {
    const struct plan *plan = &exchange->plan;
    struct answer answer = {plan->status, plan->head, .head_owner = exchange->plan_owner,
                            .run = exchange->report.fields, .run_owner = exchange->report_owner};
    bool repeatable = plan->cacheable && exchange->run.stage == RUN_NOT_YET;
    VEC_EACH (part, &exchange->parts) {
        repeatable &= part->fate == FATE_DONE && !part->compiled.transient;
        if (plan->with_cubins && part->compiled.ok)
            answer.cubins[answer.cubin_count++] = part->cubin;
    }
    if (repeatable)
        replay_store(&exchange->key, &answer);
    finish_with(exchange, &answer);
}

static void ask_planner(struct exchange *exchange) {
    exchange->submitted_ms = clock_ms();
    pool_submit(&exchange->job, 0);
}

static void on_gpu_answer(void *context, struct blob *answer) {
    struct exchange *exchange = context;
    if (!answer) {
        finish(exchange, nullptr);
        return;
    }
    exchange->report_owner = blob_hold(answer);
    pending_add(&exchange->pending, answer->size);
    wire_decode(nullptr, gpu_report_codec, blob_slice(answer), &exchange->report);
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
    const struct part *part = &exchange->parts.items[exchange->run.part];
    if (gpu_pool_full(settings->queue, exchange->post.client)) {
        finish(exchange, reply_busy("the queue of runs is full (limit `queue`)"));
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
        finish(exchange, nullptr);
}

/* The simulator keeps the run's deadline itself. The job's own covers what comes before and after:
 * planning, and the compile that finds the line of a fault. */
static void run_on_simulator(struct exchange *exchange) {
    if (pool_full(ROLE_SIMULATOR, settings->queue, exchange->post.client)) {
        finish(exchange, reply_busy("the queue of simulations is full (limit `queue`)"));
        return;
    }
    exchange->job.role = ROLE_SIMULATOR;
    exchange->job.limit_ms +=
        fmin(exchange->plan.run_timeout_ms, settings->max_timeout_ms) + exchange->parts.timeout_ms;
    ask_planner(exchange);
}

static void start_run(struct exchange *exchange, bool compiled_in_silence) {
    const struct plan *plan = &exchange->plan;
    uint32_t part =
        plan->device == RUN_GPU ? gpu_pool_choose(plan->targets, plan->target_count) : 0;
    exchange->run = (struct run_order){RUN_TO_BIND, part,
                                       .runnable = exchange->parts.items[part].compiled.runnable};
    exchange->gpu_job = (struct gpu_job){plan->targets[part], .client = exchange->post.client,
                                         .finish = on_gpu_answer, .context = exchange};
    if (plan->device == RUN_SIMULATOR)
        run_on_simulator(exchange);
    else if (compiled_in_silence && plan->launch.size)
        run_on_gpu(exchange);
    else
        ask_planner(exchange);
}

static void on_parts(void *context, const char *refusal) {
    struct exchange *exchange = context;
    bool passed = true;
    bool silent = true;
    VEC_EACH (part, &exchange->parts) {
        passed &= part->compiled.ok;
        silent &= !part->compiled.messages.size;
    }
    exchange->timings.queue_ms += exchange->parts.queue_ms;
    exchange->timings.compile_ms = exchange->parts.compile_ms;
    if (refusal)
        finish(exchange, reply_busy(refusal));
    else if (passed && exchange->plan.device != RUN_NONE)
        start_run(exchange, silent);
    else if (passed && silent)
        send_answer(exchange);
    else
        ask_planner(exchange);
}

static void get_parts(struct exchange *exchange) {
    uint32_t asked_ms = exchange->plan.timeout_ms;
    exchange->parts = (struct parts){.plan = &exchange->plan,
                                     .plan_owner = exchange->plan_owner,
                                     .pending = &exchange->pending,
                                     .timeout_ms = asked_ms && asked_ms <= settings->max_timeout_ms
                                                       ? asked_ms
                                                       : settings->timeout_ms,
                                     .queue_limit = settings->queue,
                                     .finish = on_parts,
                                     .context = exchange};
    parts_start(&exchange->parts);
}

static struct blob *write_plan_order(void *context) {
    struct exchange *exchange = context;
    exchange->timings.queue_ms += clock_ms() - exchange->submitted_ms;
    struct plan_order order = {
        exchange->post.check_only,  exchange->native,
        exchange->parts.timeout_ms, .outcome_count = exchange->parts.count,
        .run = exchange->run,       .libraries = exchange->libraries.snapshot.name};
    for (uint32_t i = 0; i < exchange->parts.count; i++) {
        const struct part *part = &exchange->parts.items[i];
        order.outcomes[i] =
            (struct target_outcome){part->fate, part->compiled.ok, part->compiled.messages};
    }
    return wire_encode(plan_order_codec, &order);
}

static struct reply *planner_failure(enum role role, enum fate fate) {
    if (fate == FATE_CANCELLED)
        return reply_busy(REPLY_NO_MEMORY);
    if (fate == FATE_TIMED_OUT && role == ROLE_SIMULATOR)
        return reply_refusal(MHD_HTTP_UNPROCESSABLE_CONTENT, DIAG_TIMEOUT, nullptr,
                             "the simulation did not finish in time");
    if (fate == FATE_TIMED_OUT)
        return reply_refusal(MHD_HTTP_UNPROCESSABLE_CONTENT, DIAG_TOO_COMPLEX, nullptr,
                             "checking the request took more than %u ms (limit `check_timeout_ms`)",
                             settings->check_timeout_ms);
    return reply_refusal(MHD_HTTP_INTERNAL_SERVER_ERROR, DIAG_INTERNAL,
                         "if it happens again, report it with the request",
                         "the worker that was %s the request died",
                         role == ROLE_SIMULATOR ? "simulating" : "checking");
}

static void on_planned(void *context, enum fate fate, struct blob *result) {
    struct exchange *exchange = context;
    struct plan *plan = &exchange->plan;
    if (fate != FATE_DONE || !wire_decode(nullptr, plan_codec, blob_slice(result), plan)) {
        finish(exchange, planner_failure(exchange->job.role, fate));
        return;
    }
    bool first_visit = !exchange->plan_owner;
    discard_blob(exchange->plan_owner);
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
        get_parts(exchange);
    else
        finish(exchange, reply_busy(PENDING_FULL));
}

static void on_libraries(void *context, bool readable) {
    struct exchange *exchange = context;
    if (!readable) {
        finish(exchange, reply_busy(LIBRARIES_UNREADABLE));
        return;
    }
    exchange->native = gpu_pool_native();
    exchange->key = replay_key(exchange->post.check_only, exchange->native,
                               exchange->libraries.snapshot.name, &exchange->body.digest);
    struct answer answer;
    if (replay_find(&exchange->key, &answer))
        finish_with(exchange, &answer);
    else
        ask_planner(exchange);
}

static void on_body_hashed(void *context) {
    struct exchange *exchange = context;
    libraries_read(&exchange->libraries);
}

struct exchange *exchange_new(const struct post *post) {
    struct exchange *exchange = calloc(1, sizeof *exchange);
    if (!exchange)
        return nullptr;
    exchange->post = *post;
    exchange->pending.client = post->client;
    exchange->libraries = (struct libraries_reader){on_libraries, .context = exchange};
    exchange->job = (struct job){.role = ROLE_PLANNER,
                                 .client = post->client,
                                 .payload_owner = post->body,
                                 .payload = blob_slice(post->body),
                                 .limit_ms = settings->check_timeout_ms,
                                 .start = write_plan_order,
                                 .finish = on_planned,
                                 .context = exchange};
    return exchange;
}

void exchange_start(struct exchange *exchange) {
    hashing_start(&exchange->body, exchange->job.payload, on_body_hashed, exchange);
}
