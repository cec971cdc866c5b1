/* Checks of a resolved instruction against the request's targets, constants and selectors. */
#include <inttypes.h>
#include <string.h>

#include "core/base/buf.h"
#include "core/isa/notation.h"

static target_set same_gpu(enum target target) {
    target_set set = 0;
    TARGET_EACH (each, TARGETS_ALL)
        if (target_info(each)->sm == target_info(target)->sm)
            set |= TARGET_BIT(each);
    return set;
}

static target_set same_family(enum target target) {
    target_set set = 0;
    TARGET_EACH (each, TARGETS_ALL)
        if (target_info(each)->sm / 10 == target_info(target)->sm / 10)
            set |= TARGET_BIT(each);
    return set;
}

static const char *target_names(struct arena *arena, target_set targets, const char *conjunction) {
    string_vec names = {};
    TARGET_EACH (each, targets)
        VEC_PUSH(arena, &names, target_info(each)->name);
    struct buf text = {.arena = arena};
    buf_list(&text, names.items, names.count, conjunction);
    return buf_text(&text);
}

/* A target that falls short may only lack its suffix, or be too old, or be of the wrong line. */
static const char *target_advice(struct arena *arena, enum target target, target_set supported) {
    const struct target_info *info = target_info(target);
    if (supported & same_gpu(target))
        return arena_printf(arena,
                            "use %s: the GPU has it, but code for %s must also run on others",
                            target_names(arena, supported & same_gpu(target), "or"), info->name);
    const char *needed = isa_describe_targets(arena, supported);
    if ((supported & ~TARGETS_FROM(target)) == 0)
        return arena_printf(arena, "sm_%d GPUs are too old for it; use %s", info->sm, needed);
    if (supported & same_family(target))
        return arena_printf(arena, "sm_%d GPUs lack it, whatever the suffix; use %s", info->sm,
                            needed);
    return arena_printf(arena, "the sm_%d family of GPUs lacks it, whatever the suffix",
                        info->sm / 10 * 10);
}

bool isa_check_targets(const char *what, target_set supported, target_set targets,
                       struct place place, struct diags *diags) {
    target_set lacking = targets & ~supported;
    if (!lacking)
        return true;
    struct arena *arena = diags->arena;
    struct map said = {.arena = arena};
    struct buf help = {.arena = arena};
    TARGET_EACH (each, lacking) {
        const char *advice = target_advice(arena, each, supported);
        if (map_add(&said, advice))
            buf_printf(&help, "%s%s", help.length ? "; " : "", advice);
    }
    struct diag *diag =
        diag_error(diags, DIAG_NEEDS_TARGET, place, "`%s` needs %s, not %s", what,
                   isa_describe_targets(arena, supported), target_names(arena, lacking, "or"));
    diag_help(diags, diag, "%s", buf_text(&help));
    return false;
}

static const char *describe_range(struct arena *arena, struct isa_range range) {
    if (range.first == range.last)
        return arena_printf(arena, "%" PRId64, range.first);
    const char *span = arena_printf(arena, "from %" PRId64 " to %" PRId64, range.first, range.last);
    return range.step == 1 ? span
                           : arena_printf(arena, "a multiple of %" PRId64 " %s", range.step, span);
}

bool isa_check_constant(const struct isa_instruction *instruction,
                        const struct isa_operand *operand, int64_t value, struct place place,
                        struct diags *diags) {
    if (!operand->values)
        return true;
    struct isa_range range;
    for (const char *values = operand->values; isa_next_range(&values, &range);)
        if (value >= range.first && value <= range.last && (value - range.first) % range.step == 0)
            return true;
    string_vec allowed = {};
    for (const char *values = operand->values; isa_next_range(&values, &range);)
        VEC_PUSH(diags->arena, &allowed, describe_range(diags->arena, range));
    struct buf text = {.arena = diags->arena};
    buf_list(&text, allowed.items, allowed.count, "or");
    bool is_size = operand->flags & ISA_SIZE;
    bool assembles = is_size && !(operand->flags & ISA_IMMEDIATE);
    (assembles ? diag_warning : diag_error)(diags, is_size ? DIAG_BAD_SIZE : DIAG_BAD_OPERAND,
                                            place, "operand `%s` of `%s` must be %s, not %" PRId64,
                                            operand->name, instruction->opcode, buf_text(&text),
                                            value);
    return assembles;
}

/* In `pattern`, "[0-3]" stands for one of those digits. */
static bool selector_matches(const char *pattern, const char *select) {
    for (; *pattern; select++) {
        bool is_range = *pattern == '[';
        if (is_range ? *select < pattern[1] || *select > pattern[3] : *select != *pattern)
            return false;
        pattern += is_range ? strlen("[0-3]") : 1;
    }
    return *select == '\0';
}

bool isa_check_selector(const struct isa_operand *operand, const char *select, struct place place,
                        struct diags *diags) {
    if (!operand->selectors) {
        if (select)
            diag_error(diags, DIAG_BAD_OPERAND, place, "operand `%s` takes no selector",
                       operand->name);
        return !select;
    }
    string_vec patterns = isa_split(diags->arena, operand->selectors, " ");
    string_vec allowed = {};
    VEC_EACH (pattern, &patterns) {
        bool is_none = strcmp(*pattern, "-") == 0;
        if (is_none ? !select : select && selector_matches(*pattern, select))
            return true;
        if (!is_none)
            VEC_PUSH(diags->arena, &allowed, *pattern);
    }
    struct buf text = {.arena = diags->arena};
    buf_list(&text, allowed.items, allowed.count, "or");
    diag_error(diags, DIAG_BAD_OPERAND, place, "the selector of operand `%s` must be %s",
               operand->name, buf_text(&text));
    return false;
}
