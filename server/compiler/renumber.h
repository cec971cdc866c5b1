/* NVRTC gives places as #line has them. A second compile with every #line left out has the real
 * ones, but another __LINE__ and __FILE__, and so perhaps other errors. */
#pragma once

#include "server/compiler/log.h"
#include "server/compiler/unit.h"

/* The front end's entries of `said`, at the places that `real` has for them. */
log_entries renumber_entries(const struct unit *unit, const log_entries *said,
                             const log_entries *real);
