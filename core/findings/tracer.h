/* The tracer's state, shared by its parts: control flow (trace.c), registers (registers.c), the
 * launch and its memory (kernel.c), instructions (instruction.c, arithmetic.c) and uses (uses.c).
 */
#pragma once

#include "core/findings/path.h"
#include "core/findings/trace.h"

/* All paths share one set of registers, so each remembers on which it was last written. */
struct slot {
    struct term *value; /* nullptr until it is written */
    const struct path_condition *when;
    struct term *otherwise; /* nullptr if any other path leaves it undefined */
    const struct loop *loop;
};

/* One call of a function. */
struct frame {
    const struct ptx_function *function;
    struct slot *slots;
    const struct path_condition **arriving; /* by block */
    const struct frame *caller;
    const struct ptx_instruction *call;
    unsigned depth;
};

enum meaning_kind {
    MEANS_OTHER, /* its results are unknown */
    MEANS_MOVE,
    MEANS_ACTION,
    MEANS_MULTIPLY, /* and maybe add */
    MEANS_NOT,
    MEANS_NEGATE,
    MEANS_ABSOLUTE,
    MEANS_EXTRACT,
    MEANS_INSERT,
    MEANS_LOOKUP,
    MEANS_CONVERT,
    MEANS_CONVERT_ADDRESS,
    MEANS_SELECT,
    MEANS_COMPARE,
    MEANS_ELECT,
    MEANS_BROADCAST,
    MEANS_LOAD_PARAMETER,
    MEANS_STORE_PARAMETER,
};

/* An opcode, taken apart. */
struct meaning {
    bool is_read;
    enum meaning_kind kind;
    enum action action;
    unsigned operands; /* the fewest that it has */
    unsigned bits;     /* of its last type */
    bool is_signed;
    unsigned result_bits; /* of its first */
    bool result_is_signed;
    bool is_wide;
    bool swaps;   /* a comparison's arguments */
    bool negates; /* its result */
    enum action combines;
    enum isa_space space;
};

struct tracer {
    struct arena *arena;
    const struct ptx_module *module;
    const struct findings_options *options;
    struct meaning *meanings;   /* by opcode */
    struct callee *callees;     /* by function */
    uint32_t *calls_into;       /* by variable: how often a call has had it as a result */
    size_t inlining_left;       /* in instructions */
    unsigned common_align_bits; /* what the sizes of shared variables outside kernels keep */
    struct paths paths;
    struct term *yes;

    const struct ptx_function *kernel;
    bool is_launched; /* options->launch is about it */
    struct trace trace;
    uint64_t *ends;      /* by variable: where a kernel's own ends in shared memory; 0 if unknown */
    struct map pointers; /* terms, by variable and offset */
    struct map arguments; /* slots for the parameters of calls, by frame, variable and offset */
    struct term *lane;
    unsigned shared_align_bits;

    struct frame *frame;
    struct region *region;
    const struct loop *loop;
    const struct path_condition *path;
    struct term *unknowns[ALL_BITS + 1]; /* by width, for the latest loop to need one */
    VEC(uint32_t) written;
};

/* registers.c */
struct term *trace_unknown(struct tracer *tracer, unsigned bits);
struct term *register_read(struct tracer *tracer, uint32_t index);
struct term *register_on_any_path(struct tracer *tracer, uint32_t index);
struct term *trace_read(struct tracer *tracer, const struct ptx_operand *operand, unsigned bits);
void trace_write(struct tracer *tracer, const struct ptx_instruction *instruction,
                 const struct ptx_operand *operand, struct term *value, bool is_signed);
struct term *trace_guard(struct tracer *tracer, const struct ptx_instruction *instruction);

/* kernel.c */
unsigned kernel_common_align_bits(const struct ptx_module *module);
void kernel_start(struct tracer *tracer);
struct term *kernel_special(struct tracer *tracer, const struct isa_special *special);
struct term *kernel_variable(struct tracer *tracer, const struct ptx_variable *variable);
struct term *kernel_argument(struct tracer *tracer, const struct ptx_variable *param,
                             int64_t offset);

/* meaning.c */
const struct meaning *meaning_of(struct tracer *tracer, const struct ptx_opcode *opcode);

/* arithmetic.c: the value of the first operand, or nullptr. */
struct term *arithmetic_result(struct tracer *tracer, const struct meaning *meaning,
                               const struct ptx_instruction *instruction);

/* instruction.c. Fills tracer->written with the registers that the instruction may write. */
void instruction_list_written(struct tracer *tracer, const struct ptx_instruction *instruction);
void instruction_trace(struct tracer *tracer, const struct ptx_instruction *instruction);

/* uses.c */
void uses_collect(struct tracer *tracer, const struct ptx_instruction *instruction,
                  const struct isa_signature *signature);
