/* The kernel tree: a checked program, with a type and a place in the request on every node.
 *
 * The checker makes it with scopes, views and unrolled or bound loops, which region analysis
 * reads. Expansion then rewrites it without them, and with one index for each access. */
#pragma once

#include "core/isa/isa.h"
#include "core/tree/expr.h"

enum { AXIS_COUNT = 3 }; /* x, y, z */

enum symbol_kind {
    SYMBOL_PARAM,   /* a scalar or a handle */
    SYMBOL_BUILTIN, /* threadIdx.x */
    SYMBOL_LET,
    SYMBOL_AXIS, /* of a scope: a let that regions are stated in terms of */
    SYMBOL_VAR,
    SYMBOL_COUNTER, /* of a loop */
    SYMBOL_BUFFER,
    SYMBOL_VIEW,
    SYMBOL_LABEL,
    SYMBOL_UNKNOWN, /* region analysis's own */
};

enum builtin {
    BUILTIN_THREAD_IDX,
    BUILTIN_BLOCK_IDX,
    BUILTIN_BLOCK_DIM,
    BUILTIN_GRID_DIM,
    BUILTIN_COUNT
};

/* A tensor map is the one buffer in SPACE_PARAM. */
enum space { SPACE_GLOBAL, SPACE_SHARED, SPACE_LOCAL, SPACE_PARAM };

/* How a view covers one dimension of what it looks on. */
struct window {
    struct expr *origin;
    int dimension; /* the view's own that runs along it, or -1 if it stays at the origin */
};

struct symbol {
    enum symbol_kind kind;
    enum dtype type; /* of the elements, for a buffer or a view */
    const char *name;
    size_t id; /* unique in the kernel, below kernel.symbol_count */
    struct place place;
    struct facts facts;
    bool constant;      /* as in struct expr */
    struct expr *value; /* of a let */

    /* Buffers and views */
    enum space space;
    unsigned align;
    expr_vec shape;
    struct symbol *base; /* what a view looks on, a pointer points into, or a scalar was part of */
    struct window *windows; /* one for each dimension of `base` */
    size_t offset;          /* of a shared buffer in dynamic shared memory */

    /* Scratch: each belongs to the pass that is running. */
    struct expr *replacement;
    const struct linear *linear;
    const char *spelling;
    size_t uses;
    unsigned level; /* how many blocks are around its declaration */
};

typedef VEC(struct symbol *) symbol_vec;
typedef VEC(struct stmt *) block;

/* An instruction's operand, in the shape that `spec` gives it. An address is a number, so a
 * pointer stands inside the operation that takes it to the instruction's space. */
struct operand {
    const struct isa_operand *spec;
    struct place place;
    struct expr *value;  /* nullptr for `_`, a special register, and what has members */
    struct expr *offset; /* addr()'s, or nullptr */
    enum dtype fit;      /* the type that a constant `value` is still to take, or DTYPE_ERROR */
    const char *special;
    const char *select;
    struct operand *members;
    size_t member_count;
};

struct instruction {
    const struct isa_instruction *form;
    struct operand *operands;
    size_t operand_count;
    expr_vec pinned; /* of a fence or a wait: the asynchronous registers that it orders */
};

/* The counter runs from `begin` to before `end`; all three are evaluated once, and have its type.
 */
struct loop {
    struct expr *begin;
    struct expr *end;
    struct expr *step;
    bool unroll;
    /* A bound loop: which iteration this thread starts at, and how many threads share them. */
    struct expr *first;
    struct expr *threads;
    struct expr *active; /* whether this thread takes part at all, or nullptr if all do */
    bool covered;        /* there is a thread for each iteration */
    bool full;           /* and an iteration for each thread */
};

/* Part of a buffer, from `low` to before `high` in each dimension. */
struct region {
    struct symbol *buffer;
    struct place place;
    struct expr **low;
    struct expr **high;
};

struct declared_regions {
    bool given;
    VEC(struct region) list;
};

struct axis {
    struct symbol *symbol;
    struct expr *extent;
    bool reduce;
};

struct scope {
    VEC(struct axis) axes;
    symbol_vec views;
    struct declared_regions reads;
    struct declared_regions writes;
};

struct argument {
    struct expr *value;
    enum isa_access access; /* what the callee does through a pointer */
};

enum jump { JUMP_BREAK, JUMP_CONTINUE, JUMP_RETURN, JUMP_LEAVE };

enum stmt_kind {
    STMT_LET,    /* symbol, value */
    STMT_VAR,    /* symbol; value, or nullptr for a scalar that was an element of a local buffer */
    STMT_ALLOC,  /* symbol */
    STMT_SET,    /* target, value */
    STMT_IF,     /* value, body, otherwise */
    STMT_WHILE,  /* value, body */
    STMT_FOR,    /* symbol, loop, body */
    STMT_JUMP,   /* jump; `leaves` is the STMT_BLOCK that JUMP_LEAVE goes to the end of */
    STMT_PTX,    /* instruction; `value` is its guard, or nullptr */
    STMT_CALL,   /* text (the function), arguments */
    STMT_PRINTF, /* text (the format), strings (its first arguments), arguments */
    STMT_PRINT,  /* body: the statements that one print stands for */
    STMT_SCOPE,  /* text (the name), scope, body */
    STMT_BLOCK,  /* body; `text` names the scope that it was, and `symbol` is a label at its end */
};

struct stmt {
    enum stmt_kind kind;
    enum jump jump;
    struct place place;
    struct symbol *symbol;
    struct expr *target;
    struct expr *value;
    block body;
    block otherwise;
    const char *text;
    struct loop *loop;
    struct instruction *instruction;
    struct scope *scope;
    struct stmt *leaves;
    bool is_init; /* the STMT_IF that opens a scope's body with its `init` */
    bool is_copy; /* it comes from an unrolled loop */
    string_vec strings;
    VEC(struct argument) arguments;
};

struct kernel {
    struct arena *arena;
    const char *name;
    struct place place;
    symbol_vec params;
    /* nullptr where the request leaves an axis open. `grid` is in terms of the parameters. */
    struct expr *grid[AXIS_COUNT];
    unsigned block[AXIS_COUNT]; /* all 0 if left open */
    unsigned cluster[AXIS_COUNT];
    unsigned min_blocks; /* these two are 0 if not set */
    unsigned max_registers;
    const char *prelude;
    struct place prelude_place; /* line 0 unless its lines are the request's */
    struct symbol *builtins[BUILTIN_COUNT][AXIS_COUNT];
    block body;
    size_t symbol_count;
    symbol_vec shared; /* after expansion, every shared buffer */
    size_t dynamic_shared_bytes;
};

typedef VEC(struct kernel *) kernel_vec;

struct symbol *symbol_new(struct kernel *kernel, enum symbol_kind kind, const char *name,
                          enum dtype type, struct place place);
struct symbol *symbol_let(struct kernel *kernel, const char *name, struct expr *value,
                          struct place place);

/* The buffer under a chain of views. */
struct symbol *symbol_root(struct symbol *buffer);

/* How many elements a buffer can have; past 2^64, some number that large. */
wide symbol_most_elements(const struct symbol *buffer);
wide symbol_most_bytes(const struct symbol *buffer);
bool symbol_has_constant_shape(const struct symbol *buffer);

const char *space_name(enum space space);

/* Appends a new statement to `to`. */
struct stmt *stmt_add(struct arena *arena, block *to, enum stmt_kind kind, struct place place);

/* Appends the STMT_LET of a new let, and returns a use of it. */
struct expr *stmt_add_let(struct kernel *kernel, block *to, const char *name, struct expr *value,
                          struct place place);

/* The dtype that a PTX type stands for by default, and that of a raw address in a space. */
enum dtype operand_natural_dtype(const struct isa_type *type);
enum dtype operand_address_dtype(enum isa_space space);

static inline bool operand_is_written(const struct operand *operand) {
    return operand->spec->shape == ISA_VALUE && (operand->spec->role & ISA_WRITE);
}

/* ptxas 13.0 crashes on some sinks of predicates and halves, so those get a register to spoil. */
static inline bool operand_is_narrow_sink(const struct operand *operand) {
    const struct isa_operand *spec = operand->spec;
    bool narrow = spec->type.bits < 32 || spec->type.class == ISA_PACKED;
    return !operand->value && !operand->special && narrow && !(spec->flags & ISA_WIDER);
}

/* The pointer that an address operand's value was made from, or nullptr if it is a raw address. */
struct expr *operand_pointer(const struct operand *operand);

/* Calls visit() for each operand that has no members. */
void operands_visit(struct operand *operands, size_t count,
                    void (*visit)(struct operand *operand, void *context), void *context);

/* Calls visit() for each expression of the statement itself, not of the statements in it.
 * `written` marks the variable or element that is assigned. visit() may replace *slot. */
void stmt_visit_exprs(struct stmt *stmt,
                      void (*visit)(struct expr **slot, bool written, void *context),
                      void *context);

/* Calls visit() for each statement, before those inside it. */
void block_visit(const block *body, void (*visit)(struct stmt *stmt, void *context), void *context);

/* The kinds of jump in a block, as bits; of an inner loop's, only JUMP_RETURN. */
unsigned block_jumps(const block *body);

/* Threads in a block; 0 if the block is left open. */
unsigned kernel_threads(const struct kernel *kernel);

/* `max_registers`, or less if the launch bounds afford less; 0 if it is not set. */
unsigned kernel_register_limit(const struct kernel *kernel);

/* How often a loop runs; 0 or less if never. */
struct expr *loop_trips(struct arena *arena, const struct loop *loop);
struct facts loop_counter_facts(const struct loop *loop);

/* Whether a loop goes on with the counter at this value. */
struct expr *loop_condition(struct arena *arena, const struct loop *loop, struct expr *counter);
