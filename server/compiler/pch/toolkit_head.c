/* Directives that move to the head are cut where they stood. Macros that are set aside stay where
 * they are, but for those of -D, which become #defines after the head. */
#include "server/compiler/pch/head.h"
#include "server/compiler/pch/preamble.h"

static bool moves(const struct head *head, const struct step *step) {
    return step->kind == STEP_INCLUDE ||
           (step->kind == STEP_DEFINE && !step->nested && !head_may_set_aside(head, step->name));
}

/* The steps up to the last include that can move. */
static step_vec useful_steps(const struct head *head, const struct unit *unit,
                             const struct recipe *recipe) {
    /* Implicit headers go after the source's opening, and no later header may overtake them. */
    size_t barrier = recipe->implicit.is_heavy ? unit_opening_length(unit) : SIZE_MAX;
    step_vec steps = preamble_scan(unit, &head->predefined);
    size_t useful = 0;
    for (size_t i = 0; i < steps.count; i++) {
        const struct step *step = &steps.items[i];
        if ((step->file == unit->files ? step->start : SIZE_MAX - 1) >= barrier ||
            (!head->provable && !moves(head, step)))
            break;
        if (step->kind == STEP_INCLUDE)
            useful = i + 1;
    }
    steps.count = useful;
    return steps;
}

struct map split_toolkit_headers(const struct unit *unit, const struct recipe *recipe) {
    struct head head = head_begin(unit, recipe, false);
    struct map names = {.arena = unit->arena};
    step_vec steps = useful_steps(&head, unit, recipe);
    VEC_EACH (step, &steps)
        if (step->kind == STEP_INCLUDE)
            map_add(&names, step->name);
    return names;
}

static void prove_aside(struct head *head, const struct step *step, struct buf *proof) {
    head_set_aside(head, step->name);
    if (step->kind == STEP_DEFINE)
        buf_printf(proof, "#define %s " HEAD_POISON "\n", step->name);
    else if (step->kind == STEP_UNDEFINED)
        buf_printf(proof, "#ifdef %s\n" HEAD_POISON "\n#endif\n", step->name);
}

struct split split_toolkit_head(const struct unit *unit, const struct recipe *recipe, bool exact) {
    struct arena *arena = unit->arena;
    /* With a computed include, a request's header may replace one that was precompiled. */
    if (unit->has_computed_include && unit->file_count > 1)
        return (struct split){};
    struct head head = head_begin(unit, recipe, exact);
    struct split *split = &head.split;
    VEC_EACH (option, &unit->job->options)
        head_add_option(&head, *option, head_movable_macro(&head, *option) != nullptr);

    struct buf text = {.arena = arena};
    struct buf proof = {.arena = arena};
    edit_vec edits = recipe_edits(unit, recipe);
    step_vec steps = useful_steps(&head, unit, recipe);
    VEC_EACH (step, &steps) {
        if (!moves(&head, step)) {
            prove_aside(&head, step, &proof);
            continue;
        }
        const char *line = step->kind == STEP_INCLUDE
                               ? arena_printf(arena, "#include <%s>", step->name)
                               : step->directive;
        buf_printf(&text, "%s\n", line);
        buf_printf(&proof, "%s\n", line);
        split->moves_macros |= step->kind == STEP_DEFINE;
        VEC_PUSH(arena, &edits, unit_overwrite(unit, step->file, step->start, step->end, ""));
    }
    buf_puts(&text, HEAD_END);
    VEC_PUSH(arena, &split->head.files,
             (struct compiler_header){UNIT_SOURCE_PATH, buf_text(&text)});
    if (split->proof.aside.count)
        VEC_PUSH(arena, &split->proof.files,
                 (struct compiler_header){UNIT_SOURCE_PATH, buf_text(&proof)});

    split->call = recipe_call(unit, recipe, &edits, &head.options);
    struct compiler_header *source = split->call.files.items;
    source->text = arena_printf(arena, "%s%s#line 1\n%s", buf_text(&text), buf_text(&head.later),
                                source->text);
    return *split;
}
