/* Surface loads, stores, reductions and queries, through surface objects. */
#include "core/isa/chapters/chapters.h"

#define GEOMETRY "1d|2d|3d|a1d|a2d"
#define CLAMP "trap|clamp|zero"
#define DATA "{vec=v2|v4} type=b8|b16|b32|b64"
#define AT_MOST_128_BITS RULES(NEEDS(".v4", "type <= 32"))

#define COORDINATES(...) TEXEL_VECTOR("b", "s32", __VA_ARGS__)
#define TEXEL_IN(layers, up_to_two)                             \
    BRACKET(IN("a", "surfref"),                                 \
            EITHER(IN("b", "s32", .count = "1", .when = ".1d"), \
                   COORDINATES(layers, "2", up_to_two), COORDINATES(layers, "4", nullptr)))
#define TEXEL TEXEL_IN(".a1d|a2d", ".1d|2d|a1d")
#define UNLAYERED_TEXEL TEXEL_IN("0", ".1d|2d")

static const struct isa_row rows[] = {
    {.name = "suld",
     .modifiers = "b ; " GEOMETRY " {ca|cg|cs|cv} " DATA " " CLAMP,
     .operands = OPERANDS(OUT("d", VEC_OR_EITHER, .flags = ISA_WIDER | ISA_SINK), TEXEL),
     .rules = AT_MOST_128_BITS},
    {.name = "sust",
     .modifiers = "b ; " GEOMETRY " {wb|cg|cs|wt} " DATA " " CLAMP,
     .operands = OPERANDS(TEXEL, IN("c", VEC_OR_EITHER, .flags = ISA_WIDER)),
     .rules = AT_MOST_128_BITS},
    {.name = "sust",
     .modifiers = "p ; " GEOMETRY " {wb|cg|cs|wt} {vec=v2|v4} type=b32 " CLAMP,
     .operands = OPERANDS(TEXEL, IN("c", VEC_OR_EITHER, .flags = ISA_WIDER))},
    {.name = "sured",
     .modifiers = "b ; add|min|max|and|or 1d|2d|3d type=u32|u64|s32|b32|s64 " CLAMP,
     .operands = OPERANDS(UNLAYERED_TEXEL, IN("c", .flags = ISA_WIDER)),
     .rules = RULES(TOGETHER(".and|or", ".b32"), NEEDS(".s64", ".min|max"))},
    {.name = "sured",
     .modifiers = "p ; add|min|max|and|or 1d|2d|3d type=b32|b64 " CLAMP,
     .operands = OPERANDS(UNLAYERED_TEXEL, IN("c", .flags = ISA_WIDER)),
     .rules = RULES(NEEDS(".b64", ".min|max"))},
    {.name = "suq",
     .modifiers =
         "width|height|depth|channel_data_type|channel_order|array_size|memory_layout type=b32",
     .operands = OPERANDS(OUT("d"), BRACKET(IN("a", "surfref")))},
};

CHAPTER(surface, "Surface", rows);
