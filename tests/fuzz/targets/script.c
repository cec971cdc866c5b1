/* A script gets source or an error with a place in it. Written out as a script and as JSON, it
 * reads back as the same program, with the same source. */
#include "core/base/text.h"
#include "protocol/program.h"
#include "tests/fuzz/require.h"
#include "tests/fuzz/target.h"

static struct program prepare(struct program_request request, struct diags *diags) {
    request.targets = TARGET_BIT(TARGET_90a);
    request.emit = EMIT_KERNEL | EMIT_SCRIPT;
    return program_prepare(&request, diags);
}

static void require_equivalent(struct program_request request, const struct program *first,
                               struct diags *diags) {
    struct program again = prepare(request, diags);
    require_no_error(diags, buf_text(&first->outputs));
    require_same(buf_text(&first->outputs), buf_text(&again.outputs));
    require_same(first->source, again.source);
}

static void run(struct arena *arena, struct slice input) {
    struct diags *diags = diags_new(arena);
    struct program program = prepare((struct program_request){.script = input.bytes}, diags);
    REQUIRE(program.source || diags->errors);
    VEC_EACH (diag, &diags->list)
        require_within(input.bytes, (*diag)->line, (*diag)->column);
    if (diags->errors)
        return;
    json_t *forms = require_json(
        arena, "{\"ok\":true", (struct slice){program.outputs.bytes, program.outputs.length}, "}");
    const char *script = json_string_value(json_object_get(forms, "script"));
    require_equivalent((struct program_request){.script = script}, &program, diags);
    require_equivalent((struct program_request){.kernel = json_object_get(forms, "kernel")},
                       &program, diags);
}

/* A script comes as a string of JSON, so it is valid UTF-8. */
static void run_if_utf8(struct arena *arena, struct slice input) {
    if (!strcmp(text_presentable(arena, input.bytes, input.size), input.bytes))
        run(arena, input);
}

const struct fuzz_target script_target = {"script", FORM_TEXT, run_if_utf8};
