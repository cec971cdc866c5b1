/* Decides each fault for a box of executions, from the value that an operand has over it. */
#include "core/findings/judge.h"

#include <string.h>

#include "core/isa/notation.h"

/* Matrix rows and mbarriers lie in shared memory, even when their address is generic. */
enum isa_space judge_wanted_space(const struct use *use) {
    const struct isa_address *address = &use->spec->address;
    if (address->space == ISA_SPACE_SHARED_CLUSTER ||
        (address->space == ISA_SPACE_GENERIC &&
         (address->lanes || strcmp(use->spec->name, "mbar") == 0)))
        return ISA_SPACE_SHARED;
    return address->space;
}

enum space_fault judge_space_fault(const struct use *use, struct estimate address) {
    if (!address.origin)
        return SPACE_FITS;
    enum isa_space own = address.origin->space, wanted = judge_wanted_space(use);
    enum isa_space written = use->spec->address.space;
    bool is_generic = address.form != FORM_WINDOW || own == ISA_SPACE_GLOBAL;
    /* The generic addresses of constants and parameters lie within the global window. */
    bool passes_for_global = is_generic && (own == ISA_SPACE_CONST || own == ISA_SPACE_PARAM);
    if (wanted != ISA_SPACE_GENERIC && wanted != own &&
        !(wanted == ISA_SPACE_GLOBAL && passes_for_global))
        return SPACE_OTHER;
    if (own == ISA_SPACE_LOCAL && use->spec->address.access == ISA_READ_WRITE)
        return SPACE_NOT_ATOMIC;
    if (address.form == FORM_GARBLED)
        return SPACE_CONVERTED_TWICE;
    if (written != ISA_SPACE_GENERIC && written != ISA_SPACE_GLOBAL)
        return is_generic ? SPACE_GENERIC_GIVEN : SPACE_FITS;
    return address.form == FORM_CUT ? SPACE_CUT : is_generic ? SPACE_FITS : SPACE_WINDOW_GIVEN;
}

enum verdict judge_space(const struct question *question, struct estimate address, int64_t) {
    return judge_space_fault(question->use, address) ? VERDICT_FAULTY : VERDICT_CLEAN;
}

static enum verdict judge_low_bits(struct estimate value, unsigned bits, uint64_t residue) {
    if (low_bits(value.residue ^ residue, MIN(value.known, bits)))
        return VERDICT_FAULTY;
    return MIN(value.knowable, bits) > value.known ? VERDICT_OPEN : VERDICT_CLEAN;
}

enum verdict judge_alignment(const struct question *question, struct estimate address, int64_t) {
    return judge_low_bits(estimate_as_number(address, ALL_BITS),
                          trailing_zeros(question->use->alignment), 0);
}

enum verdict judge_residue(const struct question *question, struct estimate address, int64_t) {
    if (address.origin != question->origin || address.is_moved)
        return VERDICT_CLEAN;
    return judge_low_bits(address, question->bits, question->residue);
}

/* Windows other than the global one have 32-bit addresses, which wrap. */
struct range judge_offset(const struct use *use, struct estimate address) {
    enum isa_space space = use->spec->address.space;
    if (space != ISA_SPACE_GENERIC && space != ISA_SPACE_GLOBAL)
        address = estimate_apply_to_numbers((struct operation){DO_RESIZE, 32, ALL_BITS, true, 0},
                                            address, estimate_constant(0));
    return (struct range){address.low, address.high};
}

enum verdict judge_bounds(const struct question *question, struct estimate address, int64_t bytes) {
    const struct origin *origin = address.origin;
    if (!origin || !origin->has_start || address.is_moved)
        return VERDICT_CLEAN;
    struct range offset = judge_offset(question->use, address);
    int64_t last =
        origin->bytes && origin->bytes <= INT64_MAX ? (int64_t)origin->bytes - bytes : INT64_MAX;
    if (offset.high < 0 || offset.low > last)
        return VERDICT_FAULTY;
    bool fits = offset.low >= 0 && offset.high <= last;
    return fits || estimate_is_blind(address) ? VERDICT_CLEAN : VERDICT_OPEN;
}

static bool is_allowed(const struct use *use, struct estimate size) {
    if (use->most && size.high > use->most)
        return false;
    struct isa_range range;
    for (const char *values = use->spec->values; isa_next_range(&values, &range);) {
        uint64_t step = (uint64_t)range.step;
        if (size.low >= range.first && size.high <= range.last &&
            size.known >= trailing_zeros(step) &&
            (size.residue - (uint64_t)range.first) % step == 0)
            return true;
    }
    return false;
}

unsigned judge_size_bits(const struct use *use) {
    uint64_t any = 0;
    struct isa_range range;
    for (const char *values = use->spec->values; isa_next_range(&values, &range);)
        any |= (uint64_t)range.first | (range.first == range.last ? 0 : (uint64_t)range.step);
    return trailing_zeros(any);
}

enum verdict judge_size(const struct question *question, struct estimate size, int64_t) {
    if (size.origin || is_allowed(question->use, size))
        return VERDICT_CLEAN;
    if (estimate_is_blind(size))
        return judge_low_bits(size, judge_size_bits(question->use), 0);
    return estimate_is_exact(size) ? VERDICT_FAULTY : VERDICT_OPEN;
}
