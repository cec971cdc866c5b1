/* The chapters of the table, and the groups and operands that several of them share. */
#pragma once

#include "core/isa/table.h"

/* Each is defined with CHAPTER() in the file of the same name, and listed in chapters.c. */
extern const struct isa_chapter isa_chapter_integer, isa_chapter_floating, isa_chapter_half,
    isa_chapter_comparison, isa_chapter_logic, isa_chapter_movement, isa_chapter_conversion,
    isa_chapter_copy, isa_chapter_texture, isa_chapter_surface, isa_chapter_barrier,
    isa_chapter_atomic, isa_chapter_warp, isa_chapter_mbarrier, isa_chapter_mma, isa_chapter_wmma,
    isa_chapter_wgmma, isa_chapter_tcgen05, isa_chapter_video, isa_chapter_miscellaneous;
extern const struct isa_special_row isa_special_registers[];

#define CHAPTER(id, title, rows) \
    const struct isa_chapter isa_chapter_##id = {title, rows, COUNT_OF(rows)}

/* The GPUs with tensor memory, and those with any of Blackwell's family features. */
#define TENSOR_MEMORY_GPUS "100f,110f"
#define BLACKWELL_FAMILIES "100f,110f,120f"

#define INTEGERS "u16|u32|u64|s16|s32|s64"
#define SCALARS "b16|b32|b64|" INTEGERS "|f32|f64"
#define ROUNDING "rnd=rn|rz|rm|rp"
#define SCOPE "scope=cta|cluster@90|gpu|sys"
#define SHARED_CTA "shared|shared::cta"
#define SHARED SHARED_CTA "|shared::cluster@90"
#define CTA_GROUP "cta_group=cta_group::1|cta_group::2"
#define COMPLETE_TX "mbarrier::complete_tx::bytes"
#define PREFETCH_SIZE "prefetch=L2::64B|L2::128B|L2::256B@80"
#define REDUCTION "and|or|xor|add|inc|dec|min|max"

#define IS_GLOBAL "(.global or not .space)"
#define BITWISE_ON_BITS TOGETHER(".and|or|xor", ".b32|b64")
#define REDUCTION_FITS_TYPE \
    BITWISE_ON_BITS, NEEDS(".inc|dec", ".u32"), NEEDS(".s64", ".min|max"), NEEDS(".f32|f64", ".add")
/* red.async, and a bulk reduction into shared memory, can do less. */
#define REDUCTION_OF_WORDS \
    TOGETHER(".and|or|xor", ".b32"), NEEDS(".inc|dec", ".u32"), NEEDS("type == 64", ".add")

#define D_A OPERANDS(OUT("d"), IN("a"))
#define D_A_B OPERANDS(OUT("d"), IN("a"), IN("b"))
#define D_A_B_C OPERANDS(OUT("d"), IN("a"), IN("b"), IN("c"))

/* As many values of `type` as the group `vec` says. */
#define VEC_BYTES "vec * type / 8"
#define VEC_OR_BARE .count = "vec", .single = SINGLE_BARE
#define VEC_OR_EITHER .count = "vec", .single = SINGLE_EITHER

#define CACHE_HINT "{L2::cache_hint@80}"
#define CACHE_POLICY IN("cache_policy", "u64", .when = ".L2::cache_hint")

#define MBARRIER(...) ADDRESS("mbar", __VA_ARGS__, .bytes = "8")
#define TENSOR_MAP_SIZE .bytes = "128", .alignment = "64"
#define DESCRIPTOR(...) IN(__VA_ARGS__, .type = "u64", .reaches = ISA_READ)
#define NO_FLOAT .flags = ISA_NO_FLOAT
#define NO_IMMEDIATE .flags = ISA_NO_IMMEDIATE
#define MEMBER_MASK IN("membermask", "u32")
#define CTA_MASK IN("cta_mask", "b16", .when = ".multicast::cluster")

/* Of a texel: first the indices of a layer and of a sample, then as many coordinates as fill the
 * vector, which may be padded to 2 or 4. */
#define TEXEL_VECTOR(name_, type_, indices, length, when_)       \
    {.kind = PATTERN_VECTOR,                                     \
     .name = (name_),                                            \
     .when = (when_),                                            \
     .members = OPERANDS(IN("index", "u32", .count = (indices)), \
                         IN("coordinate", type_, .count = length " - " indices))}
