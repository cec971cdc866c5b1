/* What decode.c and operands.c share. */
#pragma once

#include "core/sim/machine.h"

struct decoder {
    struct machine *machine;
    struct arena *arena;
    struct code *code;
    const struct form **forms; /* by an opcode's id */
    struct map constants;      /* their slots, by value */
    struct map specials;       /* and by name */
    VEC(struct routine *) routines;
    VEC(const struct ptx_variable *) relocatable;
    uint64_t *local_offsets; /* by a variable's id */

    /* Of the function */
    struct routine *routine;
    uint32_t *register_rows;
    uint32_t first_spare_row;

    /* Of the instruction */
    struct operation op;
    uint32_t spare_row;
    VEC(struct slot) slots;
};

/* Makes the instruction one that says so when it is reached. */
struct slot decode_unsupported(struct decoder *decoder, const char *what);

struct slot decode_constant(struct decoder *decoder, uint64_t bits);

/* The first use of each queues it: a function to be decoded, a variable to be relocated. */
uint64_t decode_function_address(struct decoder *decoder, const struct ptx_function *function);
uint64_t decode_variable_address(struct decoder *decoder, const struct ptx_variable *variable);

bool variable_is_in_frame(const struct decoder *decoder, const struct ptx_variable *variable);

/* Each adds to the instruction's slots. `spec` may be nullptr. */
void decode_operand(struct decoder *decoder, const struct ptx_operand *operand,
                    const struct isa_operand *spec, bool is_first);
void decode_operands(struct decoder *decoder, const struct ptx_instruction *instruction);

parcel_vec decode_parcels(struct decoder *decoder, const struct ptx_operand *operands,
                          size_t count);
