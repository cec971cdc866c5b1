/* What the preprocessor does with a unit before it meets the first token of the user's own code. */
#pragma once

#include "server/compiler/unit.h"

enum step_kind {
    STEP_INCLUDE,   /* of a toolkit header */
    STEP_DEFINE,    /* of a macro */
    STEP_UNDEFINED, /* an #ifndef that was taken to hold */
    STEP_DEFINED,   /* one that was taken not to */
};

struct step {
    enum step_kind kind;
    const char *name;      /* of the header or the macro */
    const char *directive; /* on one line, without comments */
    const struct unit_file *file;
    size_t start; /* of the directive in the file's text */
    size_t end;
    bool nested; /* in a header or a conditional */
};

typedef VEC(struct step) step_vec;

/* `predefined` is the set of macros that the job's options define. */
step_vec preamble_scan(const struct unit *unit, const struct map *predefined);

/* Whether the text has trigraphs, digraphs or odd line splices, which can hide a directive, or
 * where a comment or a line ends. */
bool preamble_is_doubtful(const char *from, const char *to);
