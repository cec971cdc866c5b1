/* The codecs of messages.h. The front reads a worker's result through these and nothing else. */
#include "server/ipc/messages.h"

enum { FIRST_STATUS = 200, END_OF_STATUSES = 600 };

void spawner_settings_codec(struct wire *wire, void *message) {
    struct spawner_settings *settings = message;
    wire_optional_text(wire, &settings->pch_dir);
    wire_optional_text(wire, &settings->libraries_dir);
    wire_number(wire, &settings->slots);
    wire_number(wire, &settings->memory_mb);
    wire_number(wire, &settings->max_timeout_ms);
    wire_flag(wire, &settings->allow_unsandboxed);
}

void spawner_hello_codec(struct wire *wire, void *message) {
    struct spawner_hello *hello = message;
    wire_optional_text(wire, &hello->error);
    wire_text(wire, &hello->nvrtc_version);
    wire_text(wire, &hello->assembler);
    wire_text(wire, &hello->toolchain_sources);
    wire_flag(wire, &hello->has_disassembler);
    wire_flag(wire, &hello->sandboxed);
}

void plan_order_codec(struct wire *wire, void *message) {
    struct plan_order *order = message;
    wire_flag(wire, &order->check_only);
    wire_text(wire, &order->libraries);
    WIRE_BELOW(wire, order->native, TARGET_COUNT + 1);
    wire_number(wire, &order->timeout_ms);
    WIRE_BELOW(wire, order->outcome_count, TARGET_COUNT + 1);
    for (uint32_t i = 0; i < order->outcome_count; i++) {
        WIRE_BELOW(wire, order->outcomes[i].fate, FATE_COUNT);
        wire_flag(wire, &order->outcomes[i].ok);
        wire_slice(wire, &order->outcomes[i].messages);
    }
    WIRE_BELOW(wire, order->run.stage, RUN_FAILED + 1);
    WIRE_BELOW(wire, order->run.part, TARGET_COUNT);
    wire_slice(wire, &order->run.runnable);
    wire_slice(wire, &order->run.diagnostics);
}

void plan_codec(struct wire *wire, void *message) {
    struct plan *plan = message;
    plan->status = FIRST_STATUS +
                   wire_below(wire, plan->status - FIRST_STATUS, END_OF_STATUSES - FIRST_STATUS);
    wire_slice(wire, &plan->head);
    wire_flag(wire, &plan->with_cubins);
    wire_flag(wire, &plan->cacheable);
    wire_ms(wire, &plan->check_ms);
    wire_ms(wire, &plan->render_ms);
    wire_number(wire, &plan->timeout_ms);
    WIRE_BELOW(wire, plan->target_count, TARGET_COUNT + 1);
    for (uint32_t i = 0; i < plan->target_count; i++)
        WIRE_BELOW(wire, plan->targets[i], TARGET_COUNT);
    wire_slice(wire, &plan->unit);
    WIRE_BELOW(wire, plan->device, RUN_SIMULATOR + 1);
    wire_number(wire, &plan->run_timeout_ms);
    wire_ms(wire, &plan->simulated_ms);
    wire_slice(wire, &plan->launch);
}

void compile_order_codec(struct wire *wire, void *message) {
    struct compile_order *order = message;
    WIRE_BELOW(wire, order->target, TARGET_COUNT);
}

void compiled_codec(struct wire *wire, void *message) {
    struct compiled *compiled = message;
    wire_flag(wire, &compiled->ok);
    wire_flag(wire, &compiled->transient);
    wire_slice(wire, &compiled->messages);
    wire_slice(wire, &compiled->cubin);
    wire_slice(wire, &compiled->fields);
    wire_slice(wire, &compiled->runnable);
    wire_slice(wire, &compiled->pch_report);
}

void pch_report_codec(struct wire *wire, void *message) {
    struct pch_report *report = message;
    WIRE_BELOW(wire, report->count, COUNT_OF(report->notes) + 1);
    for (struct pch_note *note = report->notes; note < report->notes + report->count; note++) {
        WIRE_BELOW(wire, note->kind, PCH_MISSED + 1);
        wire_bytes(wire, note->key.bytes, sizeof note->key.bytes);
        wire_slice(wire, &note->proof);
        wire_slice(wire, &note->shared);
        wire_slice(wire, &note->exact);
        wire_flag(wire, &note->may_be_rare);
    }
}

void build_order_codec(struct wire *wire, void *message) {
    struct build_order *order = message;
    wire_text(wire, &order->pch_path);
}

void built_codec(struct wire *wire, void *message) {
    struct built *built = message;
    wire_flag(wire, &built->ok);
    wire_flag(wire, &built->transient);
}
