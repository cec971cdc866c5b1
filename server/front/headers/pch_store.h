/* Which precompiled headers exist, which to build next and which to drop. */
#pragma once

#include "server/ipc/messages.h"

struct pch_totals {
    size_t files;
    size_t bytes;
    size_t building;
    size_t uses;
};

/* With a NULL `folder`, nothing is ever precompiled. */
void pch_store_init(const char *folder, size_t budget_bytes);
void pch_store_stop(void);

/* Puts a header that is ready into the order, with a path that is valid until the next call, and
 * returns its serial number. Or returns 0, after seeing to it that one gets built. Never waits. */
uint64_t pch_store_choose(const struct recipes *recipes, struct compile_order *order);

/* That file did not work. It is built again when next asked for. */
void pch_store_discard(uint64_t serial);

struct pch_totals pch_store_totals(void);
