#include "core/isa/notation.h"

#include <stdlib.h>
#include <string.h>

#include "core/base/buf.h"

#define TYPE(name, class, register_bits, stored_bits) {{name, class, register_bits}, stored_bits}

/* Types that a register can have come first, for isa_find_sized_type(). */
static const struct isa_type_info types[] = {
    TYPE("pred", ISA_PREDICATE, 1, 1),    TYPE("b8", ISA_BITS, 8, 8),
    TYPE("b16", ISA_BITS, 16, 16),        TYPE("b32", ISA_BITS, 32, 32),
    TYPE("b64", ISA_BITS, 64, 64),        TYPE("b128", ISA_BITS, 128, 128),
    TYPE("u8", ISA_UNSIGNED, 8, 8),       TYPE("u16", ISA_UNSIGNED, 16, 16),
    TYPE("u32", ISA_UNSIGNED, 32, 32),    TYPE("u64", ISA_UNSIGNED, 64, 64),
    TYPE("s8", ISA_SIGNED, 8, 8),         TYPE("s16", ISA_SIGNED, 16, 16),
    TYPE("s32", ISA_SIGNED, 32, 32),      TYPE("s64", ISA_SIGNED, 64, 64),
    TYPE("f16", ISA_FLOAT, 16, 16),       TYPE("f32", ISA_FLOAT, 32, 32),
    TYPE("f64", ISA_FLOAT, 64, 64),       TYPE("bf16", ISA_BFLOAT, 16, 16),
    TYPE("texref", ISA_TEXTURE, 64, 64),  TYPE("samplerref", ISA_SAMPLER, 64, 64),
    TYPE("surfref", ISA_SURFACE, 64, 64),

    TYPE("b1", ISA_BITS, 8, 1),           TYPE("b1024", ISA_BITS, 1024, 1024),
    TYPE("u2", ISA_UNSIGNED, 8, 2),       TYPE("u4", ISA_UNSIGNED, 8, 4),
    TYPE("s2", ISA_SIGNED, 8, 2),         TYPE("s4", ISA_SIGNED, 8, 4),
    TYPE("u16x2", ISA_PACKED, 32, 32),    TYPE("s16x2", ISA_PACKED, 32, 32),
    TYPE("f16x2", ISA_PACKED, 32, 32),    TYPE("bf16x2", ISA_PACKED, 32, 32),
    TYPE("f32x2", ISA_PACKED, 64, 64),    TYPE("tf32", ISA_PACKED, 32, 32),
    TYPE("e4m3", ISA_PACKED, 8, 8),       TYPE("e5m2", ISA_PACKED, 8, 8),
    TYPE("e3m2", ISA_PACKED, 8, 6),       TYPE("e2m3", ISA_PACKED, 8, 6),
    TYPE("e2m1", ISA_PACKED, 8, 4),       TYPE("ue8m0", ISA_PACKED, 8, 8),
    TYPE("ue4m3", ISA_PACKED, 8, 8),      TYPE("e4m3x2", ISA_PACKED, 16, 16),
    TYPE("e5m2x2", ISA_PACKED, 16, 16),   TYPE("e3m2x2", ISA_PACKED, 16, 16),
    TYPE("e2m3x2", ISA_PACKED, 16, 16),   TYPE("e2m1x2", ISA_PACKED, 8, 8),
    TYPE("ue8m0x2", ISA_PACKED, 16, 16),  TYPE("e4m3x4", ISA_PACKED, 32, 32),
    TYPE("e5m2x4", ISA_PACKED, 32, 32),   TYPE("e3m2x4", ISA_PACKED, 32, 32),
    TYPE("e2m3x4", ISA_PACKED, 32, 32),   TYPE("e2m1x4", ISA_PACKED, 16, 16),
};

const struct isa_type_info *isa_find_type(const char *name) {
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (strcmp(types[i].type.name, name) == 0)
            return &types[i];
    return nullptr;
}

const struct isa_type_info *isa_find_sized_type(enum isa_class class, unsigned bits) {
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (types[i].type.class == class && types[i].type.bits == bits)
            return &types[i];
    return nullptr;
}

enum isa_space isa_find_space(const char *name) {
    static const struct {
        const char *name;
        enum isa_space space;
    } spaces[] = {
        {"generic", ISA_SPACE_GENERIC},
        {"global", ISA_SPACE_GLOBAL},
        {"shared", ISA_SPACE_SHARED},
        {"shared::cta", ISA_SPACE_SHARED},
        {"shared::cluster", ISA_SPACE_SHARED_CLUSTER},
        {"local", ISA_SPACE_LOCAL},
        {"const", ISA_SPACE_CONST},
        {"param", ISA_SPACE_PARAM},
        {"param::entry", ISA_SPACE_PARAM},
        {"param::func", ISA_SPACE_PARAM},
        {"tmem", ISA_SPACE_TENSOR},
    };
    for (size_t i = 0; i < COUNT_OF(spaces); i++)
        if (strcmp(spaces[i].name, name) == 0)
            return spaces[i].space;
    return ISA_SPACE_NONE;
}

/* Whether code written for sm_<sm><suffix> may be compiled for `target`. */
static bool inherits(const struct target_info *target, long sm, char suffix) {
    if (suffix == 'a')
        return target->sm == sm && target->suffix == 'a';
    if (suffix == 'f')
        return target->sm >= sm && target->sm / 10 == sm / 10 && target->suffix;
    return target->sm >= sm;
}

target_set isa_parse_targets(const char *text) {
    if (!text)
        return TARGETS_ALL;
    target_set targets = 0;
    for (;;) {
        char *end;
        long sm = strtol(text, &end, 10);
        if (end == text)
            return 0;
        char suffix = '\0';
        if (*end == 'a' || *end == 'f')
            suffix = *end++;
        TARGET_EACH (each, TARGETS_ALL)
            if (inherits(target_info(each), sm, suffix))
                targets |= TARGET_BIT(each);
        if (*end != ',')
            return *end ? 0 : targets;
        text = end + 1;
    }
}

const char *isa_describe_targets(struct arena *arena, target_set targets) {
    const char *names[TARGET_COUNT];
    size_t count = 0;
    TARGET_EACH (each, targets) {
        const struct target_info *target = target_info(each);
        if (!target->suffix && (TARGETS_FROM(each) & ~targets) == 0) {
            names[count++] = arena_printf(arena, "%s or later", target->name);
            break;
        }
        names[count++] = target->name;
    }
    struct buf text = {.arena = arena};
    buf_list(&text, names, count, "or");
    return buf_text(&text);
}

bool isa_next_range(const char **text, struct isa_range *range) {
    char *end;
    int64_t first = strtoll(*text, &end, 10);
    if (end == *text)
        return false;
    *range = (struct isa_range){.first = first, .last = first, .step = 1};
    if (strncmp(end, "..", 2) == 0)
        range->last = strtoll(end + 2, &end, 10);
    if (*end == '/')
        range->step = strtoll(end + 1, &end, 10);
    if (*end && *end != ',' && *end != '>')
        return false;
    *text = *end == ',' ? end + 1 : end;
    return true;
}

string_vec isa_split(struct arena *arena, const char *text, const char *separators) {
    string_vec pieces = {};
    while (text && *(text += strspn(text, separators))) {
        size_t length = strcspn(text, separators);
        VEC_PUSH(arena, &pieces, arena_strndup(arena, text, length));
        text += length;
    }
    return pieces;
}

string_vec isa_expand_range(struct arena *arena, const char *text) {
    string_vec words = {};
    const char *open = strchr(text, '<');
    const char *close = strchr(text, '>');
    if (!open || !close) {
        VEC_PUSH(arena, &words, text);
        return words;
    }
    struct isa_range range;
    for (const char *values = open + 1; isa_next_range(&values, &range);)
        for (long long n = range.first; n <= range.last; n += range.step)
            VEC_PUSH(arena, &words,
                     arena_printf(arena, "%.*s%lld%s", (int)(open - text), text, n, close + 1));
    return words;
}
