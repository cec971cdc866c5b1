#include "core/base/diag.h"

#include <stdio.h>

#include "core/base/limits.h"
#include "core/base/text.h"

enum { LONGEST_SENTENCE = 4000 };

struct diags *diags_new(struct arena *arena) {
    struct diags *diags = ARENA_NEW(arena, struct diags);
    diags->arena = arena;
    diags->seen.arena = arena;
    return diags;
}

/* Counts an error; true if a diagnostic of this severity would be over the limit. */
static bool count_and_drop(struct diags *diags, enum severity severity) {
    bool first_error = severity == SEVERITY_ERROR && diags->errors++ == 0;
    return diags->list.count >= LIMIT_DIAGNOSTICS && !first_error;
}

static struct diag *keep(struct diags *diags, const struct diag *diag) {
    const char *identity =
        arena_printf(diags->arena, "%d %d %u %u %s %s", (int)diag->severity, (int)diag->code,
                     diag->line, diag->column, diag->pointer, diag->message);
    if (!map_add(&diags->seen, identity))
        return nullptr;
    struct diag *kept = arena_copy(diags->arena, diag, sizeof *diag);
    VEC_PUSH(diags->arena, &diags->list, kept);
    return kept;
}

struct diag *diag_add(struct diags *diags, struct diag diag) {
    return count_and_drop(diags, diag.severity) ? nullptr : keep(diags, &diag);
}

/* What a message quotes of the request can be megabytes long. */
PRINTF_LIKE(2, 0)
static const char *sentence(struct diags *diags, const char *format, va_list args) {
    char text[LONGEST_SENTENCE + 8]; /* past the cut, room for a whole character and one more */
    (void)vsnprintf(text, sizeof text, format, args);
    return text_presentable(diags->arena, text, LONGEST_SENTENCE);
}

PRINTF_LIKE(5, 0)
static struct diag *report(struct diags *diags, enum severity severity, enum diag_code code,
                           struct place place, const char *format, va_list args) {
    if (count_and_drop(diags, severity))
        return nullptr;
    return keep(diags, &(struct diag){.severity = severity,
                                      .code = code,
                                      .message = sentence(diags, format, args),
                                      .pointer = path_pointer(diags->arena, place.path),
                                      .line = place.line,
                                      .column = place.column});
}

struct diag *diag_error(struct diags *diags, enum diag_code code, struct place place,
                        const char *format, ...) {
    va_list args;
    va_start(args, format);
    struct diag *diag = report(diags, SEVERITY_ERROR, code, place, format, args);
    va_end(args);
    return diag;
}

struct diag *diag_warning(struct diags *diags, enum diag_code code, struct place place,
                          const char *format, ...) {
    va_list args;
    va_start(args, format);
    struct diag *diag = report(diags, SEVERITY_WARNING, code, place, format, args);
    va_end(args);
    return diag;
}

void diag_help(struct diags *diags, struct diag *diag, const char *format, ...) {
    if (!diag)
        return;
    va_list args;
    va_start(args, format);
    diag->help = sentence(diags, format, args);
    va_end(args);
}

const char *diag_code_name(enum diag_code code) {
#define DIAG_NAME(name, text) text,
    static const char *const names[] = {DIAG_CODES(DIAG_NAME)};
#undef DIAG_NAME
    return names[code];
}
