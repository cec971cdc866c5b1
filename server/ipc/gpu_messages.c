/* The codecs of gpu_messages.h, but for the launch's. */
#include "server/ipc/gpu_messages.h"

void gpu_survey_codec(struct wire *wire, void *message) {
    struct gpu_survey *survey = message;
    wire_optional_text(wire, &survey->error);
    WIRE_BELOW(wire, survey->count, MOST_GPUS + 1);
    for (struct gpu_identity *gpu = survey->gpus; gpu < survey->gpus + survey->count; gpu++) {
        wire_text(wire, &gpu->uuid);
        wire_text(wire, &gpu->name);
        wire_number(wire, &gpu->sm);
        wire_number(wire, &gpu->memory_mb);
    }
}

void gpu_report_codec(struct wire *wire, void *message) {
    struct gpu_report *report = message;
    WIRE_BELOW(wire, report->step, GPU_STEP_COUNT);
    wire_optional_text(wire, &report->error);
    wire_flag(wire, &report->confined);
    wire_slice(wire, &report->diagnostics);
    wire_slice(wire, &report->fields);
}

typedef VEC(struct diag) error_vec;

static void errors_codec(struct wire *wire, void *message) {
    error_vec *errors = message;
    WIRE_VEC(wire, errors);
    VEC_EACH (error, errors) {
        WIRE_BELOW(wire, error->code, DIAG_CODE_COUNT);
        wire_text(wire, &error->message);
        wire_optional_text(wire, &error->help);
        wire_text(wire, &error->pointer);
    }
}

struct slice diagnostics_encode(const struct diags *diags) {
    error_vec errors = {};
    VEC_EACH (diag, &diags->list)
        VEC_PUSH(diags->arena, &errors, **diag);
    return errors.count ? wire_encode_in(diags->arena, errors_codec, &errors) : (struct slice){};
}

struct blob *gpu_report_failure(struct diag error) {
    struct blob *errors = wire_encode(errors_codec, &(error_vec){.items = &error, .count = 1});
    if (!errors)
        return nullptr;
    struct blob *report = wire_encode(
        gpu_report_codec, &(struct gpu_report){GPU_ANSWERED, .diagnostics = blob_slice(errors)});
    blob_release(errors);
    return report;
}

bool diagnostics_decode(struct slice bytes, struct diags *diags) {
    error_vec errors = {};
    if (!wire_decode(diags->arena, errors_codec, bytes, &errors))
        return false;
    VEC_EACH (error, &errors)
        diag_add(diags, *error);
    return true;
}
