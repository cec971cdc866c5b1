/* One instruction at a time on the simulator, at the corners that the PTX ISA spells out. */
#include <fenv.h>

#include "core/number/real.h"
#include "core/ptx/parse.h"
#include "core/sim/sim.h"
#include "tests/support/generate.h"
#include "tests/support/unit.h"

struct example {
    const char *code; /* leaves its result in one of h, r, d and p */
    uint64_t result;
};

static struct place nowhere(void *, struct sim_site) {
    return place_of(nullptr);
}

static const char *const KERNEL_END =
    "cvt.u64.u16 wide, h; or.b64 d, d, wide; cvt.u64.u32 wide, r; or.b64 d, d, wide;"
    "@p or.b64 d, d, 1; ld.param.u64 wide, [out]; st.global.b64 [wide], d; }";

static void check_example(struct arena *arena, struct example example) {
    const char *text = arena_printf(
        arena,
        ".version 9.0 .target sm_100 .address_size 64 .entry k(.param .u64 out) {"
        ".reg .b16 h, g; .reg .b32 r, s; .reg .b64 d, wide; .reg .b128 both; .reg .pred p, q;"
        ".shared .align 16 .b8 m[16]; .const .b32 c[2] = {5, 6}; %s; %s",
        example.code, KERNEL_END);
    struct launch launch = {"k",
                            {1, 1, 1},
                            {1, 1, 1},
                            .param_bytes = (unsigned char[8]){},
                            .param_size = 8,
                            .timeout_ms = UINT32_MAX};
    VEC_PUSH(arena, &launch.params, (struct launch_param){0, 8});
    VEC_PUSH(arena, &launch.buffers, (struct launch_buffer){.type = DTYPE_UINT64, .bytes = 8});
    struct diags *diags = diags_new(arena);
    struct outcome outcome = sim_run(
        &(struct sim_job){ptx_parse(arena, text, nullptr), &launch, .locate = nowhere}, diags);
    if (!outcome.contents)
        fail_msg("%s: %s", example.code, diags->list.items[0]->message);
    else if (*(uint64_t *)outcome.contents[0] != example.result)
        fail_msg("%s gives 0x%llx", example.code, *(unsigned long long *)outcome.contents[0]);
}

#define CHECK_ALL(examples)                         \
    for (size_t i = 0; i < COUNT_OF(examples); i++) \
    check_example(*state, (examples)[i])

static void integers(void **state) {
    static const struct example examples[] = {
        {"add.sat.s32 r, 0x7fffffff, 1", 0x7fffffff},
        {"add.u16x2 r, 0x1ffff, 0x10001", 0x20000},
        {"mul.hi.s64 d, -1, 2", UINT64_MAX},
        {"mul.hi.u64 d, -1, -1", UINT64_MAX - 1},
        {"add.u32 s, -1, -1; mul.wide.u32 d, s, 2", 0x1fffffffc},
        {"mad.wide.s16 r, -2, 3, 1", 0xfffffffb},
        {"mul24.hi.s32 r, 0x800000, 4", 0xfffffe00},
        {"sad.s32 r, -1, 2, 10", 13},
        {"div.s64 d, 0x8000000000000000, -1", 0x8000000000000000},
        {"rem.s16 h, -7, 2", 0xffff},
        {"max.s16x2.relu r, 0xfffe0001, 0xffff8000", 1},
        {"dp4a.u32.s32 r, 0xff000002, 0xff000003, 0", 0xffffff07},
        {"dp2a.hi.s32.u32 r, 0xffff0002, 0x03800000, 1", 254},
        {"vabsdiff4.u32.u32.u32.add r, 0x01ff0005, 0xff010003, 1", 511},
        {"vabsdiff2.s32.s32.s32.sat r, 0x8000ffff, 0x7fff0002, 0", 0x7fff0003},
        {"add.cc.u32 s, -1, 1; addc.u32 r, 1, 1", 3},
        {"sub.cc.u64 wide, 0, 1; subc.u64 d, 5, 1", 3},
        {"sub.cc.u32 s, 2, 1; addc.u32 r, 0, 0", 1},
        {"mad.lo.cc.u32 s, -1, -1, -1; madc.hi.u32 r, -1, -1, 0", 0xffffffff},
        {"cvt.sat.s8.s32 r, -200", 0xffffff80},
        {"cvt.u8.s32 r, -1", 0xff},
        {"cvt.pack.sat.u8.s32.b32 r, 300, -4, 0x1234", 0x1234ff00},
        {"setp.lo.u32 p, 1, -1", 1},
        {"setp.lt.and.s32 _|p, 2, -1, !q", 1},
        {"slct.b32.s32 r, 1, 2, 0", 1},
    };
    CHECK_ALL(examples);
}

static void bits(void **state) {
    static const struct example examples[] = {
        {"shl.b32 r, 1, 32", 0},
        {"shr.s32 r, -8, 100", 0xffffffff},
        {"shl.b32 s, -1, 16; shr.u32 r, s, 20", 0xfff},
        {"shf.l.wrap.b32 r, 0x80000000, 1, 33", 3},
        {"shf.r.clamp.b32 r, 1, 2, 40", 2},
        {"lop3.b32 r, 0xf0, 0xcc, 0xaa, 0x96", 0x96},
        {"clz.b64 r, 0", 64},
        {"bfind.s32 r, -5", 2},
        {"bfind.shiftamt.u32 r, 0", 0xffffffff},
        {"fns.b32 r, 0xb4, 6, -2", 4},
        {"fns.b32 r, 0xb4, 3, 0", 0xffffffff},
        {"brev.b32 r, 3", 0xc0000000},
        {"bfe.s32 r, 0x80000000, 28, 8", 0xfffffff8},
        {"bfe.u32 r, -1, 30, 0x104", 3},
        {"bfe.s64 d, -1, 3, 0", 0},
        {"bfi.b32 r, 0xff, 0, 28, 8", 0xf0000000},
        {"szext.wrap.s32 r, 0x1c, 36", 0xfffffffc},
        {"bmsk.clamp.b32 r, 4, 99", 0xfffffff0},
        {"prmt.b32 r, 0x33221180, 0x77665544, 0x8740", 0xff774480},
        {"prmt.b32.b4e r, 0x33221100, 0x77665544, 1", 0x66770011},
        {"prmt.b32.f4e r, 0x33221100, 0x77665544, 3", 0x66554433},
        {"prmt.b32.ecl r, 0x33221100, 0x77665544, 1", 0x33221111},
        {"prmt.b32.ecr r, 0x33221100, 0x77665544, 2", 0x22221100},
        {"prmt.b32.rc16 r, 0x33221100, 0x77665544, 3", 0x33223322},
        {"mov.b128 both, {1, 2}; mov.b128 {_, d}, both", 2},
        {"mov.b32 {g, h}, 0x12345678", 0x1234},
    };
    CHECK_ALL(examples);
}

static void floats(void **state) {
    static const struct example examples[] = {
        {"add.rp.f32 r, 1.0, 0f00000001", 0x3f800001},
        {"add.rm.f32 r, 1.0, -1.0", 0x80000000},
        {"mul.rz.f32 r, 0f7f7fffff, 2.0", 0x7f7fffff},
        {"mul.ftz.f32 r, 0f80800000, 0.5", 0x80000000},
        {"sub.f32 r, 0f7f800000, 0f7f800000", 0x7fffffff},
        {"add.sat.f32 r, 0f7fc00000, 1.0", 0},
        /* Rounding the sum to a double first would make each of these a tie. */
        {"fma.rn.ftz.f32 r, 0f3f800800, 0f3f800800, 0f00800000", 0x3f801001},
        {"fma.rn.f32 r, 0f3f800800, 0f3f800800, 0f80000001", 0x3f801000},
        {"div.rp.f64 d, 1.0, 3.0", 0x3fd5555555555556},
        {"sqrt.rz.f64 d, 2.0", 0x3ff6a09e667f3bcc},
        {"div.approx.f32 r, 0f7f000000, 0f7f000000", 0},
        {"min.f32 r, 0f00000000, 0f80000000", 0x80000000},
        {"max.f32 r, 0f7fc00000, -1.0", 0xbf800000},
        {"max.NaN.f32 r, 0f7fc00000, 1.0", 0x7fffffff},
        {"min.xorsign.abs.f32 r, -3.0, 2.0", 0xc0000000},
        {"max.f32 r, 1.0, 2.0, 4.0", 0x40800000},
        {"copysign.f32 r, -1.0, 2.0", 0xc0000000},
        {"testp.subnormal.f32 p, 0f00000001", 1},
        {"setp.neu.f32 p, 0f7fc00000, 1.0", 1},
        {"setp.ne.f32 p, 0f7fc00000, 1.0", 0},
        {"set.gt.f16x2.f16x2 r, 0x40000000, 0x3c003c00", 0x3c000000},
        {"fma.rn.relu.f16x2 r, 0xbc004000, 0x40004000, 0x3c003c00", 0x4500},
        {"add.f16 h, 0x7bff, 0x4c00", 0x7c00},
        {"neg.bf16x2 r, 0x3f80bf80", 0xbf803f80},
    };
    CHECK_ALL(examples);
}

static void conversions(void **state) {
    static const struct example examples[] = {
        {"cvt.rni.s32.f32 r, 2.5", 2},
        {"cvt.rmi.s16.f32 r, -1e9", 0xffff8000},
        {"cvt.rzi.u64.f64 d, 1e30", UINT64_MAX},
        {"cvt.rpi.ftz.u32.f32 r, 0f00000001", 0},
        {"cvt.rzi.s32.f32 r, 0f7fc00000", 0},
        {"cvt.rzi.s64.f32 d, 0f7fc00000", 0x8000000000000000},
        {"cvt.rn.f32.u64 r, 0x8000008000000001", 0x5f000001},
        {"cvt.rz.f64.u64 d, -1", 0x43efffffffffffff},
        {"cvt.rm.f64.u64 d, 0", 0},
        {"cvt.rm.f32.s32 r, -16777217", 0xcb800001},
        {"cvt.rn.f16x2.f32 r, 1.0, -2.0", 0x3c00c000},
        {"cvt.rn.satfinite.f16.f32 h, 0f7f800000", 0x7bff},
        {"cvt.rp.f16.f64 h, 1e-300", 1},
        {"cvt.f32.f16 r, 0x8001", 0xb3800000},
        {"cvt.rna.tf32.f32 r, 0f3f801000", 0x3f802000},
        {"cvt.rn.satfinite.e4m3x2.f32 h, 1e9, 0f7fc00000", 0x7e7f},
        {"cvt.rn.f16x2.e4m3x2 r, 0x7801", 0x5c001800},
    };
    CHECK_ALL(examples);
}

static void narrow_addresses(void **state) {
    static const struct example examples[] = {
        {"mov.u32 s, c; ld.const.b32 r, [s+4]", 6},
        {"mov.u32 s, c; cvt.u64.u32 wide, s; cvta.const.u64 wide, wide; ld.b32 r, [wide]", 5},
        {"mov.u32 s, out; ld.param.u64 wide, [s]; ld.global.b32 r, [wide]", 0},
    };
    CHECK_ALL(examples);
}

static void atomics(void **state) {
    static const struct example examples[] = {
        {"st.shared.b32 [m], 3; red.shared.inc.u32 [m], 3; ld.shared.b32 r, [m]", 0},
        {"st.shared.b32 [m], 0; red.shared.dec.u32 [m], 7; ld.b32 r, [m]", 7},
        {"red.shared.max.s32 [m], 5; atom.shared.exch.b32 r, [m], 0", 5},
        {"atom.shared.cas.b16 g, [m+2], 0xffff, 0x80; ld.shared.s8 r, [m+2]", 0xffffff80},
        {"st.shared.b32 [m], 0x3c00; red.shared.add.noftz.f16x2 [m], 0x3c003c00;"
         "ld.shared.b32 r, [m]",
         0x3c004000},
        {"ld.param.u64 wide, [out]; red.global.add.f32 [wide], 0f00000001; ld.b32 r, [wide]", 0},
    };
    CHECK_ALL(examples);
}

static double nearest_half(double real) {
    int last_digit = (int)fmax(logb(real), -14) - 10;
    double rounded = ldexp(nearbyint(ldexp(real, -last_digit)), last_digit);
    return fabs(rounded) > 65504 ? copysign(INFINITY, real) : rounded;
}

/* The host rounds to a float32 in every mode. */
static void rounding_agrees_with_others(void **) {
    static const int modes[] = {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
    struct real_format single = {23, 8, false};
    struct real_format half = {10, 5, false};
    for (uint64_t i = 0, seed = 0; i < 100000; i++) {
        int64_t digits = (int64_t)generate_next(&seed) >> (12 + i % 45);
        volatile double real = ldexp((double)digits, (int)(generate_next(&seed) % 340) - 200);
        fesetround(modes[i % 4]);
        volatile float rounded = (float)real;
        fesetround(FE_TONEAREST);
        assert_int_equal(real_narrow(single, real, (enum rounding)(i % 4), false),
                         single_bits(rounded));
        assert_int_equal(double_bits(real_decode(half, real_encode(half, real))),
                         double_bits(nearest_half(real)));
    }
}

int main() {
    const struct CMUnitTest tests[] = {ARENA_TEST(integers),
                                       ARENA_TEST(bits),
                                       ARENA_TEST(floats),
                                       ARENA_TEST(conversions),
                                       ARENA_TEST(narrow_addresses),
                                       ARENA_TEST(atomics),
                                       ARENA_TEST(rounding_agrees_with_others)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
