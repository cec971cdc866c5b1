/* The shape of a launch (cuda.h, cuLaunchKernelEx). */
#include <string.h>

#include "core/run/rules.h"
#include "core/tree/spell.h"

struct shaper {
    struct launch *launch;
    const struct entry *entry;
    const struct path *run;
    struct diags *diags;
};

static struct place field(const struct shaper *shaper, const char *name) {
    return place_of(path_key(shaper->diags->arena, shaper->run, name));
}

static uint64_t product(const uint32_t extents[static AXIS_COUNT]) {
    return (uint64_t)extents[0] * extents[1] * extents[2];
}

/* A kernel's own extents win. An entry's are a demand, which the request may only repeat. */
static void choose(const struct shaper *shaper, const char *name, uint32_t chosen[AXIS_COUNT],
                   const uint32_t own[AXIS_COUNT], const uint32_t given[AXIS_COUNT]) {
    size_t size = AXIS_COUNT * sizeof own[0];
    memcpy(chosen, own[0] ? own : given, size);
    if (!shaper->entry->kernel && given[0] && memcmp(chosen, given, size) != 0)
        diag_error(shaper->diags, DIAG_BAD_REQUEST, field(shaper, name),
                   "`%.200s` was compiled for a %s of [%u, %u, %u]", shaper->entry->name, name,
                   own[0], own[1], own[2]);
}

static void check_axes(const struct shaper *shaper, const char *name, uint32_t extents[AXIS_COUNT],
                       const unsigned most[AXIS_COUNT]) {
    for (unsigned axis = 0; axis < AXIS_COUNT; axis++) {
        extents[axis] += !extents[axis];
        if (extents[axis] > most[axis])
            diag_error(shaper->diags, DIAG_BAD_REQUEST, field(shaper, name),
                       "the %c of `%s` can be at most %u", "xyz"[axis], name, most[axis]);
    }
}

static void evaluate_grid(const struct shaper *shaper) {
    for (unsigned axis = 0; axis < AXIS_COUNT; axis++) {
        const struct expr *extent = shaper->entry->kernel->grid[axis];
        struct arena *arena = shaper->diags->arena;
        wide blocks;
        bool defined = entry_evaluate(shaper->entry, shaper->launch->param_bytes, extent, &blocks);
        if (defined && blocks >= 1 && blocks <= most_blocks[axis])
            shaper->launch->grid[axis] = (uint32_t)blocks;
        else
            diag_error(shaper->diags, DIAG_BAD_REQUEST, field(shaper, "args"),
                       "with these arguments the %c of the grid, `%.200s`, is %s; it must be from "
                       "1 to %u",
                       "xyz"[axis], spell_text(arena, extent),
                       defined ? value_text(arena, (struct value){DTYPE_INT64, blocks})
                               : "undefined",
                       most_blocks[axis]);
    }
}

static void check_block(const struct shaper *shaper) {
    uint32_t *threads = shaper->launch->block;
    check_axes(shaper, "block", threads, most_threads);
    uint32_t bound = shaper->entry->most_threads;
    bool bounded = bound && bound < MOST_BLOCK_THREADS;
    if (product(threads) > (bounded ? bound : MOST_BLOCK_THREADS))
        diag_error(shaper->diags, DIAG_BAD_REQUEST, field(shaper, "block"),
                   "%u x %u x %u threads are more than the %u that %s", threads[0], threads[1],
                   threads[2], bounded ? bound : MOST_BLOCK_THREADS,
                   bounded ? "the kernel's launch bounds allow" : "a block may have");
}

static void check_cluster(const struct shaper *shaper, enum target target) {
    const struct launch *launch = shaper->launch;
    const struct entry *entry = shaper->entry;
    struct place place = field(shaper, "cluster");
    if (!launch->cluster[0]) {
        if (entry->needs_cluster)
            diag_error(shaper->diags, DIAG_BAD_REQUEST, place_of(shaper->run),
                       "`%.200s` needs a `cluster`", entry->name);
        return;
    }
    if (target < TARGET_90)
        diag_error(shaper->diags, DIAG_BAD_REQUEST, place, "a cluster needs sm_90 or later, not %s",
                   target_info(target)->name);
    unsigned most = entry->most_cluster_blocks ? entry->most_cluster_blocks : MOST_CLUSTER_BLOCKS;
    if ((wide)launch->cluster[0] * launch->cluster[1] * launch->cluster[2] > most)
        diag_error(shaper->diags, DIAG_BAD_REQUEST, place, "the cluster may have %u blocks", most);
    for (unsigned axis = 0; axis < AXIS_COUNT; axis++)
        if (launch->grid[axis] % launch->cluster[axis])
            diag_error(shaper->diags, DIAG_BAD_REQUEST,
                       field(shaper, entry->kernel && entry->kernel->grid[0] ? "args" : "grid"),
                       "the %c of the grid, %u, must be a multiple of the cluster's %u",
                       "xyz"[axis], launch->grid[axis], launch->cluster[axis]);
}

static void check_shared(const struct shaper *shaper, enum target target) {
    const struct target_info *info = target_info(target);
    uint64_t fixed = shaper->entry->static_shared_bytes;
    if (fixed + shaper->launch->shared_bytes > info->shared_bytes)
        diag_error(shaper->diags, DIAG_BAD_REQUEST, field(shaper, "shared_bytes"),
                   "%u bytes of dynamic shared memory and %llu of static are more than the %zu "
                   "that a block may have on %s",
                   shaper->launch->shared_bytes, (unsigned long long)fixed, info->shared_bytes,
                   info->name);
}

static void list_shared_parts(const struct shaper *shaper) {
    const struct kernel *kernel = shaper->entry->kernel;
    if (!kernel || !kernel->dynamic_shared_bytes)
        return;
    VEC_EACH (each, &kernel->shared)
        VEC_PUSH(shaper->diags->arena, &shaper->launch->shared_parts,
                 (struct shared_part){(*each)->name, (*each)->offset,
                                      (uint64_t)symbol_most_bytes(*each)});
}

void launch_set_shape(struct launch *launch, const struct entry *entry,
                      const struct launch_shape *given, enum target target, const struct path *run,
                      struct diags *diags) {
    struct shaper shaper = {launch, entry, run, diags};
    size_t errors = diags->errors;
    if (entry->kernel && entry->kernel->grid[0])
        evaluate_grid(&shaper);
    else
        memcpy(launch->grid, given->grid, sizeof launch->grid);
    check_axes(&shaper, "grid", launch->grid, most_blocks);
    choose(&shaper, "block", launch->block, entry->block, given->block);
    check_block(&shaper);
    choose(&shaper, "cluster", launch->cluster, entry->cluster, given->cluster);
    if (diags->errors == errors)
        check_cluster(&shaper, target);
    launch->shared_bytes =
        entry->dynamic_shared_bytes ? (uint32_t)entry->dynamic_shared_bytes : given->shared_bytes;
    check_shared(&shaper, target);
    list_shared_parts(&shaper);
}
