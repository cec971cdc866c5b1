/* The special registers, which `mov` and `cvt` read. */
#include "core/isa/chapters/chapters.h"

const struct isa_special_row isa_special_registers[] = {
    {.names = "%tid %ntid %ctaid %nctaid", .type = "u32", .least_bits = 16, .is_vector = true},
    {.names = "%laneid %warpid %nwarpid %smid %nsmid", .type = "u32"},
    {.names = "%gridid", .type = "u64", .least_bits = 16},
    {.names = "%is_explicit_cluster", .type = "pred", .targets = "90"},
    {.names = "%clusterid %nclusterid %cluster_ctaid %cluster_nctaid",
     .type = "u32",
     .is_vector = true,
     .targets = "90"},
    {.names = "%cluster_ctarank %cluster_nctarank", .type = "u32", .targets = "90"},
    {.names = "%lanemask_eq %lanemask_le %lanemask_lt %lanemask_ge %lanemask_gt", .type = "u32"},
    {.names = "%clock %clock_hi %globaltimer_lo %globaltimer_hi %pm<0..7>", .type = "u32"},
    {.names = "%clock64 %globaltimer %pm<0..7>_64", .type = "u64"},
    {.names = "%envreg<0..31>", .type = "b32"},
    {.names = "%reserved_smem_offset_begin %reserved_smem_offset_end %reserved_smem_offset_cap "
              "%reserved_smem_offset_<0..1>",
     .type = "b32",
     .targets = "80"},
    {.names = "%total_smem_size %dynamic_smem_size", .type = "u32"},
    {.names = "%aggr_smem_size", .type = "u32", .targets = "90"},
    {.names = "%current_graph_exec", .type = "u64"},
    {.names = nullptr},
};
