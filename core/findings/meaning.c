/* Takes apart the opcodes that addresses and conditions are made with. A modifier that is not
 * listed here (.sat, .cc's carry in, a float type) makes the result unknown. */
#include <stdlib.h>
#include <string.h>

#include "core/findings/tracer.h"

static const struct {
    const char *name;
    enum meaning_kind kind;
    unsigned operands;
    enum action action;
} names[] = {
    {"mov", MEANS_MOVE, 2, 0},
    {"add", MEANS_ACTION, 3, DO_ADD},
    {"sub", MEANS_ACTION, 3, DO_SUBTRACT},
    {"div", MEANS_ACTION, 3, DO_DIVIDE},
    {"rem", MEANS_ACTION, 3, DO_REMAINDER},
    {"and", MEANS_ACTION, 3, DO_AND},
    {"or", MEANS_ACTION, 3, DO_OR},
    {"xor", MEANS_ACTION, 3, DO_XOR},
    {"shl", MEANS_ACTION, 3, DO_SHIFT_LEFT},
    {"shr", MEANS_ACTION, 3, DO_SHIFT_RIGHT},
    {"min", MEANS_ACTION, 3, DO_MINIMUM},
    {"max", MEANS_ACTION, 3, DO_MAXIMUM},
    {"mul", MEANS_MULTIPLY, 3, DO_MULTIPLY},
    {"mad", MEANS_MULTIPLY, 4, DO_MULTIPLY},
    {"not", MEANS_NOT, 2, 0},
    {"neg", MEANS_NEGATE, 2, 0},
    {"abs", MEANS_ABSOLUTE, 2, 0},
    {"bfe", MEANS_EXTRACT, 4, 0},
    {"bfi", MEANS_INSERT, 5, 0},
    {"lop3", MEANS_LOOKUP, 5, 0},
    {"cvt", MEANS_CONVERT, 2, 0},
    {"cvta", MEANS_CONVERT_ADDRESS, 2, DO_TO_GENERIC},
    {"mapa", MEANS_CONVERT_ADDRESS, 3, DO_TO_REMOTE},
    {"isspacep", MEANS_CONVERT_ADDRESS, 2, DO_IS_IN_SPACE},
    {"selp", MEANS_SELECT, 4, 0},
    {"setp", MEANS_COMPARE, 3, 0},
    {"elect", MEANS_ELECT, 2, 0},
    {"shfl", MEANS_BROADCAST, 5, 0},
    {"ld", MEANS_LOAD_PARAMETER, 2, 0},
    {"st", MEANS_STORE_PARAMETER, 2, 0},
};

static const struct {
    const char *words;
    enum action action;
    bool swaps;
    bool negates;
} comparisons[] = {
    {"eq", DO_EQUAL, false, false},   {"ne", DO_EQUAL, false, true},
    {"lt lo", DO_LESS, false, false}, {"ge hs", DO_LESS, false, true},
    {"gt hi", DO_LESS, true, false},  {"le ls", DO_LESS, true, true},
};

static const struct {
    const char *words;
    enum isa_space space;
} spaces[] = {
    {"global", ISA_SPACE_GLOBAL},
    {"shared shared::cta shared::cluster", ISA_SPACE_SHARED},
    {"local", ISA_SPACE_LOCAL},
    {"const", ISA_SPACE_CONST},
    {"param param::entry param::func", ISA_SPACE_PARAM},
};

/* Whether the word at `word`, which ends at a dot, is among `words`. */
static bool is_one_of(const char *word, const char *words) {
    size_t length = strcspn(word, ".");
    for (size_t each; *words; words += each + (words[each] == ' ')) {
        each = strcspn(words, " ");
        if (each == length && memcmp(words, word, length) == 0)
            return true;
    }
    return false;
}

static bool read_type(struct meaning *meaning, const char *word) {
    if (!is_one_of(word, "b32 u32 s32 b64 u64 s64 pred b16 u16 s16 b8 u8 s8"))
        return false;
    meaning->bits = *word == 'p' ? 1 : (unsigned)strtoul(word + 1, nullptr, 10);
    meaning->is_signed = *word == 's';
    if (!meaning->result_bits) {
        meaning->result_bits = meaning->bits;
        meaning->result_is_signed = meaning->is_signed;
    }
    return true;
}

static bool read_comparison(struct meaning *meaning, const char *word) {
    for (size_t i = 0; i < COUNT_OF(comparisons); i++) {
        if (is_one_of(word, comparisons[i].words)) {
            meaning->action = comparisons[i].action;
            meaning->swaps = comparisons[i].swaps;
            meaning->negates = comparisons[i].negates;
            return true;
        }
    }
    meaning->combines = *word == 'a' ? DO_AND : *word == 'o' ? DO_OR : DO_XOR;
    meaning->operands = 4;
    return is_one_of(word, "and or xor");
}

static bool read_modifier(struct meaning *meaning, const char *word) {
    if (read_type(meaning, word))
        return true;
    if (meaning->kind == MEANS_COMPARE)
        return read_comparison(meaning, word);
    for (size_t i = 0; i < COUNT_OF(spaces); i++) {
        if (is_one_of(word, spaces[i].words)) {
            meaning->space = spaces[i].space;
            return true;
        }
    }
    if (is_one_of(word, "to"))
        meaning->action = DO_TO_WINDOW;
    if (is_one_of(word, "hi"))
        meaning->action = DO_MULTIPLY_HIGH;
    meaning->is_wide |= is_one_of(word, "wide");
    bool moves_parameter =
        meaning->kind == MEANS_LOAD_PARAMETER || meaning->kind == MEANS_STORE_PARAMETER;
    return is_one_of(word, moves_parameter ? "v2 v4" : "to hi lo wide cc sync idx");
}

static struct meaning read_opcode(const char *text) {
    struct meaning meaning = {};
    for (size_t i = 0; i < COUNT_OF(names) && !meaning.kind; i++) {
        if (*text == *names[i].name && is_one_of(text, names[i].name))
            meaning = (struct meaning){
                .kind = names[i].kind, .action = names[i].action, .operands = names[i].operands};
    }
    for (const char *dot = text; meaning.kind && (dot = strchr(dot, '.'));) {
        if (!read_modifier(&meaning, ++dot))
            meaning.kind = MEANS_OTHER;
    }
    if (meaning.action == DO_IS_IN_SPACE || meaning.kind == MEANS_ELECT)
        meaning.bits = ALL_BITS;
    bool is_logic = meaning.kind == MEANS_MOVE || meaning.kind == MEANS_NOT ||
                    (meaning.action >= DO_AND && meaning.action <= DO_XOR);
    bool moves_memory = meaning.kind >= MEANS_LOAD_PARAMETER && meaning.space != ISA_SPACE_PARAM;
    if (meaning.bits < (is_logic ? 1 : 8) || moves_memory || (meaning.is_wide && meaning.bits > 32))
        meaning.kind = MEANS_OTHER;
    return meaning;
}

const struct meaning *meaning_of(struct tracer *tracer, const struct ptx_opcode *opcode) {
    struct meaning *meaning = &tracer->meanings[opcode->id];
    if (!meaning->is_read)
        *meaning = read_opcode(opcode->text);
    meaning->is_read = true;
    return meaning;
}
