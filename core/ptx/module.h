/* The PTX module: a program as flat lists of instructions, lowered from a kernel tree or parsed
 * from text. Every name is resolved and nested blocks are gone, so names are only for people, and
 * two things may have the same one. */
#pragma once

#include "core/isa/isa.h"

enum ptx_kind {
    PTX_UNKNOWN,  /* name: nothing declares it, and it is no special register that the table has */
    PTX_REGISTER, /* index into function.registers, plus `value` */
    PTX_INTEGER,  /* value */
    PTX_FLOAT32,  /* value holds the bits; an instruction converts either kind to its own type */
    PTX_FLOAT64,
    PTX_VARIABLE, /* variable's address in its own space, plus `value` */
    PTX_FUNCTION, /* function */
    PTX_LABEL,    /* index into function.labels */
    PTX_SPECIAL,  /* special */
    PTX_SINK,     /* _ */
    /* These have `index` members. */
    PTX_VECTOR,  /* {a, b}; a vector register is a vector of scalar ones */
    PTX_PAIR,    /* p|q */
    PTX_BRACKET, /* [at, sampler, {coords}], with at least two members */
    PTX_LIST,    /* (a, b) in a call */
};

struct ptx_operand {
    enum ptx_kind kind : 8;
    bool is_address : 1; /* [a+4]; also [tex], which looks the same */
    bool is_not : 1;     /* !p */
    bool is_minus : 1;   /* -a, in video instructions */
    bool is_generic : 1; /* generic(variable) */
    uint32_t index;
    int64_t value;
    union {
        const struct ptx_operand *members;
        const struct ptx_variable *variable;
        const struct ptx_function *function;
        const struct isa_special *special;
        const char *name;
    };
    const char *select; /* what follows it after a dot ("b0", "unified"), or nullptr */
};

typedef VEC(struct ptx_operand) ptx_operand_vec;

/* Where control goes after an instruction whose guard is true. */
enum ptx_flow {
    PTX_FLOW_NEXT,
    PTX_FLOW_BRANCH,  /* bra label */
    PTX_FLOW_INDEXED, /* brx.idx index, label; the label has the targets */
    PTX_FLOW_CALL,    /* always (results), callee, (arguments); then a label if it is indirect */
    PTX_FLOW_RETURN,
    PTX_FLOW_EXIT, /* exit, trap */
};

/* An opcode with its modifiers. A module has each once, so whatever a reader works out about one
 * can go in an array by `id`. */
struct ptx_opcode {
    const char *text; /* "ld.global.b32" */
    uint32_t id;      /* its index in module.opcodes */
    enum ptx_flow flow;
    bool resolved; /* ptx_form() has filled in `form` */
    const struct isa_instruction *form;
};

/* A `.loc`. Line 0 is code that belongs to no line. */
struct ptx_loc {
    uint32_t file; /* the number of a ptx_file */
    uint32_t line;
    uint32_t column;
    const struct ptx_loc *inlined_at; /* the call that this was inlined at, or nullptr */
};

struct ptx_file {
    uint32_t number;
    const char *name; /* as between its quotes */
};

enum ptx_guard { PTX_ALWAYS, PTX_IF_TRUE, PTX_IF_FALSE };

struct ptx_instruction {
    struct ptx_opcode *opcode;
    const struct ptx_operand *operands;
    uint32_t operand_count;
    enum ptx_guard guard;
    uint32_t predicate; /* the guard's register */
    /* Parsed: its line and column in the text. Lowered: what it was made from in the request. */
    struct place place;
    const struct place *operand_places; /* one for each operand of a `ptx` statement, or nullptr */
    const struct ptx_loc *loc;          /* or nullptr */
    const char *pragma;                 /* the strings of a `.pragma` before it, or nullptr */
};

struct ptx_register {
    const char *name; /* nullptr for a temporary */
    const struct isa_type *type;
};

struct ptx_label {
    const char *name;
    uint32_t at;             /* the index of the instruction after it; maybe one past the last */
    ptx_operand_vec targets; /* of a `.branchtargets`, which are labels */
    const char *directive;   /* the text of a `.callprototype` or a `.calltargets`, or nullptr */
};

/* Part of an initial value that is an address: `bytes` of it, starting with byte `first_byte`. */
struct ptx_relocation {
    uint64_t offset;
    unsigned bytes;
    unsigned first_byte;
    struct ptx_operand address; /* a variable or a function */
};

/* What is known of the global buffer that a kernel's parameter points to. */
struct ptx_buffer {
    uint64_t bytes; /* 0 if that is no constant */
    unsigned align;
};

enum ptx_linkage { PTX_INTERNAL, PTX_VISIBLE, PTX_EXTERN, PTX_WEAK, PTX_COMMON };

struct ptx_variable {
    const char *name;
    uint32_t id;                      /* its index in module.variables */
    const struct ptx_function *owner; /* nullptr at the module's level */
    struct place place;
    enum ptx_linkage linkage;
    enum isa_space space;
    const struct isa_type *type; /* of its scalars */
    unsigned align;
    uint64_t bytes; /* 0 for an array with no size: dynamic shared memory */
    bool is_array;
    bool is_managed;
    /* The first `initial_bytes` of its value, little-endian; the rest is zero. */
    const unsigned char *initial;
    uint64_t initial_bytes;
    VEC(struct ptx_relocation) relocations;
    const struct ptx_buffer *pointee; /* of a lowered parameter, or one with `.ptr.global` */
    /* A lowered buffer in dynamic shared memory is not declared: it is a part of `pool`. */
    const struct ptx_variable *pool;
    uint64_t pool_offset;
};

/* `.reqntid 128, 2` has the name "reqntid" and the values 128, 2 and 1. */
struct ptx_directive {
    const char *name;
    unsigned count; /* of the values that are written; the others are 1 */
    uint32_t values[3];
};

struct ptx_function {
    const char *name;
    uint32_t id; /* its index in module.functions */
    struct place place;
    enum ptx_linkage linkage;
    bool is_entry;
    bool is_defined;
    ptx_operand_vec params; /* variables in the parameter space, or registers */
    ptx_operand_vec results;
    VEC(struct ptx_directive) directives;
    /* Its other variables: shared, local, and the parameters of the calls that it makes. */
    VEC(struct ptx_variable *) variables;
    VEC(struct ptx_register) registers; /* only those that are used */
    VEC(struct ptx_label) labels;
    VEC(struct ptx_instruction) instructions; /* running off the end returns */
    /* Of a lowered kernel, whose block is its `.reqntid`; 0 where it is no constant. */
    uint32_t grid[3];
    uint64_t dynamic_shared_bytes;
};

struct ptx_module {
    struct arena *arena;
    const char *version; /* "9.0" */
    const char *target;  /* "sm_90a" */
    struct place target_place;
    string_vec target_options; /* "debug", "texmode_independent" */
    unsigned address_bits;
    VEC(struct ptx_function *) functions; /* an `.alias` is its function under a second name */
    VEC(struct ptx_variable *) variables; /* all of them, those of functions too */
    VEC(struct ptx_opcode *) opcodes;
    struct map opcode_by_text;
    VEC(struct ptx_file) files;
    /* nullptr, or why the parser gave up at `unread_place`. Then only the fields before `functions`
     * can be used, as far as they were reached; the text may still be valid. */
    const char *unread;
    struct place unread_place;
};

struct ptx_module *ptx_module_new(struct arena *arena);
struct ptx_function *ptx_add_function(struct ptx_module *module, const char *name);

/* The caller lists it among its owner's parameters, results or variables. */
struct ptx_variable *ptx_add_variable(struct ptx_module *module, struct ptx_variable variable);
struct ptx_operand ptx_add_register(struct ptx_module *module, struct ptx_function *function,
                                    const char *name, const struct isa_type *type);
struct ptx_opcode *ptx_opcode(struct ptx_module *module, const char *text, size_t length);

/* nullptr if the function has none of that name. */
const struct ptx_directive *ptx_directive(const struct ptx_function *function, const char *name);

/* The table's entry, looked up once for each opcode. nullptr for branches, calls and returns, and
 * for what the table lacks. */
const struct isa_instruction *ptx_form(const struct ptx_module *module, struct ptx_opcode *opcode);

/* The signature whose operands and members match the instruction's one for one, or nullptr. The one
 * exception: [tex] is an address here, and a bracket of one member there. */
const struct isa_signature *ptx_signature(const struct ptx_module *module,
                                          const struct ptx_function *function,
                                          const struct ptx_instruction *instruction);

static inline bool ptx_has_members(const struct ptx_operand *operand) {
    return operand->kind >= PTX_VECTOR;
}
