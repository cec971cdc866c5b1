/* The launch: what the kernel declares, then what its bound loops add, and the built-in names
 * whose ranges follow from both. */
#include "core/base/limits.h"
#include "core/check/checker.h"
#include "core/tree/spell.h"

enum {
    MOST_RESIDENT_BLOCKS = 32,
    LEAST_REGISTERS = 16,
    MOST_REGISTERS = 255,
    MOST_LAUNCH_OPERATIONS = 200, /* keeps a chain of lets from growing without end */
};

static struct expr *substitute(struct arena *arena, struct expr *expr, unsigned *budget) {
    if (!*budget || !expr->stable || expr->op == OP_ADDRESS)
        return nullptr;
    --*budget;
    if (expr->op == OP_SYMBOL && expr->symbol->kind != SYMBOL_PARAM)
        return expr->symbol->value ? substitute(arena, expr->symbol->value, budget) : nullptr;
    if (!expr->count)
        return expr;
    struct expr **args = ARENA_ARRAY(arena, struct expr *, expr->count);
    for (size_t i = 0; i < expr->count; i++) {
        args[i] = substitute(arena, expr->args[i], budget);
        if (!args[i])
            return nullptr;
    }
    return expr_rebuild(arena, expr, args);
}

struct expr *in_parameters(struct checker *checker, struct expr *expr) {
    return substitute(checker->arena, expr, &(unsigned){MOST_LAUNCH_OPERATIONS});
}

static size_t check_extent_count(struct checker *checker, const ast_exprs *extents,
                                 const char *field) {
    if (extents->count >= 1 && extents->count <= AXIS_COUNT)
        return extents->count;
    if (extents->given)
        diag_error(checker->diags, DIAG_BAD_REQUEST, extents->place,
                   "`%s` has one to three extents", field);
    return 0;
}

static const char *axis_of(struct checker *checker, const char *field, size_t axis) {
    return arena_printf(checker->arena, "the %c of `%s`", "xyz"[axis], field);
}

static void check_grid(struct checker *checker, const ast_exprs *grid) {
    for (size_t axis = 0, count = check_extent_count(checker, grid, "grid"); axis < count; axis++) {
        const char *what = axis_of(checker, "grid", axis);
        struct expr *extent = check_integer(checker, grid->items[axis], what);
        if (extent->constant && extent->op != OP_ERROR)
            check_count(checker, grid->items[axis], what, 1, most_blocks[axis], DIAG_BAD_LAUNCH);
        else if (extent->op != OP_ERROR && !in_parameters(checker, extent))
            diag_error(checker->diags, DIAG_BAD_LAUNCH, extent->place,
                       "%s can only use scalar parameters", what);
        checker->kernel->grid[axis] = extent;
    }
}

static void check_cluster(struct checker *checker, const ast_exprs *ast) {
    size_t count = check_extent_count(checker, ast, "cluster");
    if (!count)
        return;
    unsigned *cluster = checker->kernel->cluster;
    for (size_t axis = 0; axis < AXIS_COUNT; axis++)
        cluster[axis] =
            axis < count ? check_count(checker, ast->items[axis], axis_of(checker, "cluster", axis),
                                       1, MOST_CLUSTER_BLOCKS, DIAG_BAD_LAUNCH)
                         : 1;
    if (cluster[0] * cluster[1] * cluster[2] > MOST_CLUSTER_BLOCKS)
        diag_error(checker->diags, DIAG_BAD_LAUNCH, ast->place, "a cluster may have %d blocks",
                   MOST_CLUSTER_BLOCKS);
    isa_check_targets("a cluster", TARGETS_FROM(TARGET_90), checker->targets, ast->place,
                      checker->diags);
}

/* Only `block` narrows the built-ins: a cubin stays right in a grid other than the declared one. */
static void set_builtin_ranges(struct kernel *kernel) {
    for (unsigned axis = 0; axis < AXIS_COUNT; axis++) {
        unsigned threads = kernel->block[axis] ? kernel->block[axis] : most_threads[axis];
        kernel->builtins[BUILTIN_THREAD_IDX][axis]->facts = facts_range(0, threads - 1);
        kernel->builtins[BUILTIN_BLOCK_DIM][axis]->facts = facts_range(1, threads);
        kernel->builtins[BUILTIN_BLOCK_IDX][axis]->facts = facts_range(0, most_blocks[axis] - 1);
        kernel->builtins[BUILTIN_GRID_DIM][axis]->facts = facts_range(1, most_blocks[axis]);
    }
}

static void declare_builtins(struct checker *checker) {
    static const char *const names[BUILTIN_COUNT][AXIS_COUNT] = {
        [BUILTIN_THREAD_IDX] = {"threadIdx.x", "threadIdx.y", "threadIdx.z"},
        [BUILTIN_BLOCK_IDX] = {"blockIdx.x", "blockIdx.y", "blockIdx.z"},
        [BUILTIN_BLOCK_DIM] = {"blockDim.x", "blockDim.y", "blockDim.z"},
        [BUILTIN_GRID_DIM] = {"gridDim.x", "gridDim.y", "gridDim.z"},
    };
    struct kernel *kernel = checker->kernel;
    for (enum builtin builtin = 0; builtin < BUILTIN_COUNT; builtin++) {
        for (unsigned axis = 0; axis < AXIS_COUNT; axis++) {
            kernel->builtins[builtin][axis] = symbol_new(
                kernel, SYMBOL_BUILTIN, names[builtin][axis], DTYPE_INT32, kernel->place);
            check_declare(checker, kernel->builtins[builtin][axis]);
        }
    }
    set_builtin_ranges(kernel);
    /* The body's first statement; its value waits for the block's shape. */
    struct stmt *lane = stmt_add(checker->arena, &kernel->body, STMT_LET, kernel->place);
    lane->symbol = symbol_new(kernel, SYMBOL_AXIS, "laneid", DTYPE_INT32, kernel->place);
    lane->symbol->facts = facts_range(0, WARP_SIZE - 1);
    if (!map_get(&checker->names, lane->symbol->name))
        check_declare(checker, lane->symbol);
}

void check_launch(struct checker *checker, const struct ast_kernel *ast) {
    struct kernel *kernel = checker->kernel;
    for (size_t axis = 0, count = check_extent_count(checker, &ast->block, "block"); axis < count;
         axis++)
        kernel->block[axis] =
            check_count(checker, ast->block.items[axis], axis_of(checker, "block", axis), 1,
                        most_threads[axis], DIAG_BAD_LAUNCH);
    check_grid(checker, &ast->grid);
    check_cluster(checker, &ast->cluster);
    if (ast->min_blocks)
        kernel->min_blocks = check_count(checker, ast->min_blocks, "`min_blocks`", 1,
                                         MOST_RESIDENT_BLOCKS, DIAG_BAD_LAUNCH);
    if (ast->max_registers)
        kernel->max_registers = check_count(checker, ast->max_registers, "`max_registers`",
                                            LEAST_REGISTERS, MOST_REGISTERS, DIAG_BAD_LAUNCH);
    declare_builtins(checker);
}

static struct expr *builtin(struct checker *checker, enum builtin builtin, unsigned axis) {
    return expr_symbol(checker->arena, checker->kernel->builtins[builtin][axis],
                       checker->kernel->place);
}

static bool is_declared(const struct ast_kernel *ast, struct launch_axis axis) {
    return axis.axis < (axis.builtin == BUILTIN_THREAD_IDX ? ast->block.count : ast->grid.count);
}

/* An inferred extent is max(max(a, b), c) and so on, with each loop's extent in it once. */
static void cover_in_grid(struct checker *checker, struct expr **grid, struct expr *extent,
                          struct place place) {
    unsigned depth = 0;
    const struct expr *rest = *grid;
    for (; rest && rest->op == OP_MAX && !expr_equal(rest, extent); rest = rest->args[0], depth++) {
        if (expr_equal(rest->args[1], extent))
            return;
    }
    if (depth + 1 >= LIMIT_EXPRESSION_DEPTH)
        diag_help(
            checker->diags,
            diag_error(checker->diags, DIAG_TOO_COMPLEX, place,
                       "the grid can follow from %d different ranges (limit `expression_depth`)",
                       LIMIT_EXPRESSION_DEPTH),
            "declare `grid`");
    else if (!rest || !expr_equal(rest, extent))
        *grid = rest ? expr_binary(checker->arena, OP_MAX, *grid, extent) : extent;
}

/* Widens an axis that the kernel leaves out until it covers `extent`. */
static void infer_axis(struct checker *checker, const struct bound_loop *bound, size_t which) {
    struct kernel *kernel = checker->kernel;
    unsigned axis = bound->axes[which].axis;
    bool threads = bound->axes[which].builtin == BUILTIN_THREAD_IDX;
    const char *name = kernel->builtins[bound->axes[which].builtin][axis]->name;
    struct expr *extent = bound->extents[which];
    unsigned most = threads ? most_threads[axis] : most_blocks[axis];
    if (extent->facts.low > most || (threads && extent->facts.high > most)) {
        diag_help(checker->diags,
                  diag_error(checker->diags, DIAG_BAD_LAUNCH, bound->place,
                             "%s has at most %u values, but this loop needs `%.80s`", name, most,
                             spell_text(checker->arena, extent)),
                  "bind it to two axes with `split`, or declare `%s` and let each take several "
                  "iterations",
                  threads ? "block" : "grid");
        return;
    }
    if (threads) {
        kernel->block[axis] =
            (unsigned)wide_max(kernel->block[axis], wide_max(extent->facts.high, 1));
        return;
    }
    extent = extent->facts.high < 1 ? expr_integer(checker->arena, DTYPE_INT32, 1, extent->place)
                                    : in_parameters(checker, extent);
    if (!extent)
        diag_help(checker->diags,
                  diag_error(checker->diags, DIAG_BAD_LAUNCH, bound->place,
                             "the grid cannot follow from this loop, whose range uses more than "
                             "scalar parameters"),
                  "declare `grid`");
    else
        cover_in_grid(checker, &kernel->grid[axis], extent, bound->place);
}

static void complete_block(struct checker *checker, const struct ast_kernel *ast) {
    struct kernel *kernel = checker->kernel;
    bool open = !kernel->block[0] && !kernel->block[1] && !kernel->block[2];
    for (unsigned axis = 0; axis < AXIS_COUNT && !open; axis++)
        kernel->block[axis] += !kernel->block[axis];
    if (kernel_threads(kernel) > MOST_BLOCK_THREADS)
        diag_error(checker->diags, DIAG_BAD_LAUNCH,
                   ast->block.given ? ast->block.place : kernel->place,
                   "a block may have %d threads, but %u x %u x %u is %u", MOST_BLOCK_THREADS,
                   kernel->block[0], kernel->block[1], kernel->block[2], kernel_threads(kernel));
    if (checker->sets_registers && !kernel->min_blocks && !kernel->max_registers)
        kernel->min_blocks = 1;
    if (open && kernel->min_blocks)
        diag_error(checker->diags, DIAG_BAD_LAUNCH,
                   ast->min_blocks ? ast->min_blocks->place : kernel->place,
                   "`%s` needs the kernel's `block`",
                   ast->min_blocks ? "min_blocks" : "setmaxnreg");
    set_builtin_ranges(kernel);
}

static void complete_grid(struct checker *checker, const struct ast_kernel *ast) {
    struct arena *arena = checker->arena;
    struct kernel *kernel = checker->kernel;
    bool open = !kernel->grid[0] && !kernel->grid[1] && !kernel->grid[2];
    for (unsigned axis = 0; axis < AXIS_COUNT && !open; axis++) {
        struct expr **extent = &kernel->grid[axis];
        unsigned cluster = kernel->cluster[axis];
        if (!*extent)
            *extent = expr_integer(arena, DTYPE_INT32, 1, kernel->place);
        if (cluster > 1 && axis >= ast->grid.count)
            *extent = expr_with(
                arena, OP_MUL,
                expr_with(arena, OP_DIV, expr_with(arena, OP_ADD, *extent, cluster - 1), cluster),
                cluster);
        if (cluster && (*extent)->op == OP_CONST && (*extent)->bits % cluster)
            diag_error(checker->diags, DIAG_BAD_LAUNCH, (*extent)->place,
                       "%s must be a multiple of the cluster's %u", axis_of(checker, "grid", axis),
                       cluster);
    }
}

static struct expr *launched_extent(struct checker *checker, struct launch_axis axis) {
    struct kernel *kernel = checker->kernel;
    if (axis.builtin == BUILTIN_THREAD_IDX)
        return expr_integer(checker->arena, DTYPE_INT32, kernel->block[axis.axis], kernel->place);
    return kernel->grid[axis.axis] ? kernel->grid[axis.axis]
                                   : expr_error(checker->arena, kernel->place);
}

/* Tells the loop which iterations a thread takes, and whether it needs a guard or a stride. */
static void place_loop(struct checker *checker, const struct ast_kernel *ast,
                       const struct bound_loop *bound) {
    struct arena *arena = checker->arena;
    struct loop *loop = bound->loop;
    struct launch_axis outer = bound->axes[0];
    struct expr *trips = loop_trips(arena, loop);
    struct expr *launched = launched_extent(checker, outer);
    struct expr *needed = in_parameters(checker, bound->extents[0]);
    bool equal = needed && expr_equal(expr_convert(arena, launched->type, needed), launched);
    loop->covered =
        !is_declared(ast, outer) || equal || launched->facts.low >= bound->extents[0]->facts.high;
    loop->full = equal && trips->op == OP_CONST;
    loop->first = expr_convert(arena, trips->type, builtin(checker, outer.builtin, outer.axis));
    loop->threads = expr_convert(arena, trips->type,
                                 outer.builtin == BUILTIN_THREAD_IDX
                                     ? launched
                                     : builtin(checker, BUILTIN_GRID_DIM, outer.axis));
    if (bound->count == 1)
        return;

    wide split = bound->extents[1]->bits;
    struct expr *inner = builtin(checker, bound->axes[1].builtin, bound->axes[1].axis);
    launched = launched_extent(checker, bound->axes[1]);
    if (is_declared(ast, bound->axes[1]) && launched->op != OP_ERROR && launched->facts.low < split)
        diag_error(checker->diags, DIAG_BAD_LAUNCH, bound->extents[1]->place,
                   "`split` needs %d values of %s, but the launch has `%.80s`", (int)split,
                   inner->symbol->name, spell_text(arena, launched));
    if (!expr_is(launched, split))
        loop->active = expr_with(arena, OP_LT, inner, split);
    loop->full &= trips->bits % split == 0;
    loop->first = expr_binary(arena, OP_ADD, expr_with(arena, OP_MUL, loop->first, split), inner);
    loop->threads = expr_with(arena, OP_MUL, loop->threads, split);
}

/* A warp is 32 threads in a row, counted with x fastest. */
static void define_laneid(struct checker *checker) {
    struct arena *arena = checker->arena;
    struct kernel *kernel = checker->kernel;
    struct expr *rank = nullptr;
    bool rows_are_warps = kernel->block[0] && kernel->block[0] % WARP_SIZE == 0;
    for (unsigned axis = rows_are_warps ? 1 : AXIS_COUNT; axis-- > 0;) {
        struct expr *index = builtin(checker, BUILTIN_THREAD_IDX, axis);
        if (rank)
            rank = expr_binary(
                arena, OP_ADD,
                expr_binary(arena, OP_MUL, rank, builtin(checker, BUILTIN_BLOCK_DIM, axis)), index);
        else if (axis == 0 || kernel->block[axis] != 1)
            rank = index;
    }
    struct stmt *lane = kernel->body.items[0];
    lane->value = lane->symbol->value = expr_with(arena, OP_AND, rank, WARP_SIZE - 1);
}

void check_launch_finish(struct checker *checker, const struct ast_kernel *ast) {
    VEC_EACH (bound, &checker->bound_loops) {
        for (size_t i = 0; i < bound->count; i++) {
            if (!is_declared(ast, bound->axes[i]))
                infer_axis(checker, bound, i);
        }
    }
    complete_block(checker, ast);
    complete_grid(checker, ast);
    VEC_EACH (bound, &checker->bound_loops)
        place_loop(checker, ast, bound);
    define_laneid(checker);
}
