/* What the checker's files share. */
#pragma once

#include "core/check/check.h"
#include "core/tree/linear.h"

/* A name in scope, and the symbol that it hides. */
struct binding {
    struct symbol *symbol;
    struct symbol *hidden;
};

/* One of threadIdx's or blockIdx's three, which a loop can be bound to. */
struct launch_axis {
    enum builtin builtin;
    unsigned axis;
};

struct bound_loop {
    struct loop *loop;
    struct place place;
    struct launch_axis axes[2]; /* the outer one first */
    struct expr *extents[2];    /* what each must cover; nullptr if the launch cannot say */
    size_t count;
};

struct checker {
    struct arena *arena;
    struct diags *diags;
    target_set targets;
    struct map *instructions; /* by opcode, for the whole module */
    struct kernel *kernel;
    struct map names;
    VEC(struct binding) bindings;
    struct linear_reader forms;
    enum diag_code stray_addr; /* what an addr() inside the expression at hand would be */
    const struct loop *loop;   /* the innermost `for`; nullptr in a `while` */
    unsigned loop_depth;
    const struct ast_text *bound[BUILTIN_COUNT][AXIS_COUNT]; /* by the loops around */
    VEC(struct bound_loop) bound_loops;
    bool sets_registers;
};

/* names.c */

/* False, after a report, unless the name is legal. */
bool check_name(struct checker *checker, struct ast_text name);
struct symbol *check_new_symbol(struct checker *checker, enum symbol_kind kind,
                                struct ast_text name, enum dtype type);
void check_declare(struct checker *checker, struct symbol *symbol);

/* As check_declare(), but reports a name that one of the bindings from `first` on has too. */
void check_declare_once(struct checker *checker, struct symbol *symbol, size_t first);

/* Ends the bindings from `first` on. */
void check_forget(struct checker *checker, size_t first);

/* Reports `unknown-name` and returns nullptr if there is none. */
struct symbol *check_lookup(struct checker *checker, const char *name, struct place place);

/* number.c */

/* A float literal, signed or not, whose width follows its neighbour's. */
bool is_float_literal(const struct ast_expr *ast);
struct expr *check_number_literal(struct checker *checker, const struct ast_expr *ast,
                                  enum dtype floats);

/* expression.c */

struct expr *check_expr(struct checker *checker, struct ast_expr *ast);

/* As check_expr(), where a float literal stands beside or is assigned to a `neighbour`. */
struct expr *check_beside(struct checker *checker, struct ast_expr *ast, enum dtype neighbour);
struct expr *check_converted(struct checker *checker, struct ast_expr *ast, enum dtype type);

/* `what` is the subject of the message: "an index". */
struct expr *check_integer(struct checker *checker, struct ast_expr *ast, const char *what);
struct expr *check_constant(struct checker *checker, struct ast_expr *ast, const char *what);

/* An integer that is known now, from `low` to `high`; or else a report, and `low`. */
unsigned check_count(struct checker *checker, struct ast_expr *ast, const char *what, unsigned low,
                     unsigned high, enum diag_code code);

/* A buffer or a view with one index for each dimension; or a report, and nullptr. */
struct symbol *check_indexed(struct checker *checker, const struct ast_expr *ast);

/* "an int32", "a pointer into shared memory" */
const char *describe(struct checker *checker, const struct expr *expr);

/* Reports that `ast`, checked as `expr`, is not what was wanted. */
struct diag *check_mismatch(struct checker *checker, const struct ast_expr *ast,
                            const struct expr *expr, const char *wanted);

/* operator.c */

struct expr *check_operator(struct checker *checker, enum op op, struct ast_expr *ast);

/* function.c */

struct expr *check_function(struct checker *checker, struct ast_expr *ast);
bool check_argument_count(struct checker *checker, const struct ast_expr *call, size_t count);

/* statement.c */

void check_body(struct checker *checker, const ast_body *body, block *out);

/* buffer.c */

struct symbol *check_param(struct checker *checker, const struct ast_decl *param);
void check_param_shape(struct checker *checker, const struct ast_decl *param,
                       struct symbol *symbol);
void check_alloc(struct checker *checker, const struct ast_stmt *ast, block *out);

/* A dtype that arithmetic works on; or a report, and DTYPE_ERROR. */
enum dtype check_number_dtype(struct checker *checker, struct ast_dtype dtype);

/* launch.c */

void check_launch(struct checker *checker, const struct ast_kernel *ast);
void check_launch_finish(struct checker *checker, const struct ast_kernel *ast);

/* `expr` in terms of scalar parameters alone, with lets substituted; or nullptr. */
struct expr *in_parameters(struct checker *checker, struct expr *expr);

/* One statement each, in the file of that name */

void check_loop(struct checker *checker, const struct ast_stmt *ast, block *out);
void check_instruction(struct checker *checker, const struct ast_stmt *ast, block *out);
void check_print(struct checker *checker, const struct ast_stmt *ast, block *out);
void check_scope(struct checker *checker, const struct ast_stmt *ast, block *out);
