/* Canonical JSON and the script are two spellings of one program: each gives back both, and the
 * same source. */
#include <string.h>

#include "tests/support/client.h"
#include "tests/support/generate.h"
#include "tests/support/prepare.h"
#include "tests/support/unit.h"

static void assert_same(struct prepared first, struct prepared again) {
    assert_int_equal(again.diags->errors, 0);
    assert_string_equal(text_at(again.outputs, "script"), text_at(first.outputs, "script"));
    assert_true(json_equal(at(again.outputs, "kernel"), at(first.outputs, "kernel")));
    assert_string_equal(again.program.source, first.program.source);
}

static void assert_round_trips(struct arena *arena, struct prepared first) {
    if (first.diags->errors)
        assert_clean(first);
    assert_same(first, prepare_script(arena, text_at(first.outputs, "script")));
    assert_same(first, prepare_tree(arena, at(first.outputs, "kernel")));
}

static void random_kernels_round_trip(void **) {
    uint64_t seeds = generate_seed_count(240);
    uint64_t accepted = 0;
    for (uint64_t seed = 0; seed < seeds; seed++) {
        struct arena *arena = test_arena_new();
        struct prepared first =
            prepare_script(arena, generate_kernel(arena, (enum flavour)(seed % 3), seed));
        accepted += !first.diags->errors;
        if (!first.diags->errors)
            assert_round_trips(arena, first);
        arena_free(arena);
    }
    assert_true(accepted > seeds * 9 / 10);
}

static void random_text_round_trips(void **state) {
    static const char *const pieces[] = {"\"", "\"\"\"", "\\", "\n", "\r",       "\t",  "\x01",
                                         "#",  "}",      "a",  " ",  "\xc3\xa9", "\\n", "%"};
    uint64_t random = 0;
    for (int i = 0; i < 300; i++) {
        struct buf text = {.arena = *state};
        for (uint64_t count = generate_next(&random) % 6; count > 0; count--)
            buf_puts(&text, pieces[generate_next(&random) % COUNT_OF(pieces)]);
        json_t *kernel =
            json_pack("{sssss[{sss[{ss}]}]}", "name", "k", "prelude", buf_text(&text), "body",
                      "scope", buf_text(&text), "body", "print_text", buf_text(&text));
        struct prepared first = prepare_tree(*state, kernel);
        assert_round_trips(*state, first);
        assert_true(json_equal(at(first.outputs, "kernel"), kernel));
        json_decref(kernel);
    }
}

static const char everything[] =
    "kernel first(n: int32, A: float32[n, 4] align(32), map: tensormap, image: texture) grid(n, 2) "
    "block(64) cluster(1, 2) min_blocks(2) {\n"
    "    prelude \"\"\"\n"
    "namespace ns { __device__ void f(float *, int) {} }\n"
    "\"\"\"\n"
    "    let y: int64 = -(-n) - (1 - n) * 0x10\n"
    "    var p: bool\n"
    "    var w: uint32 = 1\n"
    "    local f: float32[4]\n"
    "    shared tile: uint8[128] align(128)\n"
    "    shared gate: uint64[]\n"
    "    @!p ptx shfl.sync.up.b32 pair(w, p), w, 1, 0, -1\n"
    "    @(n > 1) ptx mov.u32 w, %clusterid.x\n"
    "    ptx vadd.u32.u32.u32 w, select(w, b0), select(w, h1)\n"
    "    ptx tex.1d.v4.f32.s32 {f[0], f[1], f[2], f[3]}, [image, {n}]\n"
    "    ptx cp.async.bulk.tensor.1d.shared::cta.global.mbarrier::complete_tx::bytes tile, [map, "
    "{0}], gate\n"
    "    ptx mbarrier.arrive.shared.b64 _, gate\n"
    "    ptx fence.proxy.async\n"
    "    call ns::f(access(A, r), 2)\n"
    "    for i in range(1, 9, 2) bind(threadIdx.y) {\n"
    "        scope \"two words\" {\n"
    "            axis vi: 9 = i\n"
    "            reduce vk: 1 = 0\n"
    "            view one: [] = A[0, 0]\n"
    "            view part = A[(p ? 0 : 1) : n - 1, 0:4]\n"
    "            reads()\n"
    "            writes(one)\n"
    "            init {\n"
    "                one[] = 1e-3\n"
    "            }\n"
    "            print one\n"
    "        }\n"
    "    }\n"
    "    while true {\n"
    "        if p {\n"
    "            break\n"
    "        } else if n {\n"
    "            continue\n"
    "        } else {\n"
    "            return\n"
    "        }\n"
    "    }\n"
    "}\n"
    "\n"
    "kernel second() max_registers(32) {\n"
    "    print \"done\"\n"
    "}\n";

static void every_construct_round_trips(void **state) {
    struct prepared first = prepare_script(*state, everything);
    assert_round_trips(*state, first);
    assert_string_equal(text_at(first.outputs, "script"), everything);
}

static void line_ends_and_a_byte_order_mark_change_nothing(void **state) {
    static const char *const line_ends[] = {"\r\n", "\r", " \t# a comment\n\n"};
    const char *script = "kernel k(A: int32[4],\n B: int32[4])\nblock(4)\n{\nif A[0] >\n 1 {\nB[0] "
                         "= 1\n}\nelse {\nB[1] = 2;\n}\n}";
    struct prepared clean = assert_clean(prepare_script(*state, script));
    for (size_t i = 0; i < COUNT_OF(line_ends); i++) {
        struct buf saved = {.arena = *state};
        buf_puts(&saved, "\xef\xbb\xbf");
        for (const char *c = script; *c; c++)
            buf_append(&saved, *c == '\n' ? line_ends[i] : c,
                       *c == '\n' ? strlen(line_ends[i]) : 1);
        assert_same(clean, prepare_script(*state, buf_text(&saved)));
    }
}

static void no_word_is_reserved(void **state) {
    static const char *const words[] = {
        "let",    "if",      "else", "for",    "ptx",    "print", "scope", "init", "axis", "reads",
        "kernel", "prelude", "pair", "select", "unroll", "break", "true",  "min",  "addr"};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        const char *pattern =
            "{'name': 'W', 'params': [{'name': 'W', 'dtype': 'u32', 'shape': [1]}], 'body': ["
            "{'set': 'W[0]', 'value': true}, {'var': 'W', 'dtype': 'u32'}, {'if': 'W', 'then': []},"
            "{'set': 'W', 'value': 'W'}, {'scope': 'W', 'body': [{'set': 'W', 'value': 1}, "
            "{'print': 'W'}]},"
            "{'ptx': 'mov.b32', 'args': ['W', 'W'], 'pred': 'W'}]}";
        struct buf kernel = {.arena = *state};
        for (const char *c = pattern; *c; c++)
            buf_append(&kernel, *c == 'W' ? words[i] : c, *c == 'W' ? strlen(words[i]) : 1);
        assert_round_trips(*state, prepare_json(*state, buf_text(&kernel)));
    }
}

static void spellings_of_one_program_have_one_canonical_form(void **state) {
    assert_same(
        prepare_json(
            *state,
            "[{'body': [{'value': ' ((1))+2', 'dtype': 'f32', 'let': 'a'}, {'else': [], 'then': "
            "[], 'if': '7'},"
            "{'for': 'i', 'range': [5, 2], 'unroll': false, 'bind': ['threadIdx.x'], 'body': []}],"
            "'params': [], 'name': 'k'}]"),
        prepare_script(*state, "kernel k() { let a: float32 = 1 + 2; if 7 {}; for i in range(5, 2) "
                               "bind(threadIdx.x) {} }"));
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_kernels_round_trip),
        ARENA_TEST(random_text_round_trips),
        ARENA_TEST(every_construct_round_trips),
        ARENA_TEST(line_ends_and_a_byte_order_mark_change_nothing),
        ARENA_TEST(no_word_is_reserved),
        ARENA_TEST(spellings_of_one_program_have_one_canonical_form),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
