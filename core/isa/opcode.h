/* An opcode as the user wrote it, cut at its dots, and the reports on one that does not resolve. */
#pragma once

#include "core/isa/match.h"

/* No instruction's name has more parts: cp.reduce.async.bulk.tensor. */
enum { ISA_MAX_NAME_PARTS = 5 };

struct isa_part {
    const char *text;   /* only letters, digits, `_` and `:` */
    struct place place; /* of its dot, or of the opcode's start */
};

struct isa_opcode {
    VEC(struct isa_part) parts;
    const struct isa_entry *entry; /* nullptr if no instruction has such a name */
    size_t name_parts;
    struct isa_words words; /* the parts after the name; nullptr for one that the entry lacks */
};

/* The first `count` parts, with dots between them. */
const char *isa_join_parts(struct arena *arena, const struct isa_opcode *opcode, size_t count);

void isa_explain_name(const struct isa_opcode *opcode, struct diags *diags);
void isa_explain_modifiers(const struct isa_opcode *opcode, struct diags *diags);
