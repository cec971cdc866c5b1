#include "protocol/direct_options.h"

#include <string.h>

#include "core/base/text.h"

enum use {
    USE_NONE,       /* it would be refused */
    USE_HARMLESS,   /* it concerns C++ alone, or only permits something */
    USE_ASSEMBLER,  /* ptxas has it too */
    USE_ARITHMETIC, /* the lowering reads it */
    USE_ON_PTX,     /* ptxas has it, and needs what only a user's PTX can hold */
};

static const struct {
    const char *prefix; /* of the flag, as options_check() spells it */
    enum use use;
} uses[] = {
    {"--ptxas-options=", USE_ASSEMBLER},
    {"--maxrregcount", USE_ASSEMBLER},
    {"--generate-line-info", USE_ASSEMBLER},
    {"--Ofast-compile", USE_ASSEMBLER},
    {"--disable-warnings", USE_ASSEMBLER},
    {"--fmad", USE_ASSEMBLER},
    {"--device-debug", USE_ON_PTX},
    {"--use_fast_math", USE_ARITHMETIC},
    {"--ftz", USE_ARITHMETIC},
    {"--prec-", USE_ARITHMETIC},
    {"--define-macro", USE_HARMLESS},
    {"--undefine-macro", USE_HARMLESS},
    {"--std", USE_HARMLESS},
    {"--diag-", USE_HARMLESS},
    {"--minimal", USE_HARMLESS},
    {"--restrict", USE_HARMLESS},
    {"--device-as-default-execution-space", USE_HARMLESS},
    {"--device-float128", USE_HARMLESS},
    {"--device-stack-protector=false", USE_HARMLESS},
    {"--extra-device-vectorization", USE_HARMLESS},
    {"--jump-table-density", USE_HARMLESS},
};

static enum use use_of(const char *flag) {
    for (size_t i = 0; i < COUNT_OF(uses); i++) {
        if (text_after(flag, uses[i].prefix))
            return uses[i].use;
    }
    return USE_NONE;
}

/* Whether the last flag that starts with `name` is true, or takes no value. */
static bool setting(const string_vec *flags, const char *name, bool otherwise) {
    VEC_EACH (flag, flags) {
        if (text_after(*flag, name))
            otherwise = strcmp(*flag + strlen(name), "=false") != 0;
    }
    return otherwise;
}

/* As in NVRTC, --use_fast_math changes the others' defaults wherever it stands. */
static struct arithmetic read_arithmetic(const string_vec *flags) {
    bool fast = setting(flags, "--use_fast_math", false);
    return (struct arithmetic){.never_fuse = !setting(flags, "--fmad", true),
                               .flush_to_zero = setting(flags, "--ftz", fast),
                               .approximate_sqrt = !setting(flags, "--prec-sqrt", !fast),
                               .division = setting(flags, "--prec-div", !fast) ? DIVISION_ROUNDED
                                           : fast ? DIVISION_FAST
                                                  : DIVISION_FULL_RANGE};
}

static void refuse(struct diags *diags, const char *flag, size_t item, bool is_ptx) {
    diag_help(diags,
              diag_error(diags, DIAG_ROUTE_UNSUPPORTED, options_place(diags->arena, item),
                         "`%.200s` has no effect %s", flag,
                         is_ptx ? "on PTX, whose instructions are already chosen"
                                : "on the direct route"),
              is_ptx ? "leave it out" : "leave it out, or use \"route\": \"nvrtc\"");
}

struct direct_options direct_options_read(const struct options *options, bool is_ptx,
                                          struct diags *diags) {
    struct direct_options direct = {.arithmetic = read_arithmetic(&options->flags)};
    for (size_t i = 0; i < options->flags.count; i++) {
        const char *flag = options->flags.items[i];
        enum use use = use_of(flag);
        if (use == USE_NONE || use == (is_ptx ? USE_ARITHMETIC : USE_ON_PTX))
            refuse(diags, flag, options->items.items[i], is_ptx);
        else if (use == USE_ASSEMBLER || use == USE_ON_PTX)
            VEC_PUSH(diags->arena, &direct.assembler_flags,
                     text_after(flag, "--ptxas-options=") ? strchr(flag, '=') + 1 : flag);
    }
    return direct;
}
