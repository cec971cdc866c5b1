/* One arena for the whole test program. */
#include "tests/support/scratch.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/base/buf.h"

struct arena *scratch() {
    static struct arena *arena;
    if (!arena)
        arena = arena_new(SIZE_MAX);
    return arena;
}

char *format(const char *format, ...) {
    va_list args;
    va_start(args, format);
    char *text = arena_vprintf(scratch(), format, args);
    va_end(args);
    return text;
}

char *repeat(const char *text, size_t count) {
    struct buf out = {.arena = scratch()};
    for (size_t i = 0; i < count; i++)
        buf_puts(&out, text);
    return format("%s", buf_text(&out));
}

char *read_and_close(int fd) {
    struct buf out = {.arena = scratch()};
    char chunk[4096];
    for (ssize_t size; (size = read(fd, chunk, sizeof chunk)) > 0;)
        buf_append(&out, chunk, (size_t)size);
    close(fd);
    return out.bytes ? out.bytes : format("%s", "");
}

char *read_file(const char *path) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    return fd < 0 ? nullptr : read_and_close(fd);
}

const char *make_folder() {
    const char *path = mkdtemp(format("%s/ptxd-test-XXXXXX", P_tmpdir));
    assert_non_null(path);
    return path;
}

static int remove_entry(const char *path, const struct stat *, int, struct FTW *) {
    return remove(path);
}

void remove_tree(const char *path) {
    enum { OPEN_FOLDERS = 8 };
    nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

static void release_json(void *value) {
    json_decref(value);
}

json_t *keep(json_t *value) {
    assert_non_null(value);
    arena_defer(scratch(), release_json, value);
    return value;
}

json_t *parse_or_null(const char *bytes, size_t size) {
    json_t *value = json_loadb(bytes, size, JSON_REJECT_DUPLICATES, nullptr);
    return value ? keep(value) : nullptr;
}

char *dump(const json_t *value) {
    char *text = json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY);
    arena_defer(scratch(), free, text);
    return text;
}
