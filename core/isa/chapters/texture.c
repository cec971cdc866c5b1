/* Texture fetches and queries, through texture objects. No row takes a separate sampler: outside
 * PTX's independent texturing mode the assembler lets one by, and reads it as the coordinates. */
#include "core/isa/chapters/chapters.h"

#define TEXTURE IN("a", "texref")
#define TEXELS                                                       \
    EITHER(OUT("d", .count = "4", .flags = ISA_SINK, .when = ".v4"), \
           OUT("d", .count = "2", .when = "not .v4"))
#define RESIDENT OUT("p", "pred", .optional = true)

#define COORDINATES(...) TEXEL_VECTOR("c", "ctype", __VA_ARGS__)
#define INDICES "(.a1d|a2d|acube|a2dms + .2dms|a2dms)"
#define GRADIENT(name) IN(name, "f32", .count = ".1d|a1d ? 1 : .2d|a2d ? 2 : 4", .when = ".grad")
#define OFFSETS(length, when_) IN("e", "s32", .count = (length), .when = (when_))

static const struct isa_row rows[] = {
    {.name = "tex",
     .modifiers = "{base|level|grad} ; 1d|2d|3d|a1d|a2d|cube|acube|2dms|a2dms v2|v4 "
                  "type=u32|s32|f16|f32|f16x2 ctype=s32|f32",
     .operands = OPERANDS(PAIR(TEXELS, RESIDENT),
                          BRACKET(TEXTURE, EITHER(IN("c", "ctype", .count = "1", .when = ".1d"),
                                                  COORDINATES(INDICES, "2", ".1d|2d|a1d"),
                                                  COORDINATES(INDICES, "4", nullptr))),
                          IN("lod", "ctype", .when = ".level"), GRADIENT("dPdx"), GRADIENT("dPdy"),
                          ONE_OR_NONE(OFFSETS("1", ".1d|a1d"), OFFSETS("2", "not .3d|cube|acube"),
                                      OFFSETS("4", "not .cube|acube")),
                          IN("f", "f32", .optional = true, .when = "ctype.f32 and not .3d")),
     .rules = RULES(TOGETHER(".v2", ".f16x2"), NEEDS(".cube|acube", "ctype.f32"),
                    NEEDS(".2dms|a2dms", "ctype.s32 and not .level|grad"))},
    {.name = "tld4",
     .modifiers = "r|g|b|a 2d|a2d|cube|acube v4 type=u32|s32|f32 ctype=f32",
     .operands = OPERANDS(PAIR(TEXELS, RESIDENT),
                          BRACKET(TEXTURE, EITHER(COORDINATES("0", "2", ".2d"),
                                                  COORDINATES(".a2d|acube", "4", nullptr))),
                          ONE_OR_NONE(OFFSETS("2", ".2d|a2d"), OFFSETS("4", ".2d|a2d")),
                          IN("f", "f32", .optional = true))},
    {.name = "txq",
     .modifiers = "width|height|depth|channel_data_type|channel_order|normalized_coords|array_size|"
                  "num_mipmap_levels|num_samples|force_unnormalized_coords|filter_mode|addr_mode_0|"
                  "addr_mode_1|addr_mode_2 type=b32",
     .operands = OPERANDS(OUT("d"), BRACKET(TEXTURE))},
    {.name = "txq",
     .modifiers = "level ; width|height|depth type=b32",
     .operands = OPERANDS(OUT("d"), BRACKET(TEXTURE), IN("lod", "s32"))},
    {.name = "istypep",
     .modifiers = "texref|samplerref|surfref",
     .operands = OPERANDS(OUT("p", "pred"), EITHER(IN("a", "u64"), TEXTURE, IN("a", "surfref")))},
};

CHAPTER(texture, "Texture", rows);
