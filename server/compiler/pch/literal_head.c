/* A macro is set aside from a preface only if nothing else there spells its name. The proof answers
 * for the toolkit, and for names that are pasted together. */
#include "core/base/text.h"
#include "server/compiler/pch/head.h"
#include "server/compiler/pch/outline.h"
#include "server/compiler/pch/preamble.h"

struct mentions {
    struct arena *arena;
    struct map movable;          /* struct macro, by name */
    VEC(struct macro *) to_read; /* kept, so that their bodies are part of the head */
    bool is_in_doubt;
};

static void keep(struct mentions *mentions, struct macro *macro) {
    if (macro && !macro->is_kept) {
        macro->is_kept = true;
        VEC_PUSH(mentions->arena, &mentions->to_read, macro);
    }
}

static void keep_mentioned(struct mentions *mentions, const char *from, const char *to) {
    mentions->is_in_doubt |= preamble_is_doubtful(from, to);
    struct cpp_lexer lexer = {.at = arena_strndup(mentions->arena, from, (size_t)(to - from))};
    for (struct cpp_token token; (token = cpp_next(&lexer)).kind != CPP_END;) {
        if (token.kind != CPP_NAME)
            continue;
        keep(mentions, map_get_bytes(&mentions->movable, token.text, token.length));
        /* Those pragmas name a macro in a string, and a splice may be in the middle of a name. */
        mentions->is_in_doubt |= cpp_is(token, "push_macro pop_macro") ||
                                 (text_after(lexer.at, "\\\n") && !strchr(" \t", lexer.at[2]));
    }
}

static void offer(struct mentions *mentions, struct macro *macro, bool is_movable) {
    if (is_movable && !map_get(&mentions->movable, macro->name))
        *map_slot(&mentions->movable, macro->name) = macro;
    else
        keep(mentions, macro);
}

/* Decides which of the outline's macros and of `options` are kept. False if all must be. */
static bool choose_kept(const struct head *head, struct outline *outline, struct macro *options) {
    const struct unit *unit = head->unit;
    struct mentions mentions = {unit->arena, .movable.arena = unit->arena};
    for (size_t i = 0; i < unit->job->options.count; i++) {
        const char *option = unit->job->options.items[i];
        options[i] = (struct macro){head_movable_macro(head, option), option + strcspn(option, "="),
                                    .end = option + strlen(option)};
        offer(&mentions, &options[i], options[i].name != nullptr);
    }
    VEC_EACH (define, &outline->defines)
        offer(&mentions, define,
              head_may_set_aside(head, define->name) && !map_get(&head->predefined, define->name));
    if (!mentions.movable.count)
        return false;
    const char *from = unit->files->code;
    VEC_EACH (define, &outline->defines) {
        keep_mentioned(&mentions, from, define->start);
        from = define->end;
    }
    keep_mentioned(&mentions, from, unit->files->code + outline->length);
    VEC_EACH (header, &outline->headers)
        keep_mentioned(&mentions, (*header)->code, strchr((*header)->code, '\0'));
    for (size_t i = 0; i < mentions.to_read.count; i++)
        keep_mentioned(&mentions, mentions.to_read.items[i]->start, mentions.to_read.items[i]->end);
    return !mentions.is_in_doubt;
}

/* Adds to `cuts` what takes the source's macros out of the head, and to `poisons` their proof. */
static void set_macros_aside(struct head *head, struct outline *outline, edit_vec *cuts,
                             edit_vec *poisons) {
    const struct unit *unit = head->unit;
    const string_vec *options = &unit->job->options;
    struct macro *of_option = ARENA_ARRAY(unit->arena, struct macro, options->count);
    bool any_aside = choose_kept(head, outline, of_option);
    for (size_t i = 0; i < options->count; i++)
        head_add_option(head, options->items[i], any_aside && !of_option[i].is_kept);
    VEC_EACH (define, &outline->defines) {
        if (!any_aside || define->is_kept)
            continue;
        size_t start = (size_t)(define->start - unit->files->code);
        size_t end = (size_t)(define->end - unit->files->code);
        const char *poison = arena_printf(unit->arena, "#define %s " HEAD_POISON, define->name);
        VEC_PUSH(unit->arena, cuts, unit_overwrite(unit, unit->files, start, end, ""));
        VEC_PUSH(unit->arena, poisons, unit_overwrite(unit, unit->files, start, end, poison));
        buf_printf(&head->later, "#line %u\n%.*s\n", unit_place_at(unit->files, start).line,
                   (int)(end - start), define->start);
        head_set_aside(head, define->name);
        head->split.moves_macros = true;
    }
}

/* Of the call's files, only those that the head includes. */
static header_vec head_files(const struct unit *unit, const struct outline *outline,
                             const struct call *call) {
    header_vec files = {};
    VEC_PUSH(unit->arena, &files,
             (struct compiler_header){UNIT_SOURCE_PATH, RECIPE_PREFACE_LINE HEAD_END});
    VEC_PUSH(unit->arena, &files, call->files.items[unit->file_count]);
    VEC_PUSH(unit->arena, &files, call->files.items[unit->file_count + 1]);
    VEC_EACH (header, &outline->headers)
        VEC_PUSH(unit->arena, &files, call->files.items[*header - unit->files]);
    return files;
}

struct split split_literal_head(const struct unit *unit, const struct recipe *recipe, bool exact) {
    if (!recipe->has_preface)
        return (struct split){};
    struct outline outline = outline_unit(unit, recipe);
    struct head head = head_begin(unit, recipe, exact);
    struct split *split = &head.split;
    edit_vec cuts = recipe_edits(unit, recipe);
    edit_vec poisons = recipe_edits(unit, recipe);
    set_macros_aside(&head, &outline, &cuts, &poisons);
    if (split->proof.aside.count) {
        struct call poisoned = recipe_call(unit, recipe, &poisons, &head.options);
        split->proof.files = head_files(unit, &outline, &poisoned);
    }
    split->call = recipe_call(unit, recipe, &cuts, &head.options);
    split->head.files = head_files(unit, &outline, &split->call);
    struct compiler_header *source = split->call.files.items;
    source->text = arena_printf(unit->arena, RECIPE_PREFACE_LINE HEAD_END "%s%s",
                                buf_text(&head.later), source->text + strlen(RECIPE_PREFACE_LINE));
    return *split;
}
