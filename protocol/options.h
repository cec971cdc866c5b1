/* The allow-list for a request's `options`: nvcc's and NVRTC's spellings in, one spelling out. */
#pragma once

#include "core/base/diag.h"

struct options {
    string_vec flags;  /* for NVRTC, in the request's order */
    VEC(size_t) items; /* flags.items[i] came from /options/<items.items[i]> */
    bool werror;       /* `-Werror all-warnings` or the like was among them */
};

/* Reports each item that is not allowed as `option-not-allowed` at /options/N, and leaves it out.
 * The result belongs to diags->arena. */
struct options options_check(const string_vec *given, struct diags *diags);

/* /options/<item> */
struct place options_place(struct arena *arena, size_t item);

enum option_form { OPTION_UNKNOWN, OPTION_WHOLE, OPTION_WANTS_VALUE };

/* For reading a command line, where an option's value may be the next word. */
enum option_form options_form(const char *word);
