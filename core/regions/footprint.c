/* What is touched through pointers: by instructions, to the byte, and by calls, anywhere. */
#include "core/regions/walk.h"

/* `low` and `high` are nullptr for the whole buffer. */
static void report_box(struct walk *walk, struct access access, struct expr *const *low,
                       struct expr *const *high) {
    const struct symbol *buffer = access.buffer;
    for (size_t i = 0; i < buffer->shape.count; i++) {
        struct expr *end = high ? high[i] : buffer->shape.items[i];
        /* A view's extent was computed where the view was made. */
        struct linear last = high || end->stable
                                 ? form_offset(walk_form(walk, end), -1)
                                 : algebra_anything(&walk->oracle.algebra, end->facts);
        access.indices[i] = walk_span(walk, &access.context,
                                      low ? walk_form(walk, low[i]) : form_constant(0), last);
    }
    walk_through_own_views(walk, &access);
    if (access.context)
        walk->found(walk, &access);
}

void walk_region(struct walk *walk, const struct context *context, const struct region *region,
                 enum access_kind kind) {
    report_box(
        walk,
        (struct access){
            .kind = kind, .place = region->place, .context = context, .buffer = region->buffer},
        region->low, region->high);
}

/* Something done through a pointer. */
struct use {
    enum isa_access access;
    bool is_opaque;
    struct place place;
    struct linear offset;       /* in bytes */
    const struct linear *bytes; /* nullptr for anywhere in the buffer or view */
};

static void report_whole(struct walk *walk, const struct context *context, struct symbol *buffer,
                         const struct use *use) {
    for (enum access_kind kind = 0; kind < ACCESS_KIND_COUNT; kind++) {
        if (use->is_opaque ? kind == ACCESS_OPAQUE
                           : kind != ACCESS_OPAQUE &&
                                 (use->access & (kind == ACCESS_READ ? ISA_READ : ISA_WRITE)))
            walk_region(walk, context, &(struct region){.buffer = buffer, .place = use->place},
                        kind);
    }
}

/* An address that is a mere number may be that of any buffer whose address was taken. */
static void report_escaped(struct walk *walk, const struct context *context, enum isa_space space,
                           struct place place) {
    bool shared = space == ISA_SPACE_SHARED || space == ISA_SPACE_SHARED_CLUSTER;
    VEC_EACH (buffer, &walk->survey->escaped) {
        enum space own = (*buffer)->space;
        if (space == ISA_SPACE_GENERIC || (own == SPACE_SHARED  ? shared
                                           : own == SPACE_LOCAL ? space == ISA_SPACE_LOCAL
                                                                : space == ISA_SPACE_GLOBAL))
            report_whole(walk, context, *buffer, &(struct use){.is_opaque = true, .place = place});
    }
}

static bool rows_are_contiguous(const struct symbol *buffer) {
    for (; buffer->kind == SYMBOL_VIEW; buffer = buffer->base) {
        size_t rank = buffer->base->shape.count;
        if (!rank || !buffer->shape.count ||
            buffer->windows[rank - 1].dimension != (int)buffer->shape.count - 1)
            return false;
    }
    return buffer->shape.count > 0;
}

/* Whether `along` more elements stay in the row that the access is in. */
static bool stays_in_row(struct walk *walk, const struct access *access, struct linear along) {
    struct algebra *algebra = &walk->oracle.algebra;
    const struct symbol *buffer = access->buffer;
    if (!rows_are_contiguous(buffer))
        return false;
    size_t last = buffer->shape.count - 1;
    if (!last && buffer->kind != SYMBOL_VIEW)
        return true;
    struct linear index = algebra_plus(algebra, access->indices[last], 1, along);
    struct formula outside = formula_or(
        algebra, formula_compare(algebra, index, OP_LT, form_constant(0)),
        formula_compare(algebra, index, OP_GE, walk_form(walk, buffer->shape.items[last])));
    return buffer->shape.items[last]->stable && !walk_narrow(walk, access->context, outside);
}

/* Moves the access on by `along` elements of the buffer under it, row by row. */
static void advance(struct walk *walk, struct access *access, struct linear along) {
    struct algebra *algebra = &walk->oracle.algebra;
    bool stays = stays_in_row(walk, access, along);
    while (!stays && access->buffer->kind == SYMBOL_VIEW) {
        walk_through_view(walk, access);
        stays = stays_in_row(walk, access, along);
    }
    bool lost = false;
    for (size_t i = access->buffer->shape.count; i-- > 0;) {
        struct linear index = algebra_plus(algebra, access->indices[i], 1, along);
        struct linear extent = walk_form(walk, access->buffer->shape.items[i]);
        if (stays || (!i && !lost)) {
            access->indices[i] = index;
            return;
        }
        lost |= extent.terms.count || extent.constant <= 0;
        access->indices[i] = lost ? algebra_anything(algebra, facts_of_type(DTYPE_INT64))
                                  : algebra_binary(algebra, OP_FLOORMOD, index, extent);
        if (!lost)
            along = algebra_binary(algebra, OP_FLOORDIV, index, extent);
    }
}

static void report_bytes(struct walk *walk, const struct context *context,
                         const struct expr *pointer, const struct use *use) {
    struct algebra *algebra = &walk->oracle.algebra;
    struct access access = walk_element(walk, pointer);
    struct linear size = form_constant(dtype_bytes(access.buffer->type));
    struct linear last_byte = form_offset(algebra_plus(algebra, use->offset, 1, *use->bytes), -1);
    access.place = use->place;
    access.context =
        use->bytes->terms.count || use->bytes->constant <= 0
            ? walk_narrow(walk, context,
                          formula_compare(algebra, *use->bytes, OP_GT, form_constant(0)))
            : context;
    struct linear along =
        walk_span(walk, &access.context, algebra_binary(algebra, OP_FLOORDIV, use->offset, size),
                  algebra_binary(algebra, OP_FLOORDIV, last_byte, size));
    if (!access.context)
        return;
    if (along.terms.count || along.constant)
        advance(walk, &access, along);
    for (access.kind = ACCESS_READ; access.kind <= ACCESS_WRITE; access.kind++) {
        if (use->access & (access.kind == ACCESS_READ ? ISA_READ : ISA_WRITE))
            walk->found(walk, &access);
    }
}

static void report_pointer(struct walk *walk, const struct context *context,
                           const struct expr *pointer, const struct use *use) {
    if (!context || expr_pointee(pointer)->space == SPACE_PARAM)
        return;
    if (pointer->op == OP_SELECT) {
        report_pointer(walk, walk_branch(walk, context, pointer->args[0], true), pointer->args[1],
                       use);
        report_pointer(walk, walk_branch(walk, context, pointer->args[0], false), pointer->args[2],
                       use);
    } else if (pointer->op == OP_SYMBOL && survey_followed(pointer->symbol)) {
        report_pointer(walk, context, survey_followed(pointer->symbol), use);
    } else if (pointer->op == OP_SYMBOL) {
        report_escaped(walk, context, ISA_SPACE_GENERIC, use->place);
    } else if (use->bytes) {
        report_bytes(walk, context, pointer, use);
    } else {
        report_whole(walk, context, pointer->symbol, use);
    }
}

void walk_call(struct walk *walk, const struct context *context, const struct stmt *stmt) {
    VEC_EACH (argument, &stmt->arguments) {
        walk_reads(walk, context, argument->value);
        if (argument->value->type == DTYPE_POINTER)
            report_pointer(walk, context, argument->value,
                           &(struct use){.access = argument->access,
                                         .is_opaque = argument->access == ISA_READ_WRITE,
                                         .place = argument->value->place});
    }
    if (stmt->kind == STMT_CALL)
        report_escaped(walk, context, ISA_SPACE_GENERIC, stmt->place);
}

struct site {
    struct walk *walk;
    const struct context *context;
    const struct instruction *instruction;
};

/* The operand that the table refers to by 1 + its index; nullptr for 0. */
static struct expr *referred(const struct site *site, unsigned reference) {
    return reference ? site->instruction->operands[reference - 1].value : nullptr;
}

static void walk_address(const struct site *site, const struct operand *operand) {
    struct walk *walk = site->walk;
    const struct isa_address *address = &operand->spec->address;
    const struct context *context = site->context;
    if (!operand_pointer(operand)) {
        report_escaped(walk, context, address->space, operand->place);
        return;
    }
    if (address->lanes) {
        struct expr *lane = expr_symbol(
            walk->survey->arena, walk->survey->kernel->body.items[0]->symbol, operand->place);
        context = walk_branch(walk, context,
                              expr_with(walk->survey->arena, OP_LT, lane, address->lanes), true);
    }
    if (referred(site, address->unless_operand))
        context = walk_branch(
            walk, context,
            expr_convert(walk->survey->arena, DTYPE_BOOL, referred(site, address->unless_operand)),
            false);
    struct expr *size = referred(site, address->size_operand);
    struct linear bytes = size ? walk_form(walk, size) : form_constant(address->bytes);
    struct use use = {.access = address->access,
                      .place = operand->place,
                      .offset =
                          operand->offset ? walk_form(walk, operand->offset) : form_constant(0),
                      .bytes = size || address->bytes ? &bytes : nullptr};
    report_pointer(walk, context, operand_pointer(operand), &use);
}

static void walk_operand(struct operand *operand, void *context) {
    const struct site *site = context;
    const struct isa_operand *spec = operand->spec;
    if (!operand->value)
        return;
    if (!operand_is_written(operand) || (spec->role & ISA_READ))
        walk_reads(site->walk, site->context, operand->value);
    if (operand_is_written(operand))
        walk_assigns(site->walk, site->context, operand->value);
    if (spec->address.access == ISA_NO_ACCESS)
        return;
    if (spec->shape == ISA_ADDRESS)
        walk_address(site, operand);
    else /* a descriptor */
        report_escaped(site->walk, site->context, ISA_SPACE_SHARED, operand->place);
}

void walk_instruction(struct walk *walk, const struct context *context, const struct stmt *stmt) {
    if (stmt->value) {
        walk_reads(walk, context, stmt->value);
        context = walk_branch(walk, context, stmt->value, true);
    }
    struct site site = {walk, context, stmt->instruction};
    if (context)
        operands_visit(stmt->instruction->operands, stmt->instruction->operand_count, walk_operand,
                       &site);
}
