/* A program as it was written, before names and types mean anything. JSON and script are two
 * spellings of this one form, which is why each converts to the other without loss. */
#pragma once

#include "core/base/buf.h"
#include "core/number/dtype.h"
#include "core/number/op.h"

enum ast_kind {
    AST_ERROR,    /* already reported */
    AST_NUMBER,   /* text */
    AST_NAME,     /* text, with the dot of threadIdx.x */
    AST_SPECIAL,  /* text, with its % */
    AST_OPERATOR, /* op, args */
    AST_CALL,     /* text(args) */
    AST_INDEX,    /* text[args] */
    AST_SLICE,    /* args[0]:args[1] */
    /* These are only ever the operands of an instruction, or their members. */
    AST_VECTOR,   /* {args} */
    AST_PAIR,     /* args[0]|args[1] */
    AST_BRACKET,  /* [at, sampler, {coords}], the last two only if present */
    AST_SELECTOR, /* args[0].text */
};

struct ast_expr {
    enum ast_kind kind;
    enum op op;
    struct place place; /* of its first character */
    const char *text;
    unsigned depth;
    size_t count;
    struct ast_expr *args[];
};

static inline bool ast_is_operand_only(const struct ast_expr *expr) {
    return expr->kind >= AST_VECTOR;
}

/* A VEC that knows where it stands, and whether it was there at all. */
#define AST_LIST(type)      \
    struct {                \
        type *items;        \
        size_t count;       \
        size_t capacity;    \
        bool given;         \
        struct place place; \
    }

typedef AST_LIST(struct ast_expr *) ast_exprs;
typedef AST_LIST(struct ast_stmt *) ast_body;

struct ast_text {
    const char *text; /* nullptr if absent */
    struct place place;
};

typedef AST_LIST(struct ast_text) ast_texts;

struct ast_dtype {
    bool given;
    enum dtype type;
    struct place place;
};

/* A parameter, an axis or a view. */
struct ast_decl {
    struct place place;
    struct ast_text name;
    struct ast_dtype dtype;
    ast_exprs shape;
    struct ast_expr *align;
    struct ast_expr *extent;
    struct ast_expr *value; /* of an axis; what a view is `of` */
    bool reduce;
};

typedef AST_LIST(struct ast_decl *) ast_decls;

enum ast_stmt_kind {
    AST_LET,
    AST_VAR,
    AST_ALLOC,
    AST_SET,
    AST_IF,
    AST_WHILE,
    AST_JUMP,
    AST_FOR,
    AST_PTX,
    AST_CALL_STMT,
    AST_PRINT,
    AST_PRINT_TEXT,
    AST_SCOPE,
    AST_STMT_KIND_COUNT
};

/* The fields are named as in JSON. A statement's own key holds `name` or, where it takes an
 * expression (set, if, while, print), `subject`. */
struct ast_stmt {
    struct place place;
    enum ast_stmt_kind kind;
    struct ast_text name;
    struct ast_expr *subject;
    struct ast_dtype dtype;
    struct ast_expr *value;
    ast_exprs shape;
    struct ast_text space;
    struct ast_expr *align;
    ast_body body;      /* `then` too */
    ast_body otherwise; /* `else`, or `init` */
    ast_exprs args;     /* `range` too */
    bool unroll;
    ast_texts bind;
    struct ast_expr *split;
    struct ast_expr *pred;
    ast_decls axes;
    ast_decls views;
    ast_exprs reads;
    ast_exprs writes;
};

struct ast_kernel {
    struct place place;
    struct ast_text name;
    ast_decls params;
    ast_exprs grid;
    ast_exprs block;
    ast_exprs cluster;
    struct ast_expr *min_blocks;
    struct ast_expr *max_registers;
    struct ast_text prelude; /* its place has a line only if its lines are the request's */
    ast_body body;
};

typedef AST_LIST(struct ast_kernel *) ast_module;

/* Reports `too-complex`, unless statements may be nested this deep. */
bool ast_check_depth(unsigned depth, struct place place, struct diags *diags);

struct ast_expr *ast_new(struct arena *arena, enum ast_kind kind, const char *text,
                         struct ast_expr *const *args, size_t count, struct place place);
struct ast_expr *ast_operator(struct arena *arena, enum op op, struct ast_expr *const *args,
                              struct place place);

/* A number's text, with or without a minus sign. */
struct ast_expr *ast_number(struct arena *arena, const char *text, struct place place);

bool ast_is_name(const struct ast_expr *expr, const char *name);
bool ast_is_call(const struct ast_expr *expr, const char *name);

/* The canonical spelling, which parses back to the same tree; operands as a script has them. */
void ast_print(struct buf *out, const struct ast_expr *expr);
void ast_print_list(struct buf *out, struct ast_expr *const *exprs, size_t count);
const char *ast_text(struct arena *arena, const struct ast_expr *expr);
