/* The JSON form of a kernel, as tables that both the reader and the canonical writer follow. */
#pragma once

#include "core/syntax/ast.h"

/* Each says what the member at the field's offset is. */
enum field_type {
    FIELD_TEXT,     /* struct ast_text */
    FIELD_TEXTS,    /* ast_texts: a string, or a list of them */
    FIELD_DTYPE,    /* struct ast_dtype */
    FIELD_FLAG,     /* bool */
    FIELD_EXPR,     /* struct ast_expr * */
    FIELD_EXPRS,    /* ast_exprs */
    FIELD_OPERANDS, /* ast_exprs */
    FIELD_DECLS,    /* ast_decls, of `record` */
    FIELD_BODY,     /* ast_body */
};

struct field {
    const char *key;
    enum field_type type;
    size_t offset;
    bool required;
    bool whole;                 /* its expressions are integers, so 64.0 means 64 */
    bool empty_counts;          /* an empty list differs from none */
    const char *const *choices; /* of a text; ends with nullptr */
    const struct record *record;
};

enum { MOST_FIELDS = 10 };

/* Fields are in canonical order, and end with an empty one. */
struct record {
    const char *what; /* "a parameter" */
    struct field fields[MOST_FIELDS];
};

extern const struct record kernel_record;

/* The first field of each is the key that says which statement it is. */
extern const struct record statement_records[AST_STMT_KIND_COUNT];

#define RECORD_EACH(field, record) \
    for (const struct field *(field) = (record)->fields; (field)->key; (field)++)
