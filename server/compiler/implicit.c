/* The shims are the only list of these names. A global one is given by copying the line of a shim
 * that defines it, and one in std by including the shim. */
#include "server/compiler/implicit.h"

#include "core/base/buf.h"
#include "core/base/cpp_lexer.h"
#include "core/base/text.h"
#include "server/compiler/log.h"

static const char *const global_shims[] = {"stddef.h", "stdint.h", "stdlib.h",
                                           "limits.h", "float.h",  "math.h"};

/* line: "#define " NAME ... | "typedef " ... NAME ";" */
static const struct mention *mention_defined_by(const struct survey *survey, const char *line,
                                                size_t length) {
    const char *name = text_after(line, "#define ");
    if (name)
        return map_get_bytes(&survey->by_name, name, strcspn(name, " ("));
    if (!text_after(line, "typedef ") || memchr(line, '(', length))
        return nullptr;
    name = (const char *)memrchr(line, ' ', length) + 1;
    return map_get_bytes(&survey->by_name, name, strcspn(name, ";"));
}

static void choose_globals(struct arena *arena, const struct survey *survey, const char *shim,
                           struct implicit *implicit) {
    for (size_t length = 0; *shim; shim += length + 1) {
        length = strcspn(shim, "\n");
        const struct mention *mention = mention_defined_by(survey, shim, length);
        if (mention)
            VEC_PUSH(arena, &implicit->names,
                     (struct implicit_name){.name = mention->name,
                                            .definition = arena_strndup(arena, shim, length),
                                            .given = !mention->declared});
    }
}

/* Takes the names that the shim puts in std out of `wanted`; true if there were any. */
static bool provide(struct map *wanted, const struct compiler_header *shim) {
    bool any = false;
    struct cpp_lexer lexer = {.at = shim->text};
    struct cpp_token before = {};
    for (struct cpp_token token = cpp_next_code(&lexer); token.kind != CPP_END;) {
        struct cpp_token after = cpp_next_code(&lexer);
        if ((cpp_is(before, "struct") || (cpp_is(before, "::") && cpp_is(after, "; ,"))) &&
            map_get_bytes(wanted, token.text, token.length)) {
            *map_slot_bytes(wanted, token.text, token.length) = nullptr;
            any = true;
        }
        before = token;
        token = after;
    }
    return any;
}

static void choose_headers(const struct unit *unit, struct map *wanted, struct implicit *implicit) {
    struct map included = {.arena = unit->arena};
    for (size_t i = 0; i < unit->file_count; i++) {
        VEC_EACH (include, &unit->files[i].includes) {
            const struct compiler_header *shim =
                include->found ? nullptr : shim_find(include->name);
            /* Beside a heavy shim, a light one is free, and may add overloads. */
            if (shim && !shim_is_light(shim) && map_add(&included, shim->name))
                provide(wanted, shim);
        }
    }
    for (int heavy = 0; heavy <= 1; heavy++) {
        for (const struct compiler_header *shim = shim_files; shim->name; shim++) {
            if (shim_is_light(shim) != heavy && !strchr(shim->name, '/') && provide(wanted, shim)) {
                VEC_PUSH(unit->arena, &implicit->headers, shim->name);
                implicit->is_heavy |= heavy;
            }
        }
    }
}

struct implicit implicit_choose(const struct unit *unit, const struct survey *survey) {
    struct implicit implicit = {};
    if (!survey->mentions.count)
        return implicit;
    for (size_t i = 0; i < COUNT_OF(global_shims); i++)
        choose_globals(unit->arena, survey, shim_find(global_shims[i])->text, &implicit);
    struct map wanted = {.arena = unit->arena};
    VEC_EACH (each, &survey->mentions) {
        if ((*each)->in_std && !((*each)->declared && survey->opens_std))
            *map_slot(&wanted, (*each)->name) = *each;
    }
    if (wanted.count)
        choose_headers(unit, &wanted, &implicit);
    return implicit;
}

const char *implicit_text(struct arena *arena, const struct implicit *implicit) {
    struct buf text = {.arena = arena};
    VEC_EACH (header, &implicit->headers)
        buf_printf(&text, "#include <%s>\n", *header);
    VEC_EACH (each, &implicit->names) {
        if (each->given)
            buf_printf(&text, "#ifndef %s\n%s\n#endif\n", each->name, each->definition);
    }
    return buf_text(&text);
}

/* Whether the error's caret is on `name`. */
static bool points_at(const struct log_entry *error, const char *name) {
    if (!error->excerpt || error->place.byte > strlen(error->excerpt))
        return false;
    struct cpp_lexer lexer = {.at = error->excerpt + error->place.byte - 1};
    return cpp_is(cpp_next(&lexer), name);
}

/* A declaration may have been missed, or may lie in an #if that is not taken. */
static bool casts_doubt(struct arena *arena, const struct log_entry *error,
                        const struct implicit_name *name) {
    const char *rest = text_past(error->text, arena_printf(arena, "\"%s\"", name->name));
    return name->given ? rest || points_at(error, name->name)
                       : rest && text_after(rest, " is undefined");
}

bool implicit_reconsider(struct arena *arena, struct implicit *implicit, const char *log) {
    implicit->int64_is_long_long = strstr(log, "long long") || strstr(log, "int64_t\"");
    bool changed = implicit->int64_is_long_long;
    log_entries entries = log_parse(arena, log);
    /* The names are copied, since the caller may go back to its first choice. */
    implicit->names.items = arena_copy(arena, implicit->names.items,
                                       implicit->names.count * sizeof *implicit->names.items);
    VEC_EACH (name, &implicit->names) {
        bool doubted = false;
        VEC_EACH (entry, &entries)
            doubted |= entry->severity == SEVERITY_ERROR && casts_doubt(arena, entry, name);
        name->given ^= doubted;
        changed |= doubted;
    }
    return changed;
}
