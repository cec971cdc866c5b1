/* The special registers (PTX ISA, "Special Registers"), on a GPU that has one multiprocessor. */
#include "core/sim/machine.h"

/* The first two differ from block to block. */
/* clang-format off */
#define SPECIALS(X) \
    X(ctaid) X(clusterid) X(tid) X(ntid) X(nctaid) X(nclusterid) X(cluster_ctaid) \
    X(cluster_nctaid) X(cluster_ctarank) X(cluster_nctarank) X(is_explicit_cluster) X(laneid) \
    X(warpid) X(smid) X(nsmid) X(lanemask_eq) X(lanemask_le) X(lanemask_lt) X(lanemask_ge) \
    X(lanemask_gt) X(dynamic_smem_size) X(nwarpid) X(gridid)
/* clang-format on */

#define SPECIAL_ENUMERATOR(name) SPECIAL_##name,
enum special_kind { SPECIALS(SPECIAL_ENUMERATOR) SPECIAL_COUNT };

bool special_is_clock(const char *name) {
    return strncmp(name, "%clock", strlen("%clock")) == 0 ||
           strncmp(name, "%globaltimer", strlen("%globaltimer")) == 0;
}

bool special_find(const char *name, struct special *special) {
#define SPECIAL_NAME(name) "%" #name,
    static const char *const names[] = {SPECIALS(SPECIAL_NAME)};
    size_t length = strcspn(name, ".");
    special->axis = name[length] ? (unsigned)(name[length + 1] - 'x') : 0;
    for (special->kind = 0; special->kind < SPECIAL_COUNT; special->kind++)
        if (strlen(names[special->kind]) == length &&
            memcmp(names[special->kind], name, length) == 0)
            return special->axis < 3;
    return false;
}

static void split_index(unsigned flat, const uint32_t shape[static 3], uint32_t index[static 3]) {
    index[0] = flat % shape[0];
    index[1] = flat / shape[0] % shape[1];
    index[2] = flat / shape[0] / shape[1];
}

void thread_index(const struct machine *machine, const struct warp *warp, unsigned lane,
                  uint32_t index[static 3]) {
    split_index(warp->index * LANES + lane, machine->launch->block, index);
}

static uint32_t special_value(const struct machine *machine, const struct warp *warp,
                              struct special special, unsigned lane) {
    const struct launch *launch = machine->launch;
    unsigned axis = special.axis;
    uint32_t index[3];
    switch ((enum special_kind)special.kind) {
    case SPECIAL_ctaid: return warp->block->index[axis];
    case SPECIAL_clusterid: return warp->block->index[axis] / machine->cluster_shape[axis];
    case SPECIAL_tid: thread_index(machine, warp, lane, index); return index[axis];
    case SPECIAL_ntid: return launch->block[axis];
    case SPECIAL_nctaid: return launch->grid[axis];
    case SPECIAL_nclusterid: return launch->grid[axis] / machine->cluster_shape[axis];
    case SPECIAL_cluster_ctaid:
        split_index(warp->block->rank, machine->cluster_shape, index);
        return index[axis];
    case SPECIAL_cluster_nctaid: return machine->cluster_shape[axis];
    case SPECIAL_cluster_ctarank: return warp->block->rank;
    case SPECIAL_cluster_nctarank: return machine->cluster_blocks;
    case SPECIAL_is_explicit_cluster: return launch->cluster[0] != 0;
    case SPECIAL_laneid: return lane;
    case SPECIAL_warpid: return warp->index;
    case SPECIAL_nwarpid: return MOST_BLOCK_THREADS / LANES;
    case SPECIAL_gridid:
    case SPECIAL_nsmid: return 1;
    case SPECIAL_lanemask_eq: return LANE_BIT(lane);
    case SPECIAL_lanemask_le: return 2 * LANE_BIT(lane) - 1;
    case SPECIAL_lanemask_lt: return LANE_BIT(lane) - 1;
    case SPECIAL_lanemask_ge: return ~(LANE_BIT(lane) - 1);
    case SPECIAL_lanemask_gt: return ~(2 * LANE_BIT(lane) - 1);
    case SPECIAL_dynamic_smem_size: return launch->shared_bytes;
    case SPECIAL_smid:
    case SPECIAL_COUNT: break;
    }
    return 0;
}

VECTORISED void specials_fill(const struct machine *machine, struct warp *warp, bool all) {
    for (size_t i = 0; i < machine->code.specials.count; i++) {
        struct special special = machine->code.specials.items[i];
        uint64_t *values = warp->own_rows[WARP_FIXED_ROWS + i];
        if (special.kind <= SPECIAL_clusterid) {
            uint64_t value = special_value(machine, warp, special, 0);
            LANE_ALL (lane)
                values[lane] = value;
        } else if (all) {
            LANE_EACH (lane, ALL_LANES)
                values[lane] = special_value(machine, warp, special, lane);
        }
    }
}
