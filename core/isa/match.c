#include "core/isa/match.h"

#include <string.h>

#include "core/base/buf.h"
#include "core/isa/formula.h"

/* Puts `word` in the first free group from *group on that has it, and moves *group past that. */
static bool place_word(struct isa_match *match, const struct isa_word *word, size_t *group) {
    for (size_t g = *group; g < match->form->groups.count; g++) {
        if (match->chosen[g])
            continue;
        match->chosen[g] = isa_find_choice(&match->form->groups.items[g], word);
        if (match->chosen[g]) {
            *group = g + 1;
            return true;
        }
    }
    return false;
}

/* Returns how many words the leading groups took. */
static size_t place_leading_words(struct isa_match *match, const struct isa_words *words) {
    size_t taken = 0;
    for (size_t g = 0; g < match->form->leading_groups && taken < words->count; g++) {
        match->chosen[g] = isa_find_choice(&match->form->groups.items[g], words->items[taken]);
        taken += match->chosen[g] != nullptr;
    }
    return taken;
}

static bool is_harmless_repeat(const struct isa_words *words, size_t index) {
    for (size_t i = 0; i < index; i++)
        if (words->items[i] == words->items[index])
            return words->items[i]->may_repeat;
    return false;
}

static bool place_words(struct isa_match *match, const struct isa_words *words, bool in_order) {
    size_t next_group[WORD_KIND_COUNT] = {};
    size_t first_group = in_order ? match->form->leading_groups : 0;
    for (size_t i = in_order ? place_leading_words(match, words) : 0; i < words->count; i++) {
        const struct isa_word *word = words->items[i];
        size_t *group = &next_group[word->kind];
        if (!in_order || word->kind == WORD_FREE || *group < first_group)
            *group = first_group;
        if (!place_word(match, word, group) && !is_harmless_repeat(words, i))
            return false;
    }
    return true;
}

/* Checks that nothing is missing and that the rules hold, and works out the targets. */
static bool complete(struct isa_match *match) {
    const struct isa_form *form = match->form;
    for (size_t g = 0; g < form->groups.count; g++) {
        if (match->chosen[g])
            match->targets &= match->chosen[g]->targets;
        else if (!form->groups.items[g].optional)
            return false;
    }
    RULE_EACH (rule, form->row->rules) {
        if (!isa_evaluate(rule->when, match))
            continue;
        if (rule->needs && !isa_evaluate(rule->needs, match))
            return false;
        match->targets &= isa_parse_targets(rule->targets);
    }
    return match->targets != 0;
}

bool isa_match_form(const struct isa_form *form, const struct isa_words *words,
                    enum isa_leniency leniency, struct isa_match *match) {
    *match = (struct isa_match){.form = form, .targets = form->targets};
    return place_words(match, words, leniency == MATCH_EXACT) &&
           (leniency == MATCH_PARTIAL || complete(match));
}

bool isa_match_entry(const struct isa_entry *entry, const struct isa_words *words,
                     enum isa_leniency leniency, struct isa_match *match) {
    VEC_EACH (form, &entry->forms)
        if (isa_match_form(form, words, leniency, match))
            return true;
    return false;
}

const struct isa_word *isa_chosen(const struct isa_match *match, const char *label) {
    const struct isa_group *group = isa_find_group(match->form, label);
    const struct isa_choice *choice =
        group ? match->chosen[group - match->form->groups.items] : nullptr;
    return choice ? choice->word : nullptr;
}

struct isa_words isa_match_words(const struct isa_match *match) {
    struct isa_words words = {.count = 0};
    for (size_t g = 0; g < match->form->groups.count; g++)
        if (match->chosen[g])
            words.items[words.count++] = match->chosen[g]->word;
    return words;
}

const char *isa_spell(struct arena *arena, const struct isa_entry *entry,
                      const struct isa_words *words) {
    struct buf text = {.arena = arena};
    buf_puts(&text, entry->name);
    for (size_t i = 0; i < words->count; i++) {
        buf_putc(&text, '.');
        buf_puts(&text, words->items[i]->text);
    }
    return buf_text(&text);
}
