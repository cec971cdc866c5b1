/* The results of integer and logical instructions, as terms. */
#include "core/findings/tracer.h"

/* An instruction, ready to have its operands read. */
struct reading {
    struct tracer *tracer;
    struct arena *arena;
    const struct meaning *meaning;
    const struct ptx_operand *operands;
};

static struct term *read_as(const struct reading *at, size_t index, unsigned bits) {
    return trace_read(at->tracer, &at->operands[index], bits);
}

static struct term *read_at(const struct reading *at, size_t index) {
    return read_as(at, index, at->meaning->bits);
}

static struct term *combine(struct arena *arena, enum action action, bool is_signed, struct term *a,
                            struct term *b) {
    if (a->bits > 1)
        return term_spot_remainder(arena, term_binary(arena, action, is_signed, a, b));
    if (action == DO_XOR)
        return term_select(arena, a, term_not(arena, b), b);
    return action == DO_AND ? term_both(arena, a, b) : term_either(arena, a, b);
}

static struct term *invert(struct arena *arena, struct term *a) {
    return a->bits == 1 ? term_not(arena, a) : term_with_constant(arena, DO_XOR, false, a, -1);
}

static struct term *negate(struct arena *arena, struct term *a) {
    return term_binary(arena, DO_SUBTRACT, true, term_constant(arena, 0, a->bits), a);
}

/* mov.b64 d, {low, high} */
static struct term *pack(const struct reading *at) {
    const struct ptx_operand *pieces = &at->operands[1];
    unsigned bits = at->meaning->bits;
    if (pieces->index != 2 || bits < 16)
        return nullptr;
    struct term *halves[2];
    for (size_t i = 0; i < 2; i++)
        halves[i] = term_resize(at->arena, trace_read(at->tracer, &pieces->members[i], bits / 2),
                                bits, false);
    if (halves[1]->kind != TERM_CONSTANT) /* it may be a pointer made whole again */
        return nullptr;
    return term_with_constant(at->arena, DO_ADD, false, halves[0],
                              (int64_t)((uint64_t)halves[1]->constant << bits / 2));
}

static struct term *multiply(const struct reading *at) {
    const struct meaning *meaning = at->meaning;
    unsigned bits = meaning->bits << meaning->is_wide;
    struct term *a = term_resize(at->arena, read_at(at, 1), bits, meaning->is_signed);
    struct term *b = term_resize(at->arena, read_at(at, 2), bits, meaning->is_signed);
    struct term *product = term_binary(at->arena, meaning->action, meaning->is_signed, a, b);
    return meaning->operands == 3
               ? product
               : combine(at->arena, DO_ADD, false, product, read_as(at, 3, bits));
}

struct field {
    int64_t position;
    int64_t length; /* 0 unless it is constant and lies within the word */
};

static struct field read_field(const struct reading *at, size_t index) {
    const struct term *position = read_as(at, index, 32), *length = read_as(at, index + 1, 32);
    if (position->kind != TERM_CONSTANT || length->kind != TERM_CONSTANT ||
        position->constant < 0 || length->constant < 0 ||
        position->constant + length->constant > at->meaning->bits)
        return (struct field){};
    return (struct field){position->constant, length->constant};
}

static struct term *extract(const struct reading *at) {
    struct field field = read_field(at, 2);
    if (!field.length)
        return nullptr;
    int64_t spare = at->meaning->bits - field.length;
    struct term *top =
        term_with_constant(at->arena, DO_SHIFT_LEFT, false, read_at(at, 1), spare - field.position);
    return term_with_constant(at->arena, DO_SHIFT_RIGHT, at->meaning->is_signed, top, spare);
}

static struct term *insert(const struct reading *at) {
    struct field field = read_field(at, 3);
    if (!field.length)
        return nullptr;
    int64_t mask = (int64_t)(low_bits(UINT64_MAX, (unsigned)field.length) << field.position);
    struct term *moved =
        term_with_constant(at->arena, DO_SHIFT_LEFT, false, read_at(at, 1), field.position);
    return term_binary(at->arena, DO_OR, false,
                       term_with_constant(at->arena, DO_AND, false, read_at(at, 2), ~mask),
                       term_with_constant(at->arena, DO_AND, false, moved, mask));
}

/* Bit 4a + 2b + c of lop3's table is its result for those bits of the inputs. */
static struct term *look_up(const struct reading *at) {
    const struct term *table = read_at(at, 4);
    if (table->kind != TERM_CONSTANT)
        return nullptr;
    struct term *result = term_constant(at->arena, 0, at->meaning->bits);
    for (unsigned row = 0; row < 8; row++) {
        if (!(table->constant >> row & 1))
            continue;
        struct term *match = nullptr;
        for (unsigned input = 0; input < 3; input++) {
            struct term *bits = read_at(at, 1 + input);
            bits = row & 4U >> input ? bits : invert(at->arena, bits);
            match = match ? term_binary(at->arena, DO_AND, false, match, bits) : bits;
        }
        result = term_binary(at->arena, DO_OR, false, result, match);
    }
    return result;
}

static struct term *compare(const struct reading *at) {
    const struct meaning *meaning = at->meaning;
    if (meaning->action != DO_LESS && meaning->action != DO_EQUAL)
        return nullptr;
    struct term *test =
        term_binary(at->arena, meaning->action, meaning->is_signed, read_at(at, 1 + meaning->swaps),
                    read_at(at, 2 - meaning->swaps));
    test = meaning->negates ? term_not(at->arena, test) : test;
    return meaning->operands == 3
               ? test
               : combine(at->arena, meaning->combines, false, test, read_as(at, 3, 1));
}

static struct term *convert_address(const struct reading *at) {
    const struct meaning *meaning = at->meaning;
    unsigned bits = meaning->action == DO_IS_IN_SPACE ? 1 : meaning->bits;
    return term_apply(at->arena,
                      (struct operation){meaning->action, (uint8_t)bits, .space = meaning->space},
                      read_at(at, 1), nullptr);
}

/* A lane that reads from itself gets its own value. */
static struct term *broadcast(const struct reading *at) {
    if (!term_is(read_as(at, 3, 32), 31))
        return nullptr;
    return term_gate(at->arena,
                     term_binary(at->arena, DO_EQUAL, false, at->tracer->lane, read_as(at, 2, 32)),
                     read_at(at, 1));
}

struct term *arithmetic_result(struct tracer *tracer, const struct meaning *meaning,
                               const struct ptx_instruction *instruction) {
    struct arena *arena = tracer->arena;
    const struct reading *at = &(struct reading){tracer, arena, meaning, instruction->operands};
    bool shifts = meaning->action == DO_SHIFT_LEFT || meaning->action == DO_SHIFT_RIGHT;
    switch (meaning->kind) {
    case MEANS_MOVE: return at->operands[1].kind == PTX_VECTOR ? pack(at) : read_at(at, 1);
    case MEANS_ACTION:
        return combine(arena, meaning->action, meaning->is_signed, read_at(at, 1),
                       read_as(at, 2, shifts ? 32 : meaning->bits));
    case MEANS_MULTIPLY: return multiply(at);
    case MEANS_NOT: return invert(arena, read_at(at, 1));
    case MEANS_NEGATE: return negate(arena, read_at(at, 1));
    case MEANS_ABSOLUTE:
        return term_binary(arena, DO_MAXIMUM, true, read_at(at, 1), negate(arena, read_at(at, 1)));
    case MEANS_EXTRACT: return extract(at);
    case MEANS_INSERT: return insert(at);
    case MEANS_LOOKUP: return look_up(at);
    case MEANS_CONVERT:
        return term_resize(arena, read_at(at, 1), meaning->result_bits, meaning->is_signed);
    case MEANS_CONVERT_ADDRESS: return convert_address(at);
    case MEANS_SELECT: return term_select(arena, read_as(at, 3, 1), read_at(at, 1), read_at(at, 2));
    case MEANS_COMPARE: return compare(at);
    case MEANS_BROADCAST: return broadcast(at);
    case MEANS_OTHER:
    case MEANS_ELECT:
    case MEANS_LOAD_PARAMETER:
    case MEANS_STORE_PARAMETER: break;
    }
    return nullptr;
}
