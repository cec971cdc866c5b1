/* How the instruction table is written. A row is one line of an instruction's syntax in the PTX
 * ISA: the groups of modifiers that it takes, the rules among them, and the operands that follow.
 *
 * Rows use four small notations.
 *
 *   modifiers  "lo|hi ; {sat} type=s16|s32@90"
 *       Groups, apart by spaces, of words of which one is written. A group in braces may be left
 *       out. `type=` labels a group. `@90` limits a word to some targets. `n<8..32/8>` stands for
 *       n8|n16|n24|n32. The groups before a `;` come first and in that order. Others come in any
 *       order, except that types, state spaces, layouts and a few more keep theirs (see grammar.c).
 *   targets    "80", "90a", "100f,110f"
 *       sm_80 and all later; only sm_90a; the `f` and `a` targets of those two families.
 *   values     "4,8,16", "0..15", "24..256/8"
 *       Integers and ranges, the last in steps of 8.
 *   formulas   ".v8 or .v4 and type == 64"
 *       See formula.h. */
#pragma once

#include "core/isa/isa.h"

enum isa_pattern_kind {
    PATTERN_END,
    PATTERN_VALUE,   /* or a vector of them, if it has a `count` */
    PATTERN_ADDRESS, /* [a] */
    PATTERN_VECTOR,  /* {..} of members that differ; a member's `count` repeats it */
    PATTERN_PAIR,    /* p|q; just p where q is left out */
    PATTERN_BRACKET, /* [at, {coords}] */
    PATTERN_EITHER,  /* any one of its members */
};

/* How a vector is written when its count is 1. */
enum isa_single { SINGLE_BRACED, SINGLE_BARE, SINGLE_EITHER };

/* An operand. A row writes it with one of the macros below, and only the fields that it needs. */
struct isa_pattern {
    enum isa_pattern_kind kind;
    enum isa_access access;
    const char *name;
    const char *type;  /* a type, or the label of a group of types; "type" by default */
    const char *bits;  /* formula: the width, where it is not the type's own */
    const char *count; /* formula */
    enum isa_single single;
    bool fragment; /* narrow elements of a matrix are packed into 32-bit registers */
    unsigned flags;
    const char *values;    /* the constants that it allows */
    const char *at_most;   /* formula: or it allows those from 0 to this */
    const char *selectors; /* "- h10 b[0-3]": none, .h10, or one of .b0 to .b3 */

    const char *when; /* formula: without it, there is no such operand */
    bool optional;
    const char *targets;

    /* A state space, "generic", "tmem", or the label of a group of spaces. An address is in the
     * space of the group "space" by default, and generic if that group is left out. */
    const char *space;
    enum isa_access reaches; /* of a descriptor: what is done to the memory that it describes */
    bool takes_offset;
    const char *bytes;     /* formula; "0" if the extent is not known from the instruction */
    const char *alignment; /* formula; `bytes` by default */
    const char *lanes;     /* formula */
    /* Names of other operands, as in struct isa_address. */
    const char *sized_by; /* of several, apart by spaces, the first that is there */
    const char *aligned_by;
    const char *unless;

    const struct isa_pattern *members;
};

/* Where `when` holds, `needs` must too, and the instruction is limited to `targets`. */
struct isa_rule {
    const char *when;
    const char *needs;
    const char *targets;
};

struct isa_row {
    const char *name; /* several, apart by spaces, if they have the same syntax */
    const char *modifiers;
    const struct isa_pattern *operands;
    const struct isa_rule *rules;
    const char *targets; /* all, by default */
    unsigned flags;
};

struct isa_chapter {
    const char *title;
    const struct isa_row *rows;
    size_t row_count;
};

struct isa_special_row {
    const char *names; /* apart by spaces; `<0..7>` as in modifiers */
    const char *type;
    unsigned least_bits; /* as in struct isa_special; the type's own by default */
    bool is_vector;      /* read as .x, .y, .z and .w */
    const char *targets;
};

struct isa_table {
    const struct isa_chapter *const *chapters;
    size_t chapter_count;
    const struct isa_special_row *specials; /* up to a row without names */
};

#define OPERANDS(...) ((const struct isa_pattern[]){__VA_ARGS__, {.kind = PATTERN_END}})
#define RULES(...) ((const struct isa_rule[]){__VA_ARGS__, {.when = nullptr}})

#define NEEDS(when_, needs_) {.when = (when_), .needs = (needs_)}
#define TOGETHER(a, b) NEEDS(a, b), NEEDS(b, a)
#define ONLY_ON(when_, targets_) {.when = (when_), .targets = (targets_)}

/* Each takes a name, then a type if it is not "type", then any other fields by name. */
#define IN(...) {.kind = PATTERN_VALUE, .access = ISA_READ, .name = __VA_ARGS__}
#define OUT(...) {.kind = PATTERN_VALUE, .access = ISA_WRITE, .name = __VA_ARGS__}
#define IN_OUT(...) {.kind = PATTERN_VALUE, .access = ISA_READ_WRITE, .name = __VA_ARGS__}
#define IMMEDIATE(...) \
    {.kind = PATTERN_VALUE, .access = ISA_READ, .flags = ISA_IMMEDIATE, .name = __VA_ARGS__}

#define ADDRESS(name_, access_, ...) \
    {.kind = PATTERN_ADDRESS, .takes_offset = true, .name = name_, .access = (access_), __VA_ARGS__}
#define TMEM(name_, ...)      \
    {.kind = PATTERN_ADDRESS, \
     .space = "tmem",         \
     .bytes = "0",            \
     .alignment = "1",        \
     .name = name_,           \
     .access = __VA_ARGS__}

#define PAIR(...) {.kind = PATTERN_PAIR, .members = OPERANDS(__VA_ARGS__)}
#define BRACKET(...) {.kind = PATTERN_BRACKET, .members = OPERANDS(__VA_ARGS__)}
#define EITHER(...) {.kind = PATTERN_EITHER, .members = OPERANDS(__VA_ARGS__)}
#define ONE_OR_NONE(...) \
    {.kind = PATTERN_EITHER, .optional = true, .members = OPERANDS(__VA_ARGS__)}

#define PATTERN_EACH(each, list) \
    for (const struct isa_pattern *(each) = (list); (each) && (each)->kind != PATTERN_END; (each)++)
#define RULE_EACH(each, list) \
    for (const struct isa_rule *(each) = (list); (each) && (each)->when; (each)++)
