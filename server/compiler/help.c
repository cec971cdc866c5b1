#include "server/compiler/help.h"

#include "core/base/suggest.h"
#include "core/base/text.h"
#include "server/compiler/host_code.h"

static const struct advice {
    const char *sign; /* a part of the message */
    const char *help;
} advice[] = {
    {"unrecognized token", "look for a character outside ASCII, such as a curly quote, a dash or a "
                           "no-break space from a web page"},
    {"extra text after expected end of preprocessing directive",
     "each directive needs a line of its own; `curl -d` removes real newlines, so write \\n in "
     "JSON"},
    {"is_not_supported_", "this needs a newer `target`; or guard it with __CUDA_ARCH__"},
    {"Unresolved extern function",
     "a function that kernels call must be marked __device__ and defined in this request"},
    {"uses too much shared data",
     "static __shared__ memory ends at 48 KiB; past that, declare it `extern __shared__`"},
    {"requires .target", "choose another `target`, or guard this with __CUDA_ARCH__"},
    {"not supported on .target", "choose another `target`, or guard this with __CUDA_ARCH__"},
    {"asm operand type size", "the constraints are \"h\" for 16 bits, \"r\" for 32, \"l\" for 64, "
                              "\"f\" for float and \"d\" for double"},
    {"an asm operand must be an integral constant",
     "an \"n\" operand has to be a constant expression; pass it as a template argument"},
    {"'setmaxnreg' ignored",
     "fix the kernel's register count, with __launch_bounds__(threads, blocks) or __maxnreg__"},
    {"device-side kernel launch",
     "a cubin cannot launch kernels without being linked to the device runtime"},
    {"\nin thrust/", "Thrust's algorithms and containers need a host compiler; CUB's block and "
                     "warp algorithms, and <algorithm>, work in kernels"},
    {"\nin cub/device/", "CUB's device-wide algorithms need a host compiler; its block and warp "
                         "algorithms work in kernels"},
    {"Formal parameter space overflowed", "pass large data through a pointer"},
};

/* Names that people use without including their header. */
static const struct home {
    const char *names;
    const char *header;
} homes[] = {
    {"half half2 __half __half2 __float2half __half2float", "cuda_fp16.h"},
    {"nv_bfloat16 nv_bfloat162 __nv_bfloat16 __nv_bfloat162 __float2bfloat16", "cuda_bf16.h"},
    {"__nv_fp8_e4m3 __nv_fp8_e5m2", "cuda_fp8.h"},
    {"CUtensorMap", "cuda.h"},
    {"CUDART_INF CUDART_INF_F CUDART_NAN_F CUDART_PI CUDART_PI_F", "math_constants.h"},
    {"__pipeline_memcpy_async __pipeline_commit __pipeline_wait_prior", "cuda_pipeline.h"},
    {"curandState curandState_t curand_init", "curand_kernel.h"},
    {"cuComplex cuFloatComplex cuDoubleComplex", "cuComplex.h"},
};

static const char *const built_in_names[] = {
    "threadIdx",       "blockIdx",     "blockDim",   "gridDim",     "warpSize",
    "__syncthreads",   "__syncwarp",   "atomicAdd",  "__shfl_sync", "__shfl_down_sync",
    "__shfl_xor_sync", "printf",       "__global__", "__device__",  "__shared__",
    "__constant__",    "__restrict__",
};

static const char *did_you_mean(struct arena *arena, const struct suggestion *suggestion) {
    return suggestion->best ? arena_printf(arena, "did you mean `%s`?", suggestion->best) : nullptr;
}

static const char *help_undefined(struct arena *arena, const struct survey *survey,
                                  const char *name) {
    for (size_t i = 0; i < COUNT_OF(homes); i++) {
        if (text_is_among(name, strlen(name), homes[i].names))
            return arena_printf(arena, "add #include <%s>", homes[i].header);
    }
    if (host_code_owns_name(name, strlen(name)))
        return "only host code can use it";
    struct suggestion suggestion = {.wanted = name};
    for (size_t i = 0; i < COUNT_OF(built_in_names); i++)
        suggestion_offer(&suggestion, built_in_names[i]);
    VEC_EACH (each, &survey->mentions) {
        /* Any short name is a slip of the hand away from another. */
        if ((*each)->declared && strlen(name) > 2 && strcmp((*each)->name, name) != 0)
            suggestion_offer(&suggestion, (*each)->name);
    }
    return did_you_mean(arena, &suggestion);
}

static const char *help_missing_header(const struct unit *unit, const char *name) {
    struct suggestion suggestion = {.wanted = name};
    VEC_EACH (header, &unit->job->headers) {
        if (!strcmp(text_last_part(header->name, '/'), text_last_part(name, '/')))
            return arena_printf(unit->arena, "did you mean `%s`?", header->name);
        suggestion_offer(&suggestion, header->name);
    }
    return suggestion.best ? did_you_mean(unit->arena, &suggestion)
                           : "send the file in the request's `headers`; only the toolkit's headers "
                             "and the standard ones are there already";
}

static const char *until_quote(struct arena *arena, const char *text) {
    return arena_strndup(arena, text, strcspn(text, "\""));
}

const char *help_for(const struct unit *unit, const struct survey *survey, const char *message) {
    const char *name = text_after(message, "identifier \"");
    if (name && strstr(name, "\" is undefined"))
        return help_undefined(unit->arena, survey, until_quote(unit->arena, name));
    name = text_past(message, "open source file \"");
    if (name)
        return help_missing_header(unit, until_quote(unit->arena, name));
    for (size_t i = 0; i < COUNT_OF(advice); i++) {
        if (strstr(message, advice[i].sign))
            return advice[i].help;
    }
    return nullptr;
}
