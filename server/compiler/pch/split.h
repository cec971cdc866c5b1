/* Splits a unit into a head that can be precompiled, and the rest. There are two kinds of head:
 *
 *     a toolkit head is NVRTC's built-in header and the toolkit headers that the unit includes
 *         before any code of its own. It serves all who include the same.
 *     a literal head is the source's preface (outline.h), whatever #if and code it has. It serves
 *         only that text.
 *
 * The unit's macros are the difficulty: they come before those headers, yet a head with their
 * values in it would serve that unit alone. So a macro is either
 *
 *     kept:  part of the head, value and all; or
 *     aside: defined after the head, which is right only if the head never looks at it.
 *
 * The shared split sets aside what macros it can, and comes with a proof that must pass before it
 * is used. The exact split keeps them all, and needs none. */
#pragma once

#include "server/compiler/pch/pch.h"
#include "server/compiler/recipe.h"

struct split {
    struct pch_recipe head; /* with no files if the unit has no head of that kind */
    struct pch_recipe proof;
    struct call call;  /* of the whole unit, with the head at its start */
    bool moves_macros; /* so a message about a macro might name another place than it should */
};

/* `recipe` is how the unit is compiled without a precompiled header. */
typedef struct split splitter(const struct unit *unit, const struct recipe *recipe, bool exact);
splitter split_toolkit_head;
splitter split_literal_head;

/* The names of the headers in the unit's toolkit head. */
struct map split_toolkit_headers(const struct unit *unit, const struct recipe *recipe);
