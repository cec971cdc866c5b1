/* Rules on instructions that take the checker, the renderer and the assembler together. */
#include "tests/support/client.h"

/* A kernel whose last statement, /kernel/body/3, is `statement`. */
static json_t *request(const char *target, const char *statement) {
    return json(format("{'target': '%s', 'kernel': {'name': 'k', 'params': [{'name': 'x', 'dtype': "
                       "'uint32', 'shape': [64]}], 'body': [{'var': 'h', 'dtype': 'uint16'}, "
                       "{'var': 'l', 'dtype': 'uint64'}, {'var': 'p', 'dtype': 'bool'}, %s]}}",
                       target, statement));
}

static void a_rule_left_to_the_assembler_comes_back_at_its_statement(void **state) {
    const char *replace = "{'ptx': 'tensormap.replace.tile.elemtype.b1024.b32', 'args': ['l', 13]}";
    assert_accepted(compile(*state, request("sm_100a", replace)));
    assert_rejected(compile(*state, request("sm_90a", replace)), 422, "compiler", "/kernel/body/3");
}

static json_t *remote_arrival(const char *state) {
    return request(
        "sm_90",
        format("{'ptx': 'mbarrier.arrive.shared::cluster.b64', 'args': ['%s', 'x[0]']}", state));
}

static void an_arrival_in_another_block_gives_no_state(void **state) {
    assert_accepted(compile(*state, remote_arrival("_")));
    assert_rejected(check(*state, remote_arrival("l")), 422, "bad-operand",
                    "/kernel/body/3/args/0");
}

static void a_guarded_sink_does_not_crash_the_assembler(void **state) {
    assert_accepted(compile(
        *state, request("sm_90", "{'ptx': 'setp.eq.u32', 'args': [{'pair': ['_', 'p']}, 'x[0]', "
                                 "'x[1]'], 'pred': 'x[2] > 0'}, {'set': 'x[0]', 'value': 'p'}")));
}

static void only_some_special_registers_are_read_in_part(void **state) {
    assert_accepted(
        compile(*state, request("sm_90", "{'ptx': 'mov.u16', 'args': ['h', '%tid.x']}")));
    assert_accepted(
        compile(*state, request("sm_90", "{'ptx': 'cvt.u64.u16', 'args': ['l', '%laneid']}")));
    assert_rejected(check(*state, request("sm_90", "{'ptx': 'mov.u16', 'args': ['h', '%laneid']}")),
                    422, "type-mismatch", "/kernel/body/3/args/1");
}

static void a_sampler_is_refused_since_it_would_be_read_as_the_coordinates(void **state) {
    const char *fetch = "{'ptx': 'tex.1d.v4.f16.s32', 'args': [['h', '_', '_', '_'], {'at': 'l', "
                        "'sampler': 'l', 'coords': [0]}]}";
    json_t *error = assert_rejected(check(*state, request("sm_90", fetch)), 422, "bad-operand",
                                    "/kernel/body/3/args/1");
    assert_contains(text_at(error, "message"), "takes no `sampler`");
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_rule_left_to_the_assembler_comes_back_at_its_statement),
        cmocka_unit_test(an_arrival_in_another_block_gives_no_state),
        cmocka_unit_test(a_guarded_sink_does_not_crash_the_assembler),
        cmocka_unit_test(only_some_special_registers_are_read_in_part),
        cmocka_unit_test(a_sampler_is_refused_since_it_would_be_read_as_the_coordinates),
    };
    return cmocka_run_group_tests(tests, daemon_setup, daemon_teardown);
}
