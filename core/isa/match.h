/* Fits the modifiers of an opcode to the groups of a form. */
#pragma once

#include "core/isa/grammar.h"

/* Leaves room for repeats, and for a word that a diagnostic tries out. */
enum { ISA_MAX_WORDS = ISA_MAX_GROUPS + 4 };

/* Modifiers in the order written. */
struct isa_words {
    const struct isa_word *items[ISA_MAX_WORDS];
    size_t count;
};

struct isa_match {
    const struct isa_form *form;
    const struct isa_choice *chosen[ISA_MAX_GROUPS]; /* for each group; nullptr if it is left out */
    target_set targets;
};

enum isa_leniency {
    MATCH_EXACT,
    MATCH_ANY_ORDER, /* the words may be out of order */
    MATCH_PARTIAL,   /* that, and groups may be missing; rules are not checked */
};

bool isa_match_form(const struct isa_form *form, const struct isa_words *words,
                    enum isa_leniency leniency, struct isa_match *match);

/* The first of the entry's forms that matches. */
bool isa_match_entry(const struct isa_entry *entry, const struct isa_words *words,
                     enum isa_leniency leniency, struct isa_match *match);

/* The word chosen from the group with that label; nullptr if there is none. */
const struct isa_word *isa_chosen(const struct isa_match *match, const char *label);

/* The match's words in the table's order. */
struct isa_words isa_match_words(const struct isa_match *match);

/* "ld.global.b32" */
const char *isa_spell(struct arena *arena, const struct isa_entry *entry,
                      const struct isa_words *words);
