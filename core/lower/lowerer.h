/* What the lowering's files share.
 *
 * A value is a register or an immediate. A bool is a predicate, and a byte is the low half of a
 * 16-bit register whose high half means nothing. A pointer is a register plus an offset, and is an
 * address in its own space: 32 bits for shared memory, 64 for the rest. */
#pragma once

#include "core/lower/lower.h"

/* Code that control enters only at its start. What it has computed can be reused until it ends. */
struct stretch {
    struct stretch *outer;
    bool ended;
};

struct lowerer {
    struct arena *arena;
    struct diags *diags;
    struct ptx_module *module;
    struct arithmetic arithmetic;
    enum target oldest;
    enum loop_style loops;
    bool has_tuned_loop;
    const struct isa_type *register_types[DTYPE_COUNT];
    const struct ptx_function *vprintf; /* nullptr until something prints */
    struct map strings;                 /* text -> its variable */
};

/* Within a loop, `pointer` is &base[index]. */
struct cursor {
    struct symbol *base;
    const struct expr *index;
    struct expr *first; /* the index in the first iteration, and what each adds to it */
    struct expr *change;
    struct ptx_operand pointer;
    struct ptx_operand step;
};

typedef VEC(struct cursor) cursor_vec;

/* The lowering of one kernel. */
struct coder {
    struct lowerer *lowerer;
    struct arena *arena;
    struct ptx_function *function;
    struct place place;         /* of what is being lowered */
    struct ptx_operand *values; /* by symbol id; a buffer's is its address, a label's its label */
    VEC(bool) is_mutable;       /* by register: it may be written again while its value is in use */
    struct map computed;
    struct stretch *stretch;
    struct computation *latest; /* the last instruction, if that is one */
    struct ptx_operand on_break;
    struct ptx_operand on_continue;
    cursor_vec cursors; /* of the loop that is being lowered, if it has no loop in it */
    struct ptx_variable *print_arguments; /* nullptr until the kernel prints */
};

/* A predicate, and which of its values lets an instruction run. Zero is no condition. */
struct condition {
    enum ptx_guard guard;
    uint32_t predicate;
};

#define PTX_OPERANDS(...) \
    (struct ptx_operand[]){__VA_ARGS__}, COUNT_OF(((struct ptx_operand[]){__VA_ARGS__}))
#define EMIT(coder, opcode, ...) \
    coder_emit(coder, (struct condition){}, opcode, PTX_OPERANDS(__VA_ARGS__))
#define COMPUTE(coder, type, opcode, ...) \
    coder_compute(coder, type, opcode, PTX_OPERANDS(__VA_ARGS__))

static inline struct ptx_operand immediate(int64_t value) {
    return (struct ptx_operand){.kind = PTX_INTEGER, .value = value};
}

/* emit.c */

/* "s32" for int32; for a half or a bool, the type that moves it. */
const char *lower_type_name(enum dtype type);

/* "add" and int32 give "add.s32". */
const char *opcode_typed(const struct coder *coder, const char *opcode, enum dtype type);

/* The same with the type's bits: "and.b32". */
const char *opcode_untyped(const struct coder *coder, const char *opcode, enum dtype type);

struct ptx_operand coder_group(const struct coder *coder, enum ptx_kind kind,
                               const struct ptx_operand *members, size_t count);
struct ptx_operand coder_register(struct coder *coder, const char *name, enum dtype type);
struct ptx_operand coder_label(struct coder *coder, const char *name);

/* For a label that is made when something first goes to it, and until then is NO_LABEL. */
#define NO_LABEL ((struct ptx_operand){})
struct ptx_operand coder_need_label(struct coder *coder, struct ptx_operand *label,
                                    const char *name);
void coder_place_label(struct coder *coder, struct ptx_operand label);

struct ptx_instruction *coder_emit(struct coder *coder, struct condition condition,
                                   const char *opcode, const struct ptx_operand *operands,
                                   size_t count);
void coder_branch(struct coder *coder, struct condition condition, struct ptx_operand label);

/* The result of an instruction that has no other effect, which is emitted only if no earlier one
 * has it. A load is always emitted. */
struct ptx_operand coder_compute(struct coder *coder, enum dtype type, const char *opcode,
                                 const struct ptx_operand *sources, size_t count);

void stretch_begin(struct coder *coder);
void stretch_end(struct coder *coder);

/* `value` as a register with nothing added to it. */
struct ptx_operand coder_in_register(struct coder *coder, enum dtype type,
                                     struct ptx_operand value);

/* `value` as it is now, whatever is written later. A temporary takes the name. */
struct ptx_operand coder_keep(struct coder *coder, const char *name, enum dtype type,
                              struct ptx_operand value);

/* Lowers `expr` into the register `to`. */
void coder_assign(struct coder *coder, struct ptx_operand to, const struct expr *expr);

struct condition coder_condition(struct coder *coder, struct ptx_operand predicate, bool wanted);

/* expression.c */

struct ptx_operand lower_expr(struct coder *coder, const struct expr *expr);

/* The condition that holds where `expr` is `wanted`. */
struct condition lower_condition(struct coder *coder, const struct expr *expr, bool wanted);

/* Goes to `label` where `expr` is `wanted`, and evaluates no more of it than C would. */
void lower_branch(struct coder *coder, const struct expr *expr, bool wanted,
                  struct ptx_operand label);

/* The dtype of the register that holds the expression's value. */
enum dtype lower_held_as(const struct expr *expr);

/* arithmetic.c: operators and functions on 32-bit and 64-bit numbers */

struct ptx_operand lower_arithmetic(struct coder *coder, const struct expr *expr);

/* ".ftz" if the options ask for it and `type` is float32, or else "". */
const char *coder_flushing(const struct coder *coder, enum dtype type);

/* division.c */

struct ptx_operand lower_division(struct coder *coder, const struct expr *expr);

/* convert.c */

struct ptx_operand lower_conversion(struct coder *coder, enum dtype to, enum dtype from,
                                    struct ptx_operand value);

/* wide.c: uint128, on which PTX has no arithmetic */

struct halves {
    struct ptx_operand low;
    struct ptx_operand high;
};

struct halves wide_new(struct coder *coder);
struct ptx_operand wide_vector(const struct coder *coder, struct halves halves);
struct halves wide_split(struct coder *coder, struct ptx_operand value);
struct ptx_operand wide_join(struct coder *coder, struct halves halves);
struct halves wide_shift(struct coder *coder, enum op op, struct halves a,
                         struct ptx_operand count);
struct ptx_operand lower_wide(struct coder *coder, const struct expr *expr);

/* memory.c */

enum dtype lower_address_dtype(enum space space);

/* An index without the constants at its end, which are added to *constant. */
struct expr *lower_varying_part(struct expr *index, uint64_t *constant);

/* The pointer to the element that an OP_LOAD or an OP_ADDRESS names. */
struct ptx_operand lower_element(struct coder *coder, const struct expr *access);

/* A pointer's number, as one of the three operations on a pointer gives it; with an offset. */
struct ptx_operand lower_pointer_number(struct coder *coder, const struct expr *expr);

/* `address` plus `bytes`, with what fits an instruction left as its offset. */
struct ptx_operand lower_offset(struct coder *coder, enum dtype type, struct ptx_operand address,
                                int64_t bytes);

struct ptx_operand lower_load(struct coder *coder, enum space space, enum dtype type,
                              struct ptx_operand address);
void lower_store(struct coder *coder, enum space space, enum dtype type, struct ptx_operand address,
                 struct ptx_operand value);

/* Adds an array of bytes that the kernel owns, and does not list it. */
struct ptx_variable *coder_declare_bytes(struct coder *coder, const char *name,
                                         enum isa_space space, unsigned align, uint64_t bytes);
struct ptx_operand coder_address_of(struct coder *coder, enum dtype type,
                                    const struct ptx_variable *variable);

/* Declares a shared or local buffer, and gives its symbol its address. */
struct ptx_variable *coder_declare_buffer(struct coder *coder, const struct symbol *buffer);

/* cursor.c */

/* Before a `for`: finds its cursors, and sets each to its first address. */
cursor_vec cursors_start(struct coder *coder, const struct stmt *loop);

/* nullptr unless one of coder->cursors is &base[index]. */
const struct ptx_operand *cursor_pointer(const struct coder *coder, const struct symbol *base,
                                         const struct expr *index);

/* statement.c, loop.c, instruction.c and printf.c */

void lower_block(struct coder *coder, const block *body);

/* The same, as a stretch of its own. */
void lower_apart(struct coder *coder, const block *body);

void lower_loop(struct coder *coder, const struct stmt *stmt);
void lower_instruction(struct coder *coder, const struct stmt *stmt);
void lower_printf(struct coder *coder, const struct stmt *stmt);

/* lower.c */

struct ptx_operand coder_special(const struct coder *coder, const char *name);

/* Reports `route-unsupported`: "WHAT needs C++...". */
void lower_refuse_cpp(struct diags *diags, struct place place, const char *what,
                      const char *instead);
