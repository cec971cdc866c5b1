/* Parses, checks and renders a request, and writes the part of the answer that comes before the
 * cubins. The same body always gives the same plan, which is what lets a second visit explain the
 * outcomes of the first one's compiles. */
#include "server/worker/plan.h"

#include <string.h>

#include "core/base/clock.h"
#include "core/ptx/parse.h"
#include "protocol/body.h"
#include "protocol/json_write.h"
#include "protocol/response.h"
#include "protocol/slips.h"
#include "server/ipc/gpu_messages.h"
#include "server/worker/compile_unit.h"
#include "server/worker/explain.h"
#include "server/worker/runnable.h"
#include "server/worker/simulate.h"
#include "server/worker/worker.h"

struct planner {
    const struct task *task;
    struct plan_order order;
    struct diags *diags;
    struct request request;
    struct program program;
    const struct ptx_module *module; /* the PTX to run, once it has been parsed */
    struct plan plan;
};

static struct place field_place(struct arena *arena, const char *field) {
    return place_of(path_key(arena, nullptr, field));
}

static struct findings_launch known_launch(const struct run_request *run) {
    struct findings_launch launch = {run->entry, .shared_bytes = run->shape.shared_bytes};
    memcpy(launch.grid, run->shape.grid, sizeof launch.grid);
    memcpy(launch.block, run->shape.block, sizeof launch.block);
    return launch;
}

static struct program prepare(const struct request *request, struct diags *diags) {
    if (request->kernel || request->script)
        return program_prepare(
            &(struct program_request){.kernel = request->kernel,
                                      .script = request->script,
                                      .targets = request->target_bits,
                                      .emit = request->emit,
                                      .options = request->options.flags,
                                      .launch = known_launch(&request->run),
                                      .direct = request->direct,
                                      .arithmetic = request->direct_options.arithmetic},
            diags);
    if (request->cuda)
        slips_check_cuda(request->cuda, diags);
    struct program program = {.source = request->cuda ? request->cuda : request->ptx,
                              .outputs.arena = diags->arena};
    struct place first_line = {path_key(diags->arena, nullptr, request_input(request)), 1, 1};
    VEC_PUSH(diags->arena, &program.map, (struct source_span){1, true, first_line});
    return program;
}

/* The field that brings C++ of the user's own to the compiler, or nullptr. */
static const char *cpp_field(const struct planner *planner) {
    const struct request *request = &planner->request;
    if (request->cuda || planner->program.has_prelude)
        return request_input(request);
    return request->headers.count ? "headers" : request->names.count ? "names" : nullptr;
}

static void require_sandbox(struct planner *planner) {
    const struct worker_setup *setup = planner->task->setup;
    const char *field = planner->request.ptx ? "ptx" : cpp_field(planner);
    if (!field || setup->sandboxed || setup->settings.allow_unsandboxed)
        return;
    struct diags *diags = planner->diags;
    diag_help(diags,
              diag_error(diags, DIAG_FORBIDDEN, field_place(diags->arena, field),
                         "this daemon has no sandbox, so it does not compile users' C++ or PTX"),
              "run ptxd where Landlock and seccomp work, or start it with --allow-unsandboxed");
}

static void require_disassembler(struct planner *planner) {
    struct diags *diags = planner->diags;
    if ((planner->request.emit & EMIT_SASS) && !planner->task->setup->has_disassembler)
        diag_help(diags,
                  diag_error(diags, DIAG_ROUTE_UNSUPPORTED, field_place(diags->arena, "emit"),
                             "this daemon has no nvdisasm, so it has no `sass` output"),
                  "run `make tools` where ptxd was built, and start it again");
}

/* A run reads the compile's PTX for the parameters of `cuda` and `ptx`, and to simulate NVRTC's. */
static bool needs_runnable(const struct request *request) {
    if (request->cuda || request->ptx)
        return request->run.device != RUN_NONE;
    return request->run.device == RUN_SIMULATOR && !request->direct;
}

static struct compile_unit make_unit(const struct planner *planner) {
    struct arena *arena = planner->diags->arena;
    const struct request *request = &planner->request;
    bool assembles = !planner->order.check_only;
    bool is_ptx = request->ptx || request->direct;
    struct compile_unit unit = {.job = {.source = planner->program.source,
                                        .generated = !request->cuda && !request->ptx,
                                        .users_cpp = cpp_field(planner) != nullptr,
                                        .names = request->names,
                                        .options = is_ptx ? request->direct_options.assembler_flags
                                                          : request->options.flags,
                                        .want_cubin = assembles,
                                        .want_ptx = assembles && (request->emit & EMIT_PTX)},
                                .is_ptx = is_ptx,
                                .want_sass = assembles && (request->emit & EMIT_SASS),
                                .want_runnable = assembles && needs_runnable(request)};
    if (unit.job.users_cpp && !is_ptx && *planner->order.libraries)
        unit.job.libraries = planner->order.libraries;
    /* One unit serves every list of targets that its text is otherwise the same for. */
    if (is_ptx && unit.job.generated)
        unit.job.source = assembler_retarget(arena, unit.job.source, TARGET_75);
    if (!unit.job.generated)
        unit.job.launch = known_launch(&request->run);
    VEC_EACH (header, &request->headers)
        VEC_PUSH(arena, &unit.job.headers, (struct compiler_header){header->name, header->text});
    VEC_EACH (entry, &planner->program.entries)
        VEC_PUSH(arena, &unit.entries, *entry);
    return unit;
}

static void order_compiles(struct planner *planner) {
    struct arena *arena = planner->diags->arena;
    struct plan *plan = &planner->plan;
    plan->timeout_ms = planner->request.timeout_ms;
    VEC_EACH (target, &planner->request.targets)
        plan->targets[plan->target_count++] = *target;
    struct compile_unit unit = make_unit(planner);
    plan->unit = wire_encode_in(arena, compile_unit_codec, &unit);
}

/* Returns whether `werror` made an error of anything. */
static bool apply_werror(struct planner *planner) {
    size_t errors = planner->diags->errors;
    VEC_EACH (diag, &planner->diags->list) {
        if (planner->request.werror && (*diag)->severity == SEVERITY_WARNING) {
            (*diag)->severity = SEVERITY_ERROR;
            planner->diags->errors++;
        }
    }
    return planner->diags->errors > errors;
}

/* Wrong arguments are refused before anything is compiled, as far as the parameters are known.
 * Where that settles a GPU's launch, a compile that passes in silence needs no second visit. */
static void check_run(struct planner *planner) {
    const struct request *request = &planner->request;
    if (request->run.device == RUN_NONE || planner->diags->errors)
        return;
    struct arena *arena = planner->diags->arena;
    entry_vec entries = program_run_entries(arena, &planner->program);
    const struct launch *launch = nullptr;
    if (entries.count)
        launch = run_bind(&request->run, &entries, request->targets.items[0], planner->diags);
    else
        run_check_args(&request->run, planner->diags);
    if (launch && request->run.device == RUN_GPU && request->targets.count == 1 &&
        !planner->order.check_only && !planner->order.outcome_count)
        planner->plan.launch = launch_encode(arena, launch);
    if (request->run.device == RUN_SIMULATOR && request->run.repeat)
        diag_warning(planner->diags, DIAG_SIM_UNSUPPORTED,
                     place_of(path_key(arena, path_key(arena, nullptr, "run"), "repeat")),
                     "the simulator has no timings, so the kernel runs once");
}

static struct runnable runnable_of(const struct planner *planner) {
    struct runnable runnable = {.ptx = planner->program.source};
    if (needs_runnable(&planner->request))
        task_decode(planner->task, runnable_codec, planner->order.run.runnable, &runnable);
    return runnable;
}

/* nullptr after a report. */
static const struct launch *bind_run(struct planner *planner) {
    const struct request *request = &planner->request;
    const struct run_order *order = &planner->order.run;
    struct arena *arena = planner->diags->arena;
    entry_vec entries = program_run_entries(arena, &planner->program);
    if (!entries.count) {
        struct runnable runnable = runnable_of(planner);
        const struct ptx_module *module = planner->module = ptx_parse(arena, runnable.ptx, nullptr);
        if (module->unread) {
            diag_error(planner->diags, DIAG_BAD_LAUNCH, field_place(arena, "run"),
                       "ptxd cannot read the kernels' parameters from line %u of the PTX: %s",
                       module->unread_place.line, module->unread);
            return nullptr;
        }
        entries = runnable_entries(&runnable, module);
    }
    return run_bind(&request->run, &entries, request->targets.items[order->part], planner->diags);
}

static void run_on_simulator(struct planner *planner, const struct launch *launch) {
    struct arena *arena = planner->diags->arena;
    struct compile_unit unit = make_unit(planner);
    unit.job.target = planner->request.targets.items[planner->order.run.part];
    struct simulation simulation = {
        &planner->request, &planner->program.map, unit.is_ptx ? nullptr : &unit.job,
        planner->module ? planner->module : ptx_parse(arena, runnable_of(planner).ptx, nullptr),
        launch};
    planner->plan.simulated_ms = simulate(&simulation, &planner->program.outputs, planner->diags);
}

static void plan_run(struct planner *planner) {
    struct diags *diags = planner->diags;
    const struct run_order *order = &planner->order.run;
    struct place place = field_place(diags->arena, "run");
    planner->plan.device = planner->request.run.device;
    planner->plan.run_timeout_ms = planner->request.run.timeout_ms;
    if (order->stage == RUN_FAILED && !diagnostics_decode(order->diagnostics, diags))
        diag_error(diags, DIAG_FAULT, place, "the process that drives the GPU sent nonsense");
    const struct launch *launch = order->stage == RUN_TO_BIND ? bind_run(planner) : nullptr;
    if (launch && planner->plan.device == RUN_GPU)
        planner->plan.launch = launch_encode(diags->arena, launch);
    else if (launch)
        run_on_simulator(planner, launch);
}

static void plan_compiles(struct planner *planner) {
    const struct plan_order *order = &planner->order;
    if (order->outcome_count)
        explain_outcomes(order, &planner->request, &planner->program.map, planner->diags);
    else
        order_compiles(planner);
    planner->plan.with_cubins = !apply_werror(planner) && !order->check_only;
    if (!planner->diags->errors && !order->check_only)
        plan_run(planner);
}

static void plan_request(struct planner *planner) {
    const struct task *task = planner->task;
    json_t *tree = body_parse(task->payload.bytes, task->payload.size, planner->diags);
    if (!tree)
        return;
    planner->request = request_read(tree, task->setup->settings.max_timeout_ms,
                                    planner->order.native, planner->diags);
    planner->program = prepare(&planner->request, planner->diags);
    check_run(planner);
    planner->plan.cacheable = planner->request.cache;
    bool compiles = planner->request.cuda || planner->request.ptx || !planner->order.check_only;
    if (compiles)
        require_sandbox(planner);
    require_disassembler(planner);
    apply_werror(planner);
    if (compiles && !planner->diags->errors)
        plan_compiles(planner);
    slips_explain(&planner->request, planner->diags);
}

static struct slice write_head(const struct planner *planner) {
    struct buf head = {.arena = planner->diags->arena};
    response_open(&head, planner->diags);
    json_write_field(&head, "source", planner->program.source);
    buf_append(&head, planner->program.outputs.bytes, planner->program.outputs.length);
    return (struct slice){head.bytes, head.length};
}

void plan_task(void *context) {
    double started_ms = clock_ms();
    struct task *task = context;
    struct planner planner = {.task = task, .diags = diags_new(task->arena)};
    task_decode(task, plan_order_codec, task->order, &planner.order);
    if (task->out_of_memory)
        diag_error(planner.diags, DIAG_TOO_COMPLEX, place_of(nullptr),
                   "the request needs more than the %u MiB of memory that a worker may use (limit "
                   "`worker_memory_bytes`)",
                   task->setup->settings.memory_mb);
    else
        plan_request(&planner);
    struct plan *plan = &planner.plan;
    plan->status = response_status(planner.diags);
    plan->head = write_head(&planner);
    plan->render_ms = planner.program.render_ms;
    plan->check_ms = clock_ms() - started_ms - plan->render_ms - plan->simulated_ms;
    task->result = wire_encode_in(task->arena, plan_codec, plan);
}
