#include "core/tree/tree.h"

struct symbol *symbol_new(struct kernel *kernel, enum symbol_kind kind, const char *name,
                          enum dtype type, struct place place) {
    struct symbol *symbol = ARENA_NEW(kernel->arena, struct symbol);
    symbol->kind = kind;
    symbol->type = type;
    symbol->name = name;
    symbol->id = kernel->symbol_count++;
    symbol->place = place;
    symbol->facts = facts_of_type(type);
    return symbol;
}

struct symbol *symbol_let(struct kernel *kernel, const char *name, struct expr *value,
                          struct place place) {
    struct symbol *symbol = symbol_new(kernel, SYMBOL_LET, name, value->type, place);
    symbol->value = value;
    symbol->facts = value->facts;
    symbol->constant = value->constant;
    if (value->type == DTYPE_POINTER) {
        symbol->base = expr_pointee(value);
        symbol->space = symbol->base->space;
    }
    return symbol;
}

struct symbol *symbol_root(struct symbol *buffer) {
    while (buffer->kind == SYMBOL_VIEW)
        buffer = buffer->base;
    return buffer;
}

wide symbol_most_elements(const struct symbol *buffer) {
    const wide enough = (wide)1 << 62;
    wide elements = 1;
    VEC_EACH (extent, &buffer->shape)
        elements =
            wide_min(elements, enough) * wide_max(0, wide_min((*extent)->facts.high, enough));
    return wide_min(elements, (wide)1 << 64);
}

wide symbol_most_bytes(const struct symbol *buffer) {
    return symbol_most_elements(buffer) * dtype_bytes(buffer->type);
}

bool symbol_has_constant_shape(const struct symbol *buffer) {
    VEC_EACH (extent, &buffer->shape) {
        if ((*extent)->op != OP_CONST)
            return false;
    }
    return true;
}

const char *space_name(enum space space) {
    static const char *const names[] = {
        [SPACE_GLOBAL] = "global",
        [SPACE_SHARED] = "shared",
        [SPACE_LOCAL] = "local",
        [SPACE_PARAM] = "parameter",
    };
    return names[space];
}

struct stmt *stmt_add(struct arena *arena, block *to, enum stmt_kind kind, struct place place) {
    struct stmt *stmt = ARENA_NEW(arena, struct stmt);
    stmt->kind = kind;
    stmt->place = place;
    VEC_PUSH(arena, to, stmt);
    return stmt;
}

struct expr *stmt_add_let(struct kernel *kernel, block *to, const char *name, struct expr *value,
                          struct place place) {
    struct stmt *stmt = stmt_add(kernel->arena, to, STMT_LET, place);
    stmt->symbol = symbol_let(kernel, name, value, place);
    stmt->value = value;
    return expr_symbol(kernel->arena, stmt->symbol, place);
}

enum dtype operand_natural_dtype(const struct isa_type *type) {
    switch (type->class) {
    case ISA_PREDICATE: return DTYPE_BOOL;
    case ISA_FLOAT: return dtype_float(type->bits);
    case ISA_BFLOAT: return DTYPE_BFLOAT16;
    case ISA_TEXTURE:
    case ISA_SAMPLER: return DTYPE_TEXTURE;
    case ISA_SURFACE: return DTYPE_SURFACE;
    case ISA_SIGNED:
    case ISA_UNSIGNED:
    case ISA_BITS:
    case ISA_PACKED: break;
    }
    return dtype_integer(type->bits, type->class == ISA_SIGNED);
}

enum dtype operand_address_dtype(enum isa_space space) {
    bool narrow =
        space == ISA_SPACE_SHARED || space == ISA_SPACE_SHARED_CLUSTER || space == ISA_SPACE_TENSOR;
    return narrow ? DTYPE_UINT32 : DTYPE_UINT64;
}

struct expr *operand_pointer(const struct operand *operand) {
    const struct expr *value = operand->value;
    bool wraps = operand->spec->shape == ISA_ADDRESS && value && value->count == 1;
    return wraps && value->args[0]->type == DTYPE_POINTER ? value->args[0] : nullptr;
}

void operands_visit(struct operand *operands, size_t count,
                    void (*visit)(struct operand *operand, void *context), void *context) {
    for (size_t i = 0; i < count; i++) {
        if (operands[i].members)
            operands_visit(operands[i].members, operands[i].member_count, visit, context);
        else
            visit(&operands[i], context);
    }
}

struct expr_visitor {
    void (*visit)(struct expr **slot, bool written, void *context);
    void *context;
};

static void visit_slot(const struct expr_visitor *visitor, struct expr **slot, bool written) {
    if (*slot)
        visitor->visit(slot, written, visitor->context);
}

static void visit_operand(struct operand *operand, void *visitor) {
    visit_slot(visitor, &operand->value, operand_is_written(operand));
}

void stmt_visit_exprs(struct stmt *stmt,
                      void (*visit)(struct expr **slot, bool written, void *context),
                      void *context) {
    struct expr_visitor visitor = {visit, context};
    visit_slot(&visitor, &stmt->value, false);
    visit_slot(&visitor, &stmt->target, true);
    if (stmt->loop) {
        visit_slot(&visitor, &stmt->loop->begin, false);
        visit_slot(&visitor, &stmt->loop->end, false);
        visit_slot(&visitor, &stmt->loop->step, false);
    }
    if (stmt->instruction)
        operands_visit(stmt->instruction->operands, stmt->instruction->operand_count, visit_operand,
                       &visitor);
    VEC_EACH (argument, &stmt->arguments)
        visit_slot(&visitor, &argument->value, false);
}

void block_visit(const block *body, void (*visit)(struct stmt *stmt, void *context),
                 void *context) {
    VEC_EACH (stmt, body) {
        visit(*stmt, context);
        block_visit(&(*stmt)->body, visit, context);
        block_visit(&(*stmt)->otherwise, visit, context);
    }
}

unsigned block_jumps(const block *body) {
    unsigned jumps = 0;
    VEC_EACH (each, body) {
        const struct stmt *stmt = *each;
        unsigned inner = block_jumps(&stmt->body) | block_jumps(&stmt->otherwise);
        jumps |=
            stmt->kind == STMT_FOR || stmt->kind == STMT_WHILE ? inner & 1U << JUMP_RETURN : inner;
        jumps |= stmt->kind == STMT_JUMP ? 1U << stmt->jump : 0;
    }
    return jumps;
}

unsigned kernel_threads(const struct kernel *kernel) {
    return kernel->block[0] * kernel->block[1] * kernel->block[2];
}

/* (to - from) / step, rounded up, for a positive step. */
static struct expr *steps_between(struct arena *arena, struct expr *from, struct expr *to,
                                  struct expr *step) {
    if (!expr_is(from, 0)) {
        bool may_wrap = to->facts.low < from->facts.high && dtype_is_unsigned(to->type);
        bool may_overflow = to->facts.high - from->facts.low > dtype_max(to->type);
        to = expr_binary(arena, OP_SUB,
                         may_wrap || may_overflow ? expr_convert(arena, DTYPE_INT64, to) : to,
                         may_wrap ? expr_convert(arena, DTYPE_INT64, from) : from);
    }
    if (expr_is(step, 1))
        return to;
    step = expr_convert(arena, to->type, step);
    return expr_binary(arena, OP_DIV,
                       expr_binary(arena, OP_ADD, to, expr_with(arena, OP_SUB, step, 1)), step);
}

unsigned kernel_register_limit(const struct kernel *kernel) {
    /* CUDA C++ Programming Guide: a multiprocessor's registers, which warps get in eights a thread.
     */
    enum { REGISTER_FILE = 64 * 1024, REGISTER_GRAIN = 8, WARPS_GRAIN = 4 * 32 };
    unsigned resident = (kernel_threads(kernel) + WARPS_GRAIN - 1) / WARPS_GRAIN * WARPS_GRAIN *
                        (kernel->min_blocks ? kernel->min_blocks : 1);
    unsigned affordable = resident ? REGISTER_FILE / resident / REGISTER_GRAIN * REGISTER_GRAIN : 0;
    return affordable && affordable < kernel->max_registers ? affordable : kernel->max_registers;
}

struct expr *loop_trips(struct arena *arena, const struct loop *loop) {
    struct expr *up = steps_between(arena, loop->begin, loop->end, loop->step);
    if (loop->step->facts.low >= 0)
        return up;
    struct expr *down =
        steps_between(arena, loop->end, loop->begin, expr_unary(arena, OP_NEGATE, loop->step));
    if (loop->step->facts.high <= 0)
        return down;
    enum dtype type = dtype_common(up->type, down->type);
    return expr_select(arena, expr_with(arena, OP_GT, loop->step, 0), expr_convert(arena, type, up),
                       expr_convert(arena, type, down));
}

struct facts loop_counter_facts(const struct loop *loop) {
    struct facts begin = loop->begin->facts;
    struct facts end = loop->end->facts;
    struct facts step = loop->step->facts;
    wide low = step.low >= 0 ? begin.low : wide_min(begin.low, end.low + 1);
    wide high = step.high <= 0 ? begin.high : wide_max(begin.low, end.high - 1);
    if (step.low < 0)
        high = wide_max(high, begin.high);
    struct facts facts = facts_range(low, high);
    unsigned zeros = facts_trailing_zeros(facts_join(begin, step));
    facts.zeros |= zeros < 64 ? ((uint64_t)1 << zeros) - 1 : 0;
    return facts;
}

struct expr *loop_condition(struct arena *arena, const struct loop *loop, struct expr *counter) {
    struct expr *up = expr_binary(arena, OP_LT, counter, loop->end);
    struct expr *down = expr_binary(arena, OP_GT, counter, loop->end);
    if (loop->step->facts.low >= 0 || loop->step->facts.high <= 0)
        return loop->step->facts.low >= 0 ? up : down;
    return expr_select(arena, expr_with(arena, OP_GT, loop->step, 0), up, down);
}
