#pragma once

#include "server/compiler/recipe.h"

/* Compiles the unit, with the best precompiled header that its shelf has for it, if any. */
struct attempt pch_attempt(const struct unit *unit, const struct recipe *given);
