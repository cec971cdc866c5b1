/* Formulas are short, so they are evaluated as they are read. Both sides of every operator are,
 * which lets one evaluation find every mistake in a formula. */
#include "core/isa/formula.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

struct reader {
    const char *at;
    const struct isa_match *match;
    bool checking; /* also look for words that the form does not have */
    bool malformed;
};

struct name {
    const char *start;
    size_t length;
};

static int choice(struct reader *reader);

static bool in_name(char c) {
    return isalnum((unsigned char)c) || c == '_' || c == ':';
}

static bool accept(struct reader *reader, const char *token) {
    while (*reader->at == ' ')
        reader->at++;
    if (*reader->at != *token)
        return false;
    size_t length = strlen(token);
    if (strncmp(reader->at, token, length) != 0 || (in_name(*token) && in_name(reader->at[length])))
        return false;
    reader->at += length;
    return true;
}

static void expect(struct reader *reader, const char *token) {
    reader->malformed |= !accept(reader, token);
}

static struct name read_name(struct reader *reader) {
    struct name name = {.start = reader->at};
    while (in_name(*reader->at))
        reader->at++;
    name.length = (size_t)(reader->at - name.start);
    reader->malformed |= name.length == 0;
    return name;
}

static bool is(struct name name, const char *text) {
    return *text == *name.start && strncmp(text, name.start, name.length) == 0 &&
           text[name.length] == '\0';
}

static bool group_offers(const struct isa_group *group, struct name word) {
    VEC_EACH (each, &group->choices)
        if (is(word, each->word->text))
            return true;
    return false;
}

/* Whether `word` is written in the group `label`, or in any group if the label is empty. */
static bool is_written(struct reader *reader, struct name label, struct name word) {
    const struct isa_form *form = reader->match->form;
    bool known = !reader->checking;
    for (size_t g = 0; g < form->groups.count; g++) {
        const struct isa_group *group = &form->groups.items[g];
        const struct isa_choice *chosen = reader->match->chosen[g];
        if (label.length && !is(label, group->label))
            continue;
        if (chosen && (is(word, group->label) || is(word, chosen->word->text)))
            return true;
        known = known || is(word, group->label) || group_offers(group, word);
    }
    reader->malformed |= !known;
    return false;
}

/* words = word {"|" word} */
static bool any_written(struct reader *reader, struct name label) {
    bool written = false;
    do
        written |= is_written(reader, label, read_name(reader));
    while (accept(reader, "|"));
    return written;
}

static int first_number(const char *text) {
    text = text ? strpbrk(text, "0123456789") : nullptr;
    return text ? (int)strtol(text, nullptr, 10) : 1;
}

static int number_of(struct reader *reader, struct name label) {
    bool of_shape = is(label, "m") || is(label, "n") || is(label, "k");
    const struct isa_form *form = reader->match->form;
    for (size_t g = 0; g < form->groups.count; g++) {
        const char *candidate = form->groups.items[g].label;
        if (of_shape ? strcmp(candidate, "shape") != 0 : !is(label, candidate))
            continue;
        if (!reader->match->chosen[g])
            return 1;
        const struct isa_word *word = reader->match->chosen[g]->word;
        if (word->type)
            return (int)word->type->stored_bits;
        return first_number(of_shape ? strchr(word->text, *label.start) : word->text);
    }
    reader->malformed = true;
    return 1;
}

/* atom = "(" choice ")" | number | [label] "." words | label */
static int atom(struct reader *reader) {
    if (accept(reader, "(")) {
        int value = choice(reader);
        expect(reader, ")");
        return value;
    }
    if (accept(reader, "."))
        return any_written(reader, (struct name){.length = 0});
    struct name name = read_name(reader);
    if (isdigit((unsigned char)*name.start))
        return first_number(name.start);
    return accept(reader, ".") ? any_written(reader, name) : number_of(reader, name);
}

/* product = atom {("*" | "/") atom} */
static int product(struct reader *reader) {
    int value = atom(reader);
    for (;;) {
        if (accept(reader, "*")) {
            value *= atom(reader);
        } else if (accept(reader, "/")) {
            int divisor = atom(reader);
            value = divisor ? value / divisor : 0;
        } else {
            return value;
        }
    }
}

/* sum = product {("+" | "-") product} */
static int sum(struct reader *reader) {
    int value = product(reader);
    for (;;) {
        if (accept(reader, "+"))
            value += product(reader);
        else if (accept(reader, "-"))
            value -= product(reader);
        else
            return value;
    }
}

/* comparison = "not" comparison | sum [("==" | "!=" | "<=" | ">=" | "<" | ">") sum] */
static int comparison(struct reader *reader) {
    if (accept(reader, "not"))
        return !comparison(reader);
    int left = sum(reader);
    if (accept(reader, "=="))
        return left == sum(reader);
    if (accept(reader, "!="))
        return left != sum(reader);
    if (accept(reader, "<="))
        return left <= sum(reader);
    if (accept(reader, ">="))
        return left >= sum(reader);
    if (accept(reader, "<"))
        return left < sum(reader);
    return accept(reader, ">") ? left > sum(reader) : left;
}

/* conjunction = comparison {"and" comparison} */
static int conjunction(struct reader *reader) {
    int value = comparison(reader);
    while (accept(reader, "and"))
        value = comparison(reader) && value;
    return value;
}

/* choice = conjunction {"or" conjunction} ["?" choice ":" choice] */
static int choice(struct reader *reader) {
    int value = conjunction(reader);
    while (accept(reader, "or"))
        value = conjunction(reader) || value;
    if (!accept(reader, "?"))
        return value;
    int if_true = choice(reader);
    expect(reader, ":");
    int if_false = choice(reader);
    return value ? if_true : if_false;
}

int isa_evaluate(const char *formula, const struct isa_match *match) {
    return choice(&(struct reader){.at = formula, .match = match});
}

bool isa_formula_is_valid(const char *formula, const struct isa_form *form) {
    struct isa_match empty = {.form = form};
    struct reader reader = {.at = formula, .match = &empty, .checking = true};
    choice(&reader);
    return !reader.malformed && *reader.at == '\0';
}
