/* The entries of `"emit": ["regions"]`: one walk for each kernel and one for each scope. */
#include <stdlib.h>

#include "core/regions/box.h"
#include "core/regions/regions.h"

enum { MOST_ACCUMULATORS = 16 };

/* What one walk has found of one buffer. */
struct touched {
    size_t id; /* the buffer's */
    struct box boxes[ACCESS_KIND_COUNT];
    VEC(struct box) initialised; /* by the scope's own `init` */
};

struct summary {
    struct map by_buffer;
    VEC(struct touched *) buffers;
    /* The inner scopes whose declared regions stand for what is found at the moment. */
    const struct stmt *declaring[2];
};

static struct touched *touched_of(struct walk *walk, const struct symbol *buffer) {
    struct summary *summary = walk->owner;
    void **slot = map_slot_bytes(&summary->by_buffer, &buffer->id, sizeof buffer->id);
    if (!*slot) {
        *slot = arena_copy(walk->survey->arena, &(struct touched){.id = buffer->id},
                           sizeof(struct touched));
        VEC_PUSH(walk->survey->arena, &summary->buffers, *slot);
    }
    return *slot;
}

static bool is_accumulator(struct walk *walk, const struct touched *touched,
                           const struct box *read) {
    VEC_EACH (box, &touched->initialised) {
        if (box_contains(walk, box, read))
            return true;
    }
    return false;
}

static void note_access(struct walk *walk, const struct access *access) {
    const struct summary *summary = walk->owner;
    bool is_declared = access->kind == ACCESS_OPAQUE
                           ? summary->declaring[ACCESS_READ] && summary->declaring[ACCESS_WRITE]
                           : summary->declaring[access->kind] != nullptr;
    struct box box;
    if (is_declared || walk_declared(walk, access->buffer) || !box_around(walk, access, &box))
        return;
    struct touched *touched = touched_of(walk, access->buffer);
    if (access->kind == ACCESS_READ && is_accumulator(walk, touched, &box))
        return;
    if (access->kind == ACCESS_WRITE && walk->in_own_init &&
        touched->initialised.count < MOST_ACCUMULATORS)
        VEC_PUSH(walk->survey->arena, &touched->initialised, box);
    box_include(walk, &touched->boxes[access->kind], &box);
}

static void enter_scope(struct walk *walk, const struct stmt *scope,
                        const struct context *context) {
    struct summary *summary = walk->owner;
    for (enum access_kind kind = ACCESS_READ; kind <= ACCESS_WRITE; kind++) {
        const struct declared_regions *declared = walk_declared_regions(scope, kind);
        if (!declared->given || summary->declaring[kind])
            continue;
        VEC_EACH (region, &declared->list)
            walk_region(walk, context, region, kind);
        summary->declaring[kind] = scope;
    }
}

static void leave_scope(struct walk *walk, const struct stmt *scope) {
    struct summary *summary = walk->owner;
    for (enum access_kind kind = ACCESS_READ; kind <= ACCESS_WRITE; kind++) {
        if (summary->declaring[kind] == scope)
            summary->declaring[kind] = nullptr;
    }
}

static void list_buffer(struct walk *walk, struct touched *touched, struct region_entry *entry) {
    static const enum region_list plain[] = {[ACCESS_READ] = REGION_READS,
                                             [ACCESS_WRITE] = REGION_WRITES};
    static const enum region_list folded[] = {[ACCESS_READ] = REGION_MAY_READ,
                                              [ACCESS_WRITE] = REGION_MAY_WRITE};
    struct arena *arena = walk->survey->kernel->arena;
    const struct box *opaque = &touched->boxes[ACCESS_OPAQUE];
    if (opaque->buffer)
        VEC_PUSH(arena, &entry->lists[REGION_OPAQUE], box_text(walk, opaque));
    for (enum access_kind kind = ACCESS_READ; kind <= ACCESS_WRITE; kind++) {
        struct box *box = &touched->boxes[kind];
        const char *text = box->buffer ? box_text(walk, box) : nullptr;
        if (text)
            VEC_PUSH(arena, &entry->lists[plain[kind]], text);
        if (opaque->buffer) {
            box_include(walk, box, opaque);
            text = box_text(walk, box);
        }
        if (text)
            VEC_PUSH(arena, &entry->lists[folded[kind]], text);
    }
}

static int by_declaration(const void *a, const void *b) {
    return (*(struct touched *const *)a)->id < (*(struct touched *const *)b)->id ? -1 : 1;
}

static struct region_entry summarize(struct survey *survey, struct stmt *scope) {
    struct summary summary = {.by_buffer = {.arena = survey->arena}};
    struct walk walk = {.survey = survey,
                        .scope = scope,
                        .found = note_access,
                        .enter = enter_scope,
                        .leave = leave_scope,
                        .owner = &summary};
    walk_run(&walk);
    struct region_entry entry = {.scope = scope ? scope->text : survey->kernel->name,
                                 .place = scope ? scope->place : survey->kernel->place};
    if (summary.buffers.count)
        qsort(summary.buffers.items, summary.buffers.count, sizeof(struct touched *),
              by_declaration);
    VEC_EACH (touched, &summary.buffers)
        list_buffer(&walk, *touched, &entry);
    arena_clear(survey->arena);
    return entry;
}

static void summarize_scopes(struct survey *survey, const block *body, region_entries *entries) {
    size_t outer = survey->escaped.count;
    VEC_EACH (each, body) {
        struct stmt *stmt = *each;
        if (stmt->kind == STMT_ALLOC && survey->escapes[stmt->symbol->id])
            VEC_PUSH(survey->kernel->arena, &survey->escaped, stmt->symbol);
        if (stmt->kind == STMT_SCOPE)
            VEC_PUSH(survey->kernel->arena, entries, summarize(survey, stmt));
        summarize_scopes(survey, &stmt->body, entries);
        summarize_scopes(survey, &stmt->otherwise, entries);
    }
    survey->escaped.count = outer;
}

region_entries regions_compute(struct arena *arena, const kernel_vec *kernels) {
    struct solver *solver = solver_new(arena, LIMIT_REGION_STEPS);
    struct arena *scratch = arena_scratch(arena);
    struct survey *surveys = ARENA_ARRAY(arena, struct survey, kernels->count);
    region_entries entries = {};
    for (size_t i = 0; i < kernels->count; i++) {
        surveys[i] = survey_new(kernels->items[i], scratch, solver);
        VEC_PUSH(arena, &entries, summarize(&surveys[i], nullptr));
    }
    for (size_t i = 0; i < kernels->count; i++)
        summarize_scopes(&surveys[i], &kernels->items[i]->body, &entries);
    return entries;
}
