/* The address checker on small PTX kernels: each kind of fault, and the right code nearest to it.
 */
#include <string.h>

#include "core/findings/findings.h"
#include "core/ptx/parse.h"
#include "tests/support/client.h"

/* `s` has 1024 bytes. t is the thread, w the shared address of `s`, g its generic one, p a pointer
 * argument, n an unknown number, and `doubt` an unknown predicate. */
#define OPENING                                                                               \
    ".version 8.7 .target %s .address_size 64 .extern .shared .align 16 .b8 pool[];\n"        \
    ".extern .func (.param .b32 r) elsewhere(); .func (.param .b32 r) far() {\n"              \
    "st.param.b32 [r], 256; }\n"                                                              \
    ".func stop() { exit; } .func put(.param .b32 at) { .reg .b32 a; ld.param.b32 a, [at];\n" \
    "st.shared.b32 [a], 0; } .entry k(.param .u64 k_p, .param .u32 k_n) %s {\n"               \
    ".reg .pred q, doubt; .reg .b32 t, w, n, a, i, j, v, r<8>; .reg .b64 g, p, b, c;\n"       \
    ".shared .align 128 .b8 s[1024]; .local .align 16 .b8 l[32]; mov.u32 t, %%tid.x;\n"       \
    "mov.u32 w, s; cvta.shared.u64 g, s; ld.param.u64 p, [k_p]; ld.param.u32 n, [k_n];\n"     \
    "setp.lt.s32 doubt, t, n;\n"
#define LD4 "ld.shared.v4.b32 {r0, r1, r2, r3}, "
#define STORE_AT(index) " mad.lo.s32 a, " index ", 4, w; st.shared.b32 [a], 0; "
#define BULK "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes "
#define ROWS "ldmatrix.sync.aligned.m8n8.x1.shared.b16 {v}, "
#define FRAGMENT "wmma.load.a.sync.aligned.row.m16n16k16.shared.f16 {r0,r1,r2,r3,r4,r5,r6,r7}, "

struct sample {
    const char *body;
    const char *expected; /* the start of "code: message"; nullptr for no finding */
    const char *directives;
    struct findings_launch launch;
    const char *target; /* sm_90a if nullptr */
};

static finding_vec findings_of(const struct sample *sample) {
    enum target target = TARGET_90a;
    assert_true(!sample->target || target_find(sample->target, &target));
    const char *text = format(OPENING "%s }", target_info(target)->name,
                              sample->directives ? sample->directives : "", sample->body);
    const struct ptx_module *module = ptx_parse(scratch(), text, nullptr);
    assert_null(module->unread);
    return findings_check(module,
                          &(struct findings_options){FINDINGS_UNASSEMBLED, TARGET_BIT(target),
                                                     .launch = sample->launch});
}

static void try_samples(const struct sample *samples, size_t count) {
    size_t wrong = 0;
    for (const struct sample *sample = samples; sample < samples + count; sample++) {
        finding_vec findings = findings_of(sample);
        const char *got = findings.count ? format("%s: %s", diag_code_name(findings.items->code),
                                                  findings.items->message)
                                         : "nothing";
        const char *expected = sample->expected ? sample->expected : "nothing";
        if (strstr(got, expected) == got && findings.count <= 1 &&
            (!findings.count || findings.items->help))
            continue;
        print_error("%s\n  wanted %s\n  got %zu: %s\n", sample->body, expected, findings.count,
                    got);
        wrong++;
    }
    assert_int_equal(wrong, 0);
}

#define SAMPLES(name, ...)                                    \
    static void name(void **state) {                          \
        (void)state;                                          \
        static const struct sample samples[] = {__VA_ARGS__}; \
        try_samples(samples, COUNT_OF(samples));              \
    }
#define RIGHT(text, ...) {.body = text, __VA_ARGS__}
#define WRONG(text, message, ...) {.body = text, .expected = message, __VA_ARGS__}

// clang-format off
SAMPLES(follows_addresses_to_their_space,
    WRONG("ld.shared.b32 v, [g+4];", "address-space: thread 0 reads s+4 through a generic pointer"),
    WRONG("cvt.u32.u64 a, g; ld.shared.b32 v, [a];", "address-space: thread 0 reads s+0 through a generic"),
    WRONG("cvt.u64.u32 b, w; ld.b32 v, [b];", "address-space: thread 0 reads s+0 through a shared address"),
    WRONG("st.global.b32 [g], 0;", "address-space: thread 0 writes s+0, which is in shared memory"),
    WRONG("cvta.local.u64 b, l; red.global.add.u32 [b], 1;", "address-space: thread 0 updates l+0, which is in local"),
    WRONG("cvta.local.u64 b, l; red.add.u32 [b], 1;", "address-space: thread 0 updates l+0, which is in local"),
    WRONG("cvta.to.shared.u64 b, p; cvt.u32.u64 a, b; ld.shared.b32 v, [a];", "address-space: thread 0 reads k_p+0, which is in global"),
    WRONG("cp.async.ca.shared.global [w], [g], 4;", "address-space: thread 0 reads s+0, which is in shared memory, but operand `src`"),
    WRONG("cp.async.ca.shared.global [g], [p], 4;", "address-space: thread 0 writes s+0 through a generic"),
    WRONG("mbarrier.init.b64 [p], 1;", "address-space: thread 0 writes k_p+0, which is in global"),
    WRONG("cvt.u64.u32 b, w; cvta.to.shared.u64 b, b; ld.shared.b32 v, [b];", "address-space: thread 0 reads s+0 through an address that cvta"),
    WRONG("cvt.u32.u64 a, g; cvt.u64.u32 b, a; ld.b32 v, [b];", "address-space: thread 0 reads s+0 through a pointer that was cut"),
    WRONG("ld.b32 v, [w];", "address-space: operand `a` of `ld.b32` is a 64-bit generic address"),
    WRONG("setp.eq.s32 q, t, 9; selp.b64 b, g, p, q; ld.global.b32 v, [b];", "address-space: thread 9 reads s+0"),
    WRONG("mul.wide.u32 b, n, 4; add.s64 b, g, b; ld.shared.b32 v, [b];", "address-space: thread 0 reads s through"),
    RIGHT("ld.b32 v, [s+4]; ld.b32 v, [g]; ld.b32 v, [p]; ld.global.b32 v, [p]; mbarrier.init.b64 [g], 1;"),
    RIGHT("cvta.to.shared.u64 b, g; ld.shared.b32 v, [b]; cvta.shared.u64 b, b; ld.b32 v, [b];"),
    RIGHT("isspacep.global q, g; @q ld.global.b32 v, [g]; isspacep.shared q, p; @q ld.shared.b32 v, [p];"),
    RIGHT("selp.b64 b, g, p, doubt; ld.global.b32 v, [b];"),
    RIGHT("ld.global.b64 b, [p]; add.s64 b, b, p; ld.shared.b32 v, [b];"),
    RIGHT("mapa.shared::cluster.u32 a, w, 1; ld.shared::cluster.b32 v, [a];"))

SAMPLES(adds_up_start_stride_and_offset,
    WRONG("mad.lo.s32 a, t, 20, w;" LD4 "[a];", "misaligned: thread 1 reads s+20, which needs 16-byte"),
    WRONG("mad.lo.s32 a, n, 16, w;" LD4 "[a+8];", "misaligned: thread 0 reads s at 8 past a multiple of 16"),
    WRONG("mbarrier.init.shared.b64 [w+4], 1;", "misaligned: thread 0 writes s+4, which needs 8-byte"),
    WRONG(BULK "[w+8], [p], 16, [w];", "misaligned: thread 0 writes s+8, which needs 16-byte"),
    WRONG("cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [p, {t}], [w+64];", "misaligned: thread 0 reads s+64, which needs 128-byte"),
    WRONG("cp.async.ca.shared.global [w+4], [p], 8;", "misaligned: thread 0 writes s+4, which needs 8-byte"),
    WRONG("mad.wide.u32 b, t, 4, p; ld.global.b64 c, [b];", "misaligned: thread 1 reads k_p+4, which needs 8-byte alignment; thread 0 reads k_p+0, and"),
    WRONG("ld.global.b64 c, [p]; ld.global.b64 c, [p+12];", "misaligned: thread 0 reads k_p+12"),
    WRONG("mov.u32 a, pool; add.s32 a, a, 1023; and.b32 a, a, -1024;" LD4 "[a+4];", "misaligned: thread 0 reads pool at 4 past"),
    WRONG(FRAGMENT "[w], 20;", "misaligned: thread 0 reads a matrix whose rows lie 40 bytes apart"),
    WRONG(".shared .align 8 .b8 x[8], y[64]; st.shared.b8 [x], 0;" LD4 "[y];", "misaligned: thread 0 reads y+0, which needs 16-byte alignment; y starts at byte 1032"),
    RIGHT(".shared .align 8 .b8 x[8], y[64]; st.shared.b8 [x], 0;" LD4 "[y+8];"),
    RIGHT(".shared .align 8 .b8 unused[8], y[64];" LD4 "[y];"),
    RIGHT(FRAGMENT "[w], 24;"),
    RIGHT("add.s32 a, w, 12;" LD4 "[a+4];"),
    RIGHT("ld.global.b64 c, [p+4];"),
    RIGHT("mad.lo.s32 a, n, 4, w;" LD4 "[a+4];"),
    RIGHT("and.b32 i, t, 3; setp.eq.s32 q, i, 0; mad.lo.s32 a, t, 4, w; @q " LD4 "[a];"),
    RIGHT("add.s64 b, p, 3; and.b64 b, b, -16; ld.global.b64 c, [b]; ld.global.b64 c, [p];"))

SAMPLES(knows_the_threads,
    WRONG(STORE_AT("t") "st.shared.b32 [a+900], 0;", "out-of-bounds: thread 31 writes 4 bytes at s+1024, past the end of its 1024"),
    WRONG("add.s32 i, t, -1;" STORE_AT("i"), "out-of-bounds: thread 0 writes 4 bytes at s-4, before"),
    WRONG("st.local.b64 [l+32], 0;", "out-of-bounds: thread 0 writes 8 bytes at l+32"),
    WRONG(STORE_AT("t"), "out-of-bounds: thread 256 ", .directives = ".reqntid 288"),
    WRONG(STORE_AT("t"), "out-of-bounds: thread 256 ", .launch.block = {288, 1, 1}),
    RIGHT(STORE_AT("t"), .launch = {"other", .block = {288, 1, 1}}),
    RIGHT(STORE_AT("t"), .directives = ".maxntid 1024"),
    RIGHT("shl.b32 i, t, 4;" STORE_AT("i"), .directives = ".maxntid 4, 4"),
    WRONG("mov.u32 j, %tid.y; mad.lo.s32 i, j, 17, t;" STORE_AT("i"), "out-of-bounds: thread (1, 15, 0) ", .directives = ".reqntid 16, 16"),
    WRONG("mov.u32 i, %ctaid.x;" STORE_AT("i"), "out-of-bounds: thread 0 of block 256 ", .launch.grid = {100000, 1, 1}),
    RIGHT("mov.u32 i, %ctaid.x;" STORE_AT("i")),
    RIGHT("mov.u32 i, %ntid.x; add.s32 i, i, -64;" STORE_AT("i")),
    WRONG("st.shared.b32 [pool+64], 0;", "out-of-bounds: thread 0 writes 4 bytes at pool+64", .launch.shared_bytes = 64),
    RIGHT("st.shared.b32 [pool+64], 0;"),
    WRONG("and.b32 i, n, 3; add.s32 i, i, 256;" STORE_AT("i"), "out-of-bounds: thread 0 writes 4 bytes at s+1024 or beyond"),
    RIGHT("and.b32 i, n, 3; add.s32 i, i, 255;" STORE_AT("i")),
    RIGHT("mad.lo.s32 a, t, 128, w;" ROWS "[a];"),
    WRONG("mad.lo.s32 a, t, 128, w;" ROWS "[a];", "out-of-bounds: thread 8 reads 16 bytes at s+1024", .target = "sm_75"),
    WRONG("mov.u32 i, 1040;" BULK "[w], [p], i, [w];", "out-of-bounds: thread 0 writes 1040 bytes at s+0"))

SAMPLES(needs_every_condition_decided,
    RIGHT("@doubt st.shared.b32 [w+1024], 0;"),
    RIGHT("@doubt ret; st.shared.b32 [g], 0;"),
    RIGHT("{ .param .b32 x; call (x), far, (); call (x), elsewhere, (); ld.param.b32 i, [x]; }" STORE_AT("i")),
    WRONG("{ .param .b32 x; call (x), far, (); ld.param.b32 i, [x]; }" STORE_AT("i"), "out-of-bounds: thread 0 "),
    RIGHT("call stop, (); st.shared.b32 [w+1024], 0;"),
    RIGHT("setp.gt.u32 q, t, 31; @q st.shared.b32 [w+1024], 0;"),
    RIGHT("A: @doubt ret; ld.global.b32 i, [p]; setp.eq.s32 q, i, 0; @q bra A; st.shared.b32 [w+1024], 0;"),
    RIGHT("mov.u32 i, 256; @doubt bra A; mov.u32 i, 0; A:" STORE_AT("i")),
    WRONG("@doubt bra A; mov.u32 i, 0; bra B; A: mov.u32 i, 1; B: st.shared.b32 [w+1024], 0;", "out-of-bounds: thread 0 "),
    WRONG("A: ld.global.b32 i, [p]; setp.eq.s32 q, i, 0; @q bra A; st.shared.b32 [w+1024], 0;", "out-of-bounds: thread 0 "),
    WRONG("setp.eq.or.s32 q, t, 7, doubt; @q st.shared.b32 [w+1024], 0;", "out-of-bounds: thread 7 "),
    WRONG("elect.sync _|q, -1; @q st.shared.b32 [w+1024], 0;", "out-of-bounds: thread 0 "),
    WRONG("and.b32 i, t, 1; T: .branchtargets A, B; brx.idx i, T; A: ret; B: st.shared.b32 [w+1024], 0;", "out-of-bounds: thread 1 "),
    WRONG("{ .param .b32 x; mad.lo.s32 a, t, 64, w; st.param.b32 [x], a; call put, (x); }", "out-of-bounds: thread 16 "))

#define COUNT(from, by, test) "mov.u32 i, " from "; A:" STORE_AT("i") "add.s32 i, i, " by "; setp." test "; @q bra A;"

SAMPLES(follows_loops,
    WRONG(COUNT("0", "1", "le.s32 q, i, 256"), "out-of-bounds: thread 0, in iteration 256, writes 4 bytes at s+1024"),
    WRONG(COUNT("0", "1", "ne.s32 q, i, 257"), "out-of-bounds: thread 0, in iteration 256,"),
    WRONG(COUNT("t", "32", "lt.u32 q, i, 260"), "out-of-bounds: thread 0, in iteration 8,"),
    WRONG(COUNT("255", "-1", "ge.s32 q, i, -1"), "out-of-bounds: thread 0, in iteration 256, writes 4 bytes at s-4"),
    WRONG("mov.u32 a, w; add.s32 j, w, 1028; A: st.shared.b32 [a], 0; add.s32 a, a, 4; setp.lt.u32 q, a, j; @q bra A;", "out-of-bounds: thread 0, in iteration 256,"),
    WRONG("mov.u32 j, 0; A: mul.hi.u32 v, j, 1431655766; mad.lo.s32 v, v, -3, j; mad.lo.s32 i, v, 113, t;" STORE_AT("i")
          "add.s32 j, j, 1; setp.lt.s32 q, j, 9999; @q bra A;", "out-of-bounds: thread 30, in iteration 2,"),
    RIGHT(COUNT("0", "1", "lt.s32 q, i, 256")),
    RIGHT(COUNT("t", "32", "lt.u32 q, i, 256")),
    RIGHT(COUNT("255", "-1", "lt.u32 q, i, 256")),
    RIGHT(COUNT("0", "1", "lt.s32 q, i, n")),
    RIGHT(COUNT("t", "n", "lt.s32 q, i, 999")),
    WRONG("mov.u32 i, 1; A:" STORE_AT("i") "shl.b32 i, i, 1; setp.le.u32 q, i, 256; @q bra A;", "out-of-bounds: thread 0, in iteration 8,"),
    RIGHT("mov.u32 i, 1; A:" STORE_AT("i") "shl.b32 i, i, 1; setp.lt.u32 q, i, 256; @q bra A;"),
    WRONG(COUNT("0", "1", "lt.s32 q, i, 256") STORE_AT("i"), "out-of-bounds: thread 0 writes 4 bytes at s+1024"),
    RIGHT(COUNT("0", "1", "lt.s32 q, i, 255") STORE_AT("i")),
    WRONG("mov.u32 j, 0; B: mov.u32 i, 0; A: mad.lo.s32 v, j, 17, i;" STORE_AT("v") "add.s32 i, i, 1; setp.lt.s32 q, i, 16; @q bra A;"
          "add.s32 j, j, 1; setp.lt.s32 q, j, 16; @q bra B;", "out-of-bounds: thread 0, in iterations 15 and 1,"),
    WRONG("mov.u32 i, 0; A: shr.u32 j, i, 20;" STORE_AT("j") "add.s32 i, i, 1; setp.lt.s32 q, i, 1000000000; @q bra A;", "out-of-bounds: thread 0, in iteration 268435456,"))

SAMPLES(checks_sizes_offsets_and_targets,
    WRONG("mov.u32 i, 40;" BULK "[w], [p], i, [w];", "bad-size: operand `size`"),
    WRONG("mad.lo.s32 i, t, 8, 16;" BULK "[w], [p], i, [w];", "bad-size: operand `size`"),
    RIGHT("mad.lo.s32 i, t, 16, 16;" BULK "[w], [p], i, [w];" BULK "[w], [p], n, [w];"),
    WRONG("mad.lo.s32 i, n, 16, 4;" BULK "[w], [p], i, [w];", "bad-size: operand `size`"),
    WRONG("cp.async.cg.shared.global [w], [p], 8;", "bad-size: operand `cp_size`"),
    WRONG("cp.async.ca.shared.global [w], [p], 8, t;", "bad-size: operand `src_size` of `cp.async.ca.shared.global` must be at most 8, not 9"),
    WRONG("mov.u32 i, 96; tcgen05.dealloc.cta_group::1.sync.aligned.b32 n, i;", "bad-size: operand `nCols`", .target = "sm_100a"),
    RIGHT("mov.u32 i, 0; cp.async.ca.shared.global [w], [g], 8, i;"),
    WRONG("ld.global.b8 v, [p+2147483648];", "offset-range: the offset 2147483648 "),
    RIGHT("ld.global.b8 v, [p+2147483647]; ld.global.b8 v, [p+-2147483648];"),
    WRONG("wgmma.fence.sync.aligned;", "needs-target: `wgmma.fence.sync.aligned` needs sm_90a", .target = "sm_90"),
    WRONG("mov.u32 i, %clusterid.x;", "needs-target: `%clusterid.x`", .target = "sm_80"))

SAMPLES(passes_over_text_that_does_not_assemble,
    RIGHT("add.s32 a; mov.b64 {a}, q; ld.param.b32 v; selp.b32 a, q, g, g; setp.s32 q, a, a; bfe.u32 a, a, 99, 99; cvt.pred.u8 q, q;"),
    RIGHT("mul.wide.u64 b, b, b; div.s32 a, 1, 0; shl.b32 a, w, -1; and.pred q, g, 3; @a add.s32 q, q, 1; nonsense w; st.shared.b32 [w+1024], 0;"),
    RIGHT("@doubt bra B; A: add.s32 i, i, 1; B: @doubt bra A; bra nowhere;"))
// clang-format on

static void keeps_to_a_bounded_number(void **) {
    finding_vec findings =
        findings_of(&(struct sample){.body = repeat("st.shared.b32 [w+1024], 0;\n", 1000)});
    assert_int_equal(findings.count, 100);
    assert_int_equal(findings.items[99].place.line, findings.items[0].place.line + 99);
}

static void gets_to_the_end_of_long_chains(void **) {
    const char *link = "xor.b32 i, i, t; setp.eq.s32 q, i, 99; @q add.s32 i, i, 1;\n";
    finding_vec findings = findings_of(
        &(struct sample){.body = format("mov.u32 i, 0; %s" STORE_AT("i") "st.shared.b32 [w+2], 0;",
                                        repeat(link, 30000))});
    assert_int_equal(findings.count, 1);
    assert_contains(findings.items->message, "s+2");
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(follows_addresses_to_their_space),
        cmocka_unit_test(adds_up_start_stride_and_offset),
        cmocka_unit_test(knows_the_threads),
        cmocka_unit_test(needs_every_condition_decided),
        cmocka_unit_test(follows_loops),
        cmocka_unit_test(checks_sizes_offsets_and_targets),
        cmocka_unit_test(passes_over_text_that_does_not_assemble),
        cmocka_unit_test(keeps_to_a_bounded_number),
        cmocka_unit_test(gets_to_the_end_of_long_chains),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
