#include "tests/support/run.h"

#include <string.h>

#include "core/base/text.h"

json_t *simulated(json_t *request, const char *fields) {
    return with(request, format("{'run': {'device': 'sim', %s}}", fields));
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
