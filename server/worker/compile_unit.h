/* What workers pass to each other through the front, which does not look inside. */
#pragma once

#include "protocol/program.h"
#include "server/compiler/compiler.h"
#include "server/ipc/wire.h"

/* Everything that a compile's result depends on, but for the target and the toolchain. Its encoding
 * is what the cache is keyed on, so it holds no place in any request. */
struct compile_unit {
    struct compiler_job job; /* without `target` and `shelf` */
    bool is_ptx;             /* the job is for the assembler */
    bool want_sass;
    bool want_runnable;
    VEC(struct program_entry) entries;
};
wire_codec compile_unit_codec;

/* For codecs. */
void wire_texts(struct wire *wire, string_vec *texts);
void wire_headers(struct wire *wire, header_vec *headers);

typedef VEC(struct compiler_message) message_vec;
wire_codec message_vec_codec;
