#include "protocol/kernel_schema.h"

#define DECL(key_, type_, member) \
    .key = (key_), .type = FIELD_##type_, .offset = offsetof(struct ast_decl, member)
#define STMT(key_, type_, member) \
    .key = (key_), .type = FIELD_##type_, .offset = offsetof(struct ast_stmt, member)
#define KERNEL(key_, type_, member) \
    .key = (key_), .type = FIELD_##type_, .offset = offsetof(struct ast_kernel, member)

static const char *const spaces[] = {"shared", "local", nullptr};
static const char *const jumps[] = {"break", "continue", "return", nullptr};

// clang-format off
static const struct record param_record = {"a parameter", {
    {DECL("name", TEXT, name), .required = true},
    {DECL("dtype", DTYPE, dtype), .required = true},
    {DECL("shape", EXPRS, shape), .whole = true, .empty_counts = true},
    {DECL("align", EXPR, align), .whole = true},
}};

static const struct record axis_record = {"an axis", {
    {DECL("name", TEXT, name), .required = true},
    {DECL("extent", EXPR, extent), .whole = true, .required = true},
    {DECL("value", EXPR, value), .whole = true, .required = true},
    {DECL("reduce", FLAG, reduce)},
}};

static const struct record view_record = {"a view", {
    {DECL("name", TEXT, name), .required = true},
    {DECL("of", EXPR, value), .required = true},
    {DECL("shape", EXPRS, shape), .whole = true, .empty_counts = true},
}};

const struct record kernel_record = {"a kernel", {
    {KERNEL("name", TEXT, name), .required = true},
    {KERNEL("params", DECLS, params), .record = &param_record},
    {KERNEL("grid", EXPRS, grid), .whole = true},
    {KERNEL("block", EXPRS, block), .whole = true},
    {KERNEL("cluster", EXPRS, cluster), .whole = true},
    {KERNEL("min_blocks", EXPR, min_blocks), .whole = true},
    {KERNEL("max_registers", EXPR, max_registers), .whole = true},
    {KERNEL("prelude", TEXT, prelude)},
    {KERNEL("body", BODY, body), .required = true},
}};

const struct record statement_records[AST_STMT_KIND_COUNT] = {
    [AST_LET] = {"`let`", {
        {STMT("let", TEXT, name), .required = true},
        {STMT("dtype", DTYPE, dtype)},
        {STMT("value", EXPR, value), .required = true},
    }},
    [AST_VAR] = {"`var`", {
        {STMT("var", TEXT, name), .required = true},
        {STMT("dtype", DTYPE, dtype), .required = true},
        {STMT("value", EXPR, value)},
    }},
    [AST_ALLOC] = {"`alloc`", {
        {STMT("alloc", TEXT, name), .required = true},
        {STMT("dtype", DTYPE, dtype), .required = true},
        {STMT("shape", EXPRS, shape), .whole = true, .required = true},
        {STMT("space", TEXT, space), .required = true, .choices = spaces},
        {STMT("align", EXPR, align), .whole = true},
    }},
    [AST_SET] = {"`set`", {
        {STMT("set", EXPR, subject), .required = true},
        {STMT("value", EXPR, value), .required = true},
    }},
    [AST_IF] = {"`if`", {
        {STMT("if", EXPR, subject), .required = true},
        {STMT("then", BODY, body), .required = true},
        {STMT("else", BODY, otherwise)},
    }},
    [AST_WHILE] = {"`while`", {
        {STMT("while", EXPR, subject), .required = true},
        {STMT("body", BODY, body), .required = true},
    }},
    [AST_JUMP] = {"`jump`", {
        {STMT("jump", TEXT, name), .required = true, .choices = jumps},
    }},
    [AST_FOR] = {"`for`", {
        {STMT("for", TEXT, name), .required = true},
        {STMT("range", EXPRS, args), .whole = true, .required = true},
        {STMT("unroll", FLAG, unroll)},
        {STMT("bind", TEXTS, bind)},
        {STMT("split", EXPR, split), .whole = true},
        {STMT("body", BODY, body), .required = true},
    }},
    [AST_PTX] = {"`ptx`", {
        {STMT("ptx", TEXT, name), .required = true},
        {STMT("args", OPERANDS, args)},
        {STMT("pred", EXPR, pred)},
    }},
    [AST_CALL_STMT] = {"`call`", {
        {STMT("call", TEXT, name), .required = true},
        {STMT("args", EXPRS, args)},
    }},
    [AST_PRINT] = {"`print`", {
        {STMT("print", EXPR, subject), .required = true},
    }},
    [AST_PRINT_TEXT] = {"`print_text`", {
        {STMT("print_text", TEXT, name), .required = true},
    }},
    [AST_SCOPE] = {"`scope`", {
        {STMT("scope", TEXT, name), .required = true},
        {STMT("axes", DECLS, axes), .record = &axis_record},
        {STMT("views", DECLS, views), .record = &view_record},
        {STMT("reads", EXPRS, reads), .empty_counts = true},
        {STMT("writes", EXPRS, writes), .empty_counts = true},
        {STMT("init", BODY, otherwise)},
        {STMT("body", BODY, body), .required = true},
    }},
};
// clang-format on
