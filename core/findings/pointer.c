/* Follows a pointer through arithmetic, casts and cvta. What it cannot follow becomes a number. */

#include "core/findings/estimate.h"

const struct origin origin_mixed;

struct estimate estimate_as_number(struct estimate value, unsigned bits) {
    if (!value.origin)
        return value;
    unsigned start_bits = value.is_moved ? bits - 1 : value.origin->align_bits;
    struct estimate number = estimate_unknown(bits);
    number.known = (uint8_t)MIN(value.known, start_bits);
    number.knowable = (uint8_t)MIN(value.knowable, start_bits);
    number.residue =
        low_bits(value.residue + (value.is_moved ? 0 : value.origin->position), number.known);
    number.varies = number.knowable > number.known ? value.varies : 0;
    return number;
}

static struct estimate offset_of(struct estimate pointer) {
    pointer.origin = nullptr;
    return pointer;
}

static struct estimate with_offset(struct estimate pointer, struct estimate offset) {
    offset.origin = pointer.origin;
    offset.form = pointer.form;
    offset.is_moved = pointer.is_moved;
    offset.is_remote = pointer.is_remote;
    return offset;
}

static struct estimate apply_to_offset(struct operation operation, struct estimate pointer,
                                       struct estimate number) {
    return with_offset(pointer, estimate_apply_to_numbers(operation, offset_of(pointer), number));
}

static struct estimate apply_to_bits(struct operation operation, struct estimate a,
                                     struct estimate b) {
    return estimate_apply_to_numbers(operation, estimate_as_number(a, operation.from_bits),
                                     estimate_as_number(b, operation.from_bits));
}

static bool is_sure_pointer(struct estimate value) {
    return value.origin && value.form != FORM_ARGUMENT;
}

/* Whether the two differ by their offsets alone. */
static bool share_start(struct estimate a, struct estimate b) {
    return a.origin == b.origin && a.form == b.form && !a.is_moved && !b.is_moved && !a.is_remote &&
           !b.is_remote;
}

/* An argument plus anything that is unknown in all its 64 bits may be the offset of that. */
static struct estimate displace(struct operation operation, struct estimate pointer,
                                struct estimate other) {
    struct estimate number = estimate_as_number(other, operation.bits);
    bool is_offset = is_sure_pointer(pointer)
                         ? !is_sure_pointer(other)
                         : !estimate_is_blind(number) || number.low > INT64_MIN;
    return is_offset ? apply_to_offset(operation, pointer, number)
                     : apply_to_bits(operation, pointer, other);
}

/* Swizzling and rounding change only low bits. Below the origin's alignment, those are the
 * offset's own. */
static struct estimate change_bits(struct operation operation, struct estimate pointer,
                                   struct estimate mask) {
    bool is_and = operation.action == DO_AND;
    int64_t most_changed = is_and ? ~mask.low : mask.high;
    if (mask.origin || (is_and ? mask.high >= 0 : mask.low < 0) || most_changed > UINT16_MAX)
        return apply_to_bits(operation, pointer, mask);
    unsigned zero_bits = MIN(pointer.origin->align_bits, trailing_zeros(pointer.origin->position));
    if (pointer.is_moved || most_changed >> MIN(zero_bits, 16) == 0)
        return apply_to_offset(operation, pointer, mask);
    struct estimate address = apply_to_bits(operation, pointer, mask);
    pointer.is_moved = true;
    return with_offset(pointer, address);
}

/* Offsets are signed, whatever is done with the address. */
static struct estimate resize(struct operation operation, struct estimate pointer) {
    if (operation.bits < 32 || (operation.bits == 32 && pointer.form == FORM_ARGUMENT))
        return apply_to_bits(operation, pointer, estimate_constant(0));
    if (operation.bits == 32 && pointer.form != FORM_GARBLED &&
        (pointer.form == FORM_GENERIC || pointer.origin->space == ISA_SPACE_GLOBAL))
        pointer.form = FORM_CUT;
    operation.is_signed = true;
    return apply_to_offset(operation, pointer, estimate_constant(0));
}

/* A conversion for another space than the pointer's leaves it wrong in the way that it was. */
static struct estimate convert(struct operation operation, struct estimate pointer) {
    enum form wanted = operation.action == DO_TO_GENERIC ? FORM_GENERIC : FORM_WINDOW;
    if (pointer.form == FORM_ARGUMENT)
        pointer.form = FORM_GENERIC;
    if (operation.space == ISA_SPACE_GLOBAL || operation.space != pointer.origin->space ||
        pointer.form == FORM_CUT)
        return pointer;
    if (pointer.form == wanted || pointer.form == FORM_GARBLED)
        pointer.form = FORM_GARBLED;
    else
        pointer.form = wanted == FORM_GENERIC ? FORM_GENERIC : FORM_WINDOW;
    return pointer;
}

/* The generic addresses of constants and parameters lie within the global window. */
static struct estimate is_in_space(enum isa_space space, struct estimate pointer) {
    enum isa_space own = pointer.origin->space;
    if (pointer.form != FORM_GENERIC || pointer.is_remote || own == ISA_SPACE_CONST ||
        own == ISA_SPACE_PARAM)
        return pointer.form == FORM_ARGUMENT && space == ISA_SPACE_SHARED ? estimate_constant(0)
                                                                          : estimate_unknown(1);
    return estimate_constant(own == space);
}

static struct estimate apply_to_mixed(struct operation operation, struct estimate a,
                                      struct estimate b) {
    struct estimate result = estimate_unknown(operation.bits);
    result.origin = operation.bits > 1 ? &origin_mixed : nullptr;
    result.varies = a.origin == &origin_mixed ? a.varies : b.varies;
    result.knowable = MIN(a.knowable, b.knowable);
    return result;
}

struct estimate estimate_apply(struct operation operation, struct estimate a, struct estimate b) {
    if (!a.origin && !b.origin)
        return estimate_apply_to_numbers(operation, a, b);
    if (a.origin == &origin_mixed || b.origin == &origin_mixed)
        return apply_to_mixed(operation, a, b);
    bool b_leads = !a.origin || (is_sure_pointer(b) && !is_sure_pointer(a));
    switch (operation.action) {
    case DO_ADD: return b_leads ? displace(operation, b, a) : displace(operation, a, b);
    case DO_AND:
    case DO_OR:
    case DO_XOR: return b_leads ? change_bits(operation, b, a) : change_bits(operation, a, b);
    case DO_SUBTRACT:
    case DO_LESS:
    case DO_EQUAL:
        if (share_start(a, b) && (is_sure_pointer(a) || operation.action != DO_LESS)) {
            operation.is_signed = true;
            return estimate_apply_to_numbers(operation, offset_of(a), offset_of(b));
        }
        if (operation.action == DO_SUBTRACT && !b.origin)
            return displace(operation, a, b);
        break;
    case DO_RESIZE: return resize(operation, a);
    case DO_TO_GENERIC:
    case DO_TO_WINDOW: return convert(operation, a);
    case DO_IS_IN_SPACE: return is_in_space(operation.space, a);
    case DO_TAKE_OFFSET: return offset_of(a);
    case DO_TO_REMOTE: a.is_remote = true; return a;
    case DO_MULTIPLY:
    case DO_MULTIPLY_HIGH:
    case DO_DIVIDE:
    case DO_REMAINDER:
    case DO_SHIFT_LEFT:
    case DO_SHIFT_RIGHT:
    case DO_MINIMUM:
    case DO_MAXIMUM: break;
    }
    return apply_to_bits(operation, a, b);
}
