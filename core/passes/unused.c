/* Walks backwards, so that a let is reached after all of its uses and dropped if it has none. */
#include <string.h>

#include "core/passes/passes.h"

static void count_uses(struct expr **slot, bool written, void *context) {
    struct expr *expr = *slot;
    if (expr->symbol)
        expr->symbol->uses++;
    for (size_t i = 0; i < expr->count; i++)
        count_uses(&expr->args[i], written, context);
}

static void sweep(block *body) {
    size_t first_kept = body->count;
    for (size_t i = body->count; i-- > 0;) {
        struct stmt *stmt = body->items[i];
        if (stmt->kind == STMT_LET && !stmt->symbol->uses)
            continue;
        sweep(&stmt->body);
        sweep(&stmt->otherwise);
        stmt_visit_exprs(stmt, count_uses, nullptr);
        body->items[--first_kept] = stmt;
    }
    body->count -= first_kept;
    if (first_kept)
        memmove(body->items, body->items + first_kept, body->count * sizeof(struct stmt *));
}

void remove_unused(struct kernel *kernel) {
    sweep(&kernel->body);
}
