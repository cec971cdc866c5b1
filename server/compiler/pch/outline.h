/* Finds a source's preface: its text as far as the last costly include that a toolkit head
 * (split.h) cannot hold.
 *
 * NVRTC ends a head at the source's first token of code, so a preface has to be a header that the
 * source includes. It is one with or without a precompiled header, since some warnings depend on
 * that. */
#pragma once

#include "server/compiler/recipe.h"

/* A #define outside any conditional, or a -D. */
struct macro {
    const char *name;
    const char *start; /* of the directive or the option */
    const char *end;
    bool is_kept;
};

struct outline {
    bool has_preface;
    size_t length;                         /* never less than the source's opening */
    VEC(const struct unit_file *) headers; /* the request's own that it leads to */
    VEC(struct macro) defines;
};

struct outline outline_unit(const struct unit *unit, const struct recipe *recipe);
