/* The table with its modifiers parsed and its rows gathered by instruction name. */
#pragma once

#include "core/isa/notation.h"
#include "core/isa/table.h"

/* The most groups in a row, and so about the most modifiers on an instruction. */
enum { ISA_MAX_GROUPS = 16 };

/* Words of one kind keep their order among themselves. */
enum isa_word_kind {
    WORD_FREE,
    WORD_TYPE,
    WORD_SPACE,
    WORD_LAYOUT,
    WORD_OPERATION,
    WORD_FORMAT,
    WORD_KIND_COUNT
};

/* A modifier. Each exists once in a grammar, so equal words are equal pointers. */
struct isa_word {
    const char *text; /* without the dot */
    enum isa_word_kind kind;
    const struct isa_type_info *type; /* or nullptr */
    bool may_repeat;                  /* the assembler lets it be written again */
};

struct isa_choice {
    const struct isa_word *word;
    target_set targets;
};

struct isa_group {
    const char *label;   /* "" if it has none */
    const char *written; /* its words, as the table has them */
    bool optional;
    VEC(struct isa_choice) choices;
};

struct isa_form {
    const struct isa_row *row;
    const struct isa_chapter *chapter;
    target_set targets;
    VEC(struct isa_group) groups;
    size_t leading_groups; /* the first so many come first, and in order */
};

struct isa_entry {
    const char *name; /* "cp.async.bulk" */
    VEC(struct isa_form) forms;
    VEC(const struct isa_word *) words; /* of all its forms */
};

struct isa_grammar {
    const struct isa_table *table;
    VEC(struct isa_entry *) entries; /* in the table's order */
    struct map entry_by_name;
    struct map word_by_text;
    VEC(struct isa_special) specials;
};

const struct isa_grammar *isa_parse_table(struct arena *arena, const struct isa_table *table);

/* The whole instruction set. It is parsed at the first call, from any thread, and never freed. */
const struct isa_grammar *isa_grammar();

/* nullptr if the form has no group with that label. */
const struct isa_group *isa_find_group(const struct isa_form *form, const char *label);

/* nullptr if the group lacks the word. */
const struct isa_choice *isa_find_choice(const struct isa_group *group,
                                         const struct isa_word *word);

bool isa_entry_has_word(const struct isa_entry *entry, const struct isa_word *word);
