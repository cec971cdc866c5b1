#include "core/isa/grammar.h"

#include <string.h>

struct parser {
    struct arena *arena;
    struct isa_grammar *grammar;
    struct isa_entry *entry;
};

static bool is_among(const char *word, const char *list) {
    size_t length = strlen(word);
    for (const char *at = list; (at = strstr(at, word)); at += length)
        if ((at == list || at[-1] == ' ') && (at[length] == ' ' || at[length] == '\0'))
            return true;
    return false;
}

static enum isa_word_kind kind_of(const char *text) {
    if (isa_find_type(text))
        return WORD_TYPE;
    if (isa_find_space(text) != ISA_SPACE_NONE)
        return WORD_SPACE;
    if (is_among(text, "row col"))
        return WORD_LAYOUT;
    if (is_among(text, "and xor popc"))
        return WORD_OPERATION;
    return is_among(text, "b8x16 b6x16_p32 b4x16_p64") ? WORD_FORMAT : WORD_FREE;
}

static void add_choice(struct parser *parser, struct isa_group *group, const char *text,
                       target_set targets) {
    void **slot = map_slot(&parser->grammar->word_by_text, text);
    if (!*slot) {
        struct isa_word fresh = {
            .text = text,
            .kind = kind_of(text),
            .type = isa_find_type(text),
            .may_repeat = is_among(text, "sync uni approx cc sat satfinite relu NaN shiftamt")};
        *slot = arena_copy(parser->arena, &fresh, sizeof fresh);
    }
    const struct isa_word *word = *slot;
    if (!isa_entry_has_word(parser->entry, word))
        VEC_PUSH(parser->arena, &parser->entry->words, word);
    VEC_PUSH(parser->arena, &group->choices, (struct isa_choice){word, targets});
}

/* choice = text ["<" values ">" text] ["@" targets] */
static void parse_choice(struct parser *parser, struct isa_group *group, const char *text) {
    const char *at = strchr(text, '@');
    target_set targets = isa_parse_targets(at ? at + 1 : nullptr);
    string_vec words =
        isa_expand_range(parser->arena, arena_strndup(parser->arena, text, strcspn(text, "@")));
    VEC_EACH (word, &words)
        add_choice(parser, group, *word, targets);
}

/* group = choices | "{" choices "}";  choices = [label "="] choice {"|" choice} */
static struct isa_group parse_group(struct parser *parser, const char *text) {
    struct isa_group group = {.label = "", .optional = *text == '{'};
    text += group.optional;
    const char *equals = strchr(text, '=');
    if (equals) {
        group.label = arena_strndup(parser->arena, text, (size_t)(equals - text));
        text = equals + 1;
    }
    group.written = arena_strndup(parser->arena, text, strcspn(text, "}"));
    string_vec choices = isa_split(parser->arena, group.written, "|");
    VEC_EACH (choice, &choices)
        parse_choice(parser, &group, *choice);
    return group;
}

/* modifiers = [{group} ";"] {group} */
static struct isa_form parse_form(struct parser *parser, const struct isa_chapter *chapter,
                                  const struct isa_row *row) {
    struct isa_form form = {
        .row = row, .chapter = chapter, .targets = isa_parse_targets(row->targets)};
    string_vec pieces = isa_split(parser->arena, row->modifiers, " ");
    VEC_EACH (piece, &pieces) {
        if (strcmp(*piece, ";") == 0)
            form.leading_groups = form.groups.count;
        else
            VEC_PUSH(parser->arena, &form.groups, parse_group(parser, *piece));
    }
    return form;
}

static void parse_row(struct parser *parser, const struct isa_chapter *chapter,
                      const struct isa_row *row) {
    string_vec names = isa_split(parser->arena, row->name, " ");
    VEC_EACH (name, &names) {
        void **slot = map_slot(&parser->grammar->entry_by_name, *name);
        if (!*slot) {
            struct isa_entry fresh = {.name = *name};
            *slot = arena_copy(parser->arena, &fresh, sizeof fresh);
            VEC_PUSH(parser->arena, &parser->grammar->entries, *slot);
        }
        parser->entry = *slot;
        VEC_PUSH(parser->arena, &parser->entry->forms, parse_form(parser, chapter, row));
    }
}

static void add_special(struct parser *parser, const struct isa_special_row *row,
                        const char *name) {
    struct isa_type type = isa_find_type(row->type)->type;
    struct isa_special special = {name, type, row->least_bits ? row->least_bits : type.bits,
                                  isa_parse_targets(row->targets)};
    VEC_PUSH(parser->arena, &parser->grammar->specials, special);
}

static void parse_specials(struct parser *parser, const struct isa_special_row *row) {
    string_vec written = isa_split(parser->arena, row->names, " ");
    VEC_EACH (pattern, &written) {
        string_vec names = isa_expand_range(parser->arena, *pattern);
        VEC_EACH (name, &names) {
            if (!row->is_vector)
                add_special(parser, row, *name);
            for (const char *axis = "xyzw"; row->is_vector && *axis; axis++)
                add_special(parser, row, arena_printf(parser->arena, "%s.%c", *name, *axis));
        }
    }
}

const struct isa_grammar *isa_parse_table(struct arena *arena, const struct isa_table *table) {
    struct parser parser = {.arena = arena, .grammar = ARENA_NEW(arena, struct isa_grammar)};
    *parser.grammar = (struct isa_grammar){
        .table = table, .entry_by_name.arena = arena, .word_by_text.arena = arena};
    for (size_t c = 0; c < table->chapter_count; c++)
        for (size_t r = 0; r < table->chapters[c]->row_count; r++)
            parse_row(&parser, table->chapters[c], &table->chapters[c]->rows[r]);
    for (const struct isa_special_row *row = table->specials; row && row->names; row++)
        parse_specials(&parser, row);
    return parser.grammar;
}

const struct isa_group *isa_find_group(const struct isa_form *form, const char *label) {
    VEC_EACH (group, &form->groups)
        if (strcmp(group->label, label) == 0)
            return group;
    return nullptr;
}

const struct isa_choice *isa_find_choice(const struct isa_group *group,
                                         const struct isa_word *word) {
    VEC_EACH (choice, &group->choices)
        if (choice->word == word)
            return choice;
    return nullptr;
}

bool isa_entry_has_word(const struct isa_entry *entry, const struct isa_word *word) {
    VEC_EACH (each, &entry->words)
        if (*each == word)
            return true;
    return false;
}
