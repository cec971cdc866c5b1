/* Runs NVRTC or the assembler, and writes the cubin's part of the answer so that the front only has
 * to send it. */
#include "server/worker/compile.h"

#include <string.h>

#include "core/base/text.h"
#include "protocol/json_bytes.h"
#include "protocol/json_write.h"
#include "protocol/limits.h"
#include "server/worker/compile_unit.h"
#include "server/worker/disassembler.h"
#include "server/worker/runnable.h"
#include "server/worker/shelf.h"

static void write_functions(struct buf *out, const struct compile_unit *unit,
                            const struct compiler_result *result) {
    struct map entries = {.arena = out->arena};
    VEC_EACH (entry, &unit->entries)
        *map_slot(&entries, entry->symbol) = entry;
    buf_puts(out, ",\"functions\":[");
    VEC_EACH (function, &result->functions) {
        const struct program_entry *entry = map_get(&entries, function->symbol);
        buf_puts(out, function == result->functions.items ? "{\"name\":" : ",{\"name\":");
        json_write_string(out, entry ? entry->name : function->name);
        json_write_field(out, "symbol", function->symbol);
        buf_printf(out,
                   ",\"registers\":%u,\"shared_bytes\":%u,\"dynamic_shared_bytes\":%zu,"
                   "\"spill_bytes\":%u,\"stack_bytes\":%u}",
                   function->registers, function->shared_bytes,
                   entry ? entry->dynamic_shared_bytes : 0, function->spill_bytes,
                   function->stack_bytes);
    }
    buf_putc(out, ']');
}

static void write_data(struct buf *out, struct slice cubin) {
    buf_puts(out, ",\"sha256\":");
    json_write_sha256(out, cubin.bytes, cubin.size);
    buf_puts(out, ",\"data\":");
    json_write_base64(out, cubin.bytes, cubin.size);
}

static struct slice write_fields(struct arena *arena, const struct compile_unit *unit,
                                 const struct compiler_result *result, const char *sass) {
    struct buf out = {.arena = arena};
    buf_puts(&out, "{\"target\":");
    json_write_string(&out, target_info(unit->job.target)->name);
    write_functions(&out, unit, result);
    write_data(&out, (struct slice){result->cubin, result->cubin_size});
    json_write_field(&out, "ptx", unit->job.want_ptx ? result->ptx : nullptr);
    json_write_field(&out, "sass", sass);
    return (struct slice){out.bytes, out.length};
}

static void fail(struct arena *arena, struct compiler_result *result, enum diag_code code,
                 const char *text) {
    result->ok = false;
    VEC_PUSH(arena, &result->messages, (struct compiler_message){.code = code, .text = text});
}

static const char *take_sass(struct arena *arena, struct compiler_result *result) {
    const char *sass = disassemble(arena, (struct slice){result->cubin, result->cubin_size});
    if (!sass) {
        result->transient = true;
        fail(arena, result, DIAG_COMPILER_CRASH, "nvdisasm could not disassemble the cubin");
    }
    return sass ? text_presentable(arena, sass, strlen(sass)) : nullptr;
}

static void limit_output(struct arena *arena, struct compiler_result *result, const char *sass) {
    size_t size =
        result->cubin_size + (result->ptx ? strlen(result->ptx) : 0) + (sass ? strlen(sass) : 0);
    if (size > LIMIT_OUTPUT_BYTES)
        fail(arena, result, DIAG_TOO_LARGE,
             arena_printf(
                 arena,
                 "the compiler's output is %zu bytes, and the most is %d (limit `output_bytes`)",
                 size, LIMIT_OUTPUT_BYTES));
}

void compile_task(void *context) {
    struct task *task = context;
    struct arena *arena = task->arena;
    struct compile_order order = {};
    struct compile_unit unit = {};
    struct compiled compiled = {};
    struct compiler_result result = {.transient = true};
    const char *sass = nullptr;
    if (task->out_of_memory) {
        fail(arena, &result, DIAG_COMPILER,
             "the compile needs more memory than a worker may use (limit `worker_memory_bytes`)");
    } else {
        task_decode(task, compile_order_codec, task->order, &order);
        task_decode(task, compile_unit_codec, task->payload, &unit);
        unit.job.target = order.target;
        struct compiler_job job = unit.job;
        struct shelf *shelf = shelf_new(arena, task->setup->settings.pch_dir);
        job.shelf = shelf->pch_dir ? &shelf->for_compiler : nullptr;
        job.want_ptx |= unit.want_runnable;
        result = unit.is_ptx ? assembler_run(arena, task->setup->assembler, &job)
                             : compiler_run(arena, &job);
        if (shelf->report.count)
            compiled.pch_report = wire_encode_in(arena, pch_report_codec, &shelf->report);
        limit_output(arena, &result, nullptr);
        if (result.ok && unit.want_sass)
            sass = take_sass(arena, &result);
        if (sass)
            limit_output(arena, &result, sass);
    }
    compiled.ok = result.ok;
    compiled.transient = result.transient;
    /* NVRTC may not recover from running out of memory. */
    task->retire |= result.transient && !result.ok;
    message_vec messages = {.items = result.messages.items, .count = result.messages.count};
    if (messages.count)
        compiled.messages = wire_encode_in(arena, message_vec_codec, &messages);
    if (result.ok && unit.job.want_cubin) {
        compiled.cubin = (struct slice){result.cubin, result.cubin_size};
        compiled.fields = write_fields(arena, &unit, &result, sass);
    }
    if (result.ok && unit.want_runnable)
        compiled.runnable = wire_encode_in(
            arena, runnable_codec,
            &(struct runnable){result.ptx,
                               {.items = result.functions.items, .count = result.functions.count}});
    task->result = wire_encode_in(arena, compiled_codec, &compiled);
}

void compile_warm_up(const struct worker_setup *setup) {
    struct arena *arena = arena_new((size_t)setup->settings.memory_mb << 20);
    if (!arena)
        return;
    struct compiler_job job = {.source = "__global__ void k(float *p) { p[threadIdx.x] *= 2; }",
                               .users_cpp = true,
                               .target = TARGET_90,
                               .want_cubin = true,
                               .want_ptx = true};
    job.source = compiler_run(arena, &job).ptx;
    if (job.source)
        assembler_run(arena, setup->assembler, &job);
    arena_free(arena);
}
