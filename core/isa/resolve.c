/* From the text of an opcode to an instruction. What goes on into PTX is spelled anew from the
 * table's words, so none of the user's own text does. */
#include <ctype.h>
#include <string.h>

#include "core/base/buf.h"
#include "core/base/suggest.h"
#include "core/isa/opcode.h"
#include "core/isa/signature.h"

/* Past this, text is no opcode, and is not worth quoting. */
enum { LONGEST_OPCODE = 400 };

static const char blanks[] = " \t\r\n";

static struct place place_in(struct place start, const char *opcode, const char *at) {
    start.line = start.line ? start.line : 1;
    start.column = (start.column ? start.column : 1) + (uint32_t)(at - opcode);
    return start;
}

static size_t word_length(const char *text) {
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_' || text[length] == ':')
        length++;
    return length;
}

static void report_stray_text(const struct isa_opcode *opcode, const char *at, struct place place,
                              struct diags *diags) {
    if (opcode->parts.count == 0) {
        struct diag *diag = diag_error(diags, DIAG_UNKNOWN_INSTRUCTION, place,
                                       "expected an opcode, such as `ld.global.b32`");
        if (*at == '@')
            diag_help(diags, diag, "a guard goes in `pred`");
    } else if (*at == '.') {
        diag_error(diags, DIAG_BAD_MODIFIER, place, "expected a modifier after `.`");
    } else {
        diag_help(diags, diag_error(diags, DIAG_BAD_MODIFIER, place, "the opcode must end here"),
                  "write the opcode alone, in ASCII and without `;`; its operands go in `args`");
    }
}

/* opcode = word {"." word}, where blanks may come before a dot and at either end. */
static bool split(const char *text, struct place place, struct isa_opcode *opcode,
                  struct diags *diags) {
    const char *at = text + strspn(text, blanks);
    do {
        bool dotted = opcode->parts.count > 0;
        size_t length = !dotted || *at == '.' ? word_length(at + dotted) : 0;
        struct isa_part part = {arena_strndup(diags->arena, at + dotted, length),
                                place_in(place, text, at)};
        if (length == 0) {
            report_stray_text(opcode, at, part.place, diags);
            return false;
        }
        VEC_PUSH(diags->arena, &opcode->parts, part);
        at += dotted + length;
        at += strspn(at, blanks);
    } while (*at);
    return true;
}

const char *isa_join_parts(struct arena *arena, const struct isa_opcode *opcode, size_t count) {
    struct buf text = {.arena = arena};
    for (size_t i = 0; i < count && i < opcode->parts.count; i++) {
        buf_puts(&text, i ? "." : "");
        buf_puts(&text, opcode->parts.items[i].text);
    }
    return buf_text(&text);
}

/* The instruction is the one with the longest name that the opcode starts with. */
static void find_entry(struct arena *arena, struct isa_opcode *opcode) {
    const char *name = isa_join_parts(arena, opcode, ISA_MAX_NAME_PARTS);
    size_t length = 0;
    for (size_t i = 0; i < ISA_MAX_NAME_PARTS && i < opcode->parts.count; i++) {
        length += (i > 0) + strlen(opcode->parts.items[i].text);
        const struct isa_entry *entry = map_get_bytes(&isa_grammar()->entry_by_name, name, length);
        if (entry) {
            opcode->entry = entry;
            opcode->name_parts = i + 1;
        }
    }
}

/* False if the entry lacks one of the words. */
static bool find_words(struct isa_opcode *opcode) {
    bool all_known = true;
    for (size_t i = opcode->name_parts; i < opcode->parts.count; i++) {
        const struct isa_word *word =
            map_get(&isa_grammar()->word_by_text, opcode->parts.items[i].text);
        bool known = isa_entry_has_word(opcode->entry, word);
        opcode->words.items[opcode->words.count++] = known ? word : nullptr;
        all_known &= known;
    }
    return all_known;
}

/* nullptr if no form of the entry matches. */
static const struct isa_instruction *instantiate(struct arena *arena,
                                                 const struct isa_opcode *opcode) {
    isa_signature_vec signatures = {};
    unsigned flags = 0;
    VEC_EACH (form, &opcode->entry->forms) {
        struct isa_match match;
        if (isa_match_form(form, &opcode->words, MATCH_EXACT, &match)) {
            isa_add_signatures(arena, &match, &signatures);
            flags |= form->row->flags;
        }
    }
    if (signatures.count == 0)
        return nullptr;
    struct isa_instruction instruction = {isa_spell(arena, opcode->entry, &opcode->words), flags,
                                          signatures.items, signatures.count};
    return arena_copy(arena, &instruction, sizeof instruction);
}

static const struct isa_instruction *resolve(const char *text, struct place place, bool explains,
                                             struct diags *diags) {
    if (strnlen(text, LONGEST_OPCODE + 1) > LONGEST_OPCODE) {
        diag_error(diags, DIAG_UNKNOWN_INSTRUCTION, place, "this is too long to be an opcode");
        return nullptr;
    }
    struct isa_opcode opcode = {.entry = nullptr};
    if (!split(text, place, &opcode, diags))
        return nullptr;
    find_entry(diags->arena, &opcode);
    if (!opcode.entry) {
        if (explains)
            isa_explain_name(&opcode, diags);
        return nullptr;
    }
    if (opcode.parts.count - opcode.name_parts >= ISA_MAX_WORDS) {
        diag_error(diags, DIAG_BAD_MODIFIER, opcode.parts.items[ISA_MAX_WORDS - 1].place,
                   "`%s` never has this many modifiers", opcode.entry->name);
        return nullptr;
    }
    const struct isa_instruction *instruction =
        find_words(&opcode) ? instantiate(diags->arena, &opcode) : nullptr;
    if (!instruction && explains)
        isa_explain_modifiers(&opcode, diags);
    return instruction;
}

const struct isa_instruction *isa_resolve(const char *text, struct place place,
                                          struct diags *diags) {
    return resolve(text, place, true, diags);
}

const struct isa_instruction *isa_look_up(struct arena *arena, const char *text) {
    return resolve(text, place_of(nullptr), false, diags_new(arena));
}

const struct isa_special *isa_find_special(const char *name, struct place place,
                                           struct diags *diags) {
    VEC_EACH (special, &isa_grammar()->specials)
        if (strcmp(special->name, name) == 0)
            return special;
    struct diag *diag = diag_error(diags, DIAG_UNKNOWN_NAME, place,
                                   "there is no special register `%.*s`", LONGEST_OPCODE, name);
    if (!diag)
        return nullptr;
    struct suggestion suggestion = {.wanted = name};
    VEC_EACH (special, &isa_grammar()->specials)
        suggestion_offer(&suggestion, special->name);
    suggestion_help(&suggestion, diags, diag);
    return nullptr;
}
