/* Two walks in the same order. The first counts how often each value is needed while it is
 * available; the second gives a let to those that are needed twice, or can leave a loop. */
#include "core/passes/passes.h"
#include "core/passes/placer.h"

struct sharer {
    VEC(struct available *) sightings; /* what the first walk found, in the order that it did */
    size_t replayed;
};

/* Where a subexpression stands. */
struct position {
    unsigned level;
    bool is_lazy;  /* in an arm of ?:, && or || */
    bool is_index; /* of a load, whose constant part the routes fold into the access */
};

static bool is_worth_a_name(const struct expr *expr, struct position position) {
    if (!expr->count || !expr->stable || (expr->risky && position.is_lazy))
        return false;
    const struct expr *first = expr->args[0];
    if (expr->op == OP_ADDRESS)
        return first->op != OP_CONST;
    bool adds_constant =
        (expr->op == OP_ADD || expr->op == OP_SUB) && expr->args[1]->op == OP_CONST;
    bool only_retypes =
        expr->count == 1 &&
        (first->type == DTYPE_POINTER || (expr->op == OP_CONVERT && dtype_is_ranged(first->type)));
    return dtype_is_ranged(expr->type) && !only_retypes && !(position.is_index && adds_constant);
}

static struct position position_of_argument(const struct expr *expr, size_t i,
                                            struct position outer) {
    outer.is_lazy |= i && (expr->op == OP_SELECT || op_info(expr->op)->rule == RULE_LOGIC);
    outer.is_index = expr->op == OP_LOAD;
    return outer;
}

static void count_arguments(struct placer *placer, struct expr *expr, struct position position);

static void count(struct placer *placer, struct expr *expr, struct position position) {
    if (is_worth_a_name(expr, position)) {
        struct sharer *sharer = placer->owner;
        struct available *entry = placer_find(placer, expr, position.level);
        if (!entry) {
            entry = placer_note(placer, expr, placer_home(placer, expr, position.level));
            entry->hoisted = entry->level != position.level;
        }
        VEC_PUSH(placer->arena, &sharer->sightings, entry);
        if (entry->uses++)
            return;
        position.level = entry->level;
    }
    count_arguments(placer, expr, position);
}

static void count_arguments(struct placer *placer, struct expr *expr, struct position position) {
    for (size_t i = 0; i < expr->count; i++)
        count(placer, expr->args[i], position_of_argument(expr, i, position));
}

static void count_slot(struct expr **slot, bool, void *placer) {
    count(placer, *slot, (struct position){.level = placer_level(placer)});
}

/* A let moves up to where its value was first needed, if that was before it. */
static bool count_statement(struct placer *placer, struct stmt *stmt) {
    struct position position = {.level = placer_level(placer)};
    if (stmt->kind != STMT_LET) {
        stmt_visit_exprs(stmt, count_slot, placer);
        return true;
    }
    bool shareable = is_worth_a_name(stmt->value, position);
    struct available *entry =
        shareable ? placer_find(placer, stmt->value, position.level) : nullptr;
    if (entry && !entry->symbol) {
        entry->symbol = stmt->symbol;
        return false;
    }
    count_arguments(placer, stmt->value, position);
    if (shareable) {
        entry = placer_note(placer, stmt->value, position.level);
        entry->symbol = stmt->symbol;
        entry->use = expr_symbol(placer->arena, stmt->symbol, stmt->place);
        entry->uses = 1;
    }
    return true;
}

struct replay {
    struct placer *placer;
    struct place place;
};

static struct expr *share(const struct replay *replay, struct expr *expr, struct position position);

static struct expr *share_arguments(const struct replay *replay, struct expr *expr,
                                    struct position position) {
    struct expr *args[3];
    bool changed = false;
    for (size_t i = 0; i < expr->count; i++) {
        args[i] = share(replay, expr->args[i], position_of_argument(expr, i, position));
        changed |= args[i] != expr->args[i];
    }
    return changed ? expr_rebuild(replay->placer->arena, expr, args) : expr;
}

static struct expr *share(const struct replay *replay, struct expr *expr,
                          struct position position) {
    if (!is_worth_a_name(expr, position))
        return share_arguments(replay, expr, position);
    struct placer *placer = replay->placer;
    struct sharer *sharer = placer->owner;
    struct available *entry = sharer->sightings.items[sharer->replayed++];
    if (entry->use)
        return entry->use;
    struct expr *value = share_arguments(replay, expr, position);
    if (!entry->symbol && entry->uses == 1 && !entry->hoisted)
        return value;
    if (!entry->symbol) {
        const char *name = expr->op == OP_ADDRESS
                               ? arena_printf(placer->arena, "%s_at", expr_pointee(expr)->name)
                               : "t";
        entry->symbol = symbol_let(placer->kernel, name, value, replay->place);
    }
    entry->use = placer_let(placer, entry->level, entry->symbol, value);
    return entry->use;
}

static void share_slot(struct expr **slot, bool, void *replay) {
    *slot = share(replay, *slot, (struct position){});
}

static bool share_statement(struct placer *placer, struct stmt *stmt) {
    struct replay replay = {placer, stmt->place};
    if (stmt->kind == STMT_LET)
        stmt->value = stmt->symbol->value =
            share_arguments(&replay, stmt->value, (struct position){});
    else
        stmt_visit_exprs(stmt, share_slot, &replay);
    return true;
}

void share_subexpressions(struct kernel *kernel) {
    struct sharer sharer = {};
    placer_run(kernel, count_statement, &sharer);
    if (sharer.sightings.count)
        placer_run(kernel, share_statement, &sharer);
}
