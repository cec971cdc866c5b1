/* What nvcc declares with no #include, such as INFINITY, uint and std::sqrt. A source gets only the
 * names that it uses and does not declare, so nothing clashes and light source stays light. */
#pragma once

#include "server/compiler/survey.h"

struct implicit_name {
    const char *name;
    const char *definition;
    bool given;
};

struct implicit {
    VEC(struct implicit_name) names;
    string_vec headers; /* for names in std */
    bool is_heavy;
    bool int64_is_long_long;
};

struct implicit implicit_choose(const struct unit *unit, const struct survey *survey);

/* The C++ that declares it all; empty if there is nothing. */
const char *implicit_text(struct arena *arena, const struct implicit *implicit);

/* Reverses each choice that a failed compile's log casts doubt on; false if there is none. */
bool implicit_reconsider(struct arena *arena, struct implicit *implicit, const char *log);
