/* How to compile a unit, and what NVRTC is given for that. */
#pragma once

#include "server/compiler/attempt.h"
#include "server/compiler/implicit.h"

#define RECIPE_PREFACE_PATH UNIT_FOLDER "preface.cu"
#define RECIPE_PREFACE_LINE "#include \"" RECIPE_PREFACE_PATH "\"\n"

struct recipe {
    struct implicit implicit;
    bool minimal;
    bool reject_host_code; /* otherwise, what has no __device__ is device code all the same */
    bool lost_host_code;   /* so what only the host used is unused now */
    bool line_info;
    /* The source's first bytes are a file of their own, which the rest includes (pch/outline.h). */
    bool has_preface;
    size_t preface_length;
};

/* For a unit's first compile. */
struct recipe recipe_choose(const struct unit *unit, const struct survey *survey);

/* All but the job's own options. Unless it `assembles`, NVRTC stops at PTX. */
string_vec recipe_flags(const struct unit *unit, const struct recipe *recipe, bool assembles);

/* What the recipe writes into the source, none of it after the source's opening. */
edit_vec recipe_edits(const struct unit *unit, const struct recipe *recipe);

/* Its files are the unit's in their order, the implicit header, the preface if any, and others.
 * `options` go after the recipe's flags. */
struct call recipe_call(const struct unit *unit, const struct recipe *recipe, const edit_vec *edits,
                        const string_vec *options);

/* With the recipe's edits and the job's options. */
struct call recipe_plain_call(const struct unit *unit, const struct recipe *recipe);
