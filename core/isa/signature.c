/* A pattern expands to its variants. A variant is a signature too, of one operand or, where the
 * pattern is left out, of none; a list of patterns expands to the product of their variants. */
#include "core/isa/signature.h"

#include <assert.h>
#include <string.h>

#include "core/isa/formula.h"

struct expansion {
    struct arena *arena;
    const struct isa_match *match;
};

static isa_signature_vec expand_list(const struct expansion *x, const struct isa_pattern *patterns);

static unsigned evaluate(const struct expansion *x, const char *formula, unsigned otherwise) {
    return formula ? (unsigned)isa_evaluate(formula, x->match) : otherwise;
}

/* The word of the group that `name` labels, or else `name` itself. */
static const char *word_for(const struct expansion *x, const char *name) {
    const struct isa_word *word = isa_chosen(x->match, name);
    return word ? word->text : name;
}

/* The register that holds several elements of a matrix fragment. */
static struct isa_type fragment_type(struct isa_type element) {
    if (element.bits >= 32)
        return element;
    if (element.class == ISA_BITS || element.class == ISA_UNSIGNED || element.class == ISA_SIGNED)
        return isa_find_type("u32")->type;
    const char *name = element.class == ISA_FLOAT    ? "f16x2"
                       : element.class == ISA_BFLOAT ? "bf16x2"
                                                     : element.name;
    return (struct isa_type){name, ISA_PACKED, 32};
}

static struct isa_type type_of(const struct expansion *x, const struct isa_pattern *pattern) {
    const struct isa_type_info *info =
        isa_find_type(word_for(x, pattern->type ? pattern->type : "type"));
    assert(info);
    if (pattern->bits)
        info = isa_find_sized_type(info->type.class, evaluate(x, pattern->bits, 0));
    assert(info);
    return pattern->fragment ? fragment_type(info->type) : info->type;
}

static enum isa_space space_of(const struct expansion *x, const struct isa_pattern *pattern) {
    enum isa_space space = isa_find_space(word_for(x, pattern->space ? pattern->space : "space"));
    return space == ISA_SPACE_NONE ? ISA_SPACE_GENERIC : space;
}

static struct isa_operand value_of(const struct expansion *x, const struct isa_pattern *pattern) {
    return (struct isa_operand){
        .name = pattern->name,
        .shape = ISA_VALUE,
        .role = pattern->access,
        .type = type_of(x, pattern),
        .flags = pattern->flags,
        .values = pattern->at_most
                      ? arena_printf(x->arena, "0..%u", evaluate(x, pattern->at_most, 0))
                      : pattern->values,
        .selectors = pattern->selectors,
        .address.space = pattern->space ? space_of(x, pattern) : ISA_SPACE_NONE,
        .address.access = pattern->reaches,
    };
}

static struct isa_operand address_of(const struct expansion *x, const struct isa_pattern *pattern) {
    unsigned bytes = evaluate(x, pattern->bytes, 0);
    return (struct isa_operand){
        .name = pattern->name,
        .shape = ISA_ADDRESS,
        .role = ISA_READ,
        .address = {.space = space_of(x, pattern),
                    .access = pattern->access,
                    .takes_offset = pattern->takes_offset,
                    .bytes = bytes,
                    .alignment = evaluate(x, pattern->alignment, bytes),
                    .lanes = evaluate(x, pattern->lanes, 0)},
    };
}

static struct isa_operand compound(enum isa_shape shape, const char *name,
                                   const struct isa_operand *members, size_t count) {
    return (struct isa_operand){.name = name ? name : members[0].name,
                                .shape = shape,
                                .role = members[0].role,
                                .members = members,
                                .member_count = count};
}

static void add_variant(const struct expansion *x, isa_signature_vec *variants,
                        struct isa_operand operand, target_set targets) {
    struct isa_signature variant = {arena_copy(x->arena, &operand, sizeof operand), 1, targets};
    VEC_PUSH(x->arena, variants, variant);
}

static void expand_value(const struct expansion *x, const struct isa_pattern *pattern,
                         target_set targets, isa_signature_vec *variants) {
    struct isa_operand value = value_of(x, pattern);
    unsigned count = evaluate(x, pattern->count, 1);
    if (pattern->count && count == 1) /* a vector needs one member that is not `_` */
        value.flags &= ~(unsigned)ISA_SINK;
    enum isa_single single = pattern->count ? pattern->single : SINGLE_BARE;
    if (count == 1 && single != SINGLE_BRACED)
        add_variant(x, variants, value, targets);
    if (count == 1 && single == SINGLE_BARE)
        return;
    struct isa_operand *members = ARENA_ARRAY(x->arena, struct isa_operand, count);
    for (unsigned i = 0; i < count; i++)
        members[i] = value;
    add_variant(x, variants, compound(ISA_VECTOR, pattern->name, members, count), targets);
}

static struct isa_operand mixed_vector(const struct expansion *x,
                                       const struct isa_pattern *pattern) {
    VEC(struct isa_operand) members = {};
    PATTERN_EACH (member, pattern->members)
        for (unsigned left = evaluate(x, member->count, 1); left > 0; left--)
            VEC_PUSH(x->arena, &members, value_of(x, member));
    assert(members.count > 0);
    return compound(ISA_VECTOR, pattern->name, members.items, members.count);
}

static void expand_members(const struct expansion *x, const struct isa_pattern *pattern,
                           target_set targets, isa_signature_vec *variants) {
    enum isa_shape shape = pattern->kind == PATTERN_PAIR ? ISA_PAIR : ISA_BRACKET;
    isa_signature_vec lists = expand_list(x, pattern->members);
    VEC_EACH (list, &lists) {
        bool alone = shape == ISA_PAIR && list->operand_count == 1;
        add_variant(x, variants,
                    alone ? list->operands[0]
                          : compound(shape, nullptr, list->operands, list->operand_count),
                    targets & list->targets);
    }
}

static bool applies(const struct expansion *x, const struct isa_pattern *pattern) {
    return evaluate(x, pattern->when, true);
}

/* Adds the variants in which the operand is there. */
static void expand_present(const struct expansion *x, const struct isa_pattern *pattern,
                           target_set targets, isa_signature_vec *variants) {
    targets &= isa_parse_targets(pattern->targets);
    switch (pattern->kind) {
    case PATTERN_END: break;
    case PATTERN_VALUE: expand_value(x, pattern, targets, variants); break;
    case PATTERN_ADDRESS: add_variant(x, variants, address_of(x, pattern), targets); break;
    case PATTERN_VECTOR: add_variant(x, variants, mixed_vector(x, pattern), targets); break;
    case PATTERN_PAIR:
    case PATTERN_BRACKET: expand_members(x, pattern, targets, variants); break;
    case PATTERN_EITHER:
        PATTERN_EACH (member, pattern->members)
            if (applies(x, member))
                expand_present(x, member, targets, variants);
        break;
    }
}

static isa_signature_vec expand(const struct expansion *x, const struct isa_pattern *pattern) {
    isa_signature_vec variants = {};
    bool present = applies(x, pattern);
    if (!present || pattern->optional)
        VEC_PUSH(x->arena, &variants, (struct isa_signature){.targets = TARGETS_ALL});
    if (present)
        expand_present(x, pattern, TARGETS_ALL, &variants);
    return variants;
}

static size_t pattern_count(const struct isa_pattern *patterns) {
    size_t count = 0;
    PATTERN_EACH (pattern, patterns)
        count++;
    return count;
}

/* 1 + the index of the first of `names` that is among the operands; 0 if none is. */
static unsigned find_operand(const struct expansion *x, const struct isa_signature *list,
                             const char *names) {
    string_vec candidates = isa_split(x->arena, names, " ");
    VEC_EACH (name, &candidates)
        for (unsigned i = 0; i < list->operand_count; i++)
            if (strcmp(list->operands[i].name, *name) == 0)
                return i + 1;
    return 0;
}

/* Turns the names by which addresses refer to other operands into positions. */
static void link_addresses(const struct expansion *x, const struct isa_pattern *patterns,
                           struct isa_operand *operands, const struct isa_signature *list) {
    PATTERN_EACH (pattern, patterns) {
        unsigned at = pattern->sized_by ? find_operand(x, list, pattern->name) : 0;
        if (!at)
            continue;
        struct isa_address *address = &operands[at - 1].address;
        address->size_operand = find_operand(x, list, pattern->sized_by);
        address->alignment_operand = find_operand(x, list, pattern->aligned_by);
        address->unless_operand = find_operand(x, list, pattern->unless);
    }
}

static isa_signature_vec expand_list(const struct expansion *x,
                                     const struct isa_pattern *patterns) {
    size_t count = pattern_count(patterns);
    isa_signature_vec *variants = ARENA_ARRAY(x->arena, isa_signature_vec, count);
    size_t combinations = 1;
    for (size_t i = 0; i < count; i++) {
        variants[i] = expand(x, &patterns[i]);
        combinations *= variants[i].count;
    }
    isa_signature_vec lists = {};
    for (size_t combination = 0; combination < combinations; combination++) {
        struct isa_operand *operands = ARENA_ARRAY(x->arena, struct isa_operand, count);
        struct isa_signature list = {.operands = operands, .targets = x->match->targets};
        for (size_t i = 0, rest = combination; i < count; rest /= variants[i++].count) {
            const struct isa_signature *variant = &variants[i].items[rest % variants[i].count];
            list.targets &= variant->targets;
            if (variant->operand_count)
                operands[list.operand_count++] = variant->operands[0];
        }
        link_addresses(x, patterns, operands, &list);
        if (list.targets)
            VEC_PUSH(x->arena, &lists, list);
    }
    return lists;
}

void isa_add_signatures(struct arena *arena, const struct isa_match *match,
                        isa_signature_vec *signatures) {
    isa_signature_vec lists =
        expand_list(&(struct expansion){arena, match}, match->form->row->operands);
    VEC_EACH (list, &lists)
        VEC_PUSH(arena, signatures, *list);
}
