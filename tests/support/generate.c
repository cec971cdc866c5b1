#include "tests/support/generate.h"

#include <stdio.h>
#include <stdlib.h>

#include "core/base/buf.h"
#include "core/base/vec.h"
#include "tests/support/unit.h"

static const char *const integer_dtypes[] = {"bool",  "int8",   "int16",  "int32",  "int64",
                                             "uint8", "uint16", "uint32", "uint64", "uint128"};
static const char *const float_dtypes[] = {"float16", "bfloat16", "float32", "float64"};

enum name_kind {
    NAME_INDEX,
    NAME_INDEX_VAR,
    NAME_INTEGER,
    NAME_INTEGER_VAR,
    NAME_FLOAT,
    NAME_FLOAT_VAR,
    NAME_MATRIX,
    NAME_ROW
};

struct name {
    enum name_kind kind;
    const char *text;
};

struct generator {
    struct arena *arena;
    enum flavour flavour;
    uint64_t state;
    struct buf out;
    VEC(struct name) names;
    unsigned serial;
    unsigned loops;
};

uint64_t generate_next(uint64_t *state) {
    uint64_t z = *state += 0x9e3779b97f4a7c15;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return z ^ (z >> 31);
}

size_t random_below(uint64_t *state, size_t limit) {
    uint64_t number = generate_next(state);
    return limit ? number % limit : 0;
}

uint64_t generate_seed_count(uint64_t usual) {
    const char *asked = getenv("PTXD_SEEDS");
    return asked ? strtoull(asked, nullptr, 10) : usual;
}

void fail_generated(uint64_t seed, const char *script, const char *why) {
    (void)fputs(script, stderr);
    fail_msg("seed %llu: %s", (unsigned long long)seed, why);
}

static int between(struct generator *g, int low, int high) {
    return low + (int)(generate_next(&g->state) % (uint64_t)(high - low + 1));
}

static bool one_in(struct generator *g, int count) {
    return between(g, 1, count) == 1;
}

#define ANY_OF(g, choices) (choices)[between(g, 0, (int)COUNT_OF(choices) - 1)]

/* A name in scope of kind `a` or `b`, later ones more often; `otherwise` if there is none. */
static const char *any_name(struct generator *g, enum name_kind a, enum name_kind b,
                            const char *otherwise) {
    for (size_t i = 0; i < g->names.count; i++) {
        const struct name *name = &g->names.items[i];
        if ((name->kind == a || name->kind == b) && (!otherwise || one_in(g, 2)))
            otherwise = name->text;
    }
    return otherwise;
}

static void declare(struct generator *g, enum name_kind kind, const char *text) {
    VEC_PUSH(g->arena, &g->names, (struct name){kind, text});
}

static void expand(struct generator *g, const char *pattern, int depth);

static void write_affine(struct generator *g) {
    for (int terms = between(g, 1, 2); terms > 0; terms--) {
        int factor = one_in(g, 2) ? 1 : between(g, -3, 4);
        buf_printf(&g->out, "%s * %d + ", any_name(g, NAME_INDEX, NAME_INDEX_VAR, nullptr), factor);
    }
    buf_printf(&g->out, "%d", between(g, -3, 3));
}

/* In a pattern, $x stands for a random part of the kind that the letter names; see expand_part().
 */
static const char *const indices[] = {
    "($i) / $k",
    "($i) % $k",
    "floordiv($i, $k)",
    "floormod($i, $k)",
    "(($i) >> 1)",
    "(($i) & 7)",
    "(($i) ^ ($i))",
    "min($i, $i)",
    "max($i, $i)",
    "abs($i)",
    "($c ? $i : $i)",
    "ids[floormod($i, 16)]",
    "$n * $n",
    "($i) + ($i)",
    "int32((uint32($i) - 3) % 8)",
    "int32(int8(($i) * 60)) / 16",
    "(($i) << 1)",
    "(~($i))",
    "int32($c)",
    "(($i) | 8)",
};
static const char *const conditions[] = {
    "$i < $s",  "$i >= $s",   "$i <= $i",   "$i > $i", "$i == $s",
    "$i != $s", "($c && $c)", "($c || $c)", "!($c)",
};
static const char *const integers[] = {
    "($I + $I)",
    "($I - $I)",
    "($I * $i)",
    "($I / ($I | 1))",
    "($I % ($I | 1))",
    "($I / $k)",
    "($I % $k)",
    "($I & $I)",
    "($I | $I)",
    "($I ^ $I)",
    "($I << ($I & 15))",
    "($I >> ($I & 31))",
    "($I << $k)",
    "($I >> $k)",
    "($I & 255)",
    "(-$I)",
    "(~$I)",
    "(!$V)",
    "($V < $V)",
    "($V >= $V)",
    "($V == $V)",
    "($V != $V)",
    "($V && $V)",
    "($V || $V)",
    "($V ? $I : $I)",
    "min($I, $I)",
    "max($I, $I)",
    "abs($I)",
    "floordiv($I, $I | 1)",
    "floormod($I, $I | 1)",
    "floordiv($I, $k)",
    "floormod($I, $k)",
    "$T($I)",
    "$T($I)",
    "$T(min(abs($F), 100))",
    "bitcast(uint32, float32($F))",
    "bitcast(int16, float16($F))",
    "(uint32($I) * 2654435761u)",
    "(uint64($I) * 0x9e3779b97f4a7c15)",
};
static const char *const floats[] = {
    "($F + $V)",      "($V - $F)",   "($F * $F)",      "($F / (abs($F) + 0.5))", "(-$F)",
    "abs($F)",        "min($F, $V)", "max($F, $F)",    "sqrt(abs($F))",          "fma($F, $F, $F)",
    "($V ? $F : $V)", "$U($F)",      "$U($I & 0xfff)", "bfloat16($I)",           "float64($I)",
};

static void write_leaf(struct generator *g, bool is_float) {
    static const char *const float_literals[] = {"0.1", "1.5", "3.0f", "1e-3", "255.75"};
    static const char *const integer_literals[] = {"0",   "1",          "7",    "3u",  "100",
                                                   "5ll", "0xfffffff0", "true", "($i)"};
    int choice = between(g, 0, 3);
    const char *literal = is_float ? ANY_OF(g, float_literals) : ANY_OF(g, integer_literals);
    if (choice < 2) {
        buf_printf(&g->out, "in_%s",
                   is_float ? ANY_OF(g, float_dtypes) : ANY_OF(g, integer_dtypes));
        expand(g, "[100 + $i]", 1);
    } else {
        enum name_kind kind = is_float ? NAME_FLOAT : NAME_INTEGER;
        expand(g, choice == 2 ? literal : any_name(g, kind, kind + 1, literal), 1);
    }
}

static void write_element(struct generator *g, int depth) {
    const char *row = one_in(g, 3) ? any_name(g, NAME_ROW, NAME_ROW, "") : "";
    buf_puts(&g->out, *row ? row : any_name(g, NAME_MATRIX, NAME_MATRIX, nullptr));
    expand(g, *row ? "[40 + $i]" : "[100 + $i, 100 + $i]", depth);
}

static void expand_part(struct generator *g, char letter, int depth) {
    bool is_leaf = depth <= 0 || one_in(g, 4);
    bool is_float = letter == 'F' || (letter == 'V' && one_in(g, 3));
    switch (letter) {
    case 'k': buf_printf(&g->out, "%d", between(g, 2, 8)); break;
    case 's': buf_printf(&g->out, "%d", between(g, -2, 9)); break;
    case 'n': buf_puts(&g->out, any_name(g, NAME_INDEX, NAME_INDEX_VAR, nullptr)); break;
    case 'T': buf_puts(&g->out, ANY_OF(g, integer_dtypes)); break;
    case 'U': buf_puts(&g->out, ANY_OF(g, float_dtypes)); break;
    case 'e': write_element(g, depth); break;
    case 'c':
        expand(g, conditions[between(g, 0, depth > 0 ? (int)COUNT_OF(conditions) - 1 : 5)],
               depth - 1);
        break;
    case 'i':
        buf_putc(&g->out, '(');
        if (g->flavour == FLAVOUR_AFFINE || is_leaf || one_in(g, 2))
            write_affine(g);
        else
            expand(g, ANY_OF(g, indices), depth - 1);
        buf_putc(&g->out, ')');
        break;
    default:
        if (is_leaf)
            write_leaf(g, is_float);
        else
            expand(g, is_float ? ANY_OF(g, floats) : ANY_OF(g, integers), depth - 1);
    }
}

static void expand(struct generator *g, const char *pattern, int depth) {
    for (; *pattern; pattern++) {
        if (*pattern != '$')
            buf_putc(&g->out, *pattern);
        else
            expand_part(g, *++pattern, depth);
    }
}

/* Writes `before`, a new name and `after`, and only then brings the name into scope. */
static void write_declaration(struct generator *g, const char *before, enum name_kind kind,
                              const char *after, int depth) {
    const char *name = arena_printf(g->arena, "x%u", g->serial++);
    buf_printf(&g->out, "%s %s", before, name);
    expand(g, after, depth);
    declare(g, kind, name);
}

static void write_block(struct generator *g, int depth);

static void write_nested(struct generator *g, size_t outer_names, int depth) {
    write_block(g, depth - 1);
    buf_puts(&g->out, "}\n");
    g->names.count = outer_names;
}

static void write_loop(struct generator *g, int depth) {
    static const char *const ranges[] = {
        "($k) {\n",         "(3) unroll {\n",       "($s, 7, $k) {\n",
        "(5, -2, -$k) {\n", "(1, 6, 3) unroll {\n", "(0, 2 + $n, 2) {\n",
        "($n, 4) {\n", /* the rest are not for FLAVOUR_AFFINE */
        "(n) {\n",          "(0, n + 2, 2) {\n",    "(0, 6, n) {\n",
        "(min($i, 4)) {\n",
    };
    const char *range =
        ranges[between(g, 0, g->flavour == FLAVOUR_AFFINE ? 6 : (int)COUNT_OF(ranges) - 1)];
    size_t outer = g->names.count;
    write_declaration(g, "for", NAME_INDEX, arena_printf(g->arena, " in range%s", range), 1);
    g->loops++;
    write_nested(g, outer, depth);
    g->loops--;
}

static void write_if(struct generator *g, int depth) {
    expand(g, g->flavour == FLAVOUR_VALUES && one_in(g, 2) ? "if $V {\n" : "if $c {\n", 2);
    write_nested(g, g->names.count, depth);
    if (one_in(g, 3)) {
        buf_puts(&g->out, "else {\n");
        write_nested(g, g->names.count, depth);
    }
}

static void write_scope(struct generator *g, int depth) {
    size_t outer = g->names.count;
    buf_printf(&g->out, "scope s%u {\n", g->serial++);
    write_declaration(g, "axis", NAME_INDEX, ": 1000 = 50 + $i\n", 0);
    const char *axis = g->names.items[--g->names.count].text;
    declare(g, NAME_INDEX, arena_printf(g->arena, "(%s - 50)", axis));
    const char *origin =
        arena_printf(g->arena, "60 + %s", any_name(g, NAME_INDEX, NAME_INDEX, nullptr));
    if (g->flavour != FLAVOUR_VALUES && one_in(g, 2)) {
        const char *matrix = any_name(g, NAME_MATRIX, NAME_MATRIX, nullptr);
        write_declaration(
            g, "view", NAME_ROW,
            one_in(g, 3)
                ? arena_printf(g->arena, " = %s[%s : %s + 80, 100 + $i]\n", matrix, origin, origin)
                : arena_printf(g->arena, ": [80] = %s[100 + $i, %s : %s + 80]\n", matrix, origin,
                               origin),
            0);
    } else if (g->flavour == FLAVOUR_VALUES) {
        static const char *const windows[] = {
            "view row = out_uint32[id, 0:8]\nview part = row[3:7]\n",
            "view rows = out_uint32[id : id + 1, 1:8]\nview part = rows[0, 2:6]\n",
            "view all = out_uint32[id:id+1, 1:8]\nview row = all[0, 1:7]\nview part = row[2:6]\n",
        };
        buf_puts(&g->out, ANY_OF(g, windows));
        expand(g, "part[floormod($i, 4)] = $I\n", 2);
    }
    write_nested(g, outer, depth);
}

static void write_access(struct generator *g) {
    static const char *const statements[] = {
        "$e = $e + 1\n",
        "$e = $c ? $e : 0\n",
        "$e = $c && $e\n",
        "ptx ld.global.b32 word, addr(&$e, 4 * $s)\n",
        "@($c) ptx st.global.v2.b32 &$e, {word, word}\n", /* the rest are not for FLAVOUR_AFFINE */
        "ptx ld.global.b32 word, addr(&$e, 400 * $s)\n",
        "ids[floormod($i, 16)] = $s\n",
        "A[100 + n * $s + $i, 100 + ($i + n) % 8] = $i < n ? $e : 0\n",
    };
    expand(
        g,
        statements[between(g, 0, g->flavour == FLAVOUR_AFFINE ? 4 : (int)COUNT_OF(statements) - 1)],
        2);
}

static void write_computation(struct generator *g) {
    static const char *const statements[] = {
        "scratch[floormod($i, 4)] = $I\n",
        "pair[1] = pair[0] + $I\n",
        "pair[0] = $I\n",
        "tile[threadIdx.x, 3] = $I\n",
        "@($c) ptx ld.global.b32 word, addr(&in_uint32[100 + $i], 4 * $s)\n",
        "ptx ld.b32 word, &in_uint32[100 + $i + $n]\n",
        "@($c) ptx st.global.b32 &out_uint32[id, 4 + floormod($i, 4)], word\n",
        "ptx st.shared.b32 &tile[threadIdx.x, 3], word\n",
    };
    int choice = between(g, 0, 7);
    bool is_float = one_in(g, 3);
    const char *dtype = is_float ? ANY_OF(g, float_dtypes) : ANY_OF(g, integer_dtypes);
    const char *value = is_float ? " = $V\n" : " = $I\n";
    const char *variable = any_name(g, is_float ? NAME_FLOAT_VAR : NAME_INTEGER_VAR,
                                    is_float ? NAME_FLOAT_VAR : NAME_INTEGER_VAR, "");
    if (choice == 0)
        write_declaration(g, "let", is_float ? NAME_FLOAT : NAME_INTEGER,
                          is_float ? " = $F\n" : value, 3);
    else if (choice == 1)
        write_declaration(g, "var", is_float ? NAME_FLOAT_VAR : NAME_INTEGER_VAR,
                          arena_printf(g->arena, ": %s%s", dtype, value), 2);
    else if (choice == 2 && *variable)
        expand(g, arena_printf(g->arena, "%s%s", variable, value), 3);
    else if (choice <= 4)
        expand(g, ANY_OF(g, statements), 2);
    else
        expand(g, arena_printf(g->arena, "out_%s[id, floormod($i, 8)]%s", dtype, value), 3);
}

static void write_unruly(struct generator *g) {
    static const char *const jumps[] = {"if $c { return }\n", "if $c { continue }\n",
                                        "if $c { break }\n", "if $c { continue }\n"};
    const char *variable = any_name(g, NAME_INDEX_VAR, NAME_INDEX_VAR, "");
    if (one_in(g, 2) && (g->loops || one_in(g, 3)))
        expand(g, g->loops ? ANY_OF(g, jumps) : jumps[0], 1);
    else if (*variable && one_in(g, 2))
        expand(g,
               one_in(g, 3) ? arena_printf(g->arena, "while %s < 3 { %s = %s + 2 }\n", variable,
                                           variable, variable)
                            : arena_printf(g->arena, "%s = ($i) %% 5\n", variable),
               1);
    else
        write_declaration(g, "var", NAME_INDEX_VAR, ": int32 = ($i) % 5\n", 1);
}

static void write_block(struct generator *g, int depth) {
    for (int count = between(g, 1, 3) + (g->flavour == FLAVOUR_VALUES); count > 0; count--) {
        int choice = between(g, depth > 0 ? 0 : 5, 9);
        if (choice < 2)
            write_loop(g, depth);
        else if (choice < 4)
            write_if(g, depth);
        else if (choice == 4)
            write_scope(g, depth);
        else if (choice == 5)
            write_declaration(g, "let", NAME_INDEX, " = $i\n", 1);
        else if (choice == 6 && g->flavour != FLAVOUR_AFFINE)
            write_unruly(g);
        else
            (g->flavour == FLAVOUR_VALUES ? write_computation : write_access)(g);
    }
}

static void write_value_buffers(struct generator *g, const char *const *dtypes, size_t count) {
    for (size_t i = 0; i < count; i++)
        buf_printf(&g->out, ", in_%s: %s[200], out_%s: %s[8, 8]", dtypes[i], dtypes[i], dtypes[i],
                   dtypes[i]);
}

static void write_values_kernel(struct generator *g) {
    write_value_buffers(g, integer_dtypes, COUNT_OF(integer_dtypes));
    write_value_buffers(g, float_dtypes, COUNT_OF(float_dtypes));
    buf_puts(&g->out, ") grid(2) block(4) {\n"
                      "let id = blockIdx.x * 4 + threadIdx.x\n"
                      "var word: uint32\n"
                      "local scratch: uint32[4]\n"
                      "local pair: uint64[2]\n"
                      "shared tile: uint32[4, 5]\n"
                      "for cell in range(4) { scratch[cell] = cell }\n"
                      "pair[0] = 1; pair[1] = 2; tile[threadIdx.x, 3] = 3\n");
    write_block(g, 3);
    buf_puts(&g->out,
             "out_uint64[id, 7] = pair[1] + scratch[id % 4] + tile[threadIdx.x, 3] + word\n");
}

static void write_accesses_kernel(struct generator *g) {
    static const char *const bindings[] = {
        " in range(3) bind(threadIdx.y) {\n",
        " in range(1, 12, 2) bind(blockIdx.y, threadIdx.y) split(4) {\n"};
    buf_puts(&g->out,
             ", A: int32[200, 200], B: int32[200, 200]) grid(2) block(3) {\nvar word: uint32\n");
    declare(g, NAME_MATRIX, "A");
    declare(g, NAME_MATRIX, "B");
    size_t outer = g->names.count;
    if (one_in(g, 4)) {
        write_declaration(g, "for", NAME_INDEX, ANY_OF(g, bindings), 0);
        write_nested(g, outer, 3);
    }
    write_block(g, 3);
}

const char *generate_kernel(struct arena *arena, enum flavour flavour, uint64_t seed) {
    struct generator g = {
        .arena = arena, .flavour = flavour, .state = seed * 3 + flavour, .out = {.arena = arena}};
    declare(&g, NAME_INDEX, "threadIdx.x");
    declare(&g, NAME_INDEX, "blockIdx.x");
    buf_puts(&g.out, "kernel generated(n: int32, ids: int32[16]");
    (flavour == FLAVOUR_VALUES ? write_values_kernel : write_accesses_kernel)(&g);
    buf_puts(&g.out, "}\n");
    return buf_text(&g.out);
}
