/* Directives that move to the head are blanked where they stood. Macros that are set aside stay
 * where they are, but for those of -D, which become #defines after the head. */
#include "server/compiler/pch/split.h"

#include <ctype.h>

#include "core/base/buf.h"
#include "core/base/text.h"
#include "server/compiler/pch/proof.h"

#define DEFINE_OPTION "--define-macro="

/* Expanding this is an error even if the result is thrown away, pasted or made into a string. */
#define POISON PROOF_POISON "(,) @"
#define POISON_OPTION DEFINE_OPTION PROOF_POISON "()="

/* A guess at which macros configure the toolkit. A wrong one costs speed and nothing else. */
static const char *const TOOLKIT_PREFIXES[] = {"_",       "NDEBUG", "CUB_", "CCCL_",
                                               "THRUST_", "CUDA_",  "NV_",  "LIBCUDACXX_"};

struct splitter {
    struct arena *arena;
    bool provable; /* macros may be set aside */
    struct split split;
    struct map predefined;
    struct map aside;
    struct buf head;
    struct buf proof;
    struct buf option_macros;
};

static bool prefers_kept(const struct splitter *splitter, const char *name) {
    for (size_t i = 0; i < COUNT_OF(TOOLKIT_PREFIXES); i++)
        if (text_after(name, TOOLKIT_PREFIXES[i]))
            return true;
    return !splitter->provable;
}

static void set_aside(struct splitter *splitter, const char *name) {
    if (map_add(&splitter->aside, name))
        VEC_PUSH(splitter->arena, &splitter->split.proof.aside, name);
}

/* The macro that `option` defines, or NULL. */
static const char *defined_by(struct arena *arena, const char *option) {
    const char *macro = text_after(option, DEFINE_OPTION);
    return macro ? arena_strndup(arena, macro, strcspn(macro, "=(")) : NULL;
}

/* Fills `predefined`. False if the options undefine a macro, or define one twice. */
static bool gather_predefined(struct splitter *splitter, const string_vec *options) {
    bool simple = true;
    VEC_EACH (option, options) {
        const char *name = defined_by(splitter->arena, *option);
        simple &=
            name ? map_add(&splitter->predefined, name) : !text_after(*option, "--undefine-macro");
    }
    return simple;
}

/* Whether "" or "=TEXT" is sure to mean the same in a #define as it does in an option. */
static bool is_plain_value(const char *value) {
    if (*value && *value != '=')
        return false;
    for (const char *c = value + (*value == '='); *c; c++)
        if (!isalnum((unsigned char)*c) && !strchr("_.+-*/()<>:|& ", *c))
            return false;
    return !strstr(value, "/*") && !strstr(value, "//");
}

static void split_option(struct splitter *splitter, const char *option) {
    struct arena *arena = splitter->arena;
    struct split *split = &splitter->split;
    const char *name = defined_by(arena, option);
    const char *value = name ? option + strlen(DEFINE_OPTION) + strlen(name) : NULL;
    if (name && !prefers_kept(splitter, name) && is_plain_value(value)) {
        set_aside(splitter, name);
        split->moves_macros = true;
        buf_printf(&splitter->option_macros, "#define %s %s\n", name, *value ? value + 1 : "1");
        VEC_PUSH(arena, &split->proof.options,
                 arena_printf(arena, DEFINE_OPTION "%s=" POISON, name));
        return;
    }
    VEC_PUSH(arena, &split->options, option);
    /* What reaches only the assembler need not keep jobs from sharing a head. */
    if (!text_after(option, "--ptxas-options=") && !text_after(option, "--maxrregcount=")) {
        VEC_PUSH(arena, &split->head.options, option);
        VEC_PUSH(arena, &split->proof.options, option);
    }
}

static bool moves(const struct splitter *splitter, const struct step *step) {
    return step->kind == STEP_INCLUDE ||
           (step->kind == STEP_DEFINE && !step->nested && prefers_kept(splitter, step->name));
}

static void split_step(struct splitter *splitter, const struct step *step) {
    if (moves(splitter, step)) {
        const char *line = step->kind == STEP_INCLUDE
                               ? arena_printf(splitter->arena, "#include <%s>", step->name)
                               : step->directive;
        buf_printf(&splitter->head, "%s\n", line);
        buf_printf(&splitter->proof, "%s\n", line);
        splitter->split.moves_macros |= step->kind == STEP_DEFINE;
        VEC_PUSH(splitter->arena, &splitter->split.moved, *step);
        return;
    }
    set_aside(splitter, step->name);
    if (step->kind == STEP_DEFINE)
        buf_printf(&splitter->proof, "#define %s " POISON "\n", step->name);
    else if (step->kind == STEP_UNDEFINED)
        buf_printf(&splitter->proof, "#ifdef %s\n" POISON "\n#endif\n", step->name);
}

/* How many steps there are up to the last include that can move. */
static size_t count_useful(const struct splitter *splitter, const step_vec *steps,
                           const struct unit *unit, const struct recipe *recipe) {
    /* Implicit headers go after the source's opening, and no later header may overtake them. */
    size_t barrier = recipe->implicit.is_heavy ? unit_opening_length(unit) : SIZE_MAX;
    size_t useful = 0;
    for (size_t i = 0; i < steps->count; i++) {
        const struct step *step = &steps->items[i];
        if ((step->file == unit->files ? step->start : SIZE_MAX - 1) >= barrier ||
            (!splitter->provable && !moves(splitter, step)))
            break;
        if (step->kind == STEP_INCLUDE)
            useful = i + 1;
    }
    return useful;
}

struct split split_unit(const struct unit *unit, const struct recipe *recipe, bool exact) {
    struct arena *arena = unit->arena;
    const struct compiler_job *job = unit->job;
    struct splitter splitter = {.arena = arena,
                                .predefined.arena = arena,
                                .aside.arena = arena,
                                .head.arena = arena,
                                .proof.arena = arena,
                                .option_macros.arena = arena};
    struct split *split = &splitter.split;
    split->head = split->proof = (struct compiler_pch_recipe){
        .users_cpp = job->users_cpp, .minimal = recipe->minimal, .libraries = job->libraries};
    VEC_PUSH(arena, &split->proof.options, POISON_OPTION);

    splitter.provable = gather_predefined(&splitter, &job->options) && !exact;
    VEC_EACH (option, &job->options)
        split_option(&splitter, *option);
    step_vec steps = preamble_scan(unit, &splitter.predefined);
    steps.count = count_useful(&splitter, &steps, unit, recipe);
    VEC_EACH (step, &steps)
        split_step(&splitter, step);

    buf_puts(&splitter.head, "#pragma nv_hdrstop\n");
    split->head.source = buf_text(&splitter.head);
    split->proof.source = split->proof.aside.count ? buf_text(&splitter.proof) : NULL;
    split->prefix =
        arena_printf(arena, "%s%s#line 1\n", split->head.source, buf_text(&splitter.option_macros));
    return *split;
}

void split_apply(const struct split *split, struct unit *unit) {
    unit->options = split->options;
    unit->prefix = split->prefix;
    VEC_EACH (step, &split->moved)
        unit_blank(step->file->code + step->start, step->end - step->start);
}
