#include "server/compiler/recipe.h"

#include "core/base/text.h"
#include "server/compiler/libraries.h"
#include "server/compiler/toolkit.h"

#define IMPLICIT_PATH "/ptxd/implicit.h"

struct recipe recipe_choose(const struct unit *unit, const struct survey *survey) {
    struct recipe recipe = {.implicit = implicit_choose(unit, survey)};
    recipe.minimal = !survey->needs_runtime && !recipe.implicit.is_heavy;
    return recipe;
}

/* Such code has line information already, and NVRTC warns if it is asked for that too. */
static bool is_for_debugging(const struct compiler_job *job) {
    bool found = false;
    VEC_EACH (option, &job->options)
        found |= strcmp(*option, "--device-debug") == 0;
    return found;
}

string_vec recipe_flags(const struct unit *unit, const struct recipe *recipe, bool assembles) {
    struct arena *arena = unit->arena;
    const struct compiler_job *job = unit->job;
    const char *arch = text_after(target_info(job->target)->name, "sm_");
    const char *const own[] = {
        arena_printf(arena, "-arch=%s_%s", assembles ? "sm" : "compute", arch),
        "--no-cache",       /* or it loads the driver, whose cache loses the assembler's report */
        "--frandom-seed=1", /* or names in anonymous namespaces vary */
        /* CCCL unrolls its type lists 16 deep, which takes NVRTC half a second to parse. */
        "-D_CCCL_META_UNROLL_LIMIT=4",
        /* This analysis of NVVM's miscounts a loop with an exit such as `i + x < x + 3`, and the
         * unroller then drops the exit. A release that lacks the option passes over it. */
        "-Xnvvm=-Xopt",
        "-Xnvvm=-track-trip-count-more=0",
        /* Or a precompiled header changes the order of instantiations, and so of globals. */
        "--instantiate-templates-in-pch=false",
        "--device-int128",
        "-I" TOOLKIT_INCLUDE,
        "-I" TOOLKIT_INCLUDE "cccl",
        recipe->implicit.int64_is_long_long ? "-D__PTXD_INT64=long long" : "-D__PTXD_INT64=long",
        job->users_cpp && !recipe->reject_host_code ? "-default-device" : nullptr,
        recipe->minimal ? "--minimal" : nullptr,
        /* The report of resources replaces the assembler's errors in the log. */
        assembles && !recipe->line_info ? "--ptxas-options=-v" : nullptr,
        recipe->line_info && !is_for_debugging(job) ? "-lineinfo" : nullptr,
    };
    string_vec flags = {};
    string_vec libraries = libraries_folders(arena, job->libraries);
    VEC_EACH (folder, &libraries)
        VEC_PUSH(arena, &flags, arena_printf(arena, "-I%s", *folder));
    for (size_t i = 0; i < COUNT_OF(own); i++) {
        if (own[i])
            VEC_PUSH(arena, &flags, own[i]);
    }
    return flags;
}

static struct unit_edit insertion(const struct unit *unit, size_t offset, const char *line) {
    uint32_t number = unit_place_at(unit->files, offset).line;
    return (struct unit_edit){unit->files, offset, offset,
                              arena_printf(unit->arena, "%s\n#line %u\n", line, number)};
}

edit_vec recipe_edits(const struct unit *unit, const struct recipe *recipe) {
    edit_vec edits = {};
    /* "Declared but never referenced". As a flag it would need another precompiled header. */
    if (recipe->lost_host_code)
        VEC_PUSH(unit->arena, &edits, insertion(unit, 0, "#pragma nv_diag_suppress 177"));
    if (*implicit_text(unit->arena, &recipe->implicit))
        VEC_PUSH(unit->arena, &edits,
                 insertion(unit, unit_opening_length(unit), "#include <" IMPLICIT_PATH ">"));
    return edits;
}

/* An #include that a macro spells cannot be rewritten, so it needs the plain names. No two files
 * may have the same name, which NVRTC does not survive. */
static void add_plain_names(const struct unit *unit, header_vec *files) {
    struct arena *arena = unit->arena;
    struct map taken = {.arena = arena};
    VEC_EACH (file, files)
        map_add(&taken, file->name);
    for (const struct unit_file *file = unit->files + 1; file < unit->files + unit->file_count;
         file++) {
        const char *forward = arena_printf(arena, "#include \"%s\"\n", file->path);
        const char *const names[] = {text_after(file->path, UNIT_HEADER_FOLDER),
                                     /* such as "./a.h" or "/home/a.h" */
                                     unit->job->headers.items[file->index].name};
        for (size_t i = 0; i < COUNT_OF(names); i++) {
            if (map_add(&taken, names[i]))
                VEC_PUSH(arena, files, (struct compiler_header){names[i], forward});
        }
    }
}

static void split_off_preface(const struct unit *unit, size_t length, const edit_vec *edits,
                              header_vec *files) {
    struct arena *arena = unit->arena;
    const struct unit_file *source = unit->files;
    const char *preface = arena_printf(arena, "#line 1 \"" UNIT_SOURCE_PATH "\"\n%s",
                                       unit_render(unit, source, 0, length, edits));
    VEC_PUSH(arena, files, (struct compiler_header){RECIPE_PREFACE_PATH, preface});
    files->items->text =
        arena_printf(arena, RECIPE_PREFACE_LINE "#line %u\n%s", unit_place_at(source, length).line,
                     unit_render(unit, source, length, strlen(source->code), &(edit_vec){}));
}

struct call recipe_call(const struct unit *unit, const struct recipe *recipe, const edit_vec *edits,
                        const string_vec *options) {
    struct arena *arena = unit->arena;
    const struct compiler_job *job = unit->job;
    const char *implicit = implicit_text(arena, &recipe->implicit);
    struct call call = {.flags = recipe_flags(unit, recipe, job->want_cubin),
                        .names = job->names,
                        .assembles = job->want_cubin,
                        .needs_shims = *implicit || unit->has_computed_include};
    VEC_EACH (option, options)
        VEC_PUSH(arena, &call.flags, *option);
    for (const struct unit_file *file = unit->files; file < unit->files + unit->file_count;
         file++) {
        const char *text = unit_render(unit, file, 0, strlen(file->code), edits);
        VEC_PUSH(arena, &call.files, (struct compiler_header){file->path, text});
        call.needs_shims |= file->includes.count > 0;
    }
    VEC_PUSH(arena, &call.files, (struct compiler_header){IMPLICIT_PATH, implicit});
    if (recipe->has_preface)
        split_off_preface(unit, recipe->preface_length, edits, &call.files);
    if (unit->has_computed_include)
        add_plain_names(unit, &call.files);
    return call;
}

struct call recipe_plain_call(const struct unit *unit, const struct recipe *recipe) {
    edit_vec edits = recipe_edits(unit, recipe);
    return recipe_call(unit, recipe, &edits, &unit->job->options);
}
