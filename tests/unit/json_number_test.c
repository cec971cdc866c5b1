/* Floats in an answer, against the C library's. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "protocol/json_number.h"
#include "tests/support/unit.h"

static const char *written(struct arena *arena, struct value value) {
    struct buf out = {.arena = arena};
    json_write_number(&out, value);
    return buf_text(&out);
}

static void assert_exact_and_shortest(struct arena *arena, double real) {
    struct value value = value_from_real(DTYPE_FLOAT64, real);
    const char *text = written(arena, value);
    const char *shortest = value_text(arena, value);
    if (strtod(text, nullptr) != real ||
        (!strchr(shortest, 'e') && strlen(text) > strlen(shortest)))
        fail_msg("%s is written as %s", shortest, text);
}

static void floats_read_back_from_the_fewest_digits(void **state) {
    enum { SAMPLES = 20000, LEAST_POWER = -20, MOST_POWER = 56 };
    unsigned short seed[3] = {};
    for (int i = 0; i < SAMPLES; i++) {
        int power = LEAST_POWER + i % (MOST_POWER - LEAST_POWER);
        double real = ldexp(erand48(seed) + erand48(seed) * 0x1p-48 - 0.5, power);
        assert_exact_and_shortest(*state, real);
        assert_exact_and_shortest(*state, (float)real);
    }
    for (int power = LEAST_POWER; power < MOST_POWER; power++) {
        const double edges[] = {ldexp(1, power), pow(10, power)};
        for (size_t i = 0; i < COUNT_OF(edges); i++) {
            assert_exact_and_shortest(*state, edges[i]);
            assert_exact_and_shortest(*state, nextafter(edges[i], 0));
            assert_exact_and_shortest(*state, nextafter(edges[i], INFINITY));
        }
    }
}

static void a_whole_float_keeps_its_point(void **state) {
    assert_string_equal(written(*state, value_from_real(DTYPE_FLOAT32, -0.0)), "-0.0");
    assert_string_equal(written(*state, value_from_real(DTYPE_FLOAT64, 1e14)), "100000000000000.0");
    assert_string_equal(written(*state, value_from_real(DTYPE_FLOAT64, 1e15)), "1e+15");
}

int main() {
    const struct CMUnitTest tests[] = {ARENA_TEST(floats_read_back_from_the_fewest_digits),
                                       ARENA_TEST(a_whole_float_keeps_its_point)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
