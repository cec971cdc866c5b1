/* Which precompiled headers exist, which to build next and which to drop. */
#pragma once

#include "server/ipc/messages.h"

struct pch_totals {
    size_t files;
    size_t bytes;
    size_t building;
    size_t uses;
};

/* With a nullptr `folder`, nothing is ever precompiled. */
void pch_store_init(const char *folder, size_t budget_bytes);
void pch_store_stop();

/* Takes a compiler's struct pch_report. What it missed gets built, and a file that did not work is
 * dropped, to be built again when next missed. Never waits. */
void pch_store_note(struct slice report);

struct pch_totals pch_store_totals();
