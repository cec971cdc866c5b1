/* The few definitions that generated source may need beside its instruction helpers. */
#include "core/cuda/renderer.h"

static const struct {
    const char *header; /* the toolkit's, which makes `definition` unnecessary */
    const char *definition;
} supports[SUPPORT_COUNT] = {
    [SUPPORT_HALF] = {"cuda_fp16.h",
                      "struct half {\n"
                      "  unsigned short bits;\n"
                      "  half() = default;\n"
                      "  __device__ __forceinline__ explicit half(float x) {\n"
                      "    asm(\"cvt.rn.f16.f32 %0, %1;\" : \"=h\"(bits) : \"f\"(x));\n"
                      "  }\n"
                      "  __device__ __forceinline__ explicit operator float() const {\n"
                      "    float x;\n"
                      "    asm(\"cvt.f32.f16 %0, %1;\" : \"=f\"(x) : \"h\"(bits));\n"
                      "    return x;\n"
                      "  }\n"
                      "};\n"},
    [SUPPORT_BFLOAT] = {"cuda_bf16.h",
                        "struct nv_bfloat16 {\n"
                        "  unsigned short bits;\n"
                        "  nv_bfloat16() = default;\n"
                        "  __device__ __forceinline__ explicit nv_bfloat16(float x) {\n"
                        "#if __CUDA_ARCH__ >= 800\n"
                        "    asm(\"cvt.rn.bf16.f32 %0, %1;\" : \"=h\"(bits) : \"f\"(x));\n"
                        "#else\n"
                        "    const unsigned u = __float_as_uint(x);\n"
                        "    bits = x != x ? 0x7fff : (u + 0x7fff + ((u >> 16) & 1)) >> 16;\n"
                        "#endif\n"
                        "  }\n"
                        "  __device__ __forceinline__ explicit operator float() const {\n"
                        "    return __uint_as_float(unsigned(bits) << 16);\n"
                        "  }\n"
                        "};\n"},
    [SUPPORT_TENSORMAP] = {"cuda.h", "struct __align__(64) CUtensorMap {\n"
                                     "  unsigned long long opaque[16];\n"
                                     "};\n"},
    [SUPPORT_BITCAST] = {nullptr,
                         "template <class To, class From> static __device__ __forceinline__ "
                         "To bitcast(From from) {\n"
                         "  union { From from; To to; } both = {from};\n"
                         "  return both.to;\n"
                         "}\n"},
    [SUPPORT_SHARED_ADDRESS] =
        {nullptr,
         "static __device__ __forceinline__ unsigned shared_address(const void *pointer) {\n"
         "  return unsigned(__cvta_generic_to_shared(pointer));\n"
         "}\n"},
    [SUPPORT_FLOOR] =
        {nullptr, "template <class T> static __device__ __forceinline__ T floordiv(T a, T b) {\n"
                  "  return a / b - (a % b != 0 && (a < 0) != (b < 0));\n"
                  "}\n"
                  "\n"
                  "template <class T> static __device__ __forceinline__ T floormod(T a, T b) {\n"
                  "  return a % b != 0 && (a < 0) != (b < 0) ? a % b + b : a % b;\n"
                  "}\n"},
    [SUPPORT_WIDE_MIN_MAX] = {nullptr, "static __device__ __forceinline__ unsigned __int128 "
                                       "min(unsigned __int128 a, unsigned __int128 b) {\n"
                                       "  return a < b ? a : b;\n"
                                       "}\n"
                                       "\n"
                                       "static __device__ __forceinline__ unsigned __int128 "
                                       "max(unsigned __int128 a, unsigned __int128 b) {\n"
                                       "  return a > b ? a : b;\n"
                                       "}\n"},
    [SUPPORT_ROUND_TO_ODD] =
        {nullptr, "// Marks lost digits in the last bit, so that rounding on to 16 bits is as if "
                  "rounding once.\n"
                  "static __device__ __forceinline__ float round_to_odd(double x) {\n"
                  "  const float cut = __double2float_rz(x);\n"
                  "  return __uint_as_float(__float_as_uint(cut) | (double(cut) != x));\n"
                  "}\n"
                  "\n"
                  "template <class Integer> static __device__ __forceinline__ float "
                  "round_to_odd(Integer x) {\n"
                  "  int shift = 0;\n"
                  "  for (; x > 0xffffff || (x < 0 && x < -0xffffff); ++shift)\n"
                  "    x = (x >> 1) | (x & 1);\n"
                  "  return float(x) * __int_as_float((127 + shift) << 23);\n"
                  "}\n"},
};

void render_includes(const struct renderer *renderer, struct text *out, struct place place) {
    for (enum support support = 0; support < SUPPORT_COUNT; support++) {
        if (renderer->needs[support] && supports[support].header)
            text_line(out, place, "#include <%s>", supports[support].header);
    }
}

void render_support(const struct renderer *renderer, bool has_includes, struct text *out,
                    struct place place) {
    for (enum support support = 0; support < SUPPORT_COUNT; support++) {
        if (renderer->needs[support] && !(has_includes && supports[support].header)) {
            text_gap(out);
            text_verbatim(out, place_of(place.path), supports[support].definition);
        }
    }
}
