/* One walk through a scope or a kernel, which finds each access and what holds where it happens.
 * What is declared on the way is spanned or substituted; anything from outside keeps its name. */
#pragma once

#include "core/base/limits.h"
#include "core/regions/query.h"

enum access_kind { ACCESS_READ, ACCESS_WRITE, ACCESS_OPAQUE, ACCESS_KIND_COUNT };

struct access {
    enum access_kind kind;
    bool direct; /* every element that it stands for is really touched */
    struct place place;
    const struct context *context;
    struct symbol *buffer; /* never a view that the walk has passed */
    struct linear indices[LIMIT_RANK];
};

/* What a walk knows of a symbol. */
struct meaning {
    unsigned declared_in; /* the number of the last walk that passed its declaration */
    unsigned written_in;  /* and of the last that found it written */
    struct linear form;
    struct linear *origins; /* of a view */
};

/* What all walks through one kernel share. */
struct survey {
    struct arena *arena; /* for what lasts only as long as a walk */
    struct kernel *kernel;
    struct solver *solver;
    struct meaning *meanings; /* by symbol id */
    unsigned walks;
    bool *escapes;      /* by symbol id: the buffer's address is taken as a number */
    symbol_vec escaped; /* those of them that are in scope where the next walk starts */
};

struct walk {
    struct survey *survey;
    struct oracle oracle;
    unsigned number;
    struct stmt *scope; /* nullptr for the whole kernel */
    bool seeks_proof;   /* of a launch that is left open, span only the threads that surely exist */
    bool knows_writes;
    unsigned open_choices; /* whose conditions are being read */
    struct linear_reader reader;
    /* The walk's owner fills in these. enter() sees an inner scope once its axes and views are
     * known, and leave() sees it after its body. */
    void (*found)(struct walk *walk, const struct access *access);
    void (*enter)(struct walk *walk, const struct stmt *scope, const struct context *context);
    void (*leave)(struct walk *walk, const struct stmt *scope);
    void *owner;
    bool in_own_init;
};

static inline const struct declared_regions *walk_declared_regions(const struct stmt *scope,
                                                                   enum access_kind kind) {
    return kind == ACCESS_READ ? &scope->scope->reads : &scope->scope->writes;
}

/* survey.c */

struct survey survey_new(struct kernel *kernel, struct arena *scratch, struct solver *solver);

/* The pointer that a let of a pointer stands for at its uses, or nullptr if that cannot be told. */
struct expr *survey_followed(const struct symbol *pointer);

/* Whether anything in the walk may change the variable or the buffer. */
bool walk_writes(struct walk *walk, struct symbol *symbol);

/* walk.c */

void walk_run(struct walk *walk);

/* `context` with one more condition; nullptr if that cannot hold. */
const struct context *walk_narrow(struct walk *walk, const struct context *context,
                                  struct formula condition);
const struct context *walk_branch(struct walk *walk, const struct context *context,
                                  struct expr *condition, bool holds);

/* A form that takes each value from `low` to `high`. *context becomes nullptr if there is none. */
struct linear walk_span(struct walk *walk, const struct context **context, struct linear low,
                        struct linear high);

/* These report the loads of an expression, and a write to a variable or an element. */
void walk_reads(struct walk *walk, const struct context *context, struct expr *expr);
void walk_assigns(struct walk *walk, const struct context *context, struct expr *target);

/* translate.c */

void walk_prepare(struct walk *walk);
bool walk_declared(const struct walk *walk, const struct symbol *symbol);
struct meaning *walk_declare(struct walk *walk, const struct symbol *symbol);
struct linear walk_form(struct walk *walk, struct expr *expr);

/* Unless `otherwise` is nullptr, the one reading also gives the formula for !holds. */
struct formula walk_formula(struct walk *walk, struct expr *condition, bool holds,
                            struct formula *otherwise);

/* Moves the indices from a view to what it looks on. */
void walk_through_view(struct walk *walk, struct access *access);
void walk_through_own_views(struct walk *walk, struct access *access);

/* An element's buffer and indices, with no view left that the walk has passed. */
struct access walk_element(struct walk *walk, const struct expr *element);

/* footprint.c */

/* Reports an access of `kind` to each element of a region, or of a whole buffer. */
void walk_region(struct walk *walk, const struct context *context, const struct region *region,
                 enum access_kind kind);
void walk_instruction(struct walk *walk, const struct context *context, const struct stmt *stmt);
void walk_call(struct walk *walk, const struct context *context, const struct stmt *stmt);
