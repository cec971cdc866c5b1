#include "tests/support/table_check.h"

#include <string.h>

#include "core/isa/formula.h"

struct checker {
    struct arena *arena;
    const char *name;
    const struct isa_form *form;
    string_vec faults;
};

static void require(struct checker *c, bool holds, const char *subject, const char *fault) {
    if (!holds)
        VEC_PUSH(c->arena, &c->faults,
                 arena_printf(c->arena, "%s: `%s` %s", c->name, subject ? subject : "", fault));
}

static void check_formula(struct checker *c, const char *formula) {
    require(c, !formula || isa_formula_is_valid(formula, c->form), formula,
            "is not a formula of this row");
}

static void check_targets(struct checker *c, const char *targets) {
    require(c, isa_parse_targets(targets) != 0, targets, "names no target");
}

static void check_values(struct checker *c, const char *values) {
    const char *rest = values ? values : "";
    struct isa_range range;
    while (isa_next_range(&rest, &range))
        require(c, range.step > 0 && range.first <= range.last, values, "has an empty range");
    require(c, *rest == '\0', values, "is not a list of values");
}

/* Whether `label` is that of a group with only words of this kind. */
static bool labels_group_of(const struct checker *c, const char *label, enum isa_word_kind kind) {
    const struct isa_group *group = isa_find_group(c->form, label);
    if (!group || (kind == WORD_TYPE && group->optional))
        return false;
    VEC_EACH (choice, &group->choices)
        if (choice->word->kind != kind)
            return false;
    return true;
}

static void check_space(struct checker *c, const char *space) {
    if (space)
        require(c, isa_find_space(space) != ISA_SPACE_NONE || labels_group_of(c, space, WORD_SPACE),
                space, "is not a state space");
}

static bool has_operand(const struct isa_pattern *patterns, const char *name) {
    PATTERN_EACH (pattern, patterns)
        if (pattern->kind == PATTERN_EITHER ? has_operand(pattern->members, name)
                                            : pattern->name && strcmp(pattern->name, name) == 0)
            return true;
    return false;
}

static void check_references(struct checker *c, const char *names) {
    string_vec each = isa_split(c->arena, names, " ");
    VEC_EACH (name, &each)
        require(c, has_operand(c->form->row->operands, *name), *name, "is not an operand");
}

/* A row that has a state space among its modifiers must not leave an address generic by accident.
 */
static bool has_default_space(const struct checker *c) {
    VEC_EACH (group, &c->form->groups)
        if (group->choices.items[0].word->kind == WORD_SPACE)
            return labels_group_of(c, "space", WORD_SPACE);
    return true;
}

static void check_address(struct checker *c, const struct isa_pattern *address, bool in_bracket) {
    bool in_tensor_memory = address->space && isa_find_space(address->space) == ISA_SPACE_TENSOR;
    const char *name = address->name;
    if (in_bracket || in_tensor_memory)
        require(c, !address->takes_offset, name, "is no plain byte address, so takes no offset");
    else
        require(c, address->takes_offset, name, "is a plain byte address, so takes an offset");
    require(c, address->space || has_default_space(c), name, "does not say its state space");
    require(c, !address->bytes != !address->sized_by, name, "needs one of `bytes` and `sized_by`");
    require(c, address->alignment || (address->bytes && strcmp(address->bytes, "0") != 0), name,
            "has no alignment");
    require(c, address->sized_by || !(address->aligned_by || address->unless), name,
            "refers to operands, but has no `sized_by`");
    check_references(c, address->sized_by);
    check_references(c, address->aligned_by);
    check_references(c, address->unless);
}

static void check_value(struct checker *c, const struct isa_pattern *value) {
    const char *type = value->type ? value->type : "type";
    require(c, isa_find_type(type) || labels_group_of(c, type, WORD_TYPE), type, "is not a type");
    require(c, value->access != ISA_NO_ACCESS, value->name, "is neither read nor written");
    require(c, value->access == ISA_READ || !(value->flags & (ISA_IMMEDIATE | ISA_SPECIAL)),
            value->name, "is written, so must be a register");
}

static void check_patterns(struct checker *c, const struct isa_pattern *patterns, bool in_bracket) {
    PATTERN_EACH (pattern, patterns) {
        const char *const formulas[] = {pattern->bits, pattern->at_most, pattern->count,
                                        pattern->when, pattern->bytes,   pattern->alignment,
                                        pattern->lanes};
        for (size_t i = 0; i < COUNT_OF(formulas); i++)
            check_formula(c, formulas[i]);
        check_targets(c, pattern->targets);
        check_values(c, pattern->values);
        check_space(c, pattern->space);
        if (pattern->kind == PATTERN_ADDRESS)
            check_address(c, pattern, in_bracket);
        else
            require(c, !pattern->takes_offset, pattern->name, "is no address, so takes no offset");
        if (pattern->kind == PATTERN_VALUE)
            check_value(c, pattern);
        check_patterns(c, pattern->members, in_bracket || pattern->kind == PATTERN_BRACKET);
    }
}

static void check_form(struct checker *c) {
    const struct isa_row *row = c->form->row;
    require(c, c->form->groups.count <= ISA_MAX_GROUPS, row->modifiers, "has too many groups");
    if (c->form->groups.count > ISA_MAX_GROUPS)
        return;
    check_targets(c, row->targets);
    VEC_EACH (group, &c->form->groups) {
        VEC_EACH (choice, &group->choices) {
            const char *word = choice->word->text;
            require(c, !strpbrk(word, "{}<>=;.,"), word, "is not a modifier");
            require(c, (choice->targets & c->form->targets) != 0, word, "is for no target");
        }
    }
    RULE_EACH (rule, row->rules) {
        check_formula(c, rule->when);
        check_formula(c, rule->needs);
        check_targets(c, rule->targets);
    }
    check_patterns(c, row->operands, false);
}

string_vec table_mistakes(struct arena *arena, const struct isa_grammar *grammar) {
    struct checker c = {.arena = arena};
    VEC_EACH (entry, &grammar->entries) {
        c.name = (*entry)->name;
        VEC_EACH (form, &(*entry)->forms) {
            c.form = form;
            check_form(&c);
        }
    }
    return c.faults;
}
