/* What an opcode resolves to, and what is said about one that does not. The assembler's side of the
 * table is the matter of tests/certify; footprints are known only to the PTX ISA, and pinned here.
 */
#include <string.h>

#include "core/base/limits.h"
#include "core/isa/notation.h"
#include "tests/support/client.h"

static const struct isa_instruction *resolve(const char *opcode) {
    struct diags *diags = diags_new(scratch());
    const struct isa_instruction *instruction = isa_resolve(opcode, place_of(nullptr), diags);
    if (!instruction)
        fail_msg("%s: %s", opcode, diags->list.items[0]->message);
    return instruction;
}

static const char *only_report(const struct diags *diags) {
    assert_int_equal(diags->list.count, 1);
    const struct diag *diag = diags->list.items[0];
    return format("%s at %u: %s | %s", diag_code_name(diag->code), diag->column, diag->message,
                  diag->help ? diag->help : "");
}

static void modifiers_come_in_any_order(void **) {
    assert_string_equal(resolve("ld.b32.nc.global")->opcode, "ld.b32.nc.global");
    assert_string_equal(resolve(" ld .global.b32\r\n")->opcode, "ld.global.b32");
    const struct isa_operand *narrowing = resolve("cvt.f16.rn.f32")->signatures[0].operands;
    assert_string_equal(narrowing[0].type.name, "f16");
    assert_string_equal(narrowing[1].type.name, "f32");
}

static void wrong_opcodes_are_explained(void **) {
    static const char *const cases[][3] = {
        {"lod.global.b32", "unknown-instruction at 1", "did you mean `ld`?"},
        {"mbarrier.arive.b64", "no instruction `mbarrier.arive`", "mean `mbarrier.arrive`?"},
        {"wgmma", "unknown-instruction", "goes on with .mma_async, .fence,"},
        {"bra.uni", "control flow", "`if`, `while`"},
        {"ret", "control flow", "\"jump\": \"return\""},
        {"", "unknown-instruction at 1", "expected an opcode"},
        {"@p add.s32", "unknown-instruction at 1", "goes in `pred`"},
        {"ld.globl.b32", "bad-modifier at 3", "did you mean `.global`? It can be .weak,"},
        {"add.s8", "has no modifier `.s8`", "it can be .u16, .u32,"},
        {"st.weak.async.b32", "bad-modifier at 8", "the instruction `st.async`"},
        {"ld.relaxed.global.b32", "lacks a modifier", "| add .cta, .cluster, .gpu or .sys"},
        {"mul.s32", "lacks a modifier", "| add .hi, .lo or .wide"},
        {"ldmatrix.x4.b16", "lacks modifiers", "add .sync; and .aligned; and .m8n8"},
        {"add.ftz.f64", "at 8: in `add`, `.f64` does not go with `.ftz`", "or leave `.ftz` out"},
        {"ld.global.shared.b32", "at 10: in `ld`, `.shared` does not go with `.global`", "leave"},
        {"add.rn.rn.f32", "bad-modifier at 7", "once too often"},
        {"mul.u32.lo", "out of order", "`mul.lo.u32`"},
        {"cp.async.ca.global.shared", "bad-modifier at 12", "`cp.async.ca.shared.global`"},
        {"ld..b32", "bad-modifier at 3", "expected a modifier"},
        {"ld.global.b32 %0, [%1];", "bad-modifier at 15", "go in `args`"},
        {"exit;\" :: ); asm(\"trap", "bad-modifier at 5", "must end here"},
        {"add.s32\xc2\xa0", "bad-modifier at 8", "in ASCII"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct diags *diags = diags_new(scratch());
        assert_null(isa_resolve(cases[i][0], place_of(nullptr), diags));
        assert_contains(only_report(diags), cases[i][1]);
        assert_contains(only_report(diags), cases[i][2]);
    }
}

static void endless_opcodes_and_faults_are_cut_short(void **) {
    struct diags *diags = diags_new(scratch());
    assert_null(isa_resolve(format("ld%s", repeat(".v2", 30)), place_of(nullptr), diags));
    assert_contains(only_report(diags), "never has this many modifiers");
    diags = diags_new(scratch());
    assert_null(isa_resolve(repeat("x", 100000), place_of(nullptr), diags));
    assert_contains(only_report(diags), "too long");
    diags = diags_new(scratch());
    diags->errors = LIMIT_DIAGNOSTICS;
    assert_null(isa_resolve("ld.globl.b32", place_of(nullptr), diags));
    assert_null(diags->list.items[0]->help);
}

static const char *footprint(const char *opcode, size_t signature, size_t operand) {
    static const char *const spaces[] = {"none",  "generic", "global", "shared", "cluster",
                                         "local", "const",   "param",  "tmem"};
    static const char *const accesses[] = {"-", "r", "w", "rw"};
    const struct isa_operand *spec = &resolve(opcode)->signatures[signature].operands[operand];
    struct isa_address at = spec->shape == ISA_BRACKET ? spec->members[0].address : spec->address;
    return format("%s %s bytes=%u align=%u lanes=%u size@%u%s", spaces[at.space],
                  accesses[at.access], at.bytes, at.alignment, at.lanes, at.size_operand,
                  at.takes_offset ? " +offset" : "");
}

static void addresses_have_their_footprints(void **) {
    static const struct {
        const char *opcode;
        size_t signature;
        size_t operand;
        const char *footprint;
    } cases[] = {
        {"ld.global.v4.f32", 0, 1, "global r bytes=16 align=16 lanes=0 size@0 +offset"},
        {"st.u8", 0, 0, "generic w bytes=1 align=1 lanes=0 size@0 +offset"},
        {"atom.shared::cluster.cas.b64", 0, 1, "cluster rw bytes=8 align=8 lanes=0 size@0 +offset"},
        {"red.global.add.noftz.v8.bf16", 0, 0,
         "global rw bytes=16 align=16 lanes=0 size@0 +offset"},
        {"prefetch.local.L2", 0, 0, "local - bytes=0 align=1 lanes=0 size@0 +offset"},
        {"ldmatrix.sync.aligned.m8n8.x2.shared.b16", 0, 1,
         "shared r bytes=16 align=16 lanes=16 size@0 +offset"},
        {"cp.async.ca.shared.global", 0, 1, "global r bytes=0 align=4 lanes=0 size@3 +offset"},
        {"cp.async.ca.shared.global", 1, 0, "shared w bytes=0 align=4 lanes=0 size@3 +offset"},
        {"cp.async.cg.shared.global", 1, 1, "global r bytes=0 align=16 lanes=0 size@4 +offset"},
        {"cp.reduce.async.bulk.global.shared::cta.bulk_group.add.f32", 0, 0,
         "global rw bytes=0 align=16 lanes=0 size@3 +offset"},
        {"cp.async.bulk.tensor.2d.global.shared::cta.bulk_group", 0, 0,
         "generic r bytes=128 align=64 lanes=0 size@0"},
        {"cp.async.bulk.tensor.2d.global.shared::cta.bulk_group", 0, 1,
         "shared r bytes=0 align=128 lanes=0 size@0 +offset"},
        {"mbarrier.init.shared.b64", 0, 0, "shared w bytes=8 align=8 lanes=0 size@0 +offset"},
        {"wmma.load.a.sync.aligned.row.m16n16k16.f16", 0, 1,
         "generic r bytes=0 align=32 lanes=0 size@0 +offset"},
        {"tcgen05.st.sync.aligned.32x32b.x1.b32", 0, 0, "tmem w bytes=0 align=1 lanes=0 size@0"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(footprint(cases[i].opcode, cases[i].signature, cases[i].operand),
                            cases[i].footprint);
    struct isa_address source =
        resolve("cp.async.ca.shared.global")->signatures[2].operands[1].address;
    assert_int_equal(source.alignment_operand, 3);
    assert_int_equal(source.unless_operand, 4);
}

static void accumulators_are_busy_until_a_wait(void **) {
    const struct isa_operand *d =
        resolve("wgmma.mma_async.sync.aligned.m64n24k16.f32.f16.f16")->signatures[0].operands;
    assert_int_equal(d->member_count, 12);
    assert_int_equal(d->members[11].role, ISA_READ_WRITE);
    assert_true(d->members[11].flags & ISA_ASYNC);
    assert_int_equal(resolve("wgmma.fence.sync.aligned")->flags, ISA_ORDERS_ASYNC);
    assert_int_equal(resolve("tcgen05.wait::ld.sync.aligned")->flags,
                     ISA_ORDERS_ASYNC | ISA_ENDS_ASYNC);
}

static const char *target_report(const char *supported, target_set targets) {
    struct diags *diags = diags_new(scratch());
    assert_false(
        isa_check_targets("op", isa_parse_targets(supported), targets, place_of(nullptr), diags));
    return only_report(diags);
}

static void needs_target_says_what_would_work(void **) {
    assert_contains(target_report("80", TARGET_BIT(TARGET_75) | TARGET_BIT(TARGET_90)),
                    "`op` needs sm_80 or later, not sm_75 | sm_75 GPUs are too old");
    assert_contains(target_report("90a", TARGET_BIT(TARGET_90)), "| use sm_90a:");
    assert_contains(target_report("100f,110f", TARGET_BIT(TARGET_103)),
                    "| use sm_103f or sm_103a:");
    assert_contains(target_report("100f,110f", TARGET_BIT(TARGET_121a)),
                    "| the sm_120 family of GPUs lacks it");
    assert_contains(target_report("100a,110a", TARGET_BIT(TARGET_103a)), "| sm_103 GPUs lack it");
}

static void constants_and_selectors_are_checked(void **) {
    const struct isa_instruction *copy = resolve("cp.async.ca.shared.global");
    struct diags *diags = diags_new(scratch());
    assert_true(
        isa_check_constant(copy, &copy->signatures[0].operands[2], 8, place_of(nullptr), diags));
    assert_false(
        isa_check_constant(copy, &copy->signatures[0].operands[2], 12, place_of(nullptr), diags));
    assert_contains(only_report(diags), "bad-size at 0: operand `cp_size` of "
                                        "`cp.async.ca.shared.global` must be 4, 8 or 16, not 12");

    const struct isa_instruction *bulk = resolve("cp.async.bulk.prefetch.L2.global");
    diags = diags_new(scratch());
    assert_true(
        isa_check_constant(bulk, &bulk->signatures[0].operands[1], 20, place_of(nullptr), diags));
    assert_contains(only_report(diags), "a multiple of 16");
    assert_int_equal(diags->errors, 0);

    const struct isa_operand *a = &resolve("vadd4.u32.u32.u32")->signatures[0].operands[1];
    diags = diags_new(scratch());
    assert_true(isa_check_selector(a, "b7310", place_of(nullptr), diags));
    assert_true(isa_check_selector(a, nullptr, place_of(nullptr), diags));
    assert_false(isa_check_selector(a, "b3210;", place_of(nullptr), diags));
    assert_false(isa_check_selector(a, "-", place_of(nullptr), diags));
    assert_contains(only_report(diags), "must be b[0-7][0-7][0-7][0-7]");
}

static void special_registers_are_found(void **) {
    struct diags *diags = diags_new(scratch());
    assert_int_equal(isa_find_special("%clusterid.z", place_of(nullptr), diags)->targets,
                     TARGETS_FROM(TARGET_90));
    assert_int_equal(isa_find_special("%pm7_64", place_of(nullptr), diags)->type.bits, 64);
    assert_null(isa_find_special("%clock46", place_of(nullptr), diags));
    assert_contains(only_report(diags), "did you mean `%clock64`?");
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(modifiers_come_in_any_order),
        cmocka_unit_test(wrong_opcodes_are_explained),
        cmocka_unit_test(endless_opcodes_and_faults_are_cut_short),
        cmocka_unit_test(addresses_have_their_footprints),
        cmocka_unit_test(accumulators_are_busy_until_a_wait),
        cmocka_unit_test(needs_target_says_what_would_work),
        cmocka_unit_test(constants_and_selectors_are_checked),
        cmocka_unit_test(special_registers_are_found),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
