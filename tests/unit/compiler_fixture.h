/* What the compiler's tests share: a loaded NVRTC, and short ways to build and judge a job. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "server/compiler/compiler.h"

#define KERNEL(body) "extern \"C\" __global__ void k(float *p) { " body " }\n"

static struct arena *arena;
static const struct compiler_toolchain *toolchain;

static inline int load_compiler(void **) {
    const char *error = nullptr;
    arena = arena_new((size_t)1 << 30);
    toolchain = compiler_load(arena, &error);
    if (!toolchain)
        print_error("%s\n", error);
    return toolchain ? 0 : -1;
}

static inline int free_arena(void **) {
    arena_free(arena);
    return 0;
}

static inline struct compiler_job cuda_job(const char *source) {
    return (struct compiler_job){.source = source,
                                 .users_cpp = true,
                                 .target = TARGET_90,
                                 .want_cubin = true,
                                 .want_ptx = true};
}

static inline void add_header(struct compiler_job *job, const char *name, const char *text) {
    VEC_PUSH(arena, &job->headers, (struct compiler_header){name, text});
}

static inline void assert_has(const char *text, const char *part) {
    if (!text || !strstr(text, part))
        fail_msg("no `%s` in: %s", part, text ? text : "(nothing)");
}

/* Fails the test unless the job compiles with no message. */
static inline struct compiler_result compile_clean(struct compiler_job job) {
    struct compiler_result result = compiler_run(arena, &job);
    VEC_EACH (message, &result.messages)
        fail_msg("line %u: %s\nof: %s", message->line, message->text, job.source);
    assert_true(result.ok);
    return result;
}

/* Fails the test unless the job's first message has this severity, and the job fails just if it is
 * an error. */
static inline struct compiler_message first_message(struct compiler_job job,
                                                    enum severity severity) {
    struct compiler_result result = compiler_run(arena, &job);
    assert_int_equal(result.ok, severity == SEVERITY_WARNING);
    VEC_EACH (message, &result.messages) {
        assert_int_equal(message->severity, severity);
        return *message;
    }
    fail_msg("no message for: %s", job.source);
    return (struct compiler_message){.text = ""};
}

static inline void assert_place(struct compiler_message message, enum compiler_origin origin,
                                size_t index, uint32_t line, uint32_t column) {
    assert_int_equal(message.origin, origin);
    assert_int_equal(message.index, index);
    assert_int_equal(message.line, line);
    assert_int_equal(message.column, column);
}
