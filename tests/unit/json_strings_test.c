/* Bodies with long strings parse to what jansson alone makes of them. */
#include <string.h>

#include "core/base/text.h"
#include "protocol/body.h"
#include "tests/support/scratch.h"
#include "tests/support/unit.h"

static const char *spelled(const char *pattern) {
    const char *text = text_replace(scratch(), pattern, "'", "\"");
    return text_replace(scratch(), text_replace(scratch(), text, "A", repeat("a+/", 2000)), "B",
                        repeat("b", 5000));
}

static void trees_are_the_same(void **state) {
    static const char *const patterns[] = {
        "{'x':'A'}",
        "{'z': ['', 'y', {'': '', 'k': 'A'}, 'B'], 'a':  'B', 'b': '', 'c': {'d':'A'}, 'e': 'f'}",
        "{'A': 'B', 'B': 'A'}",
        "{'q\\':': 'A\\n', 'r': '\\\\', 's': 'B', 't': 'A\xc3\xa9', 'u': ':\\'A', 'v': 'A'}",
        "'A'",
    };
    for (size_t i = 0; i < COUNT_OF(patterns); i++) {
        const char *text = spelled(patterns[i]);
        json_t *tree = body_parse(text, strlen(text), diags_new(*state));
        assert_true(json_equal(tree, keep(json_loads(text, JSON_DECODE_ANY, nullptr))));
    }
}

static void faults_keep_their_places(void **state) {
    static const struct {
        const char *pattern;
        unsigned column;
    } faults[] = {{"{'x':'A' 'y':1}", 6009},
                  {"{'x':'A','x':'B'}", 6009},
                  {"{'x':'A\t'}", 6007},
                  {"{'x':'A\xff'}", 6007},
                  {"{'x':'A','y':'B", 11014}};
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        const char *text = spelled(faults[i].pattern);
        struct diags *diags = diags_new(*state);
        assert_null(body_parse(text, strlen(text), diags));
        assert_int_equal(diags->list.items[0]->column, faults[i].column);
    }
}

int main() {
    const struct CMUnitTest tests[] = {ARENA_TEST(trees_are_the_same),
                                       ARENA_TEST(faults_keep_their_places)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
