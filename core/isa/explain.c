/* Says what is wrong with an opcode that does not resolve. The table holds no messages: this file
 * tries small repairs (reorder, add a word, replace one, drop one) and reports those that work. */
#include <string.h>

#include "core/base/buf.h"
#include "core/base/limits.h"
#include "core/base/suggest.h"
#include "core/isa/opcode.h"

struct explainer {
    const struct isa_opcode *opcode;
    const struct isa_entry *entry;
    struct diags *diags;
    struct arena *arena;
};

static const char *control_flow_advice(const char *name) {
    if (strcmp(name, "bra") == 0 || strcmp(name, "brx") == 0)
        return "use the `if`, `while`, `for` and `jump` statements";
    if (strcmp(name, "call") == 0)
        return "use the `call` statement, with a function of the `prelude`";
    return strcmp(name, "ret") == 0 ? "use the statement {\"jump\": \"return\"}" : nullptr;
}

static size_t count_parts(const char *name) {
    size_t count = 1;
    for (; *name; name++)
        count += *name == '.';
    return count;
}

/* The name, of more than `parts` parts, that the start of the opcode is closest to; or nullptr. */
static const char *closest_name(struct arena *arena, const struct isa_opcode *opcode,
                                size_t parts) {
    struct suggestion best = {.best = nullptr};
    for (size_t count = ISA_MAX_NAME_PARTS; count > parts; count--) {
        struct suggestion suggestion = {.wanted = isa_join_parts(arena, opcode, count)};
        VEC_EACH (entry, &isa_grammar()->entries)
            if (count_parts((*entry)->name) == count)
                suggestion_offer(&suggestion, (*entry)->name);
        if (suggestion.best && (!best.best || suggestion.distance < best.distance))
            best = suggestion;
    }
    return best.best;
}

/* What follows `prefix` and a dot in the names of instructions, up to the next dot. */
static string_vec continuations(struct arena *arena, const char *prefix) {
    string_vec parts = {};
    struct map seen = {.arena = arena};
    size_t length = strlen(prefix);
    VEC_EACH (entry, &isa_grammar()->entries) {
        const char *name = (*entry)->name;
        if (strncmp(name, prefix, length) != 0 || name[length] != '.')
            continue;
        const char *part = arena_strndup(arena, name + length, 1 + strcspn(name + length + 1, "."));
        if (map_add(&seen, part))
            VEC_PUSH(arena, &parts, part);
    }
    return parts;
}

static const char *one_of(struct arena *arena, string_vec choices) {
    struct buf text = {.arena = arena};
    buf_list(&text, choices.items, choices.count, "or");
    return buf_text(&text);
}

/* A search for advice that nobody will read would let a request of many faults cost too much. */
static bool reported_without_advice(const struct isa_opcode *opcode, enum diag_code code,
                                    struct diags *diags) {
    if (diags->errors < LIMIT_DIAGNOSTICS)
        return false;
    diag_error(diags, code, opcode->parts.items[0].place, "`%s` is not an instruction",
               isa_join_parts(diags->arena, opcode, opcode->parts.count));
    return true;
}

void isa_explain_name(const struct isa_opcode *opcode, struct diags *diags) {
    if (reported_without_advice(opcode, DIAG_UNKNOWN_INSTRUCTION, diags))
        return;
    struct arena *arena = diags->arena;
    const struct isa_part *first = &opcode->parts.items[0];
    const char *advice = control_flow_advice(first->text);
    if (advice) {
        struct diag *diag = diag_error(diags, DIAG_UNKNOWN_INSTRUCTION, first->place,
                                       "`%s` is control flow, which statements do", first->text);
        diag_help(diags, diag, "%s", advice);
        return;
    }
    size_t known = 0;
    while (known < opcode->parts.count &&
           continuations(arena, isa_join_parts(arena, opcode, known + 1)).count)
        known++;
    struct diag *diag =
        diag_error(diags, DIAG_UNKNOWN_INSTRUCTION, first->place, "there is no instruction `%s`",
                   isa_join_parts(arena, opcode, known + 1));
    const char *closest = closest_name(arena, opcode, known);
    const char *prefix = isa_join_parts(arena, opcode, known);
    if (closest)
        diag_help(diags, diag, "did you mean `%s`?", closest);
    else if (known)
        diag_help(diags, diag, "`%s` goes on with %s", prefix,
                  one_of(arena, continuations(arena, prefix)));
    else
        diag_help(diags, diag, "GET /instructions lists them all");
}

static struct isa_words without(struct isa_words words, size_t index) {
    for (words.count--; index < words.count; index++)
        words.items[index] = words.items[index + 1];
    return words;
}

static struct isa_words with(struct isa_words words, size_t index, const struct isa_word *word) {
    for (size_t i = words.count++; i > index; i--)
        words.items[i] = words.items[i - 1];
    words.items[index] = word;
    return words;
}

static bool fits(const struct explainer *e, struct isa_words words, enum isa_leniency leniency) {
    struct isa_match match;
    return isa_match_entry(e->entry, &words, leniency, &match);
}

static bool contains(const struct isa_words *words, const struct isa_word *word) {
    for (size_t i = 0; i < words->count; i++)
        if (words->items[i] == word)
            return true;
    return false;
}

static const char *dotted(const struct explainer *e, const struct isa_word *word) {
    return arena_printf(e->arena, ".%s", word->text);
}

/* The words that make `words` fit when put in at a position from `first` to `last`. */
static string_vec insertions(const struct explainer *e, struct isa_words words, size_t first,
                             size_t last, enum isa_leniency leniency) {
    string_vec found = {};
    VEC_EACH (word, &e->entry->words) {
        if (((*word)->may_repeat && contains(&words, *word)) ||
            !fits(e, with(words, first, *word), MATCH_PARTIAL))
            continue;
        size_t at = first;
        while (at <= last && !fits(e, with(words, at, *word), leniency))
            at++;
        if (at <= last)
            VEC_PUSH(e->arena, &found, dotted(e, *word));
    }
    return found;
}

static const struct isa_part *part_of(const struct explainer *e, size_t index) {
    return &e->opcode->parts.items[e->opcode->name_parts + index];
}

/* The words that could stand at `index`, given the other words that the entry has. */
static string_vec open_choices(const struct explainer *e, size_t index) {
    struct isa_words others = {.count = 0};
    size_t at = 0;
    for (size_t i = 0; i < e->opcode->words.count; i++) {
        if (i == index)
            at = others.count;
        else if (e->opcode->words.items[i])
            others.items[others.count++] = e->opcode->words.items[i];
    }
    string_vec choices = insertions(e, others, at, at, MATCH_EXACT);
    return choices.count ? choices : insertions(e, others, at, at, MATCH_PARTIAL);
}

static void offer_all(struct suggestion *suggestion, string_vec candidates) {
    VEC_EACH (candidate, &candidates)
        suggestion_offer(suggestion, *candidate);
}

/* A word may be meant as part of a longer name, as in `st.weak.async`. */
static const char *longer_name(const struct explainer *e, const char *dotted_word) {
    struct suggestion suggestion = {.wanted = dotted_word};
    offer_all(&suggestion, continuations(e->arena, e->entry->name));
    return suggestion.best ? arena_printf(e->arena, "%s%s", e->entry->name, suggestion.best)
                           : nullptr;
}

/* False if the other words are not worth a look, being those of another instruction. */
static bool explain_unknown_word(const struct explainer *e, size_t index) {
    const struct isa_part *part = part_of(e, index);
    string_vec choices = open_choices(e, index);
    struct suggestion suggestion = {.wanted = arena_printf(e->arena, ".%s", part->text)};
    offer_all(&suggestion, choices);
    const char *name = suggestion.best ? nullptr : longer_name(e, suggestion.wanted);
    struct diag *diag = diag_error(e->diags, DIAG_BAD_MODIFIER, part->place,
                                   "`%s` has no modifier `%s`", e->entry->name, suggestion.wanted);
    if (name)
        diag_help(e->diags, diag,
                  "did you mean the instruction `%s`? Its name comes first, in one piece", name);
    else if (suggestion.best)
        diag_help(e->diags, diag, "did you mean `%s`? It can be %s", suggestion.best,
                  one_of(e->arena, choices));
    else if (choices.count)
        diag_help(e->diags, diag, "it can be %s", one_of(e->arena, choices));
    else
        diag_help(e->diags, diag, "leave it out");
    return !name;
}

static bool explain_unknown_words(const struct explainer *e) {
    const struct isa_words *words = &e->opcode->words;
    for (size_t i = 0; i < words->count; i++)
        if (!words->items[i] && !explain_unknown_word(e, i))
            break;
    return contains(words, nullptr);
}

static bool explain_order(const struct explainer *e) {
    struct isa_match match;
    if (!isa_match_entry(e->entry, &e->opcode->words, MATCH_ANY_ORDER, &match))
        return false;
    struct isa_words ordered = isa_match_words(&match);
    size_t first = 0;
    while (first + 1 < ordered.count && ordered.items[first] == e->opcode->words.items[first])
        first++;
    struct diag *diag = diag_error(e->diags, DIAG_BAD_MODIFIER, part_of(e, first)->place,
                                   "the modifiers of `%s` are out of order", e->entry->name);
    diag_help(e->diags, diag, "did you mean `%s`?", isa_spell(e->arena, e->entry, &ordered));
    return true;
}

static void report_missing(const struct explainer *e, const char *what, const char *choices) {
    const struct isa_opcode *opcode = e->opcode;
    struct diag *diag =
        diag_error(e->diags, DIAG_BAD_MODIFIER, opcode->parts.items[opcode->parts.count - 1].place,
                   "`%s` lacks %s", isa_spell(e->arena, e->entry, &opcode->words), what);
    diag_help(e->diags, diag, "add %s", choices);
}

static bool explain_one_missing(const struct explainer *e) {
    string_vec choices = insertions(e, e->opcode->words, 0, e->opcode->words.count, MATCH_EXACT);
    if (choices.count)
        report_missing(e, "a modifier", one_of(e->arena, choices));
    return choices.count > 0;
}

/* Lists the groups that the nearest form still needs, if the words are a part of any. */
static bool explain_several_missing(const struct explainer *e) {
    string_vec fewest = {};
    VEC_EACH (form, &e->entry->forms) {
        struct isa_match match;
        if (!isa_match_form(form, &e->opcode->words, MATCH_PARTIAL, &match))
            continue;
        string_vec missing = {};
        for (size_t g = 0; g < form->groups.count; g++) {
            if (match.chosen[g] || form->groups.items[g].optional)
                continue;
            string_vec choices = {};
            VEC_EACH (choice, &form->groups.items[g].choices)
                VEC_PUSH(e->arena, &choices, dotted(e, choice->word));
            VEC_PUSH(e->arena, &missing, one_of(e->arena, choices));
        }
        if (missing.count && (!fewest.count || missing.count < fewest.count))
            fewest = missing;
    }
    struct buf help = {.arena = e->arena};
    VEC_EACH (choices, &fewest)
        buf_printf(&help, "%s%s", help.length ? "; and " : "", *choices);
    if (fewest.count)
        report_missing(e, "modifiers", buf_text(&help));
    return fewest.count > 0;
}

static bool share_a_group(const struct explainer *e, const struct isa_word *a,
                          const struct isa_word *b) {
    VEC_EACH (form, &e->entry->forms)
        VEC_EACH (group, &form->groups)
            if (isa_find_choice(group, a) && isa_find_choice(group, b))
                return true;
    return false;
}

/* How to mend the opcode by changing the word at `index` alone; nullptr if that won't do. */
static const char *repair_at(const struct explainer *e, size_t index, enum isa_leniency leniency) {
    const struct isa_word *word = e->opcode->words.items[index];
    struct isa_words others = without(e->opcode->words, index);
    bool can_go = fits(e, others, leniency);
    string_vec choices = {};
    VEC_EACH (other, &e->entry->words)
        if (*other != word && (!can_go || share_a_group(e, word, *other)) &&
            fits(e, with(others, index, *other), leniency))
            VEC_PUSH(e->arena, &choices, dotted(e, *other));
    if (!choices.count)
        return can_go ? arena_printf(e->arena, "leave `.%s` out", word->text) : nullptr;
    return arena_printf(e->arena,
                        can_go ? "leave `.%s` out or change it to %s" : "change `.%s` to %s",
                        word->text, one_of(e->arena, choices));
}

static bool explain_repeat(const struct explainer *e) {
    for (size_t i = e->opcode->words.count; i-- > 0;) {
        struct isa_words others = without(e->opcode->words, i);
        if (contains(&others, e->opcode->words.items[i]) && fits(e, others, MATCH_EXACT)) {
            diag_error(e->diags, DIAG_BAD_MODIFIER, part_of(e, i)->place,
                       "`.%s` is written once too often", part_of(e, i)->text);
            return true;
        }
    }
    return false;
}

/* Blames the last word that can be mended, and names the others that can as its rivals. */
static bool explain_conflict(const struct explainer *e, enum isa_leniency leniency) {
    const struct isa_part *culprit = nullptr;
    string_vec rivals = {};
    struct buf help = {.arena = e->arena};
    for (size_t i = e->opcode->words.count; i-- > 0;) {
        const char *repair = repair_at(e, i, leniency);
        if (!repair || (culprit && strcmp(culprit->text, part_of(e, i)->text) == 0))
            continue;
        buf_printf(&help, "%s%s", culprit ? "; or " : "", repair);
        if (culprit)
            VEC_PUSH(e->arena, &rivals, arena_printf(e->arena, "`.%s`", part_of(e, i)->text));
        else
            culprit = part_of(e, i);
    }
    if (!culprit)
        return false;
    struct buf others = {.arena = e->arena};
    buf_list(&others, rivals.items, rivals.count, "and");
    struct diag *diag = diag_error(
        e->diags, DIAG_BAD_MODIFIER, culprit->place, "in `%s`, `.%s` does not go with %s",
        e->entry->name, culprit->text, rivals.count ? buf_text(&others) : "the other modifiers");
    diag_help(e->diags, diag, "%s", buf_text(&help));
    return true;
}

void isa_explain_modifiers(const struct isa_opcode *opcode, struct diags *diags) {
    const struct explainer e = {opcode, opcode->entry, diags, diags->arena};
    if (reported_without_advice(opcode, DIAG_BAD_MODIFIER, diags) || explain_unknown_words(&e) ||
        explain_order(&e) || explain_repeat(&e) || explain_one_missing(&e) ||
        explain_conflict(&e, MATCH_EXACT) || explain_several_missing(&e) ||
        (!fits(&e, opcode->words, MATCH_PARTIAL) && explain_conflict(&e, MATCH_PARTIAL)))
        return;
    struct diag *diag =
        diag_error(diags, DIAG_BAD_MODIFIER, opcode->parts.items[opcode->parts.count - 1].place,
                   "no form of `%s` has these modifiers together", e.entry->name);
    diag_help(diags, diag, "GET /instructions/%s lists its forms", e.entry->name);
}
