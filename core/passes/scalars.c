/* NVRTC would find these scalars itself, but that is much of what its optimiser spends time on. */
#include <stdlib.h>

#include "core/base/buf.h"
#include "core/passes/passes.h"

struct element {
    wide index;
    struct expr *use;    /* of the var that it becomes */
    bool assigned_first; /* its first mention sets it, in the buffer's own block */
};

struct local {
    const block *home;
    bool in_memory; /* it has a computed index, or its address is taken */
    VEC(struct element *) elements;
};

struct scalarizer {
    struct kernel *kernel;
    struct map locals;   /* by the buffer's id */
    struct map elements; /* by the buffer's id and the index */
    const block *body;
    const struct stmt *stmt;
};

static struct local *local_of(const struct scalarizer *scalarizer, const struct symbol *buffer) {
    return buffer && buffer->space == SPACE_LOCAL
               ? map_get_bytes(&scalarizer->locals, &buffer->id, sizeof buffer->id)
               : nullptr;
}

static struct element **element_slot(struct scalarizer *scalarizer, const struct expr *load) {
    size_t key[] = {load->symbol->id, (size_t)load->args[0]->bits};
    return (struct element **)map_slot_bytes(&scalarizer->elements, key, sizeof key);
}

static void note_uses(struct expr **slot, bool written, void *context) {
    struct scalarizer *scalarizer = context;
    struct expr *expr = *slot;
    for (size_t i = 0; i < expr->count; i++)
        note_uses(&expr->args[i], false, context);
    struct local *local = local_of(scalarizer, expr->symbol);
    if (!local)
        return;
    local->in_memory |=
        !expr_is_register(expr) ||
        !facts_within(expr->args[0]->facts, 0, symbol_most_elements(expr->symbol) - 1);
    struct element **element = local->in_memory ? nullptr : element_slot(scalarizer, expr);
    if (element && !*element) {
        struct element first = {.index = expr->args[0]->bits,
                                .assigned_first = written && scalarizer->stmt->kind == STMT_SET &&
                                                  scalarizer->body == local->home};
        *element = arena_copy(scalarizer->kernel->arena, &first, sizeof first);
        VEC_PUSH(scalarizer->kernel->arena, &local->elements, *element);
    }
}

static void survey(struct scalarizer *scalarizer, const block *body) {
    VEC_EACH (each, body) {
        struct stmt *stmt = *each;
        if (stmt->kind == STMT_ALLOC)
            *map_slot_bytes(&scalarizer->locals, &stmt->symbol->id, sizeof(size_t)) = arena_copy(
                scalarizer->kernel->arena, &(struct local){.home = body}, sizeof(struct local));
        scalarizer->body = body;
        scalarizer->stmt = stmt;
        if (scalarizer->locals.count)
            stmt_visit_exprs(stmt, note_uses, scalarizer);
        survey(scalarizer, &stmt->body);
        survey(scalarizer, &stmt->otherwise);
    }
}

/* acc[1, 2] is acc_1_2. */
static void write_name(struct buf *out, const struct symbol *buffer, size_t dimensions,
                       size_t index) {
    if (!dimensions) {
        buf_puts(out, buffer->name);
        return;
    }
    size_t extent = (size_t)buffer->shape.items[dimensions - 1]->bits;
    write_name(out, buffer, dimensions - 1, index / extent);
    buf_putc(out, '_');
    buf_put_number(out, index % extent);
}

static int by_index(const void *a, const void *b) {
    return (*(struct element *const *)a)->index < (*(struct element *const *)b)->index ? -1 : 1;
}

static void declare_elements(struct kernel *kernel, const struct stmt *alloc, struct local *local,
                             block *out) {
    if (local->elements.count)
        qsort(local->elements.items, local->elements.count, sizeof(struct element *), by_index);
    VEC_EACH (element, &local->elements) {
        struct buf name = {.arena = kernel->arena};
        write_name(&name, alloc->symbol, alloc->symbol->shape.count, (size_t)(*element)->index);
        struct symbol *scalar = symbol_new(kernel, SYMBOL_VAR, buf_text(&name), alloc->symbol->type,
                                           alloc->symbol->place);
        scalar->base = alloc->symbol;
        (*element)->use = expr_symbol(kernel->arena, scalar, alloc->place);
        if (!(*element)->assigned_first)
            stmt_add(kernel->arena, out, STMT_VAR, alloc->place)->symbol = scalar;
    }
}

static struct element *scalar_of(struct scalarizer *scalarizer, const struct expr *expr) {
    const struct local *local = expr->op == OP_LOAD ? local_of(scalarizer, expr->symbol) : nullptr;
    return local && !local->in_memory ? *element_slot(scalarizer, expr) : nullptr;
}

static struct expr *replace_element(struct expr *node, void *scalarizer) {
    const struct element *element = scalar_of(scalarizer, node);
    return element ? element->use : node;
}

static void replace_in(struct expr **slot, bool, void *context) {
    const struct scalarizer *scalarizer = context;
    if ((*slot)->risky)
        *slot = expr_rewrite(scalarizer->kernel->arena, *slot, replace_element, context);
}

static void rewrite(struct scalarizer *scalarizer, block *body) {
    block out = {};
    VEC_EACH (each, body) {
        struct stmt *stmt = *each;
        struct local *local =
            stmt->kind == STMT_ALLOC ? local_of(scalarizer, stmt->symbol) : nullptr;
        if (local && !local->in_memory) {
            declare_elements(scalarizer->kernel, stmt, local, &out);
            continue;
        }
        struct element *set =
            stmt->kind == STMT_SET ? scalar_of(scalarizer, stmt->target) : nullptr;
        if (set && set->assigned_first) {
            set->assigned_first = false;
            *stmt = (struct stmt){.kind = STMT_VAR,
                                  .place = stmt->place,
                                  .symbol = set->use->symbol,
                                  .value = stmt->value,
                                  .is_copy = stmt->is_copy};
        }
        stmt_visit_exprs(stmt, replace_in, scalarizer);
        rewrite(scalarizer, &stmt->body);
        rewrite(scalarizer, &stmt->otherwise);
        VEC_PUSH(scalarizer->kernel->arena, &out, stmt);
    }
    *body = out;
}

void make_scalars(struct kernel *kernel) {
    struct scalarizer scalarizer = {
        .kernel = kernel, .locals = {.arena = kernel->arena}, .elements = {.arena = kernel->arena}};
    survey(&scalarizer, &kernel->body);
    if (scalarizer.locals.count)
        rewrite(&scalarizer, &kernel->body);
}
