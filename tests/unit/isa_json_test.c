/* The answers to GET /instructions and GET /instructions/NAME. */
#include <string.h>

#include "protocol/instructions.h"
#include "tests/support/client.h"

static json_t *describe(const char *name) {
    return keep(instructions_describe(name, diags_new(scratch())));
}

static void every_listed_instruction_is_described(void **) {
    json_t *list = keep(instructions_list(scratch()));
    assert_string_equal(text_at(list, "instructions/0/syntax/1"), "add .sat .s32 d, a, b");
    assert_string_equal(text_at(list, "special_registers/0/name"), "%tid.x");
    size_t index;
    json_t *entry;
    json_array_foreach (at(list, "instructions"), index, entry)
        assert_non_null(at(describe(text_at(entry, "name")), "forms/0/targets/0"));
}

static void a_form_has_modifiers_operands_and_targets(void **) {
    json_t *form = at(describe("ldu"), "forms/0");
    assert_true(json_equal(
        at(form, "modifiers/0"),
        json("{'name': 'space', 'optional': true, 'choices': ['global'], 'targets': {}}")));
    assert_true(
        json_equal(at(form, "rules"), json("[{'when': '.vec', 'needs': 'vec * type <= 128'}]")));
    assert_true(json_equal(
        at(form, "operands/1"),
        json("{'name': 'a', 'kind': 'address', 'access': 'read', 'space': 'space', 'takes_offset': "
             "true, 'bytes': 'vec * type / 8', 'alignment': 'vec * type / 8'}")));
    assert_string_equal(text_at(describe("fence"), "forms/0/modifiers/1/targets/cluster/0"),
                        "sm_90");
}

static void a_family_is_described_whole(void **) {
    json_t *family = describe("wgmma");
    assert_true(json_equal(at(family, "targets"), json("['sm_90a']")));
    assert_string_equal(text_at(family, "forms/0/name"), "wgmma.mma_async");
}

static void an_unknown_name_gets_a_suggestion(void **) {
    struct diags *diags = diags_new(scratch());
    assert_null(instructions_describe("ldmatrx", diags));
    assert_int_equal(diags->list.items[0]->code, DIAG_UNKNOWN_INSTRUCTION);
    assert_string_equal(diags->list.items[0]->help, "did you mean `ldmatrix`?");
    assert_null(instructions_describe("", diags));
    assert_null(instructions_describe("l", diags));
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_listed_instruction_is_described),
        cmocka_unit_test(a_form_has_modifiers_operands_and_targets),
        cmocka_unit_test(a_family_is_described_whole),
        cmocka_unit_test(an_unknown_name_gets_a_suggestion),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
