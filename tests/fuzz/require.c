#include "tests/fuzz/require.h"

#include <stdio.h>
#include <stdlib.h>

#include "core/base/buf.h"
#include "core/base/text.h"

[[noreturn]] static PRINTF_LIKE(1, 2) void give_up(const char *format, ...) {
    va_list args;
    va_start(args, format);
    (void)fputs("\nbroken: ", stderr);
    (void)vfprintf(stderr, format, args);
    (void)fputc('\n', stderr);
    va_end(args);
    abort();
}

void require_fail(const char *file, int line, const char *condition) {
    give_up("%s:%d: %s", file, line, condition);
}

void require_same(const char *first, const char *second) {
    if (strcmp(first, second) != 0)
        give_up("these differ:\n%s\n----\n%s", first, second);
}

void require_no_error(const struct diags *diags, const char *text) {
    VEC_EACH (diag, &diags->list) {
        if ((*diag)->severity == SEVERITY_ERROR)
            give_up("%s:%u:%u: %s, in:\n%s", (*diag)->pointer, (*diag)->line, (*diag)->column,
                    (*diag)->message, text);
    }
}

void require_within(const char *text, uint32_t line, uint32_t column) {
    for (uint32_t passed = 1; passed < line; passed++) {
        text += strcspn(text, "\r\n");
        if (!*text)
            give_up("line %u is past the last, %u", line, passed);
        text += text_after(text, "\r\n") ? 2 : 1;
    }
    if (line && column > strcspn(text, "\n") + 1)
        give_up("column %u is past the end of line %u", column, line);
}

static void release(void *tree) {
    json_decref(tree);
}

json_t *require_json(struct arena *arena, const char *before, struct slice fields,
                     const char *after) {
    struct buf text = {.arena = arena};
    buf_puts(&text, before);
    buf_append(&text, fields.bytes, fields.size);
    buf_puts(&text, after);
    json_error_t error;
    json_t *tree = json_loadb(text.bytes, text.length, JSON_REJECT_DUPLICATES, &error);
    if (!tree)
        give_up("%s, in:\n%s", error.text, text.bytes);
    arena_defer(arena, release, tree);
    return tree;
}
