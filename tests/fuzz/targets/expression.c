/* An expression parses or has one error, and its canonical spelling parses to the same tree. It
 * then goes through the checker and both renderers, as a value and as an index. */
#include "core/syntax/parse.h"
#include "protocol/program.h"
#include "tests/fuzz/require.h"
#include "tests/fuzz/target.h"

static bool is_same_tree(const struct ast_expr *a, const struct ast_expr *b) {
    bool same = a->kind == b->kind && a->op == b->op && a->count == b->count &&
                (!a->text || !strcmp(a->text, b->text));
    for (size_t i = 0; same && i < a->count; i++)
        same = is_same_tree(a->args[i], b->args[i]);
    return same;
}

static void compile(struct arena *arena, const char *expression, bool direct) {
    const char *script = arena_printf(
        arena,
        "kernel k(n: int32, u: uint32, x: float32, d: float64, raw: uint64, h: float16, "
        "A: int32[8, 16], B: int32[n]) block(32) {\nfor i in range(8) { B[i] = B[int32(%s)] } }",
        expression);
    struct diags *diags = diags_new(arena);
    struct program program =
        program_prepare(&(struct program_request){.script = script,
                                                  .targets = TARGET_BIT(TARGET_90),
                                                  .emit = direct ? 0 : EMIT_REGIONS,
                                                  .direct = direct},
                        diags);
    REQUIRE(program.source || diags->errors);
}

static void run(struct arena *arena, struct slice input) {
    struct diags *diags = diags_new(arena);
    const struct ast_expr *tree = parse_expr_text(input.bytes, nullptr, diags);
    REQUIRE(diags->errors == (tree->kind == AST_ERROR));
    VEC_EACH (diag, &diags->list)
        require_within(input.bytes, (*diag)->line, (*diag)->column);
    if (diags->errors)
        return;
    const char *canonical = ast_text(arena, tree);
    const struct ast_expr *again = parse_expr_text(canonical, nullptr, diags);
    require_no_error(diags, canonical);
    REQUIRE(is_same_tree(tree, again));
    compile(arena, canonical, false);
    compile(arena, canonical, true);
}

const struct fuzz_target expression_target = {"expression", FORM_TEXT, run};
