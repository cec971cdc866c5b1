#include "server/compiler/pch/use.h"

#include "core/base/text.h"
#include "server/compiler/pch/outline.h"
#include "server/compiler/pch/split.h"

static bool is_a_retry(const struct recipe *recipe) {
    return recipe->reject_host_code || recipe->line_info || recipe->implicit.int64_is_long_long;
}

/* The file's path, and in *split how to use it; or nullptr. */
static const char *find_head(const struct unit *unit, const struct recipe *recipe, splitter *kind,
                             struct split *split) {
    *split = kind(unit, recipe, false);
    if (!split->head.files.count)
        return nullptr;
    struct split exact = split->proof.files.count ? kind(unit, recipe, true) : (struct split){};
    struct pch_recipes recipes = {split->proof, split->head, exact.head,
                                  .may_be_rare = kind == split_literal_head || is_a_retry(recipe)};
    bool is_exact = false;
    const char *path = unit->shelf->find(unit->shelf, &recipes, &is_exact);
    if (is_exact)
        *split = exact;
    return path;
}

/* One with no place may be about an option. */
static bool speaks_of_macros(const struct attempt *attempt) {
    VEC_EACH (entry, &attempt->entries) {
        if ((!entry->place.line && !entry->from_assembler) || strstr(entry->text, "macro"))
            return true;
    }
    return false;
}

/* False if the attempt may differ from one without the file. */
static bool try_head(const struct unit *unit, struct split *split, const char *path,
                     struct attempt *attempt) {
    struct arena *arena = unit->arena;
    VEC_PUSH(arena, &split->call.flags, arena_printf(arena, "--use-pch=%s", path));
    *attempt = attempt_call(arena, split->call);
    const char *notice = arena_printf(
        arena, "\"" UNIT_SOURCE_PATH "\": using precompiled header file \"%s\"\n", path);
    if (!strstr(attempt->log, notice)) {
        if (strstr(attempt->log, "precompiled header file"))
            unit->shelf->reject(unit->shelf);
        return false;
    }
    attempt->log = text_replace(arena, attempt->log, notice, "");
    return !attempt_lacked_resources(attempt) &&
           !(split->moves_macros && speaks_of_macros(attempt));
}

struct attempt pch_attempt(const struct unit *unit, const struct recipe *given) {
    struct outline outline = outline_unit(unit, given);
    struct recipe *recipe = arena_copy(unit->arena, given, sizeof *given);
    recipe->has_preface = outline.has_preface;
    recipe->preface_length = outline.length;
    splitter *const best_first[] = {split_literal_head, split_toolkit_head};
    const char *path = nullptr;
    struct split split;
    for (size_t i = 0; unit->shelf && !path && i < COUNT_OF(best_first); i++)
        path = find_head(unit, recipe, best_first[i], &split);
    struct attempt attempt;
    if (path && try_head(unit, &split, path, &attempt))
        return attempt;
    return attempt_call(unit->arena, recipe_plain_call(unit, recipe));
}
