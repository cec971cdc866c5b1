#include "server/worker/runnable.h"

void runnable_codec(struct wire *wire, void *message) {
    struct runnable *runnable = message;
    wire_text(wire, &runnable->ptx);
    WIRE_VEC(wire, &runnable->functions);
    VEC_EACH (function, &runnable->functions) {
        wire_text(wire, &function->name);
        wire_text(wire, &function->symbol);
        wire_number(wire, &function->shared_bytes);
    }
}

entry_vec runnable_entries(const struct runnable *runnable, const struct ptx_module *module) {
    entry_vec declared = entries_of_module(module);
    struct map by_symbol = {.arena = module->arena};
    VEC_EACH (entry, &declared)
        *map_slot(&by_symbol, entry->symbol) = entry;
    entry_vec entries = {};
    VEC_EACH (function, &runnable->functions) {
        struct entry *entry = map_get(&by_symbol, function->symbol);
        if (!entry)
            continue;
        entry->name = function->name;
        entry->static_shared_bytes = function->shared_bytes;
        VEC_PUSH(module->arena, &entries, *entry);
    }
    return entries;
}
