/* Whether a compile may read the clock through a mounted library, and so must not be cached. */
#pragma once

#include "server/compiler/unit.h"

#define CLOCK_MACROS "__DATE__ __TIME__"

/* Follows every #include, whatever #if it stands in. */
bool clock_read_by_libraries(const struct unit *unit);
