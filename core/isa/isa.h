/* The instruction table, as its readers see it: an opcode goes in, and out come the lists of
 * operands that it takes, with each operand's type and each address's space and footprint. */
#pragma once

#include "core/base/diag.h"
#include "core/base/target.h"

enum isa_class {
    ISA_PREDICATE,
    ISA_BITS,     /* .bN */
    ISA_UNSIGNED, /* .uN */
    ISA_SIGNED,   /* .sN */
    ISA_FLOAT,    /* .f16, .f32, .f64 */
    ISA_BFLOAT,   /* .bf16 */
    ISA_PACKED,   /* .f16x2, .tf32, .e4m3x2, ...: an unsigned integer of the register's width */
    ISA_TEXTURE,
    ISA_SAMPLER,
    ISA_SURFACE,
};

struct isa_type {
    const char *name; /* without the dot */
    enum isa_class class;
    unsigned bits; /* of the register that holds it; 1 for a predicate */
};

enum isa_space {
    ISA_SPACE_NONE,
    ISA_SPACE_GENERIC,
    ISA_SPACE_GLOBAL,
    ISA_SPACE_SHARED,
    ISA_SPACE_SHARED_CLUSTER,
    ISA_SPACE_LOCAL,
    ISA_SPACE_CONST,
    ISA_SPACE_PARAM,
    ISA_SPACE_TENSOR,
};

/* What an instruction does to a register, or to the memory at an address. */
enum isa_access { ISA_NO_ACCESS, ISA_READ, ISA_WRITE, ISA_READ_WRITE };

struct isa_address {
    enum isa_space space;
    enum isa_access access;
    bool takes_offset;  /* a plain byte address; never tensor memory or a member of a bracket */
    unsigned bytes;     /* touched from each thread's address on; 0 if not fixed */
    unsigned alignment; /* at least 1 */
    unsigned lanes;     /* only this many of a warp's first lanes supply an address; 0 if all do */
    /* Each is 1 + the index of another operand, or 0 if there is none. */
    unsigned size_operand;      /* counts the bytes */
    unsigned alignment_operand; /* is the alignment */
    unsigned unless_operand;    /* is a predicate that, when true, leaves the memory alone */
};

enum isa_shape {
    ISA_VALUE,   /* a register or an immediate */
    ISA_VECTOR,  /* {a, b}: its members are values */
    ISA_PAIR,    /* p|q: two members, the first a value or a vector */
    ISA_ADDRESS, /* [a] */
    ISA_BRACKET, /* [at, {coords}]: members in that order, the last only if present.
                    `at` is a value (a texture or surface) or an address (a tensor map). */
};

enum isa_operand_flag {
    ISA_WIDER = 1 << 0,        /* a register wider than the type will do */
    ISA_IMMEDIATE = 1 << 1,    /* PTX has no register form */
    ISA_SINK = 1 << 2,         /* may be `_` */
    ISA_SPECIAL = 1 << 3,      /* may be a special register */
    ISA_ASYNC = 1 << 4,        /* the register is in use until a wait */
    ISA_SIZE = 1 << 5,         /* it counts bytes or tensor-memory columns */
    ISA_SINK_ONLY = 1 << 6,    /* must be `_` */
    ISA_NO_FLOAT = 1 << 7,     /* though of a .bN type, the assembler takes no float register */
    ISA_NO_IMMEDIATE = 1 << 8, /* a constant has to come in a register */
};

struct isa_operand {
    const char *name; /* as the PTX ISA calls it */
    enum isa_shape shape;
    enum isa_access role; /* of a value */
    struct isa_type type; /* of a value */
    unsigned flags;
    const char *values;    /* for isa_check_constant() */
    const char *selectors; /* for isa_check_selector() */
    /* Of an address. On a value, `space` tells that it holds an address in that space, and
     * `access` that it describes shared memory that the instruction reaches. */
    struct isa_address address;
    const struct isa_operand *members;
    size_t member_count;
};

struct isa_signature {
    const struct isa_operand *operands;
    size_t operand_count;
    target_set targets;
};

enum isa_instruction_flag {
    ISA_ORDERS_ASYNC = 1 << 0,   /* a fence or a wait for ISA_ASYNC registers */
    ISA_ENDS_ASYNC = 1 << 1,     /* of those, a wait: the registers are ready after it */
    ISA_SETS_REGISTERS = 1 << 2, /* needs the kernel's register count to be fixed: setmaxnreg */
};

/* An opcode with its modifiers. Optional operands and alternative forms are separate signatures. */
struct isa_instruction {
    const char *opcode; /* as it goes into PTX text */
    unsigned flags;
    const struct isa_signature *signatures;
    size_t signature_count;
};

/* `place` is that of the opcode's first character. Reports `unknown-instruction` or
 * `bad-modifier` and returns nullptr, or returns an instruction that lives in diags->arena. */
const struct isa_instruction *isa_resolve(const char *text, struct place place,
                                          struct diags *diags);

/* The same, without the search for a helpful message. */
const struct isa_instruction *isa_look_up(struct arena *arena, const char *text);

/* Reports `needs-target`, with advice, unless every one of `targets` is among `supported`. */
bool isa_check_targets(const char *what, target_set supported, target_set targets,
                       struct place place, struct diags *diags);

/* Reports `bad-size` or `bad-operand` unless the constant is one that the operand allows; false if
 * that is an error. A wrong size in a register still assembles, so it is a warning. */
bool isa_check_constant(const struct isa_instruction *instruction,
                        const struct isa_operand *operand, int64_t value, struct place place,
                        struct diags *diags);

/* Whether `select` ("b0", "h1", "b3210") may follow the operand; if not, reports `bad-operand`.
 * `select` is nullptr for an operand without one. */
bool isa_check_selector(const struct isa_operand *operand, const char *select, struct place place,
                        struct diags *diags);

struct isa_special {
    const char *name; /* "%clusterid.x" */
    struct isa_type type;
    unsigned least_bits; /* `mov` may also read as few of its low bits as this */
    target_set targets;
};

/* Reports `unknown-name` and returns nullptr if there is no such special register. */
const struct isa_special *isa_find_special(const char *name, struct place place,
                                           struct diags *diags);
