/* The skips are those of Myers's skew-binary lists: their lengths depend on depth alone. */
#include "core/findings/path.h"

/* SplitMix64: the same module always gets the same weights. */
uint64_t path_new_weight(struct paths *paths) {
    uint64_t bits = paths->seed += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

const struct path_condition *path_new(struct paths *paths, const struct path_condition *parent,
                                      struct term *term, uint64_t weight) {
    struct path_condition *path = ARENA_NEW(paths->arena, struct path_condition);
    *path = (struct path_condition){term, weight, .parent = parent, .skip = path};
    if (parent) {
        const struct path_condition *skip = parent->skip;
        path->depth = parent->depth + 1;
        path->skip =
            parent->depth - skip->depth == skip->depth - skip->skip->depth ? skip->skip : parent;
    }
    return path;
}

const struct path_condition *path_branch(struct paths *paths, const struct path_condition **rest,
                                         struct term *test) {
    const struct path_condition *whole = *rest;
    if (!whole || term_is(test, 0))
        return nullptr;
    if (term_is(test, 1)) {
        *rest = nullptr;
        return whole;
    }
    struct arena *arena = paths->arena;
    uint64_t share = path_new_weight(paths);
    *rest = path_new(paths, whole, term_both(arena, whole->term, term_not(arena, test)),
                     whole->weight - share);
    return path_new(paths, whole, term_both(arena, whole->term, test), share);
}

static const struct path_condition *ancestor_at(const struct path_condition *path, uint32_t depth) {
    while (path->depth > depth)
        path = path->skip->depth >= depth ? path->skip : path->parent;
    return path;
}

bool path_implies(const struct path_condition *path, const struct path_condition *ancestor) {
    return ancestor_at(path, ancestor->depth) == ancestor;
}

static const struct path_condition *common_ancestor(const struct path_condition *a,
                                                    const struct path_condition *b) {
    a = ancestor_at(a, b->depth);
    b = ancestor_at(b, a->depth);
    while (a != b) {
        bool skips = a->skip != b->skip;
        a = skips ? a->skip : a->parent;
        b = skips ? b->skip : b->parent;
    }
    return a;
}

const struct path_condition *path_join(struct paths *paths, const struct path_condition *a,
                                       const struct path_condition *b) {
    if (!a || !b)
        return a ? a : b;
    const struct path_condition *ancestor = common_ancestor(a, b);
    uint64_t weight = a->weight + b->weight;
    return weight == ancestor->weight
               ? ancestor
               : path_new(paths, ancestor, term_either(paths->arena, a->term, b->term), weight);
}
