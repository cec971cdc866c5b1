/* Finds the place in the user's own text that an entry of the log is about. */
#pragma once

#include "server/compiler/ptx_lines.h"
#include "server/compiler/unit.h"

/* The same place in the unit; with no file if it is elsewhere, as in the toolkit. */
struct unit_place locate_own(const struct unit *unit, struct log_place place);

/* The entry's own place if that is in the unit, or else the nearest one that led to it. With no
 * file if nothing did. `lines` may be nullptr. */
struct unit_place locate_entry(const struct unit *unit, const struct ptx_lines *lines,
                               const struct log_entry *entry);

/* The #include that most likely brought in the toolkit's file at `path`. */
struct unit_place locate_include(const struct unit *unit, const char *path);
