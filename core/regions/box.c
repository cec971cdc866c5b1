#include "core/regions/box.h"

#include "core/tree/spell.h"

enum { LOWER, UPPER };

/* Past this many forms on one side, a max() of them says less than the buffer's own edge. */
enum { MOST_REACHES = 6 };

/* The buffer's first index, negated, or its last. */
static struct linear edge(struct walk *walk, const struct symbol *buffer, size_t dimension,
                          int which) {
    if (which == LOWER)
        return form_constant(0);
    struct expr *extent = buffer->shape.items[dimension];
    struct linear form = walk_form(walk, extent);
    return form_offset(
        extent->stable && form_is_named(&form) ? form : form_constant(extent->facts.high), -1);
}

static bool reaches_as_far(struct walk *walk, const struct reach *a, const struct reach *b) {
    wide difference;
    if (linear_differs_by(&a->form, &b->form, &difference))
        return difference >= 0;
    return query_proves(&walk->oracle, algebra_plus(&walk->oracle.algebra, a->form, -1, b->form),
                        a->assumed, b->assumed);
}

static bool side_covers(struct walk *walk, const side *own, const struct reach *reach) {
    VEC_EACH (other, own) {
        if (reaches_as_far(walk, other, reach))
            return true;
    }
    return false;
}

static void extend(struct walk *walk, struct box *box, size_t dimension, int which,
                   struct reach reach) {
    side *own = &box->sides[dimension][which];
    VEC_EACH (other, own) {
        wide difference;
        if (linear_differs_by(&reach.form, &other->form, &difference) &&
            (difference <= 0 || own->count == 1)) {
            *other = difference > 0 ? reach : *other;
            return;
        }
    }
    if (own->at_edge || side_covers(walk, own, &reach))
        return;
    size_t kept = 0;
    VEC_EACH (other, own) {
        if (!reaches_as_far(walk, &reach, other))
            own->items[kept++] = *other;
    }
    own->at_edge = kept == MOST_REACHES;
    own->count = own->at_edge ? 0 : kept;
    VEC_PUSH(walk->survey->arena, own,
             own->at_edge ? (struct reach){edge(walk, box->buffer, dimension, which), nullptr}
                          : reach);
}

static struct box new_box(struct walk *walk, struct symbol *buffer) {
    return (struct box){buffer,
                        arena_alloc(walk->survey->arena, buffer->shape.count, sizeof(side[2]))};
}

/* False if the access never happens. */
static bool reach_out(struct walk *walk, const struct access *access, struct box *box,
                      size_t dimension, int which) {
    const struct assumption *assumed = access->context->assumed;
    int sign = which == UPPER ? 1 : -1;
    struct maximum maximum =
        query_maximum(&walk->oracle, access->context, access->indices[dimension], sign);
    for (size_t i = 0; i < maximum.values.count && !maximum.unbounded; i++) {
        struct linear value = maximum.values.items[i];
        /* Where little is known of an index, it is at least taken to be inside its buffer. */
        if (maximum.rough)
            value = query_minimum_of(&walk->oracle, edge(walk, box->buffer, dimension, which),
                                     value, assumed, sign);
        maximum.unbounded = !form_is_named(&value);
        if (!maximum.unbounded)
            extend(walk, box, dimension, which, (struct reach){value, assumed});
    }
    if (maximum.unbounded)
        extend(walk, box, dimension, which,
               (struct reach){edge(walk, box->buffer, dimension, which), assumed});
    return maximum.unbounded || maximum.values.count;
}

bool box_around(struct walk *walk, const struct access *access, struct box *box) {
    *box = new_box(walk, access->buffer);
    for (size_t i = 0; i < access->buffer->shape.count; i++) {
        if (!reach_out(walk, access, box, i, LOWER) || !reach_out(walk, access, box, i, UPPER))
            return false;
    }
    return true;
}

void box_include(struct walk *walk, struct box *box, const struct box *more) {
    if (!box->buffer)
        *box = new_box(walk, more->buffer);
    for (size_t i = 0; i < box->buffer->shape.count; i++) {
        for (int which = LOWER; which <= UPPER; which++) {
            VEC_EACH (reach, &more->sides[i][which])
                extend(walk, box, i, which, *reach);
        }
    }
}

bool box_contains(struct walk *walk, const struct box *box, const struct box *inner) {
    bool contains = box->buffer == inner->buffer;
    for (size_t i = 0; i < box->buffer->shape.count && contains; i++) {
        for (int which = LOWER; which <= UPPER; which++) {
            VEC_EACH (reach, &inner->sides[i][which])
                contains = contains && side_covers(walk, &box->sides[i][which], reach);
        }
    }
    return contains;
}

/* The first index, or the one past the last. */
static struct ast_expr *spell_side(struct walk *walk, const side *own, int which) {
    struct algebra *algebra = &walk->oracle.algebra;
    if (own->count == 1 && !own->items->form.terms.count) {
        wide number = which == UPPER ? own->items->form.constant + 1 : -own->items->form.constant;
        return ast_number(algebra->arena,
                          value_text(algebra->arena, (struct value){DTYPE_INT64, number}),
                          (struct place){});
    }
    struct expr *whole = nullptr;
    VEC_EACH (reach, own) {
        struct linear form =
            which == UPPER ? form_offset(reach->form, 1) : algebra_scaled(algebra, reach->form, -1);
        struct expr *part = algebra_name(algebra, &form, DTYPE_INT64);
        whole = whole ? expr_binary(algebra->arena, which == UPPER ? OP_MAX : OP_MIN, whole, part)
                      : part;
    }
    return spell(algebra->arena, whole);
}

static bool is_one_index(struct walk *walk, const side sides[static 2]) {
    if (sides[LOWER].count != 1 || sides[UPPER].count != 1)
        return false;
    struct linear span =
        algebra_plus(&walk->oracle.algebra, sides[UPPER].items->form, 1, sides[LOWER].items->form);
    return !span.terms.count && !span.constant;
}

const char *box_text(struct walk *walk, const struct box *box) {
    struct arena *arena = walk->survey->arena;
    struct place place = box->buffer->place;
    struct ast_expr *indices[LIMIT_RANK];
    for (size_t i = 0; i < box->buffer->shape.count; i++) {
        indices[i] = spell_side(walk, &box->sides[i][LOWER], LOWER);
        if (!is_one_index(walk, box->sides[i]))
            indices[i] = ast_new(
                arena, AST_SLICE, nullptr,
                (struct ast_expr *[]){indices[i], spell_side(walk, &box->sides[i][UPPER], UPPER)},
                2, place);
    }
    return ast_text(walk->survey->kernel->arena, ast_new(arena, AST_INDEX, box->buffer->name,
                                                         indices, box->buffer->shape.count, place));
}
