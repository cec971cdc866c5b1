#include "server/compiler/survey.h"

#include "core/base/cpp_lexer.h"
#include "core/base/text.h"
#include "server/compiler/clock.h"

/* --minimal only skips part of NVRTC's built-in header: the runtime API, textures and surfaces.
 * Every name declared there starts in one of these ways. */
static const char *const runtime_prefixes[] = {
    "cuda",          "CU",
    "__cuda",        "__CUDA",
    "__CDPRT",       "tex1D",
    "tex2D",         "tex3D",
    "surf1D",        "surf2D",
    "surf3D",        "texCubemap",
    "surfCubemap",   "__nv_ite",
    "__nv_is",       "__NV_TEX",
    "__TEXTURE_",    "__SURFACE_",
    "MAJOR_VERSION", "MINOR_VERSION",
    "PATCH_LEVEL",   "libraryPropertyType",
};

/* The toolkit's headers that use none of those. */
static const char minimal_headers[] =
    "cuda_runtime.h device_launch_parameters.h vector_types.h math_constants.h mma.h cuda_fp16.h "
    "cuda_bf16.h cuda_fp8.h cuda_fp6.h cuda_fp4.h cuda_pipeline.h cuda_pipeline_primitives.h";

static bool is_runtime_name(const char *name) {
    if (text_after(name, "__CUDA_ARCH") ||
        text_is_among(name, strlen(name), "__CUDACC__ __CUDACC_RTC__"))
        return false;
    for (size_t i = 0; i < COUNT_OF(runtime_prefixes); i++) {
        if (text_after(name, runtime_prefixes[i]))
            return true;
    }
    return false;
}

static struct mention *mention_of(struct survey *survey, struct cpp_token token) {
    struct arena *arena = survey->by_name.arena;
    void **slot = map_slot_bytes(&survey->by_name, token.text, token.length);
    if (!*slot) {
        struct mention *mention = ARENA_NEW(arena, struct mention);
        mention->name = arena_strndup(arena, token.text, token.length);
        survey->needs_runtime |= is_runtime_name(mention->name);
        survey->reads_clock |= cpp_is(token, CLOCK_MACROS);
        VEC_PUSH(arena, &survey->mentions, mention);
        *slot = mention;
    }
    return *slot;
}

static bool looks_declared(struct cpp_token before, struct cpp_token after) {
    if (before.kind != CPP_NAME)
        return false;
    if (before.in_directive && cpp_is(before, "define"))
        return true;
    return after.kind == CPP_PUNCTUATOR && cpp_is(after, "; = ( [ { , ) : <") &&
           !cpp_is(before, "return case else if elif const volatile operator new");
}

static void survey_text(struct survey *survey, const char *text) {
    struct cpp_lexer lexer = {.at = text};
    struct cpp_token before[3] = {}; /* the nearest first */
    for (struct cpp_token token = cpp_next(&lexer); token.kind != CPP_END;) {
        struct cpp_token after = cpp_next(&lexer);
        if (token.kind == CPP_NAME) {
            struct mention *mention = mention_of(survey, token);
            mention->declared |= looks_declared(before[0], after);
            mention->in_std |=
                cpp_is(before[0], "::") && cpp_is(before[1], "std") && !cpp_is(before[2], "::");
            survey->opens_std |=
                cpp_is(before[0], "namespace") && cpp_is(token, "std") && cpp_is(after, "{");
            /* A name split over two lines may spell anything, and so may pasted ones. */
            survey->needs_runtime |=
                token.text[token.length] == '\\' && after.text == token.text + token.length + 2;
        }
        survey->needs_runtime |= token.in_directive && cpp_is(token, "##");
        before[2] = before[1];
        before[1] = before[0];
        before[0] = token;
        token = after;
    }
}

static bool include_needs_runtime(const struct unit_include *include) {
    if (include->found)
        return false;
    const struct compiler_header *shim = shim_find(include->name);
    return shim ? !shim_is_light(shim)
                : !text_is_among(include->name, strlen(include->name), minimal_headers);
}

struct survey survey_unit(const struct unit *unit) {
    struct survey survey = {.by_name = {.arena = unit->arena},
                            .needs_runtime = unit->has_computed_include};
    if (!unit->job->users_cpp)
        return survey;
    for (size_t i = 0; i < unit->file_count; i++) {
        survey_text(&survey, unit->files[i].text);
        VEC_EACH (include, &unit->files[i].includes)
            survey.needs_runtime |= include_needs_runtime(include);
    }
    survey.reads_clock |= clock_read_by_libraries(unit);
    VEC_EACH (name, &unit->job->names)
        survey_text(&survey, *name);
    VEC_EACH (option, &unit->job->options) {
        const char *macro = text_after(*option, UNIT_DEFINE_OPTION);
        if (macro)
            survey_text(&survey, arena_printf(unit->arena, "#define %s", macro));
    }
    return survey;
}
