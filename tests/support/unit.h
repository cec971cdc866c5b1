/* cmocka, with the headers that it wants before it, and an arena for each test. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "core/base/arena.h"

static inline struct arena *test_arena_new() {
    return arena_new((size_t)4 << 30);
}

static inline int test_arena_setup(void **state) {
    *state = test_arena_new();
    return *state ? 0 : -1;
}

static inline int test_arena_teardown(void **state) {
    arena_free(*state);
    return 0;
}

/* The test finds its arena in *state. */
#define ARENA_TEST(test) \
    cmocka_unit_test_setup_teardown(test, test_arena_setup, test_arena_teardown)
