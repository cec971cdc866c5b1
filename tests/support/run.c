#include "tests/support/run.h"

#include <string.h>

#include "core/base/text.h"
#include "protocol/json_bytes.h"

json_t *run_on(const char *device, json_t *request, const char *fields) {
    return with(request,
                format("{%s'run': {'device': '%s', %s}}",
                       strcmp(device, "gpu") == 0 ? "'target': 'native', " : "", device, fields));
}

json_t *simulated(json_t *request, const char *fields) {
    return run_on("sim", request, fields);
}

json_t *base64_json(const void *bytes, size_t size) {
    struct arena *arena = arena_new(SIZE_MAX);
    struct buf text = {.arena = arena};
    json_write_base64(&text, bytes, size);
    json_t *string = json_stringn_nocheck(text.bytes + 1, text.length - 2);
    arena_free(arena);
    return string;
}

struct source_runs source_runs(const char *name) {
    struct source_runs runs = {.source = read_file(format("tests/e2e/runs/%s.cu", name))};
    for (const char *at = runs.source; (at = text_past(at, "// run "));) {
        const char *entry = format("%.*s", (int)strcspn(at, ":"), at);
        at += strlen(entry) + 1;
        VEC_PUSH(scratch(), &runs.list,
                 (struct source_run){format("'entry': '%s', 'timeout_ms': %d, %.*s", entry,
                                            HANG_SECONDS * 1000, (int)strcspn(at, "\n"), at),
                                     strstr(runs.source, format("// %s: ", entry))});
    }
    assert_true(runs.list.count > 0);
    return runs;
}

json_t *example_with_run(const char *name) {
    json_t *request = example(name);
    json_object_set(request, "run", example(format("runs/%s", name)));
    return request;
}

json_t *matmul_of_side(int side) {
    enum { TILE = 128 };
    const char *text =
        text_replace(scratch(), dump(example_with_run("matmul")), "2560", format("%d", side));
    json_t *request = json(text);
    json_object_set(at(request, "kernel"), "grid",
                    json(format("[%d, %d]", side / TILE, side / TILE)));
    return request;
}

json_t *small_example(const char *name) {
    if (strcmp(name, "wgmma") != 0)
        return strcmp(name, "matmul") == 0 ? matmul_of_side(SMALL_SIDE) : example_with_run(name);
    /* Its other 1024s are those of the swizzle. */
    static const char *const sizes[] = {"[1024,1024]", "1024 / 64", "\"expect\":1024"};
    const char *text = dump(example_with_run(name));
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        text = text_replace(scratch(), text, sizes[i],
                            text_replace(scratch(), sizes[i], "1024", format("%d", SMALL_SIDE)));
    json_t *request = json(text);
    json_object_set(at(request, "kernel"), "grid",
                    json(format("[%d, %d]", SMALL_SIDE / 128, SMALL_SIDE / 64)));
    return request;
}

json_t *routed(json_t *request, bool direct) {
    return with(request, direct ? "{'route': 'direct'}" : "{'route': 'nvrtc'}");
}
