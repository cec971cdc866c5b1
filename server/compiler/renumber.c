#include "server/compiler/renumber.h"

#include "core/base/text.h"

/* What two compiles say alike of one fault. A number in its text may be a line's. */
static const char *likeness(struct arena *arena, const struct log_entry *entry) {
    return arena_printf(arena, "%d %u %.*s\n%s", (int)entry->severity, entry->place.byte,
                        (int)strcspn(entry->text, "0123456789"), entry->text,
                        entry->excerpt ? entry->excerpt : "");
}

/* Of the first line that reads as the entry quotes it; or unknown. */
static struct log_place place_by_excerpt(const struct unit *unit, const struct log_entry *entry) {
    for (size_t i = 0; entry->excerpt && i < unit->file_count; i++) {
        const struct unit_file *file = &unit->files[i];
        const char *found = strstr(file->text, entry->excerpt);
        if (found)
            return (struct log_place){file->path,
                                      unit_place_at(file, (size_t)(found - file->text)).line,
                                      entry->place.byte};
    }
    return (struct log_place){};
}

log_entries renumber_entries(const struct unit *unit, const log_entries *said,
                             const log_entries *real) {
    struct arena *arena = unit->arena;
    struct twin {
        const struct log_entry *entry;
        struct twin *next;
    } *twins = ARENA_ARRAY(arena, struct twin, real->count);
    struct map first_twin = {.arena = arena};
    for (size_t i = real->count; i--;) {
        void **slot = map_slot(&first_twin, likeness(arena, &real->items[i]));
        twins[i] = (struct twin){&real->items[i], *slot};
        *slot = &twins[i];
    }
    log_entries placed = {};
    VEC_EACH (entry, said) {
        if (entry->from_assembler)
            continue;
        void **slot = map_slot(&first_twin, likeness(arena, entry));
        struct twin *twin = *slot;
        struct log_entry moved = twin ? *twin->entry : *entry;
        if (twin)
            *slot = twin->next;
        else
            moved.place = place_by_excerpt(unit, entry);
        VEC_PUSH(arena, &placed, moved);
    }
    return placed;
}
