/* The input is a compiler's log, the source that it is about, and the PTX that was made of that.
 * Whatever the log says, the messages are UTF-8 with places in the source, and a failure has an
 * error. The same goes for the assembler, which has the PTX for its source. */
#include "core/base/text.h"
#include "server/assembler/assembler.h"
#include "server/compiler/functions.h"
#include "server/compiler/implicit.h"
#include "server/compiler/messages.h"
#include "server/compiler/toolkit.h"
#include "tests/fuzz/require.h"
#include "tests/fuzz/target.h"

static const char HEADER[] = "template <class T> __device__ T twice(T x) {\n  return x + x;\n}\n";

static void check_messages(struct arena *arena, const struct compiler_job *job,
                           const struct compiler_result *result) {
    bool has_error = false;
    VEC_EACH (message, &result->messages) {
        require_same(message->text, text_presentable(arena, message->text, SIZE_MAX));
        if (message->origin == COMPILER_ORIGIN_SOURCE)
            require_within(job->source, message->line, 0);
        else if (message->origin == COMPILER_ORIGIN_HEADER)
            require_within(HEADER, message->line, message->column);
        REQUIRE(message->index == 0);
        has_error |= message->severity == SEVERITY_ERROR;
    }
    REQUIRE(has_error);
}

static void read_as_nvrtc(struct arena *arena, const char *log, const char *source, const char *ptx,
                          bool generated) {
    struct compiler_job job = {.source = source, .generated = generated, .users_cpp = !generated};
    VEC_PUSH(arena, &job.headers, (struct compiler_header){"twice.h", HEADER});
    VEC_PUSH(arena, &job.names, "add<float>");
    VEC_PUSH(arena, &job.options, "--maxrregcount=32");
    struct unit *unit = unit_new(arena, &job);
    struct survey survey = survey_unit(unit);
    struct attempt attempt = {
        .status = "failed", .log = log, .entries = log_parse(arena, log), .ptx = ptx};
    struct compiler_result result = {};
    messages_from_attempt(unit, &survey, &attempt, &result);
    check_messages(arena, &job, &result);

    struct implicit implicit = implicit_choose(unit, &survey);
    implicit_reconsider(arena, &implicit, log);
    string_vec kernels = functions_kernels(arena, ptx);
    const string_vec none = {};
    REQUIRE(functions_list(arena, &kernels, log, &none, &none, &result) <= kernels.count);
    functions_undefined(arena, ptx);
}

/* Its one flag is the log. */
static struct assembly refuse(struct arena *, const char *, enum target, const string_vec *flags) {
    return (struct assembly){.log = flags->items[0]};
}

static void read_as_assembler(struct arena *arena, const char *log, const char *ptx) {
    struct compiler_job job = {.source = ptx, .target = TARGET_90};
    VEC_PUSH(arena, &job.options, log);
    struct compiler_result result =
        assembler_run(arena, &(struct backend){.assemble = refuse}, &job);
    check_messages(arena, &job, &result);
}

/* libstdc++'s is not ours to test, and this one lets the input choose the result. */
// NOLINTNEXTLINE(readability-non-const-parameter): the ABI's signature
static char *demangle(const char *symbol, char *, size_t *, int *) {
    return strlen(symbol) % 8 ? strdup(symbol + strlen("_Z")) : nullptr;
}

static void run(struct arena *arena, struct slice input) {
    toolkit_demangle = demangle;
    string_vec parts = fuzz_parts(arena, input);
    while (parts.count < 3)
        VEC_PUSH(arena, &parts, "");
    read_as_nvrtc(arena, parts.items[0], parts.items[1], parts.items[2], input.size % 2);
    read_as_assembler(arena, parts.items[0], parts.items[2]);
}

const struct fuzz_target log_target = {"log", FORM_TEXT, run};
