/* The front's reading of workers' messages. */
#include <string.h>

#include "server/ipc/messages.h"
#include "server/worker/compile_unit.h"
#include "tests/support/scratch.h"

static struct slice encode_plan(double check_ms) {
    struct plan plan = {.status = 200,
                        .head = {"{head", 5},
                        .cacheable = true,
                        .check_ms = check_ms,
                        .target_count = 2,
                        .targets = {TARGET_90a, TARGET_75},
                        .unit = {"unit", 4}};
    return wire_encode_in(scratch(), plan_codec, &plan);
}

static void a_message_reads_back(void **) {
    struct plan read = {};
    assert_true(wire_decode(nullptr, plan_codec, encode_plan(0.5), &read));
    assert_int_equal(read.status, 200);
    assert_true(read.cacheable && !read.with_cubins && read.check_ms == 0.5);
    assert_int_equal(read.targets[1], TARGET_75);
    assert_int_equal(read.unit.size, 4);
    assert_memory_equal(read.unit.bytes, "unit", 4);
}

static void a_value_out_of_range_is_refused(void **) {
    struct plan read = {};
    assert_false(wire_decode(nullptr, plan_codec, encode_plan(-1), &read));
    struct slice bytes = encode_plan(1);
    memset((void *)bytes.bytes, 0xff, sizeof read.status);
    assert_false(wire_decode(nullptr, plan_codec, bytes, &read));
}

/* Each damaged copy has an allocation of its own size, so that a sanitizer sees any read past it.
 */
static void a_damaged_message_is_never_read_past_its_end(void **) {
    message_vec messages = {};
    VEC_PUSH(scratch(), &messages, (struct compiler_message){.text = "text", .help = "help"});
    struct slice whole = wire_encode_in(scratch(), message_vec_codec, &messages);
    for (size_t at = 0; at < whole.size; at++) {
        assert_false(wire_decode(scratch(), message_vec_codec,
                                 (struct slice){arena_copy(scratch(), whole.bytes, at), at},
                                 &messages));
        char *copy = arena_copy(scratch(), whole.bytes, whole.size);
        copy[at] = (char)~copy[at];
        if (wire_decode(scratch(), message_vec_codec, (struct slice){copy, whole.size},
                        &messages)) {
            assert_int_equal(messages.count, 1);
            assert_int_equal(strlen(messages.items[0].text), strlen("text"));
        }
    }
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_message_reads_back),
        cmocka_unit_test(a_value_out_of_range_is_refused),
        cmocka_unit_test(a_damaged_message_is_never_read_past_its_end),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
