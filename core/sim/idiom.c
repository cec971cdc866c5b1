/* Loads that right code makes while other threads may be writing, and that are therefore no race.
 */
#include "core/sim/machine.h"

enum { PEEK_DISTANCE = 64, GUESS_DISTANCE = 32 };

static unsigned traits_of(const struct operation *op) {
    return op->form && op->form->family && op->run == op->form->family->run
               ? op->form->family->traits
               : 0;
}

/* A plain load shortly before an atomic is the usual first try of a compare-and-swap loop, or a
 * test of whether the atomic is needed. */
static void mark_peeks(struct operation *first, struct operation *end) {
    const struct operation *atomic = nullptr;
    for (struct operation *op = end; op-- > first;) {
        const struct form *form = op->form;
        if (traits_of(op) & TRAIT_BARRIER)
            atomic = nullptr;
        else if (traits_of(op) & TRAIT_ATOMIC && form->space != ISA_SPACE_GLOBAL)
            atomic = op;
        else if (traits_of(op) & TRAIT_LOAD && atomic && atomic - op < PEEK_DISTANCE)
            op->is_strong |= form->space == atomic->form->space &&
                             form->count * form->type.bits == atomic->form->type.bits;
    }
}

/* The registers that hold a load's value, or something made from it. */
struct trail {
    uint32_t rows[GUESS_DISTANCE];
    size_t count;
};

static bool is_on_trail(const struct trail *trail, struct slot slot) {
    for (size_t i = 0; slot.bank == BANK_FRAME && i < trail->count; i++)
        if (trail->rows[i] == slot.row)
            return true;
    return false;
}

static bool takes_from_trail(const struct trail *trail, const struct operation *op, size_t from) {
    for (size_t i = from; i < op->slot_count; i++)
        if (is_on_trail(trail, op->slots[i]))
            return true;
    return op->guard != PTX_ALWAYS &&
           is_on_trail(trail, (struct slot){op->predicate, .bank = BANK_FRAME});
}

/* Whether a condition from elsewhere decides if what the operation takes from the trail counts. */
static bool may_discard(const struct trail *trail, const struct operation *op) {
    const char *name = op->form->family->name;
    if (strcmp(name, "selp") == 0)
        return !is_on_trail(trail, op->slots[3]);
    return op->form->type.bits == 1 && (strcmp(name, "and") == 0 || strcmp(name, "or") == 0) &&
           is_on_trail(trail, op->slots[1]) != is_on_trail(trail, op->slots[2]);
}

static bool only_computes(const struct operation *op) {
    for (size_t i = 0; i < op->instruction->operand_count; i++)
        if (op->instruction->operands[i].is_address)
            return false;
    return op->first_count > 0;
}

/* NVRTC turns `c && s[0]` and `c ? s[0] : 0` into a load by every thread, if the address is a
 * constant, and a choice afterwards. Those for whom `c` is false never meant to read. */
static bool is_speculative(const struct operation *load, const struct operation *end) {
    if (load->first_count != 1 || load->slots[1].bank != BANK_CONSTANT)
        return false;
    struct trail trail = {{load->slots[0].row}, 1};
    bool is_chosen = false;
    for (const struct operation *op = load + 1; op < end && op - load < GUESS_DISTANCE; op++) {
        if (!op->instruction || !op->form->family)
            break;
        bool computes = only_computes(op);
        if (takes_from_trail(&trail, op, computes ? op->first_count : 0)) {
            if (!computes)
                return false;
            if (may_discard(&trail, op))
                is_chosen = true;
            else
                trail.rows[trail.count++] = op->slots[0].row;
        }
        if (op->instruction->opcode->flow != PTX_FLOW_NEXT)
            break;
    }
    return is_chosen;
}

void code_mark_idioms(struct operation *first, struct operation *end) {
    mark_peeks(first, end);
    for (struct operation *op = first; op < end; op++)
        op->is_speculative = traits_of(op) & TRAIT_LOAD && op->form->space == ISA_SPACE_SHARED &&
                             is_speculative(op, end);
}
