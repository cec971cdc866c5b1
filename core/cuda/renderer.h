/* What the renderer's files share. */
#pragma once

#include "core/cuda/names.h"
#include "core/cuda/text.h"
#include "core/syntax/ast.h"
#include "core/tree/tree.h"

/* Definitions that the source carries only if it uses them, since a header costs milliseconds. */
enum support {
    SUPPORT_HALF,
    SUPPORT_BFLOAT,
    SUPPORT_TENSORMAP,
    SUPPORT_BITCAST,
    SUPPORT_SHARED_ADDRESS,
    SUPPORT_FLOOR,
    SUPPORT_WIDE_MIN_MAX,
    SUPPORT_ROUND_TO_ODD,
    SUPPORT_COUNT
};

struct renderer {
    struct arena *arena; /* scratch: cleared after each statement */
    struct arena *lasting;
    struct names names;
    bool needs[SUPPORT_COUNT];
    struct map helpers; /* an instruction's form -> the name of its helper */
    struct text helper_text;
    struct text kernel_text;
};

/* expression.c */

const char *render_type(struct renderer *renderer, enum dtype type);

/* "float x", "float *x", "float &x": `declarator` is "", "*" or "&". */
const char *render_declaration(struct renderer *renderer, enum dtype type, const char *declarator,
                               const char *name);
struct ast_expr *render_expr(struct renderer *renderer, const struct expr *expr);
const char *render_expr_text(struct renderer *renderer, const struct expr *expr);

/* For a place that converts by itself, where a small constant needs no suffix or cast. */
const char *render_assigned(struct renderer *renderer, const struct expr *expr);

/* statement.c */

void render_block(struct renderer *renderer, const block *body);
const char *render_name(struct renderer *renderer, struct symbol *symbol);

/* Names an allocation, and declares it: "__align__(16) float tile[4 * 32]". */
const char *render_array(struct renderer *renderer, struct symbol *buffer);

/* helper.c */

void render_instruction(struct renderer *renderer, const struct stmt *stmt);

/* support.c */

/* With a prelude the toolkit's own types are used, since its functions will expect them. */
void render_includes(const struct renderer *renderer, struct text *out, struct place place);
void render_support(const struct renderer *renderer, bool has_includes, struct text *out,
                    struct place place);
