/* Regions against brute force. Each time a random kernel enters a scope, the text of that scope's
 * regions is evaluated; every access until it leaves must be inside them. */
#include <stdlib.h>
#include <string.h>

#include "core/base/limits.h"
#include "core/regions/regions.h"
#include "core/syntax/parse.h"
#include "tests/support/evaluate.h"
#include "tests/support/generate.h"
#include "tests/support/unit.h"

/* In the indices of a buffer that is no view, which has one or two; both ends are included. */
struct box {
    const struct symbol *buffer;
    bool writes;
    const char *text;
    bool usable; /* false if its text has no value here, as when an index in it is out of bounds */
    wide low[LIMIT_RANK];
    wide high[LIMIT_RANK];
    size_t hits;
    wide least[2];
    wide most[2];
};

struct open_scope {
    const char *name;
    VEC(struct box) boxes;
};

struct trial {
    struct arena *arena;
    region_entries entries;
    VEC(struct open_scope) open;
    bool wants_exact;
    const char *complaint;
};

static wide apply(enum op op, const wide *args, bool *usable) {
    struct value values[] = {
        {DTYPE_INT64, args[0]}, {DTYPE_INT64, args[1]}, {DTYPE_INT64, args[2]}};
    struct value result;
    *usable &= value_apply(op, DTYPE_INT64, values, &result);
    return result.bits;
}

static wide compute(struct evaluation *evaluation, const struct ast_expr *ast, bool *usable) {
    wide args[LIMIT_RANK] = {};
    for (size_t i = 0; i < ast->count; i++)
        args[i] = compute(evaluation, ast->args[i], usable);
    if (ast->kind == AST_NUMBER)
        return strtoll(ast->text, nullptr, 10);
    if (ast->kind == AST_OPERATOR)
        return apply(ast->op, args, usable);
    if (ast->kind == AST_CALL)
        return dtype_find(ast->text) ? dtype_wrap(dtype_find(ast->text), args[0])
                                     : apply(op_find_function(ast->text), args, usable);
    struct symbol *symbol = evaluation_find(evaluation, ast->text);
    assert_non_null(symbol);
    wide value = evaluation_value(evaluation, symbol);
    *usable &= ast->kind == AST_NAME || evaluation_peek(evaluation, symbol, args, &value);
    return value;
}

static struct box read_box(struct evaluation *evaluation, const char *text, bool writes) {
    const struct trial *trial = evaluation->owner;
    const struct ast_expr *ast = parse_expr_text(text, nullptr, diags_new(trial->arena));
    assert_int_equal(ast->kind, AST_INDEX);
    struct box box = {.writes = writes, .text = text, .usable = true};
    for (size_t i = 0; i < ast->count; i++) {
        const struct ast_expr *index = ast->args[i];
        bool is_slice = index->kind == AST_SLICE;
        box.low[i] = compute(evaluation, is_slice ? index->args[0] : index, &box.usable);
        box.high[i] = is_slice ? compute(evaluation, index->args[1], &box.usable) - 1 : box.low[i];
    }
    struct symbol *buffer = evaluation_find(evaluation, ast->text);
    evaluation_resolve(evaluation, buffer, box.low);
    box.buffer = evaluation_resolve(evaluation, buffer, box.high);
    return box;
}

static void open_scope(struct evaluation *evaluation, const char *name) {
    struct trial *trial = evaluation->owner;
    const struct region_entry *entry = trial->entries.items;
    while (strcmp(entry->scope, name) != 0)
        entry++;
    struct open_scope scope = {.name = name};
    for (int writes = 0; writes < 2; writes++) {
        VEC_EACH (text, &entry->lists[writes ? REGION_MAY_WRITE : REGION_MAY_READ])
            VEC_PUSH(trial->arena, &scope.boxes, read_box(evaluation, *text, writes));
    }
    VEC_PUSH(trial->arena, &trial->open, scope);
}

static void complain(struct trial *trial, const char *scope, const char *what, const char *detail) {
    if (!trial->complaint)
        trial->complaint = arena_printf(trial->arena, "in `%s`, %s %s", scope, what, detail);
}

static void on_scope(struct evaluation *evaluation, const struct stmt *scope, bool enters) {
    struct trial *trial = evaluation->owner;
    if (enters) {
        open_scope(evaluation, scope ? scope->text : evaluation->kernel->name);
        return;
    }
    const struct open_scope *closing = &trial->open.items[--trial->open.count];
    VEC_EACH (box, &closing->boxes) {
        size_t size = box->buffer->shape.count * sizeof(wide);
        bool exact =
            box->hits && !memcmp(box->least, box->low, size) && !memcmp(box->most, box->high, size);
        if (!scope && trial->wants_exact && !exact)
            complain(trial, closing->name, "this is not the smallest box:", box->text);
    }
}

static bool hit(struct box *box, const wide indices[static 2]) {
    for (size_t i = 0; i < 2 && i < box->buffer->shape.count && box->usable; i++) {
        if (indices[i] < box->low[i] || indices[i] > box->high[i])
            return false;
    }
    for (size_t i = 0; i < 2; i++) {
        box->least[i] = box->hits ? wide_min(box->least[i], indices[i]) : indices[i];
        box->most[i] = box->hits ? wide_max(box->most[i], indices[i]) : indices[i];
    }
    box->hits++;
    return true;
}

static void on_access(struct evaluation *evaluation, const struct symbol *buffer, size_t element,
                      bool writes) {
    struct trial *trial = evaluation->owner;
    wide row = buffer->shape.count == 2 ? buffer->shape.items[1]->bits : 1;
    wide indices[] = {(wide)element / row, (wide)element % row};
    VEC_EACH (scope, &trial->open) {
        bool covered = false;
        VEC_EACH (box, &scope->boxes)
            covered |= box->buffer == buffer && box->writes == writes && hit(box, indices);
        if (!covered)
            complain(trial, scope->name,
                     writes ? "no region has the write of" : "no region has the read of",
                     arena_printf(trial->arena, "%s[%d, %d]", buffer->name, (int)indices[0],
                                  (int)indices[1]));
    }
}

/* False if the kernel's result is undefined. */
static bool try_seed(struct arena *arena, enum flavour flavour, uint64_t seed) {
    const char *script = generate_kernel(arena, flavour, seed);
    struct kernel *kernel = checked_kernel(arena, script);
    struct trial trial = {arena, regions_compute(arena, &(kernel_vec){&kernel, 1, 1}),
                          .wants_exact = flavour == FLAVOUR_AFFINE};
    struct evaluation evaluation = {.kernel = kernel,
                                    .args = random_arguments(arena, kernel, seed),
                                    .on_access = on_access,
                                    .on_scope = on_scope,
                                    .owner = &trial};
    if (evaluate(&evaluation))
        return false;
    if (trial.complaint)
        fail_generated(seed, script, trial.complaint);
    return true;
}

static void try_seeds(enum flavour flavour, uint64_t seeds) {
    uint64_t defined = 0;
    for (uint64_t seed = 0; seed < seeds; seed++) {
        struct arena *arena = test_arena_new();
        defined += try_seed(arena, flavour, seed);
        arena_free(arena);
    }
    assert_true(defined > seeds / 2);
}

static void affine_regions_are_the_smallest(void **) {
    try_seeds(FLAVOUR_AFFINE, generate_seed_count(600));
}

static void no_region_is_too_small(void **) {
    try_seeds(FLAVOUR_ACCESSES, generate_seed_count(600));
}

int main() {
    const struct CMUnitTest tests[] = {cmocka_unit_test(affine_regions_are_the_smallest),
                                       cmocka_unit_test(no_region_is_too_small)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
