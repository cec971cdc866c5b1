/* "Did you mean": offer each candidate, then read the closest. Start with `{.wanted = word}`. */
#pragma once

#include "core/base/diag.h"

struct suggestion {
    const char *wanted;
    const char *best; /* nullptr while nothing is close enough to be a slip of the hand */
    size_t distance;
};

void suggestion_offer(struct suggestion *suggestion, const char *candidate);

/* Gives `diag` the help "did you mean `best`?"; false if there is nothing to suggest. */
bool suggestion_help(const struct suggestion *suggestion, struct diags *diags, struct diag *diag);

/* Gives `diag` the closest of `choices` to `word` as its help, or else lists them all. */
void suggest_among(struct diags *diags, struct diag *diag, const char *word,
                   const char *const *choices, size_t count);

/* The index of `word` among `choices`; or `count`, after reporting it as an unknown `what`. */
size_t choose_word(struct diags *diags, enum diag_code code, struct place place, const char *what,
                   const char *word, const char *const *choices, size_t count);
