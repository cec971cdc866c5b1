/* The tree stays whole after any fault: kernels with words swapped, dropped or repeated at random
 * go through every stage, and end in either source or an error. */
#include <ctype.h>
#include <string.h>

#include "tests/support/generate.h"
#include "tests/support/prepare.h"
#include "tests/support/unit.h"

static const char *const strangers[] = {
    "nope",
    "_",
    "0",
    "-1",
    "4294967296",
    "0xffffffffffffffff",
    "1e40",
    "1.5",
    "A",
    "&A",
    "true",
    "%clock",
    "{}",
    "[n]",
    "n",
    "{",
    "}",
    "(",
    ")",
    "\n",
    ":",
    "texture",
    "tensormap",
    "uint128",
    "bool",
    "addr(A, 4)",
    "unroll",
    "print",
    "return",
    "reads(A)",
    "1/0",
    "laneid",
    "\"",
    "shared_address",
    "threadIdx.y",
    "init {",
    "uint128(1)",
    "pair(word, word)",
    "call f(A, n)\n",
    "print A\n",
};

static string_vec words_of(struct arena *arena, const char *text) {
    string_vec words = {};
    while (*text) {
        size_t length = 1;
        while (isalnum((unsigned char)*text) &&
               (isalnum((unsigned char)text[length]) || strchr("._", text[length])) && text[length])
            length++;
        VEC_PUSH(arena, &words, arena_strndup(arena, text, length));
        text += length;
    }
    return words;
}

static const char *damaged(struct arena *arena, const char *script, uint64_t random) {
    string_vec words = words_of(arena, script);
    for (uint64_t blows = 1 + generate_next(&random) % 4; blows > 0 && words.count;) {
        const char **word = &words.items[generate_next(&random) % words.count];
        uint64_t choice = generate_next(&random);
        if (!isalnum((unsigned char)**word) && choice % 16)
            continue;
        *word = choice % 3 ? strangers[choice / 3 % COUNT_OF(strangers)]
                           : words.items[choice / 3 % words.count];
        blows--;
    }
    struct buf text = {.arena = arena};
    VEC_EACH (word, &words)
        buf_puts(&text, *word);
    return buf_text(&text);
}

static void damaged_kernels_get_source_or_an_error(void **) {
    uint64_t seeds = generate_seed_count(900);
    uint64_t refused = 0;
    for (uint64_t seed = 0; seed < seeds; seed++) {
        struct arena *arena = test_arena_new();
        const char *script =
            damaged(arena, generate_kernel(arena, (enum flavour)(seed % 3), seed), seed);
        struct prepared prepared = prepare_script(arena, script);
        if ((prepared.diags->errors > 0) == (prepared.program.source != nullptr))
            fail_generated(seed, script, "it has both source and an error, or neither");
        refused += prepared.diags->errors > 0;
        arena_free(arena);
    }
    assert_in_range(refused, seeds / 2, seeds - 1);
}

int main() {
    const struct CMUnitTest tests[] = {cmocka_unit_test(damaged_kernels_get_source_or_an_error)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
