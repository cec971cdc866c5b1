#include "tests/support/prepare.h"

#include "tests/support/client.h"
#include "tests/support/unit.h"

static struct prepared prepare(struct arena *arena, struct program_request request) {
    request.targets = TARGET_BIT(TARGET_90a);
    request.emit = EMIT_REGIONS | EMIT_KERNEL | EMIT_SCRIPT;
    struct prepared prepared = {.diags = diags_new(arena)};
    prepared.program = program_prepare(&request, prepared.diags);
    prepared.outputs = keep(json_loads(
        arena_printf(arena, "{\"ok\":0%s}", buf_text(&prepared.program.outputs)), 0, nullptr));
    return prepared;
}

struct prepared prepare_script(struct arena *arena, const char *script) {
    return prepare(arena, (struct program_request){.script = script});
}

struct prepared prepare_tree(struct arena *arena, json_t *kernel) {
    return prepare(arena, (struct program_request){.kernel = kernel});
}

struct prepared prepare_json(struct arena *arena, const char *kernel) {
    return prepare_tree(arena, json(kernel));
}

struct prepared prepare_body(struct arena *arena, const char *body) {
    return prepare_script(
        arena, arena_printf(arena,
                            "kernel k(n: int32, u: uint32, x: float32, d: float64, raw: uint64, "
                            "A: int32[8, 16], B: int32[n], W: uint32[64]) block(32) {\n%s\n}",
                            body));
}

struct prepared assert_clean(struct prepared prepared) {
    VEC_EACH (diag, &prepared.diags->list)
        fail_msg("%s:%u:%u: %s", (*diag)->pointer, (*diag)->line, (*diag)->column,
                 (*diag)->message);
    return prepared;
}
