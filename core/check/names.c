/* Which symbol a name means. A declaration hides any earlier one until its block ends. */
#include <string.h>

#include "core/base/limits.h"
#include "core/base/suggest.h"
#include "core/check/checker.h"
#include "core/syntax/lexer.h"

/* How many of the latest declarations a misspelt name is compared with. */
enum { MOST_CANDIDATES = 1000 };

bool check_name(struct checker *checker, struct ast_text name) {
    if (!name.text)
        return false;
    if (strlen(name.text) > LIMIT_NAME_LENGTH)
        diag_error(checker->diags, DIAG_TOO_COMPLEX, name.place,
                   "a name may have %d characters (limit `name_length`)", LIMIT_NAME_LENGTH);
    else if (strcmp(name.text, "_") == 0)
        diag_error(checker->diags, DIAG_SYNTAX, name.place,
                   "`_` is an instruction's sink, not a name");
    else if (!is_identifier(name.text))
        diag_help(
            checker->diags,
            diag_error(checker->diags, DIAG_SYNTAX, name.place, "`%s` is not a name", name.text),
            "a name has ASCII letters, digits and `_`, and does not start with a digit");
    else
        return true;
    return false;
}

struct symbol *check_new_symbol(struct checker *checker, enum symbol_kind kind,
                                struct ast_text name, enum dtype type) {
    return symbol_new(checker->kernel, kind, check_name(checker, name) ? name.text : "?", type,
                      name.place);
}

void check_declare(struct checker *checker, struct symbol *symbol) {
    void **slot = map_slot(&checker->names, symbol->name);
    VEC_PUSH(checker->arena, &checker->bindings, (struct binding){symbol, *slot});
    *slot = symbol;
}

void check_declare_once(struct checker *checker, struct symbol *symbol, size_t first) {
    const struct symbol *earlier = map_get(&checker->names, symbol->name);
    if (earlier && is_identifier(symbol->name) && first < checker->bindings.count &&
        earlier->id >= checker->bindings.items[first].symbol->id)
        diag_error(checker->diags, DIAG_DUPLICATE_NAME, symbol->place, "`%s` is declared twice",
                   symbol->name);
    check_declare(checker, symbol);
}

void check_forget(struct checker *checker, size_t first) {
    while (checker->bindings.count > first) {
        struct binding last = checker->bindings.items[--checker->bindings.count];
        *map_slot(&checker->names, last.symbol->name) = last.hidden;
    }
}

static void report_unknown(struct checker *checker, const char *name, struct place place) {
    struct diag *diag =
        diag_error(checker->diags, DIAG_UNKNOWN_NAME, place, "`%s` is not declared here", name);
    if (!diag)
        return;
    struct suggestion closest = {.wanted = name};
    size_t count = checker->bindings.count;
    for (size_t i = count; i-- > 0 && count - i <= MOST_CANDIDATES;)
        suggestion_offer(&closest, checker->bindings.items[i].symbol->name);
    suggestion_offer(&closest, "true");
    suggestion_offer(&closest, "false");
    suggestion_help(&closest, checker->diags, diag);
}

struct symbol *check_lookup(struct checker *checker, const char *name, struct place place) {
    const char *dot = strchr(name, '.');
    const struct symbol *hider =
        dot ? map_get_bytes(&checker->names, name, (size_t)(dot - name)) : nullptr;
    if (hider) {
        diag_error(checker->diags, DIAG_UNKNOWN_NAME, place,
                   "`%s` is declared by this kernel, and has no `%s`", hider->name, dot);
        return nullptr;
    }
    struct symbol *symbol = map_get(&checker->names, name);
    if (!symbol)
        report_unknown(checker, name, place);
    return symbol;
}
