/* Builds terms, and keeps them shallow: unrolled code would otherwise chain its additions. */
#include "core/findings/term.h"

struct term *term_new(struct arena *arena, struct term term) {
    for (size_t i = 0; i < COUNT_OF(term.args) && term.args[i]; i++) {
        term.newest_loop = MAX(term.newest_loop, term.args[i]->newest_loop);
        term.coordinates |= term.args[i]->coordinates;
    }
    if (term.kind == TERM_COORDINATE)
        term.coordinates = coordinate_bit((uint32_t)term.constant);
    else if (term.kind == TERM_ITERATION || term.kind == TERM_CARRIED)
        term.coordinates = UINT8_MAX;
    return arena_copy(arena, &term, sizeof term);
}

struct term *term_constant(struct arena *arena, int64_t number, unsigned bits) {
    int64_t constant = bits == 1 ? number != 0 : sign_extend((uint64_t)number, bits);
    return term_new(
        arena, (struct term){.kind = TERM_CONSTANT, .bits = (uint8_t)bits, .constant = constant});
}

struct term *term_unknown(struct arena *arena, unsigned bits, const struct loop *loop) {
    return term_new(arena,
                    (struct term){.bits = (uint8_t)bits, .newest_loop = loop ? loop->id : 0});
}

static struct term *add_constant(struct arena *arena, struct term *a, uint64_t number) {
    if (term_does(a, DO_ADD) && a->args[1]->kind == TERM_CONSTANT) {
        number += (uint64_t)a->args[1]->constant;
        a = a->args[0];
    }
    if (!low_bits(number, a->bits))
        return a;
    return term_new(arena,
                    (struct term){.kind = TERM_OPERATION,
                                  .bits = a->bits,
                                  .operation = {DO_ADD, a->bits, .from_bits = a->bits},
                                  .args = {a, term_constant(arena, (int64_t)number, a->bits)}});
}

struct term *term_apply(struct arena *arena, struct operation operation, struct term *a,
                        struct term *b) {
    operation.from_bits = a->bits;
    bool b_is_constant = !b || b->kind == TERM_CONSTANT;
    if (a->kind == TERM_CONSTANT && b_is_constant) {
        struct estimate value = estimate_apply(operation, estimate_constant(a->constant),
                                               estimate_constant(b ? b->constant : 0));
        if (estimate_is_exact(value))
            return term_constant(arena, value.low, operation.bits);
    }
    if (b && b_is_constant && (operation.action == DO_ADD || operation.action == DO_SUBTRACT))
        return add_constant(
            arena, a, operation.action == DO_ADD ? (uint64_t)b->constant : -(uint64_t)b->constant);
    return term_new(arena, (struct term){.kind = TERM_OPERATION,
                                         .bits = operation.bits,
                                         .operation = operation,
                                         .args = {a, b}});
}

struct term *term_binary(struct arena *arena, enum action action, bool is_signed, struct term *a,
                         struct term *b) {
    uint8_t bits = action == DO_LESS || action == DO_EQUAL ? 1 : a->bits;
    return term_apply(arena, (struct operation){action, bits, .is_signed = is_signed}, a, b);
}

struct term *term_with_constant(struct arena *arena, enum action action, bool is_signed,
                                struct term *a, int64_t b) {
    if (action == DO_ADD && a->kind != TERM_CONSTANT)
        return add_constant(arena, a, (uint64_t)b);
    return term_binary(arena, action, is_signed, a, term_constant(arena, b, a->bits));
}

struct term *term_resize(struct arena *arena, struct term *a, unsigned bits, bool is_signed) {
    if (a->bits == bits)
        return a;
    if (a->bits == 1 || bits == 1) /* only in text that does not assemble */
        return term_unknown(arena, bits, nullptr);
    return term_apply(arena, (struct operation){DO_RESIZE, (uint8_t)bits, .is_signed = is_signed},
                      a, nullptr);
}

static struct term *logical(struct arena *arena, enum term_kind kind, struct term *a,
                            struct term *b) {
    bool deciding = kind == TERM_EITHER;
    if (term_is(a, deciding) || term_is(b, !deciding))
        return a;
    if (term_is(b, deciding) || term_is(a, !deciding))
        return b;
    return term_new(arena, (struct term){.kind = kind, .bits = 1, .args = {a, b}});
}

struct term *term_both(struct arena *arena, struct term *a, struct term *b) {
    return logical(arena, TERM_BOTH, a, b);
}

struct term *term_either(struct arena *arena, struct term *a, struct term *b) {
    return logical(arena, TERM_EITHER, a, b);
}

struct term *term_not(struct arena *arena, struct term *a) {
    if (a->kind == TERM_CONSTANT)
        return term_constant(arena, !a->constant, 1);
    if (a->kind == TERM_NOT)
        return a->args[0];
    return term_new(arena, (struct term){.kind = TERM_NOT, .bits = 1, .args = {a}});
}

struct term *term_select(struct arena *arena, struct term *condition, struct term *a,
                         struct term *b) {
    if (condition->kind == TERM_CONSTANT || a == b)
        return term_is(condition, 0) ? b : a;
    return term_new(arena,
                    (struct term){.kind = TERM_SELECT, .bits = a->bits, .args = {condition, a, b}});
}

struct term *term_gate(struct arena *arena, struct term *condition, struct term *a) {
    if (term_is(condition, 1) || a->kind == TERM_UNKNOWN)
        return a;
    return term_new(arena,
                    (struct term){.kind = TERM_GATE, .bits = a->bits, .args = {condition, a}});
}

struct term *term_rebuild(struct arena *arena, const struct term *model, struct term *args[3]) {
    if (model->kind == TERM_OPERATION)
        return term_apply(arena, model->operation, args[0], args[1]);
    if (model->kind == TERM_SELECT)
        return term_select(arena, args[0], args[1], args[2]);
    if (model->kind == TERM_REMAINDER)
        return args[0];
    if (model->kind == TERM_GATE)
        return term_gate(arena, args[0], args[1]);
    return model->kind == TERM_NOT ? term_not(arena, args[0])
                                   : logical(arena, model->kind, args[0], args[1]);
}
