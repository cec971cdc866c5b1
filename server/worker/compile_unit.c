/* The codecs of compile_unit.h. */
#include "server/worker/compile_unit.h"

void wire_texts(struct wire *wire, string_vec *texts) {
    WIRE_VEC(wire, texts);
    VEC_EACH (text, texts)
        wire_text(wire, text);
}

void wire_headers(struct wire *wire, header_vec *headers) {
    WIRE_VEC(wire, headers);
    VEC_EACH (header, headers) {
        wire_text(wire, &header->name);
        wire_text(wire, &header->text);
    }
}

/* Without the grid, which bears on few addresses in source, so that one cubin serves every size of
 * problem. */
static void wire_launch(struct wire *wire, struct findings_launch *launch) {
    wire_optional_text(wire, &launch->entry);
    for (size_t axis = 0; axis < COUNT_OF(launch->block); axis++)
        wire_number(wire, &launch->block[axis]);
    wire_number(wire, &launch->shared_bytes);
}

void compile_unit_codec(struct wire *wire, void *message) {
    struct compile_unit *unit = message;
    struct compiler_job *job = &unit->job;
    wire_text(wire, &job->source);
    wire_flag(wire, &job->generated);
    wire_flag(wire, &job->users_cpp);
    wire_flag(wire, &job->want_cubin);
    wire_flag(wire, &job->want_ptx);
    wire_flag(wire, &unit->is_ptx);
    wire_flag(wire, &unit->want_sass);
    wire_flag(wire, &unit->want_runnable);
    wire_launch(wire, &job->launch);
    wire_optional_text(wire, &job->libraries);
    wire_texts(wire, &job->names);
    wire_texts(wire, &job->options);
    wire_headers(wire, &job->headers);
    WIRE_VEC(wire, &unit->entries);
    VEC_EACH (entry, &unit->entries) {
        wire_text(wire, &entry->name);
        wire_text(wire, &entry->symbol);
        WIRE_BELOW(wire, entry->dynamic_shared_bytes, UINT32_MAX);
    }
}

void message_vec_codec(struct wire *wire, void *message) {
    message_vec *messages = message;
    WIRE_VEC(wire, messages);
    VEC_EACH (each, messages) {
        WIRE_BELOW(wire, each->severity, SEVERITY_WARNING + 1);
        WIRE_BELOW(wire, each->code, DIAG_CODE_COUNT);
        WIRE_BELOW(wire, each->origin, COMPILER_ORIGIN_OPTION + 1);
        WIRE_BELOW(wire, each->index, UINT32_MAX);
        wire_number(wire, &each->line);
        wire_number(wire, &each->column);
        wire_text(wire, &each->text);
        wire_optional_text(wire, &each->help);
    }
}
