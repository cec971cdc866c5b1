/* From an opcode's text to its form. It is known only if one family allows its every word. */
#include <ctype.h>
#include <stdlib.h>

#include "core/sim/form.h"

static_assert(WORD_COUNT <= 64, "a form's words are bits of a uint64_t");

static const struct {
    const char *name;
    struct real_format format;
} REALS[] = {
    {"f64", {52, 11, false}}, {"f32", {23, 8, false}},  {"f16", {10, 5, false}},
    {"bf16", {7, 8, false}},  {"tf32", {10, 8, false}}, {"e5m2", {2, 5, false}},
    {"e4m3", {3, 4, true}},
};

static const struct {
    const char *name;
    enum isa_space space;
} SPACES[] = {
    {"global", ISA_SPACE_GLOBAL},      {"shared", ISA_SPACE_SHARED},
    {"shared::cta", ISA_SPACE_SHARED}, {"shared::cluster", ISA_SPACE_SHARED_CLUSTER},
    {"local", ISA_SPACE_LOCAL},        {"const", ISA_SPACE_CONST},
    {"param", ISA_SPACE_PARAM},        {"param::entry", ISA_SPACE_PARAM},
    {"param::func", ISA_SPACE_PARAM},
};

/* The index of `word` among the words of `list`, which are apart by spaces or dots; or -1. */
static int position(const char *list, const char *word) {
    size_t length = strlen(word);
    for (int index = 0; *list; index++) {
        size_t span = strcspn(list, " .");
        if (span == length && memcmp(list, word, length) == 0)
            return index;
        list += span + (list[span] != '\0');
    }
    return -1;
}

static bool is_shape(const char *word) {
    return word[0] == 'm' && isdigit((unsigned char)word[1]) && strchr(word, 'n') &&
           strchr(word, 'k');
}

static bool allows(const struct family *family, const char *word) {
    return *family->allows == '*' || position(family->allows, word) >= 0 ||
           (is_shape(word) && position(family->allows, "SHAPE") >= 0);
}

static bool fits(const struct family *family, const string_vec *words) {
    if (position(family->name, words->items[0]) != 0)
        return false;
    size_t missing = 0;
    for (const char *at = family->name; *at; at++)
        missing += *at == '.';
    for (size_t i = 1; i < words->count; i++) {
        if (position(family->name, words->items[i]) > 0)
            missing--;
        else if (!allows(family, words->items[i]))
            return false;
    }
    return missing == 0;
}

static const struct family *find_family(const string_vec *words) {
#define LIST_FAMILIES(chapter) sim_##chapter##_families,
    static const struct family *const chapters[] = {SIM_CHAPTERS(LIST_FAMILIES)};
    for (size_t i = 0; i < COUNT_OF(chapters); i++)
        for (const struct family *family = chapters[i]; family->name; family++)
            if (fits(family, words))
                return family;
    return nullptr;
}

/* type: "pred" | (REAL | ("b" | "u" | "s") BITS) ["x2"] */
static bool parse_type(const char *word, struct type *type) {
    size_t length = strcspn(word, "x");
    *type = (struct type){.bits = strcmp(word, "pred") == 0, .count = word[length] ? 2 : 1};
    for (size_t i = 0; i < COUNT_OF(REALS); i++) {
        if (strlen(REALS[i].name) == length && memcmp(REALS[i].name, word, length) == 0) {
            type->real = REALS[i].format;
            unsigned bits = 1 + type->real.exponent + type->real.fraction;
            type->bits = bits % 8 ? 32 : bits;
        }
    }
    if (!type->bits && strchr("bus", *word) && word[1] >= '1' && word[1] <= '9')
        type->bits = (unsigned)strtoul(word + 1, nullptr, 10);
    type->mask = type->bits >= 64 ? UINT64_MAX : ((uint64_t)1 << type->bits) - 1;
    type->sign = *word == 's' ? type->mask - type->mask / 2 : 0;
    return type->bits != 0;
}

static void parse_modifier(const char *word, struct form *form) {
#define LIST_WORD(name) #name " "
    /* L2::cache_hint and multicast::cluster go by their telling half. */
    int index =
        position(SIM_WORDS(LIST_WORD), strcmp(word, "L2::cache_hint") == 0       ? "cache_hint"
                                       : strcmp(word, "multicast::cluster") == 0 ? "multicast"
                                                                                 : word);
    if (index >= 0)
        form->words |= (uint64_t)1 << index;
    if ((index = position("rn rz rm rp rna", word)) >= 0)
        form->rounding = (enum rounding)index;
    if ((index = position("rni rzi rmi rpi", word)) >= 0) {
        form->rounding = (enum rounding)index;
        form->to_integer = true;
    }
    /* Each is at the index that is its set of `enum order`. */
    if ((index = position("- lt eq le gt ne ge num nan ltu equ leu gtu neu geu", word)) >= 0 ||
        (index = position("- lo - ls hi - hs", word)) >= 0)
        form->relation = (unsigned)index;
    if (position("v2 v4 v8 x1 x2 x4", word) >= 0)
        form->count = (unsigned)(word[1] - '0');
    if (position("1d 2d 3d 4d 5d a1d a2d", word) >= 0) {
        form->is_layered = *word == 'a';
        form->rank = (unsigned)(word[form->is_layered] - '0');
    }
    if (is_shape(word)) {
        form->rows = (unsigned)strtoul(word + 1, nullptr, 10);
        form->columns = (unsigned)strtoul(strchr(word, 'n') + 1, nullptr, 10);
        form->depth = (unsigned)strtoul(strchr(word, 'k') + 1, nullptr, 10);
    }
}

const struct form *form_parse(struct arena *arena, const char *opcode) {
    string_vec words = {};
    for (const char *at = opcode; *at; at += *at == '.') {
        size_t length = strcspn(at, ".");
        VEC_PUSH(arena, &words, arena_strndup(arena, at, length));
        at += length;
    }
    struct form form = {words.count ? find_family(&words) : nullptr, .space = ISA_SPACE_GENERIC,
                        .count = 1};
    struct type *const types[] = {&form.type, &form.source, &form.third};
    size_t type_count = 0;
    size_t layout_count = 0;
    for (size_t i = 1; i < words.count; i++) {
        struct type type;
        if (type_count < COUNT_OF(types) && parse_type(words.items[i], &type))
            *types[type_count++] = type;
        for (size_t j = 0; j < COUNT_OF(SPACES); j++)
            if (strcmp(SPACES[j].name, words.items[i]) == 0)
                *(form.space == ISA_SPACE_GENERIC ? &form.space : &form.source_space) =
                    SPACES[j].space;
        if (layout_count < COUNT_OF(form.is_column_major) &&
            position("row col", words.items[i]) >= 0)
            form.is_column_major[layout_count++] = *words.items[i] == 'c';
        parse_modifier(words.items[i], &form);
    }
    if (type_count < 2)
        form.source = form.type;
    return arena_copy(arena, &form, sizeof form);
}
