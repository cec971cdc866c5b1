#include "core/base/suggest.h"

#include <ctype.h>
#include <string.h>

#include "core/base/buf.h"

enum { LONGEST_WORD = 63 };

static size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

static bool same_letter(char a, char b) {
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Insertions, deletions, replacements and swaps of neighbours from `a` to `b`, ignoring case. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length) {
    size_t rows[3][LONGEST_WORD + 1] = {{0}};
    for (size_t j = 0; j <= b_length; j++)
        rows[0][j] = j;
    for (size_t i = 1; i <= a_length; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i + 2) % 3];
        const size_t *two_above = rows[(i + 1) % 3];
        row[0] = i;
        for (size_t j = 1; j <= b_length; j++) {
            row[j] = smaller(smaller(above[j], row[j - 1]) + 1,
                             above[j - 1] + !same_letter(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
                same_letter(a[i - 2], b[j - 1]))
                row[j] = smaller(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[a_length % 3][b_length];
}

void suggestion_offer(struct suggestion *suggestion, const char *candidate) {
    size_t wanted_length = strnlen(suggestion->wanted, LONGEST_WORD + 1);
    size_t length = strnlen(candidate, LONGEST_WORD + 1);
    size_t longer = wanted_length > length ? wanted_length : length;
    size_t allowed = (longer + 1) / 3;
    if (longer > LONGEST_WORD || longer - smaller(wanted_length, length) > allowed)
        return;
    size_t distance = edit_distance(suggestion->wanted, wanted_length, candidate, length);
    if (distance <= allowed && (!suggestion->best || distance < suggestion->distance)) {
        suggestion->best = candidate;
        suggestion->distance = distance;
    }
}

bool suggestion_help(const struct suggestion *suggestion, struct diags *diags, struct diag *diag) {
    if (suggestion->best)
        diag_help(diags, diag, "did you mean `%s`?", suggestion->best);
    return suggestion->best != nullptr;
}

void suggest_among(struct diags *diags, struct diag *diag, const char *word,
                   const char *const *choices, size_t count) {
    if (!diag)
        return;
    struct suggestion suggestion = {.wanted = word};
    for (size_t i = 0; i < count; i++)
        suggestion_offer(&suggestion, choices[i]);
    if (suggestion_help(&suggestion, diags, diag))
        return;
    struct buf list = {.arena = diags->arena};
    buf_list(&list, choices, count, "or");
    diag_help(diags, diag, "use %s", buf_text(&list));
}

size_t choose_word(struct diags *diags, enum diag_code code, struct place place, const char *what,
                   const char *word, const char *const *choices, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (strcmp(word, choices[i]) == 0)
            return i;
    }
    suggest_among(diags, diag_error(diags, code, place, "unknown %s `%.80s`", what, word), word,
                  choices, count);
    return count;
}
