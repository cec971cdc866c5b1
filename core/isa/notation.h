/* The table's words for types, state spaces, targets and values. table.h describes them. */
#pragma once

#include "core/isa/isa.h"

struct isa_type_info {
    struct isa_type type;
    unsigned stored_bits; /* in memory or in a packed register */
};

/* Each returns nullptr or ISA_SPACE_NONE if there is no such thing. */
const struct isa_type_info *isa_find_type(const char *name);
const struct isa_type_info *isa_find_sized_type(enum isa_class class, unsigned bits);
enum isa_space isa_find_space(const char *name);

/* nullptr is every target. Returns the empty set if `text` is malformed. */
target_set isa_parse_targets(const char *text);

/* "sm_80 or later", "sm_90a, sm_100f or sm_100a". */
const char *isa_describe_targets(struct arena *arena, target_set targets);

struct isa_range {
    int64_t first;
    int64_t last;
    int64_t step;
};

/* Reads one item of a list of values and moves *text past it; false if there is none. */
bool isa_next_range(const char **text, struct isa_range *range);

/* The pieces of `text` between any of `separators`. nullptr has none. */
string_vec isa_split(struct arena *arena, const char *text, const char *separators);

/* "x<1..3>" gives x1, x2 and x3. Text without such a range gives itself. */
string_vec isa_expand_range(struct arena *arena, const char *text);
