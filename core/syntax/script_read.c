/* A script's kernels and blocks. After a fault, reading goes on with the next statement. */
#include "core/base/limits.h"
#include "core/syntax/script.h"
#include "core/syntax/script_reader.h"
#include "core/syntax/script_string.h"

static void expect_end_of_statement(struct lexer *lexer) {
    if (!sees_end_of_statement(lexer))
        lexer_expected(lexer, "the end of the line");
}

/* A declaration that did not parse still declares its name, so its uses are not faults as well. */
static void add_statement(struct lexer *lexer, ast_body *body, struct ast_stmt *stmt) {
    bool declares = stmt->kind == AST_LET || stmt->kind == AST_VAR || stmt->kind == AST_ALLOC;
    expect_end_of_statement(lexer);
    if (lexer->failed)
        *stmt = (struct ast_stmt){
            .kind = AST_LET, .place = stmt->place, .name = stmt->name, .value = parse_error(lexer)};
    if (!lexer->failed || (declares && stmt->name.text))
        VEC_PUSH(lexer->diags->arena, body, stmt);
}

/* block = "{" {heading} {statement} "}" */
ast_body read_block(struct lexer *lexer, heading_reader *heading, void *owner) {
    while (lexer->token.kind == TOKEN_NEWLINE)
        lexer_next(lexer);
    ast_body body = {.given = true, .place = lexer->token.place};
    lexer_expect(lexer, "{");
    lexer->blocks++;
    for (skip_lines(lexer); lexer->token.kind != TOKEN_END && !lexer_sees(lexer, "}");
         skip_lines(lexer)) {
        struct token start = lexer->token;
        if (!heading || body.count || !heading(lexer, owner))
            add_statement(lexer, &body, read_statement(lexer));
        expect_end_of_statement(lexer);
        if (lexer->failed && *lexer->at)
            lexer_recover(lexer, start);
    }
    lexer->blocks--;
    lexer_expect(lexer, "}");
    return body;
}

/* prelude = "prelude" string */
static bool read_prelude(struct lexer *lexer, void *owner) {
    struct ast_kernel *kernel = owner;
    if (kernel->prelude.text || !accept_keyword(lexer, "prelude"))
        return false;
    kernel->prelude = script_read_string(lexer);
    return true;
}

/* attribute = ("grid" | "block" | "cluster") exprs | ("min_blocks" | "max_registers") one */
static bool read_attribute(struct lexer *lexer, struct ast_kernel *kernel) {
    skip_lines(lexer);
    if (!kernel->grid.given && lexer_accept(lexer, "grid"))
        kernel->grid = read_exprs(lexer);
    else if (!kernel->block.given && lexer_accept(lexer, "block"))
        kernel->block = read_exprs(lexer);
    else if (!kernel->cluster.given && lexer_accept(lexer, "cluster"))
        kernel->cluster = read_exprs(lexer);
    else if (!kernel->min_blocks && lexer_accept(lexer, "min_blocks"))
        kernel->min_blocks = read_one(lexer);
    else if (!kernel->max_registers && lexer_accept(lexer, "max_registers"))
        kernel->max_registers = read_one(lexer);
    else
        return false;
    return true;
}

/* kernel = "kernel" name "(" [typed {"," typed}] ")" {attribute} block */
static struct ast_kernel *read_kernel(struct lexer *lexer) {
    struct ast_kernel *kernel = ARENA_NEW(lexer->diags->arena, struct ast_kernel);
    kernel->place = lexer->token.place;
    lexer_expect(lexer, "kernel");
    kernel->name = read_name(lexer);
    lexer_expect(lexer, "(");
    for (bool more = true; more && !lexer_sees(lexer, ")"); more = lexer_accept(lexer, ","))
        VEC_PUSH(lexer->diags->arena, &kernel->params, read_typed(lexer));
    lexer_expect(lexer, ")");
    while (read_attribute(lexer, kernel))
        continue;
    if (lexer->failed)
        return nullptr;
    kernel->body = read_block(lexer, read_prelude, kernel);
    return kernel;
}

ast_module script_read(const char *text, const struct path *path, struct diags *diags) {
    struct lexer lexer = lexer_start(text, path, true, diags);
    ast_module module = {.given = true, .place = place_of(path)};
    skip_lines(&lexer);
    do {
        struct ast_kernel *kernel = read_kernel(&lexer);
        if (kernel)
            VEC_PUSH(diags->arena, &module, kernel);
        skip_lines(&lexer);
    } while (lexer.token.kind != TOKEN_END);
    /* What was read of a script that is too large is not worth checking. */
    if (lexer.statements > LIMIT_UNROLLED_STATEMENTS ||
        lexer.operations > LIMIT_UNROLLED_OPERATIONS)
        module.count = 0;
    return module;
}
