/* A reader for each kind of statement in a script. */
#include "core/base/limits.h"
#include "core/base/suggest.h"
#include "core/syntax/script_reader.h"
#include "core/syntax/script_string.h"

/* "let" name [":" dtype] "=" expr  |  "var" name ":" dtype ["=" expr] */
static void read_variable(struct lexer *lexer, struct ast_stmt *stmt) {
    stmt->name = read_name(lexer);
    if (stmt->kind == AST_VAR || lexer_sees(lexer, ":")) {
        lexer_expect(lexer, ":");
        stmt->dtype = read_dtype(lexer);
    }
    if (stmt->kind == AST_LET || lexer_sees(lexer, "=")) {
        lexer_expect(lexer, "=");
        stmt->value = parse_expr(lexer);
    }
}

/* ("shared" | "local") typed */
static void read_alloc(struct lexer *lexer, struct ast_stmt *stmt) {
    const struct ast_decl *decl = read_typed(lexer);
    if (!decl->shape.given)
        lexer_expected(lexer, "`[` and a shape");
    stmt->space = stmt->name;
    stmt->name = decl->name;
    stmt->dtype = decl->dtype;
    stmt->shape = decl->shape;
    stmt->align = decl->align;
}

/* "if" expr block ["else" (block | if)] */
static void read_if(struct lexer *lexer, struct ast_stmt *stmt) {
    stmt->subject = parse_expr(lexer);
    stmt->body = read_block(lexer, nullptr, nullptr);
    struct lexer ahead = *lexer;
    skip_lines(&ahead);
    if (!accept_keyword(&ahead, "else"))
        return;
    *lexer = ahead;
    if (!lexer_sees(lexer, "if") || sees_assignment(lexer)) {
        stmt->otherwise = read_block(lexer, nullptr, nullptr);
        return;
    }
    lexer->blocks++;
    VEC_PUSH(lexer->diags->arena, &stmt->otherwise, read_statement(lexer));
    lexer->blocks--;
}

/* "while" expr block */
static void read_while(struct lexer *lexer, struct ast_stmt *stmt) {
    stmt->subject = parse_expr(lexer);
    stmt->body = read_block(lexer, nullptr, nullptr);
}

/* "for" name "in" "range" exprs ["unroll"] ["bind" exprs] ["split" one] block */
static void read_for(struct lexer *lexer, struct ast_stmt *stmt) {
    stmt->name = read_name(lexer);
    lexer_expect(lexer, "in");
    lexer_expect(lexer, "range");
    stmt->args = read_exprs(lexer);
    stmt->unroll = lexer_accept(lexer, "unroll");
    if (lexer_accept(lexer, "bind")) {
        ast_exprs axes = read_exprs(lexer);
        stmt->bind = (ast_texts){.given = true, .place = axes.place};
        VEC_EACH (axis, &axes)
            VEC_PUSH(lexer->diags->arena, &stmt->bind,
                     (struct ast_text){ast_text(lexer->diags->arena, *axis), (*axis)->place});
    }
    if (lexer_accept(lexer, "split"))
        stmt->split = read_one(lexer);
    stmt->body = read_block(lexer, nullptr, nullptr);
}

/* "ptx" opcode [operand {"," operand}] */
static void read_ptx(struct lexer *lexer, struct ast_stmt *stmt) {
    stmt->name = read_word(lexer, "an opcode", lexer_take_qualified);
    if (sees_end_of_statement(lexer))
        return;
    stmt->args = (ast_exprs){.given = true, .place = lexer->token.place};
    VEC_PUSH(lexer->diags->arena, &stmt->args, parse_operand(lexer));
    while (lexer_accept(lexer, ",")) {
        skip_lines(lexer);
        VEC_PUSH(lexer->diags->arena, &stmt->args, parse_operand(lexer));
    }
}

/* "call" name {"::" name} exprs */
static void read_call(struct lexer *lexer, struct ast_stmt *stmt) {
    stmt->name = read_word(lexer, "a function's name", lexer_take_qualified);
    stmt->args = read_exprs(lexer);
}

/* "print" (string | expr) */
static void read_print(struct lexer *lexer, struct ast_stmt *stmt) {
    if (lexer->token.kind == TOKEN_STRING) {
        stmt->kind = AST_PRINT_TEXT;
        stmt->name = script_read_string(lexer);
    } else {
        stmt->subject = parse_expr(lexer);
    }
}

/* ("axis" | "reduce") name ":" expr "=" expr  |  "view" name [":" "[" extents "]"] "=" region */
static struct ast_decl *read_scope_name(struct lexer *lexer, bool is_view) {
    struct ast_decl *decl = ARENA_NEW(lexer->diags->arena, struct ast_decl);
    decl->name = read_name(lexer);
    decl->place = decl->name.place;
    if (!is_view) {
        lexer_expect(lexer, ":");
        decl->extent = parse_expr(lexer);
    } else if (lexer_accept(lexer, ":")) {
        lexer_expect(lexer, "[");
        decl->shape = parse_list(lexer, parse_expr, "]");
    }
    lexer_expect(lexer, "=");
    decl->value = parse_expr(lexer);
    if (lexer->failed)
        *decl = (struct ast_decl){
            .name = decl->name, .value = parse_error(lexer), .extent = parse_error(lexer)};
    return decl;
}

/* A list with a fault counts as not given, so that no access is held against it. */
static ast_exprs read_regions(struct lexer *lexer) {
    ast_exprs regions = read_exprs(lexer);
    return lexer->failed ? (ast_exprs){} : regions;
}

/* heading = axis | view | "reads" exprs | "writes" exprs | "init" block, in that order */
static bool read_heading(struct lexer *lexer, void *owner) {
    struct ast_stmt *scope = owner;
    bool reduces = lexer_sees(lexer, "reduce");
    if (!scope->views.count && (accept_keyword(lexer, "axis") || accept_keyword(lexer, "reduce"))) {
        VEC_PUSH(lexer->diags->arena, &scope->axes, read_scope_name(lexer, false));
        scope->axes.items[scope->axes.count - 1]->reduce = reduces;
    } else if (accept_keyword(lexer, "view")) {
        VEC_PUSH(lexer->diags->arena, &scope->views, read_scope_name(lexer, true));
    } else if (!scope->reads.given && accept_keyword(lexer, "reads")) {
        scope->reads = read_regions(lexer);
    } else if (!scope->writes.given && accept_keyword(lexer, "writes")) {
        scope->writes = read_regions(lexer);
    } else if (!scope->otherwise.given && accept_keyword(lexer, "init")) {
        scope->otherwise = read_block(lexer, nullptr, nullptr);
    } else {
        return false;
    }
    return true;
}

/* "scope" (name | string) "{" {heading} {statement} "}" */
static void read_scope(struct lexer *lexer, struct ast_stmt *stmt) {
    stmt->name = lexer->token.kind == TOKEN_STRING ? script_read_string(lexer) : read_name(lexer);
    stmt->body = read_block(lexer, read_heading, stmt);
}

/* Each reader finds its keyword in stmt->name. */
static const struct {
    const char *keyword;
    enum ast_stmt_kind kind;
    void (*read)(struct lexer *lexer, struct ast_stmt *stmt);
} statements[] = {
    {"let", AST_LET, read_variable},   {"var", AST_VAR, read_variable},
    {"shared", AST_ALLOC, read_alloc}, {"local", AST_ALLOC, read_alloc},
    {"if", AST_IF, read_if},           {"while", AST_WHILE, read_while},
    {"break", AST_JUMP, nullptr},      {"continue", AST_JUMP, nullptr},
    {"return", AST_JUMP, nullptr},     {"for", AST_FOR, read_for},
    {"ptx", AST_PTX, read_ptx},        {"call", AST_CALL_STMT, read_call},
    {"print", AST_PRINT, read_print},  {"scope", AST_SCOPE, read_scope},
};

static void report_no_statement(struct lexer *lexer) {
    const char *keywords[COUNT_OF(statements)];
    for (size_t i = 0; i < COUNT_OF(statements); i++)
        keywords[i] = statements[i].keyword;
    struct lexer ahead = lexer_peek(lexer);
    if (lexer->token.kind == TOKEN_NAME && ahead.token.length == 2 && ahead.token.start[1] == '=') {
        *lexer = ahead;
        diag_help(lexer->diags, lexer_expected(lexer, "`=`"),
                  "write the assignment out: x = x + 1");
        return;
    }
    const char *word = arena_strndup(lexer->diags->arena, lexer->token.start, lexer->token.length);
    struct diag *diag = lexer_expected(lexer, "a statement");
    if (diag && !diag->help)
        suggest_among(lexer->diags, diag, word, keywords, COUNT_OF(keywords));
}

/* statement = element "=" expr | "@" unary ptx | a keyword and what follows it */
struct ast_stmt *read_statement(struct lexer *lexer) {
    struct ast_stmt *stmt = ARENA_NEW(lexer->diags->arena, struct ast_stmt);
    *stmt = (struct ast_stmt){.kind = AST_SET, .place = lexer->token.place};
    lexer_count(lexer, &lexer->statements, LIMIT_UNROLLED_STATEMENTS, "statements");
    if (!ast_check_depth(lexer->blocks, stmt->place, lexer->diags)) {
        lexer_abandon(lexer);
        return stmt;
    }
    if (lexer_accept(lexer, "@")) {
        stmt->kind = AST_PTX;
        stmt->pred = parse_unary(lexer);
        lexer_expect(lexer, "ptx");
        read_ptx(lexer, stmt);
        return stmt;
    }
    if (lexer->token.kind == TOKEN_NAME && sees_assignment(lexer)) {
        stmt->subject = parse_unary(lexer);
        lexer_expect(lexer, "=");
        stmt->value = parse_expr(lexer);
        return stmt;
    }
    for (size_t i = 0; i < COUNT_OF(statements); i++) {
        if (lexer_accept(lexer, statements[i].keyword)) {
            stmt->kind = statements[i].kind;
            stmt->name = (struct ast_text){statements[i].keyword, stmt->place};
            if (statements[i].read)
                statements[i].read(lexer, stmt);
            return stmt;
        }
    }
    report_no_statement(lexer);
    return stmt;
}
