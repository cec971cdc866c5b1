#include "core/passes/placer.h"

static void walk(struct placer *placer, block *body, const struct stmt *owner) {
    struct frame *frame = ARENA_NEW(placer->arena, struct frame);
    frame->is_loop = owner && (owner->kind == STMT_FOR || owner->kind == STMT_WHILE);
    VEC_PUSH(placer->arena, &placer->frames, frame);
    if (owner && owner->kind == STMT_FOR)
        owner->symbol->level = placer_level(placer);
    VEC_EACH (each, body) {
        struct stmt *stmt = *each;
        if (!placer->visit(placer, stmt))
            continue;
        if (stmt->kind == STMT_VAR || stmt->kind == STMT_ALLOC)
            stmt->symbol->level = placer_level(placer);
        if (stmt->body.count)
            walk(placer, &stmt->body, stmt);
        if (stmt->otherwise.count)
            walk(placer, &stmt->otherwise, stmt);
        VEC_PUSH(placer->arena, &frame->out, stmt);
    }
    *body = frame->out;
    frame->closed = true;
    placer->frames.count--;
}

void placer_run(struct kernel *kernel, bool (*visit)(struct placer *placer, struct stmt *stmt),
                void *owner) {
    struct placer placer = {.kernel = kernel,
                            .arena = kernel->arena,
                            .table = {.arena = kernel->arena},
                            .visit = visit,
                            .owner = owner};
    walk(&placer, &kernel->body, nullptr);
}

/* The highest level among its symbols. A node keeps it, plus 1, once it has been asked. */
static unsigned level_of(struct expr *expr) {
    if (!expr->level) {
        unsigned level = expr->symbol ? expr->symbol->level : 0;
        for (size_t i = 0; i < expr->count; i++) {
            unsigned own = level_of(expr->args[i]);
            level = own > level ? own : level;
        }
        expr->level = level + 1;
    }
    return expr->level - 1;
}

unsigned placer_home(const struct placer *placer, struct expr *value, unsigned level) {
    if (!value->stable || value->risky)
        return level;
    for (unsigned inner = level_of(value) + 1; inner <= level; inner++) {
        if (placer->frames.items[inner]->is_loop)
            return inner - 1;
    }
    return level;
}

struct available *placer_find(struct placer *placer, const struct expr *value, unsigned level) {
    struct available **link =
        (struct available **)map_slot_bytes(&placer->table, &value->hash, sizeof value->hash);
    while (*link && ((*link)->frame->closed || (*link)->level > level ||
                     !expr_equal((*link)->value, value))) {
        if ((*link)->frame->closed)
            *link = (*link)->next;
        else
            link = &(*link)->next;
    }
    return *link;
}

struct available *placer_note(struct placer *placer, struct expr *value, unsigned level) {
    void **slot = map_slot_bytes(&placer->table, &value->hash, sizeof value->hash);
    struct available entry = {
        .value = value, .frame = placer->frames.items[level], .level = level, .next = *slot};
    *slot = arena_copy(placer->arena, &entry, sizeof entry);
    return *slot;
}

struct expr *placer_let(struct placer *placer, unsigned level, struct symbol *symbol,
                        struct expr *value) {
    struct stmt *stmt =
        stmt_add(placer->arena, &placer->frames.items[level]->out, STMT_LET, symbol->place);
    stmt->symbol = symbol;
    stmt->value = symbol->value = value;
    symbol->level = level;
    return expr_symbol(placer->arena, symbol, symbol->place);
}
