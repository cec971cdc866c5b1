#include "core/cuda/names.h"

#include <ctype.h>
#include <string.h>

#include "core/base/text.h"

/* C++'s keywords, the macros that NVRTC defines, and what generated code refers to. */
static const char reserved[] =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t"
    " char16_t char32_t class compl concept const consteval constexpr constinit const_cast"
    " continue co_await co_return co_yield decltype default defined delete do double"
    " dynamic_cast else enum explicit export extern false float for friend goto if inline int"
    " long mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected"
    " public register reinterpret_cast requires restrict return short signed sizeof static"
    " static_assert static_cast struct switch template this thread_local throw true try typedef"
    " typeid typename typeof union unsigned using virtual void volatile wchar_t while xor xor_eq"
    " NULL NOMINMAX STD THROWBADALLOC alloca assert linux offsetof unix va_arg va_copy va_end"
    " va_start warpSize CUtensorMap abs bitcast blockDim blockIdx cos cosf exp expf fabs fabsf"
    " floordiv floormod fma fmaf fmax fmaxf fmin fminf gridDim half llabs log logf max memcpy"
    " min nv_bfloat16 pow powf printf round_to_odd rsqrt rsqrtf shared_address sin sinf sqrt"
    " sqrtf tanh tanhf threadIdx"
    " ";

/* The C functions of CUDA's math library, each of which has a twin that ends in `f`. */
static const char math_functions[] =
    " acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cosh cospi cyl_bessel_i0"
    " cyl_bessel_i1 erf erfc erfcinv erfcx erfinv exp10 exp2 expm1 fdim fdivide floor fmod frexp"
    " hypot ilogb j0 j1 jn ldexp lgamma llrint llround log10 log1p log2 logb lrint lround modf"
    " nan nearbyint nextafter norm norm3d norm4d normcdf normcdfinv rcbrt remainder remquo"
    " rhypot rint rnorm rnorm3d rnorm4d round scalbln scalbn sincos sincospi sinh sinpi tan"
    " tgamma trunc y0 y1 yn"
    " ";

/* Other names that NVRTC declares at file scope, and those that PTX keeps for itself. */
static const char other_globals[] =
    " MAJOR_VERSION MINOR_VERSION PATCH_LEVEL WARP_SZ clock_t dim3 free function_name inlined_at"
    " labs libraryPropertyType llmax llmin main malloc memset ptrdiff_t size_t std ullmax ullmin"
    " umax umin va_list vprintf"
    " ";

struct name {
    bool reserved;
    bool taken;
    bool kept;
    size_t next_suffix;
};

/* Those of the implementation, by C++'s rule, and those of CUDA's constants and types. */
static bool has_reserved_prefix(const char *name) {
    return text_after(name, "__") || (name[0] == '_' && isupper((unsigned char)name[1])) ||
           (text_after(name, "cuda") && isupper((unsigned char)name[4])) ||
           text_after(name, "CUDA") ||
           (text_after(name, "CU_") && isupper((unsigned char)name[3])) ||
           (text_after(name, "NV_") && isupper((unsigned char)name[3]));
}

struct names names_new(struct arena *arena) {
    return (struct names){.arena = arena, .taken = {.arena = arena}};
}

bool names_is_reserved(const char *name) {
    return has_reserved_prefix(name) || text_is_among(name, strlen(name), reserved);
}

bool names_suits_kernel(const char *name) {
    size_t length = strlen(name);
    return !names_is_reserved(name) && !text_is_among(name, length, other_globals) &&
           !text_is_among(name, length, math_functions) &&
           !(length > 1 && name[length - 1] == 'f' &&
             text_is_among(name, length - 1, math_functions));
}

static struct name *entry(struct names *names, const char *name) {
    void **slot = map_slot(&names->taken, name);
    if (!*slot) {
        bool is_reserved = names_is_reserved(name);
        *slot =
            arena_copy(names->arena, &(struct name){.reserved = is_reserved, .taken = is_reserved},
                       sizeof(struct name));
    }
    return *slot;
}

bool names_is_taken(const struct names *names, const char *name) {
    const struct name *found = map_get(&names->taken, name);
    return found && found->taken;
}

void names_reserve(struct names *names, const char *name) {
    entry(names, name)->taken = true;
}

static const char *take(struct names *names, const char *wanted, bool suits) {
    const char *name =
        has_reserved_prefix(wanted) ? arena_printf(names->arena, "my_%s", wanted) : wanted;
    if (name == wanted && !suits)
        name = arena_printf(names->arena, "%s_", wanted);
    struct name *first = entry(names, name);
    struct name *chosen = first;
    for (const char *stem = name; chosen->taken; chosen = entry(names, name))
        name = arena_printf(names->arena, "%s_%zu", stem, ++first->next_suffix);
    chosen->taken = true;
    if (name == wanted && !chosen->kept)
        VEC_PUSH(names->arena, &names->kept, name);
    chosen->kept = true;
    return name;
}

const char *names_take_kernel(struct names *names, const char *wanted) {
    return take(names, wanted, names_suits_kernel(wanted));
}

const char *names_take(struct names *names, const char *wanted) {
    const char *name = take(names, wanted, !entry(names, wanted)->reserved);
    VEC_PUSH(names->arena, &names->scope, name);
    return name;
}

void names_release(struct names *names, size_t first) {
    while (names->scope.count > first) {
        struct name *name = entry(names, names->scope.items[--names->scope.count]);
        name->taken = false;
        name->next_suffix = 0;
    }
}
