/* Each fault of a kernel gets its code, its place and its advice, and causes no other. */
#include <string.h>

#include "tests/support/prepare.h"
#include "tests/support/unit.h"

/* In `text`, a backquote marks where the diagnostic must point. */
struct fault {
    const char *text;
    const char *code;
    const char *words; /* of the message or the help, or nullptr */
};

static void assert_only(const struct prepared *prepared, const char *text, const char *code,
                        const char *words) {
    const struct diags *diags = prepared->diags;
    if (diags->list.count != 1)
        fail_msg("%s: %zu diagnostics; the last: %s", text, diags->list.count,
                 diags->list.count ? diags->list.items[diags->list.count - 1]->message : "none");
    const struct diag *diag = diags->list.items[0];
    const char *said =
        arena_printf(diags->arena, "%s %s", diag->message, diag->help ? diag->help : "");
    if (strcmp(diag_code_name(diag->code), code) != 0 || (words && !strstr(said, words)))
        fail_msg("%s: %s: %s", text, diag_code_name(diag->code), said);
}

static void check_faults(struct arena *arena,
                         struct prepared (*prepare)(struct arena *, const char *),
                         unsigned first_line, const struct fault *faults, size_t count) {
    for (const struct fault *fault = faults; fault < faults + count; fault++) {
        const char *mark = strchr(fault->text, '`');
        struct place wanted = {.line = first_line, .column = 1};
        for (const char *c = fault->text; c < mark; c++)
            wanted = *c == '\n' ? (struct place){.line = wanted.line + 1, .column = 1}
                                : (struct place){.line = wanted.line, .column = wanted.column + 1};
        struct prepared prepared = prepare(
            arena, arena_printf(arena, "%.*s%s", (int)(mark - fault->text), fault->text, mark + 1));
        assert_only(&prepared, fault->text, fault->code, fault->words);
        const struct diag *diag = prepared.diags->list.items[0];
        if (diag->line != wanted.line || diag->column != wanted.column)
            fail_msg("%s: reported at %u:%u", fault->text, diag->line, diag->column);
    }
}

#define CHECK_BODIES(state, faults) \
    check_faults(*(state), prepare_body, 2, faults, COUNT_OF(faults))

static void expressions(void **state) {
    static const struct fault faults[] = {
        {"B[0] = 1 + `* 2", "syntax", "expected a value"},
        {"B[0] = n `// 2", "syntax", "floordiv"},
        {"B[0] = n `** 2", "syntax", "pow"},
        {"B[0] = A[1]`[2]", "syntax", "A[i, j]"},
        {"B[0] = n `\xe2\x88\x92 1", "syntax", "ASCII"},
        {"B[0] = `08", "syntax", "octal"},
        {"print `\"a \\\" b", "syntax", "found `\"a \\\" b`"},
        {"B[0] = `12abc", "syntax", nullptr},
        {"B[0] = `0f3F800000", "syntax", "bitcast(float32, 0x3F800000)"},
        {"B[0] = `18446744073709551616", "type-mismatch", "too large"},
        {"B[0] = x * `1e300", "type-mismatch", "float64(1e300)"},
        {"B[0] = `threadidx.x", "unknown-name", "threadIdx.x"},
        {"let threadIdx = 1; B[0] = `threadIdx.x", "unknown-name", "declared by this kernel"},
        {"if n { let y = 1 }\nB[0] = `y", "unknown-name", nullptr},
        {"B[0] = `float(n)", "unknown-name", "float32"},
        {"B[0] = `sqrtf(x)", "unknown-name", "sqrt"},
        {"B[0] = `min(n)", "type-mismatch", "2 arguments"},
        {"B[0] = `x % 2", "type-mismatch", "integers"},
        {"B[0] = `A + 1", "type-mismatch", "no pointer arithmetic"},
        {"B[0] = `A[1]", "type-mismatch", "2 indices"},
        {"B[`x] = 0", "type-mismatch", "an index"},
        {"B[0] = `n[0]", "type-mismatch", "shape"},
        {"B[0] = B[`0:4]", "syntax", "views and regions"},
        {"B[0] = bitcast(int64, `x)", "type-mismatch", "64 bits"},
        {"B[0] = shared_address(`A)", "address-space", "global"},
        {"B[0] = `%clock", "bad-operand", "mov"},
        {"let p = n ? A : `W", "type-mismatch", nullptr},
        {"let p = &`n", "type-mismatch", "element"},
    };
    CHECK_BODIES(state, faults);
}

static void statements(void **state) {
    static const struct fault faults[] = {
        {"let y = 1; `y = 2", "type-mismatch", "var"},
        {"let y = n; let z = y; `z = 2", "type-mismatch", "var"},
        {"for i in range(4) { `i = 2 }", "type-mismatch", nullptr},
        {"`A = 0", "type-mismatch", "index it"},
        {"let `_ = 1", "syntax", "sink"},
        {"var v: `float\nv = v + 1", "unknown-name", "float32"},
        {"var v: `texture", "type-mismatch", "parameter"},
        {"let y = (1 `2)\nB[0] = y", "syntax", nullptr},
        {"`lett y = 1", "syntax", "let"},
        {"var v: int32; v `+= 1", "syntax", "x = x + 1"},
        {"`break", "syntax", "outside any loop"},
        {"for i in range(0, 4, `0) {}", "type-mismatch", "step"},
        {"for i in range(`n) unroll {}", "type-mismatch", "constant"},
        {"for i in range(`1 / 0) unroll {}", "type-mismatch", "divides by zero"},
        {"local t: int32[`n]", "type-mismatch", "constant"},
        {"`local t: int32[0]", "bad-size", "at least one"},
        {"`local t: int32[200000]", "bad-size", "512 KiB"},
        {"shared t: int32[4] align(`24)", "bad-size", "power of two"},
        {"shared `t: int32[60000]", "bad-size", "240000"},
        {"print `&A[0, 0]", "type-mismatch", nullptr},
        {"call f(access(A, `x))", "syntax", "r, w or rw"},
    };
    CHECK_BODIES(state, faults);
}

static void addresses(void **state) {
    static const struct fault faults[] = {
        {"ptx st.global.b32 addr(W, `1.5), u", "offset-not-integer", nullptr},
        {"ptx st.global.b32 addr(W, `n), u", "offset-not-constant", "unroll"},
        {"ptx st.global.b32 addr(raw, `2147483648), u", "offset-range", nullptr},
        {"ptx st.global.b32 addr(raw, `65536 * 65536), u", "offset-range", "overflows"},
        {"for i in range(2) unroll { ptx st.global.b32 addr(raw, `i * 4294967296), u }",
         "offset-range", "4294967296"},
        {"ptx st.global.b32 addr(`addr(W, 4), 4), u", "offset-nested", nullptr},
        {"ptx st.global.b32 W, `addr(W, 4)", "offset-unsupported", "register"},
        {"ptx st.global.b64 W, uint64(`addr(W, 4))", "offset-unsupported", nullptr},
        {"call f(`addr(W, 4))", "offset-unconsumed", nullptr},
        {"ptx st.shared.b32 `W, u", "address-space", ".global"},
        {"ptx st.shared.b32 `n, u", "address-space", "uint32"},
        {"ptx st.global.b32 `W[0], u", "address-space", "&W["},
        {"ptx st.global.b32 `W, 4, u", "operand-count", "addr(W, 4)"},
        {"ptx st.global.f32 W, `n", "type-mismatch", "never converted"},
        {"ptx st.global.u8 W, `300", "type-mismatch", "does not fit"},
        {"ptx st.global.f32 W, `16777217", "type-mismatch", "does not fit"},
        {"ptx ld.global.b32 `W[0], W", "bad-operand", "local buffer"},
        {"let y = u; ptx ld.global.b32 `y, W", "bad-operand", "var"},
    };
    CHECK_BODIES(state, faults);
}

static void scopes(void **state) {
    static const struct fault faults[] = {
        {"scope s { view v = `A[8, 0:16] }", "out-of-bounds", "dimension 0"},
        {"scope s { view v = `A[0, -1:3] }", "out-of-bounds", "before"},
        {"scope s { view v = `B[1 : n + 1] }", "out-of-bounds", nullptr},
        {"for i in range(3) { scope s { view v = `A[0, i * 8 : i * 8 + 8] } }", "out-of-bounds",
         nullptr},
        {"scope s { view v = A[0, 0:8]; view w = `v[4:12] }", "out-of-bounds", "`v`"},
        {"scope s { view v: [`8] = A[0, 0:16]; v[0] = 1 }", "type-mismatch", "[16]"},
        {"scope s { view v: [`4, 2] = A[0:2, 0:4] }", "type-mismatch", "[2, 4]"},
        {"scope s { view v = `A[0:2] }", "type-mismatch", "2 indices"},
        {"scope s { axis i: 4 = 0; axis `i: 4 = 1 }", "duplicate-name", nullptr},
        {"scope s { axis i: 4 = `x }", "type-mismatch", nullptr},
        {"for j in range(5) { scope s { axis i: 4 = `j } }", "out-of-bounds", "extent"},
        {"scope s { reads(`n + 1); B[0] = A[0, 0] }", "syntax", "a region is"},
        {"scope s { reads(A[0, `5:2]) }", "syntax", "ends before"},
        {"scope s { reads(); B[0] = `A[0, 0] }", "undeclared-access", "not among"},
        {"scope s { writes(B[0:n]); for i in range(n) { `B[i + 1] = 0 } }", "undeclared-access",
         "outside"},
        {"scope s { reads(W[0:4], W[8:12]); for i in range(12) { B[0] = `W[i] } }",
         "undeclared-access", nullptr},
        {"scope s { writes(W[0:32]); `W[threadIdx.x + 1] = 0 }", "undeclared-access", nullptr},
        {"scope s { writes(W[0:3]); ptx st.global.v2.b32 `addr(W, 8), {u, u} }",
         "undeclared-access", nullptr},
        {"scope s { writes(A[0, 0:4]); scope t { view v = A[0, 0:8]; `v[4] = 0 } }",
         "undeclared-access", nullptr},
    };
    CHECK_BODIES(state, faults);
}

static void what_is_not_proved_is_not_reported(void **state) {
    static const char *const bodies[] = {
        "scope s { writes(B[0:4]); for i in range(n) { B[i] = 0 } }",
        "scope s { writes(W[0:4]); for i in range(8) { if x > 0.5 { W[i] = 0 } } }",
        "scope s { writes(W[0:4]); for i in range(8) { if i < n { W[i] = 0 } } }",
        "scope s { writes(W[0:4]); for i in range(8) { W[i] = 0; if B[i] { break } } }",
        "scope s { writes(W[0:4]); for i in range(8) { if i >= 4 { continue }; W[i] = 0 } }",
        "scope s { writes(W[0:4]); W[B[threadIdx.x]] = 0 }",
        "scope s { writes(W[0:4], W[4:8]); for i in range(8) { W[i] = 0 } }",
        "if threadIdx.x < 4 { scope s { writes(W[0:4]); W[threadIdx.x] = 0 } }",
        "scope s { reads(); writes(); local t: int32[2]; t[0] = 1; t[1] = t[0] }",
        "scope s { reduce r: 4 = 0; reads(); init { W[0] = 0 }; W[0] = W[0] + 1 }",
        "for i in range(3) { if i < 2 { scope s { view v = A[0, i * 8 : i * 8 + 8] } } }",
        "for i in range(n / 4) { scope s { view v: [4] = B[i * 4 : (i + 1) * 4] } }",
        "for i in range(2) unroll { if i { ptx st.global.b32 addr(W, 8 / i), u } }",
    };
    for (size_t i = 0; i < COUNT_OF(bodies); i++)
        assert_clean(prepare_body(*state, bodies[i]));
}

static void launches(void **state) {
    static const struct fault faults[] = {
        {"kernel k(a: int32, `a: int32) {}", "duplicate-name", nullptr},
        {"kernel k() {}\nkernel `k() {}", "duplicate-name", nullptr},
        {"kernel k(a: int32[4], b: int32[`a[0]]) {}", "type-mismatch", "scalar parameters"},
        {"kernel k() block(`1025) {}", "bad-launch", "1024"},
        {"kernel k() block`(64, 32) {}", "bad-launch", "2048"},
        {"kernel k() grid(1, `65536) {}", "bad-launch", "65535"},
        {"kernel k() grid(`3) cluster(2) {}", "bad-launch", "multiple"},
        {"kernel k() min_blocks(`2) {}", "bad-launch", "block"},
        {"kernel k() { for i in range(4) bind(`threadIdx.w) {} }", "unknown-name", "threadIdx.x"},
        {"kernel k() { for i in range(4) bind(threadIdx.x) { for j in range(4) bind(`threadIdx.x) "
         "{} } }",
         "bad-launch", "twice"},
        {"kernel k() { for i in range(4) bind(blockIdx.x, `blockIdx.x) split(2) {} }", "bad-launch",
         "twice"},
        {"kernel k() { for i in range(4) bind`(blockIdx.x, threadIdx.x) {} }", "bad-launch",
         "split"},
        {"kernel k() { for i in range(2000) bind`(threadIdx.x) {} }", "bad-launch", "split"},
        {"kernel k(n: int32) { for i in range(n) bind`(threadIdx.x) {} }", "bad-launch", "split"},
        {"kernel k(a: int32[1]) { for i in range(a[0]) bind`(blockIdx.x) {} }", "bad-launch",
         "grid"},
        {"kernel k() block(32) { for i in range(99) bind(blockIdx.x, threadIdx.x) split(`64) {} }",
         "bad-launch", "32"},
        {"kernel k() { for i in range(4) bind(threadIdx.x) { `break } }", "syntax", "continue"},
        {"kernel k() {\n  let y = 1\n`", "syntax", "`}`"},
        {"`", "syntax", "`kernel`"},
    };
    check_faults(*state, prepare_script, 1, faults, COUNT_OF(faults));
}

static void json_faults_point_at_their_field(void **state) {
    static const struct {
        const char *statement;
        const char *code;
        const char *pointer;
        const char *words;
    } faults[] = {
        {"3", "bad-request", "", "a statement"},
        {"{'lett': 'a', 'value': 1}", "bad-request", "", "`let`"},
        {"{'let': 'a'}", "bad-request", "", "`value`"},
        {"{'let': 'a', 'value': 1, 'dtyp': 'int8'}", "bad-request", "/dtyp", "`dtype`"},
        {"{'let': 'a', 'value': null}", "bad-request", "/value", "null"},
        {"{'let': 'a b', 'value': 1}", "syntax", "/let", nullptr},
        {"{'let': 'a', 'value': '(float) 1'}", "syntax", "/value", "float32(x)"},
        {"{'jump': 'goto'}", "bad-request", "/jump", "break, continue or return"},
        {"{'alloc': 'a', 'dtype': 'f32', 'shape': [1], 'space': 'global'}", "bad-request", "/space",
         nullptr},
        {"{'alloc': 'a', 'dtype': 'f32', 'shape': 4, 'space': 'local'}", "bad-request", "/shape",
         "a list"},
        {"{'for': 'i', 'range': [], 'body': []}", "bad-request", "/range", "[end]"},
        {"{'ptx': 'bar.sync', 'args': [{'pair': [1]}]}", "bad-request", "/args/0/pair", nullptr},
        {"{'ptx': 'bar.sync', 'args': [{'at': 1, 'cords': []}]}", "bad-request", "/args/0/cords",
         "`coords`"},
        {"{'call': 'f(); g'}", "syntax", "/call", nullptr},
    };
    struct arena *arena = *state;
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        struct prepared prepared = prepare_json(
            arena, arena_printf(arena, "{'name': 'k', 'body': [%s]}", faults[i].statement));
        assert_only(&prepared, faults[i].statement, faults[i].code, faults[i].words);
        assert_string_equal(prepared.diags->list.items[0]->pointer,
                            arena_printf(arena, "/kernel/body/0%s", faults[i].pointer));
    }
}

static void every_stage_adds_its_faults_to_one_answer(void **state) {
    struct prepared prepared = prepare_body(*state, "B[0] = 1 + * 2\n"
                                                    "B[1] = nope\n"
                                                    "scope s { view v = A[9, 0:4] }\n"
                                                    "ptx st.global.b32 addr(raw, 1ll << 40), u\n");
    static const enum diag_code codes[] = {DIAG_SYNTAX, DIAG_UNKNOWN_NAME, DIAG_OUT_OF_BOUNDS,
                                           DIAG_OFFSET_RANGE};
    assert_int_equal(prepared.diags->list.count, COUNT_OF(codes));
    for (size_t i = 0; i < COUNT_OF(codes); i++) {
        assert_int_equal(prepared.diags->list.items[i]->code, codes[i]);
        assert_int_equal(prepared.diags->list.items[i]->line, i + 2);
    }
}

static const char *repeated(struct arena *arena, const char *before, const char *middle,
                            const char *after, int count) {
    struct buf text = {.arena = arena};
    for (int i = 0; i < count; i++)
        buf_puts(&text, before);
    buf_puts(&text, middle);
    for (int i = 0; i < count; i++)
        buf_puts(&text, after);
    return buf_text(&text);
}

static void bare_parentheses_cannot_nest_without_end(void **state) {
    struct prepared deep = prepare_body(
        *state, arena_printf(*state, "B[0] = %s", repeated(*state, "(", "1", ")", 100000)));
    assert_only(&deep, "parentheses", "too-complex", nullptr);
}

static void long_text_counts_where_it_is_copied(void **state) {
    struct prepared copied =
        prepare_body(*state, arena_printf(*state, "for i in range(5000) unroll { print \"%s\" }",
                                          repeated(*state, "x", "", "", 100000)));
    assert_only(&copied, "copies of a long text", "too-complex", nullptr);
}

static const char *numbered(struct arena *arena, const char *before, const char *after, int count) {
    struct buf text = {.arena = arena};
    for (int i = 0; i < count; i++)
        buf_printf(&text, "%s%d%s", before, i + 1, after);
    return buf_text(&text);
}

/* The checker joins these into one expression, which later stages walk by recursion. */
static void lists_that_become_expressions_have_its_limit(void **state) {
    for (int past = 0; past <= 1; past++) {
        int count = LIMIT_EXPRESSION_DEPTH + past;
        const char *bodies[] = {
            numbered(*state, "for i in range(n - ", ") bind(blockIdx.x) { B[i] = 0 }\n", count),
            arena_printf(*state, "scope s { %s init { B[0] = 0 } }",
                         numbered(*state, "reduce a", ": 4 = 0\n", count))};
        for (size_t i = 0; i < COUNT_OF(bodies); i++) {
            struct prepared prepared = prepare_body(*state, bodies[i]);
            if (past)
                assert_only(&prepared, "a long list", "too-complex", nullptr);
            else
                assert_clean(prepared);
        }
    }
}

static const char *balanced_sum(struct arena *arena, int first, int count) {
    if (count == 1)
        return arena_printf(arena, "(n ^ %d)", first);
    return arena_printf(arena, "(%s + %s)", balanced_sum(arena, first, count / 2),
                        balanced_sum(arena, first + count / 2, count - count / 2));
}

static void a_wide_sum_stays_shallow(void **state) {
    const char *body = arena_printf(*state, "for j in range(8) { B[j + 1 + %s] = 0 }",
                                    balanced_sum(*state, 0, 40000));
    assert_non_null(assert_clean(prepare_body(*state, body)).program.source);
}

static void no_buffer_outgrows_its_offsets(void **state) {
    struct prepared refused =
        prepare_script(*state, "kernel k(A: int8[4000000000, 4000000000]) { A[1, 1] = 1 }");
    assert_only(&refused, "2^63 bytes", "bad-size", nullptr);
}

static void a_message_quotes_only_so_much(void **state) {
    struct prepared refused = prepare_body(
        *state, arena_printf(*state, "B[0] = %s", repeated(*state, "1", "", "", 100000)));
    assert_in_range(strlen(refused.diags->list.items[0]->message), 100, 5000);
}

int main() {
    const struct CMUnitTest tests[] = {
        ARENA_TEST(expressions),
        ARENA_TEST(statements),
        ARENA_TEST(addresses),
        ARENA_TEST(scopes),
        ARENA_TEST(what_is_not_proved_is_not_reported),
        ARENA_TEST(launches),
        ARENA_TEST(json_faults_point_at_their_field),
        ARENA_TEST(every_stage_adds_its_faults_to_one_answer),
        ARENA_TEST(bare_parentheses_cannot_nest_without_end),
        ARENA_TEST(long_text_counts_where_it_is_copied),
        ARENA_TEST(lists_that_become_expressions_have_its_limit),
        ARENA_TEST(a_wide_sum_stays_shallow),
        ARENA_TEST(no_buffer_outgrows_its_offsets),
        ARENA_TEST(a_message_quotes_only_so_much),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
