#include "protocol/instructions.h"

#include "core/base/suggest.h"
#include "core/base/text.h"
#include "core/isa/syntax.h"

static json_t *set_if(json_t *object, const char *key, bool holds) {
    if (holds)
        json_object_set_new(object, key, json_true());
    return object;
}

static json_t *target_list(target_set targets) {
    json_t *list = json_array();
    TARGET_EACH (each, targets)
        json_array_append_new(list, json_string(target_info(each)->name));
    return list;
}

/* Says nothing where a part is not narrower than the whole. */
static json_t *set_targets(json_t *object, target_set part, target_set whole) {
    if (whole & ~part)
        json_object_set_new(object, "targets", target_list(part & whole));
    return object;
}

static json_t *describe_groups(const struct isa_form *form) {
    json_t *groups = json_array();
    VEC_EACH (group, &form->groups) {
        json_t *choices = json_array();
        json_t *limited = json_object();
        VEC_EACH (choice, &group->choices) {
            json_array_append_new(choices, json_string(choice->word->text));
            if (form->targets & ~choice->targets)
                json_object_set_new(limited, choice->word->text,
                                    target_list(form->targets & choice->targets));
        }
        json_t *described =
            json_pack("{s:s*, s:b, s:o, s:o}", "name", *group->label ? group->label : nullptr,
                      "optional", group->optional, "choices", choices, "targets", limited);
        json_array_append_new(groups,
                              set_if(described, "leading",
                                     (size_t)(group - form->groups.items) < form->leading_groups));
    }
    return groups;
}

static json_t *describe_rules(const struct isa_form *form) {
    json_t *rules = json_array();
    RULE_EACH (rule, form->row->rules)
        json_array_append_new(
            rules, set_targets(json_pack("{s:s, s:s*}", "when", rule->when, "needs", rule->needs),
                               isa_parse_targets(rule->targets), form->targets));
    return rules;
}

static json_t *describe_operands(const struct isa_form *form, const struct isa_pattern *patterns);

static const char *const access_names[] = {[ISA_NO_ACCESS] = "none",
                                           [ISA_READ] = "read",
                                           [ISA_WRITE] = "write",
                                           [ISA_READ_WRITE] = "read-write"};

static json_t *describe_value(const struct isa_pattern *value) {
    json_t *described = json_pack(
        "{s:s, s:s, s:s, s:s, s:s*, s:s*, s:s*, s:s*, s:s*, s:s*}", "name", value->name, "kind",
        "value", "access", access_names[value->access], "type", value->type ? value->type : "type",
        "bits", value->bits, "count", value->count, "values", value->values, "at_most",
        value->at_most, "selectors", value->selectors, "space", value->space);
    described = set_if(described, "fragment", value->fragment);
    described = set_if(described, "immediate", value->flags & ISA_IMMEDIATE);
    described = set_if(described, "wider", value->flags & ISA_WIDER);
    described = set_if(described, "sink", value->flags & ISA_SINK);
    described = set_if(described, "special", value->flags & ISA_SPECIAL);
    return set_if(described, "async", value->flags & ISA_ASYNC);
}

static json_t *describe_address(const struct isa_form *form, const struct isa_pattern *address) {
    const char *default_space = isa_find_group(form, "space") ? "space" : "generic";
    return json_pack("{s:s, s:s, s:s, s:s, s:b, s:s*, s:s*, s:s, s:s*}", "name", address->name,
                     "kind", "address", "access", access_names[address->access], "space",
                     address->space ? address->space : default_space, "takes_offset",
                     address->takes_offset, "bytes", address->bytes, "sized_by", address->sized_by,
                     "alignment", address->alignment ? address->alignment : address->bytes, "lanes",
                     address->lanes);
}

static json_t *describe_operand(const struct isa_form *form, const struct isa_pattern *pattern) {
    static const char *const kinds[] = {[PATTERN_VECTOR] = "vector",
                                        [PATTERN_PAIR] = "pair",
                                        [PATTERN_BRACKET] = "bracket",
                                        [PATTERN_EITHER] = "either"};
    if (pattern->kind == PATTERN_VALUE)
        return describe_value(pattern);
    if (pattern->kind == PATTERN_ADDRESS)
        return describe_address(form, pattern);
    return json_pack("{s:s*, s:s, s:o}", "name", pattern->name, "kind", kinds[pattern->kind],
                     "members", describe_operands(form, pattern->members));
}

static json_t *describe_operands(const struct isa_form *form, const struct isa_pattern *patterns) {
    json_t *operands = json_array();
    PATTERN_EACH (pattern, patterns) {
        json_t *operand = set_if(describe_operand(form, pattern), "optional", pattern->optional);
        if (pattern->when)
            json_object_set_new(operand, "when", json_string(pattern->when));
        json_array_append_new(
            operands, set_targets(operand, isa_parse_targets(pattern->targets), form->targets));
    }
    return operands;
}

static target_set entry_targets(const struct isa_entry *entry) {
    target_set targets = 0;
    VEC_EACH (form, &entry->forms)
        targets |= form->targets;
    return targets;
}

static json_t *syntax_of(struct arena *arena, const struct isa_entry *entry,
                         const struct isa_form *form) {
    return json_sprintf("%s%s", entry->name, isa_write_syntax(arena, form));
}

static json_t *special_registers() {
    json_t *list = json_array();
    VEC_EACH (special, &isa_grammar()->specials)
        json_array_append_new(list, json_pack("{s:s, s:s, s:o}", "name", special->name, "type",
                                              special->type.name, "targets",
                                              target_list(special->targets)));
    return list;
}

json_t *instructions_list(struct arena *arena) {
    json_t *list = json_array();
    VEC_EACH (each, &isa_grammar()->entries) {
        const struct isa_entry *entry = *each;
        json_t *syntax = json_array();
        VEC_EACH (form, &entry->forms)
            json_array_append_new(syntax, syntax_of(arena, entry, form));
        json_array_append_new(list,
                              json_pack("{s:s, s:s, s:o, s:o}", "name", entry->name, "chapter",
                                        entry->forms.items[0].chapter->title, "syntax", syntax,
                                        "targets", target_list(entry_targets(entry))));
    }
    return json_pack("{s:o, s:o}", "instructions", list, "special_registers", special_registers());
}

static void report_unknown(const char *name, struct diags *diags) {
    struct suggestion suggestion = {.wanted = name};
    VEC_EACH (entry, &isa_grammar()->entries)
        suggestion_offer(&suggestion, (*entry)->name);
    struct diag *diag = diag_error(diags, DIAG_UNKNOWN_INSTRUCTION, place_of(nullptr),
                                   "there is no instruction of that name");
    if (!suggestion_help(&suggestion, diags, diag))
        diag_help(diags, diag, "GET /instructions lists the names, which have no modifiers");
}

static json_t *describe_form(struct arena *arena, const struct isa_entry *entry,
                             const struct isa_form *form) {
    return json_pack("{s:s, s:s, s:o, s:o, s:o, s:o, s:o}", "name", entry->name, "chapter",
                     form->chapter->title, "syntax", syntax_of(arena, entry, form), "modifiers",
                     describe_groups(form), "rules", describe_rules(form), "operands",
                     describe_operands(form, form->row->operands), "targets",
                     target_list(form->targets));
}

json_t *instructions_describe(const char *name, struct diags *diags) {
    json_t *forms = json_array();
    target_set targets = 0;
    VEC_EACH (entry, &isa_grammar()->entries) {
        const char *rest = text_after((*entry)->name, name);
        if (!rest || (*rest && *rest != '.'))
            continue;
        targets |= entry_targets(*entry);
        VEC_EACH (form, &(*entry)->forms)
            json_array_append_new(forms, describe_form(diags->arena, *entry, form));
    }
    if (json_array_size(forms))
        return json_pack("{s:s, s:o, s:o}", "name", name, "targets", target_list(targets), "forms",
                         forms);
    json_decref(forms);
    report_unknown(name, diags);
    return nullptr;
}
