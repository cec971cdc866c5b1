#include "server/compiler/pch/head.h"

#include <ctype.h>

#include "core/base/text.h"

/* A guess at which macros configure the toolkit. A wrong one costs speed and nothing else. */
static const char *const TOOLKIT_PREFIXES[] = {"_",       "NDEBUG", "CUB_", "CCCL_",
                                               "THRUST_", "CUDA_",  "NV_",  "LIBCUDACXX_"};

struct head head_begin(const struct unit *unit, const struct recipe *recipe, bool exact) {
    struct arena *arena = unit->arena;
    struct head head = {unit, !exact, .predefined.arena = arena, .aside.arena = arena,
                        .later.arena = arena};
    /* Where options undefine a macro or define one twice, their order counts. */
    VEC_EACH (option, &unit->job->options) {
        const char *name = unit_option_macro(arena, *option);
        head.provable &=
            name ? map_add(&head.predefined, name) : !text_after(*option, "--undefine-macro");
    }
    head.split.head.libraries = head.split.proof.libraries = unit->job->libraries;
    head.split.head.flags = recipe_flags(unit, recipe, false);
    VEC_EACH (flag, &head.split.head.flags)
        VEC_PUSH(arena, &head.split.proof.flags, *flag);
    VEC_PUSH(arena, &head.split.proof.flags, UNIT_DEFINE_OPTION PROOF_POISON "()=");
    return head;
}

bool head_may_set_aside(const struct head *head, const char *name) {
    for (size_t i = 0; i < COUNT_OF(TOOLKIT_PREFIXES); i++)
        if (text_after(name, TOOLKIT_PREFIXES[i]))
            return false;
    return head->provable;
}

void head_set_aside(struct head *head, const char *name) {
    if (map_add(&head->aside, name))
        VEC_PUSH(head->unit->arena, &head->split.proof.aside, name);
}

/* "" or "=TEXT", or else a list of parameters first. */
static const char *value_of(const char *option, const char *name) {
    return option + strlen(UNIT_DEFINE_OPTION) + strlen(name);
}

/* Whether it is sure to mean the same in a #define as it does in an option. */
static bool is_plain_value(const char *value) {
    if (*value && *value != '=')
        return false;
    for (const char *c = value + (*value == '='); *c; c++)
        if (!isalnum((unsigned char)*c) && !strchr("_.+-*/()<>:|& ", *c))
            return false;
    return !strstr(value, "/*") && !strstr(value, "//");
}

const char *head_movable_macro(const struct head *head, const char *option) {
    const char *name = unit_option_macro(head->unit->arena, option);
    return name && head_may_set_aside(head, name) && is_plain_value(value_of(option, name))
               ? name
               : nullptr;
}

void head_add_option(struct head *head, const char *option, bool aside) {
    struct arena *arena = head->unit->arena;
    struct split *split = &head->split;
    if (aside) {
        const char *name = unit_option_macro(arena, option);
        const char *value = value_of(option, name);
        head_set_aside(head, name);
        split->moves_macros = true;
        buf_printf(&head->later, "#define %s %s\n", name, *value ? value + 1 : "1");
        VEC_PUSH(arena, &split->proof.flags,
                 arena_printf(arena, UNIT_DEFINE_OPTION "%s=" HEAD_POISON, name));
        return;
    }
    VEC_PUSH(arena, &head->options, option);
    /* What reaches only the assembler need not keep jobs from sharing a head. */
    if (!text_after(option, "--ptxas-options=") && !text_after(option, "--maxrregcount=")) {
        VEC_PUSH(arena, &split->head.flags, option);
        VEC_PUSH(arena, &split->proof.flags, option);
    }
}
