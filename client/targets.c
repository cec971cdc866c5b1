/* ptxd has no virtual architectures. `compute_90` counts as `sm_90`, and only where no real GPU is
 * named beside it: there it asks nvcc to embed PTX, which a cubin has no room for. */
#include "client/targets.h"

#include "client/status.h"
#include "core/base/cpp_lexer.h"
#include "core/base/map.h"
#include "core/base/text.h"

/* gencode: "arch=" name ",code=" (name | "[" name {"," name} "]" | '"' name {"," name} '"') */
static void add_gencode(struct arena *arena, string_vec *names, const char *spec) {
    const char *codes = text_past(spec, "code=");
    if (!codes || !strstr(spec, "arch=") || !codes[strspn(codes, ",[]\"\\")])
        fail_usage("-gencode takes arch=compute_90,code=sm_90 or the like, not `%s`", spec);
    for (char *rest = arena_printf(arena, "%s", codes); rest;) {
        const char *name = strsep(&rest, ",[]\"\\");
        if (*name && !text_after(name, "arch="))
            VEC_PUSH(arena, names, name);
    }
}

string_vec targets_from_flags(struct arena *arena, const struct target_flags *flags) {
    string_vec names = {};
    const string_vec *plain = flags->code.count ? &flags->code : &flags->arch;
    VEC_EACH (name, plain)
        VEC_PUSH(arena, &names, *name);
    VEC_EACH (spec, &flags->gencode)
        add_gencode(arena, &names, *spec);

    bool has_real = false;
    VEC_EACH (name, &names)
        has_real |= !text_after(*name, "compute_");
    string_vec targets = {};
    struct map seen = {.arena = arena};
    VEC_EACH (name, &names) {
        const char *number = text_after(*name, "compute_");
        const char *target = number ? arena_printf(arena, "sm_%s", number) : *name;
        if (!(number && has_real) && map_add(&seen, target))
            VEC_PUSH(arena, &targets, target);
    }
    return targets;
}

const char *target_of_ptx(struct arena *arena, const char *ptx) {
    struct cpp_lexer lexer = {.at = ptx};
    for (struct cpp_token token; (token = cpp_next(&lexer)).kind != CPP_END;)
        if (token.kind == CPP_NAME && text_after(token.text, "sm_"))
            return arena_strndup(arena, token.text, token.length);
    return nullptr;
}
