/* Checks a request's `options` against two tables, NVRTC's and the assembler's. What passes is
 * rebuilt from its row, so NVRTC never sees a spelling or a value that no row describes. */
#include "protocol/options.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/buf.h"
#include "core/base/suggest.h"
#include "core/base/text.h"
#include "protocol/limits.h"

enum value_kind {
    VALUE_NONE,
    VALUE_CHOICE,  /* one of `choices` */
    VALUE_NUMBER,  /* from 0 to `most` */
    VALUE_NUMBERS, /* the same, separated by commas */
    VALUE_MACRO,   /* NAME, NAME=TEXT or NAME(ARGS)=TEXT */
    VALUE_NAME,
    VALUE_PTXAS, /* options of the second table */
    VALUE_ANY,
};

enum effect { EFFECT_PASS, EFFECT_NONE, EFFECT_WERROR };

struct option {
    const char *name;
    const char *alias; /* one of two characters may have its value attached: -DN, -O3 */
    enum value_kind value;
    const char *choices; /* separated by spaces */
    unsigned long most;
    enum effect effect;
    const char *refusal; /* for a known option that is not allowed: what to do instead */
};

#define BOOLEAN .value = VALUE_CHOICE, .choices = "true false"
#define REFUSED(help) .value = VALUE_ANY, .refusal = (help)

static const char use_target[] = "name the GPU in the request's `target`";
static const char use_headers[] = "send each file in the request's `headers`, and #include it";
static const char whole_cubins[] = "ptxd makes whole cubins, ready to load; leave this option out";
static const char automatic_pch[] = "ptxd precompiles toolkit headers by itself";

static const struct option nvrtc_options[] = {
    {"--define-macro", "-D", .value = VALUE_MACRO},
    {"--undefine-macro", "-U", .value = VALUE_NAME},
    {"--std", .value = VALUE_CHOICE, .choices = "c++03 c++11 c++14 c++17 c++20"},
    {"--device-debug", "-G", .value = VALUE_NONE},
    {"--generate-line-info", "-lineinfo", .value = VALUE_NONE},
    {"--dopt", .value = VALUE_CHOICE, .choices = "on"},
    {"--Ofast-compile", "-Ofc", .value = VALUE_CHOICE, .choices = "0 min mid max"},
    {"--ptxas-options", "-Xptxas", .value = VALUE_PTXAS},
    {"--maxrregcount", .value = VALUE_NUMBER, .most = 1024},
    {"--use_fast_math", "--use-fast-math", .value = VALUE_NONE},
    {"--ftz", BOOLEAN},
    {"--prec-sqrt", BOOLEAN},
    {"--prec-div", BOOLEAN},
    {"--fmad", BOOLEAN},
    {"--extra-device-vectorization", .value = VALUE_NONE},
    {"--jump-table-density", "-jtd", .value = VALUE_NUMBER, .most = 101},
    {"--device-stack-protector", BOOLEAN},
    {"--restrict", .value = VALUE_NONE},
    {"--device-as-default-execution-space", "-default-device", .value = VALUE_NONE},
    {"--device-float128", .value = VALUE_NONE},
    {"--minimal", .value = VALUE_NONE},
    {"--disable-warnings", "-w", .value = VALUE_NONE},
    {"--diag-error", .value = VALUE_NUMBERS, .most = 99999},
    {"--diag-suppress", .value = VALUE_NUMBERS, .most = 99999},
    {"--diag-warn", .value = VALUE_NUMBERS, .most = 99999},
    {"--Werror", .value = VALUE_CHOICE, .choices = "all-warnings", .effect = EFFECT_WERROR},

    /* These concern nvcc's host compiler, or ask for what ptxd does anyway. */
    {"--optimize", "-O", .value = VALUE_NUMBER, .most = 3, .effect = EFFECT_NONE},
    {"--debug", "-g", .effect = EFFECT_NONE},
    {"--compiler-options", "-Xcompiler", .value = VALUE_ANY, .effect = EFFECT_NONE},
    {"--m64", .effect = EFFECT_NONE},
    {"--cubin", .effect = EFFECT_NONE},
    {"--expt-relaxed-constexpr", .effect = EFFECT_NONE},
    {"--expt-extended-lambda", "--extended-lambda", .effect = EFFECT_NONE},
    {"--Wno-deprecated-gpu-targets", .effect = EFFECT_NONE},
    {"--resource-usage", "-res-usage", .effect = EFFECT_NONE},
    {"--device-int128", .effect = EFFECT_NONE},
    {"--no-cache", .effect = EFFECT_NONE},

    {"--gpu-architecture", "-arch", REFUSED(use_target)},
    {"--gpu-code", "-code", REFUSED(use_target)},
    {"--generate-code", "-gencode", REFUSED(use_target)},
    {"--include-path", "-I", REFUSED(use_headers)},
    {"--system-include", "-isystem", REFUSED(use_headers)},
    {"--pre-include", "-include", REFUSED(use_headers)},
    {"--relocatable-device-code", "-rdc", REFUSED(whole_cubins)},
    {"--device-c", "-dc", .refusal = whole_cubins},
    {"--dlink-time-opt", "-dlto", .refusal = whole_cubins},
    {"--optix-ir", .refusal = whole_cubins},
    {"--ptx", .refusal = "ask for it with \"emit\": [\"ptx\"]"},
    {"--fdevice-syntax-only", .refusal = "send the request to /check"},
    {"--split-compile", REFUSED("each compile gets one core; leave this option out")},
    {"--pch", .refusal = automatic_pch},
    {"--create-pch", REFUSED(automatic_pch)},
    {"--use-pch", REFUSED(automatic_pch)},
    {0},
};

static const char load_caches[] = "ca cg cs lu cv";
static const char store_caches[] = "wb cg cs wt";

static const struct option ptxas_options[] = {
    {"--opt-level", "-O", .value = VALUE_NUMBER, .most = 3},
    {"--def-load-cache", "-dlcm", .value = VALUE_CHOICE, .choices = load_caches},
    {"--def-store-cache", "-dscm", .value = VALUE_CHOICE, .choices = store_caches},
    {"--force-load-cache", "-flcm", .value = VALUE_CHOICE, .choices = load_caches},
    {"--force-store-cache", "-fscm", .value = VALUE_CHOICE, .choices = store_caches},
    {"--allow-expensive-optimizations", BOOLEAN},
    {"--register-usage-level", "-regUsageLevel", .value = VALUE_NUMBER, .most = 10},
    {"--maxrregcount", .value = VALUE_NUMBER, .most = 1024},
    {"--disable-optimizer-constants", "-disable-optimizer-consts", .value = VALUE_NONE},
    {"--warn-on-spills", "-warn-spills", .value = VALUE_NONE},
    {"--warn-on-local-memory-usage", "-warn-lmem-usage", .value = VALUE_NONE},
    {"--warn-on-double-precision-use", "-warn-double-usage", .value = VALUE_NONE},
    {"--suppress-stack-size-warning", .value = VALUE_NONE},
    {"--disable-warnings", "-w", .value = VALUE_NONE},
    {"--warning-as-error", "-Werror", .effect = EFFECT_WERROR},
    {"--verbose", "-v", .effect = EFFECT_NONE},
    {0},
};

/* Walks a list of words: the request's options, or the pieces of one -Xptxas. */
struct checker {
    struct diags *diags;
    struct options *result;
    const struct option *table;
    const string_vec *words;
    size_t next_word;
    size_t item;            /* of the request's options, for places */
    size_t assembler_words; /* in every -Xptxas so far */
};

static void check_word(struct checker *checker);

static const char *without_dashes(const char *word) {
    return word + (word[0] == '-') + (word[0] == '-' && word[1] == '-');
}

/* As in nvcc, a name may come with one dash or two. */
static bool is_spelled(const char *word, size_t length, const char *spelling) {
    if (!spelling || word[0] != '-')
        return false;
    const char *bare = without_dashes(word);
    length -= (size_t)(bare - word);
    spelling = without_dashes(spelling);
    return strlen(spelling) == length && !strncmp(bare, spelling, length);
}

/* The row for `word`, or nullptr. Sets *value if the word holds one too. */
static const struct option *find_option(const struct option *table, const char *word,
                                        const char **value) {
    size_t length = strcspn(word, "= \t");
    for (const struct option *row = table; row->name; row++) {
        if (is_spelled(word, length, row->name) || is_spelled(word, length, row->alias)) {
            *value = word[length] ? word + length + 1 + strspn(word + length + 1, " \t") : nullptr;
            return row;
        }
    }
    for (const struct option *row = table; row->name; row++) {
        if (row->value && row->alias && strlen(row->alias) == 2 && !strncmp(word, row->alias, 2)) {
            *value = word + 2;
            return row;
        }
    }
    return nullptr;
}

/* It stops at the first word past LIMIT_LIST_ITEMS. */
static string_vec split(struct arena *arena, const char *text, const char *separators) {
    string_vec words = {};
    while (*(text += strspn(text, separators)) && words.count <= LIMIT_LIST_ITEMS) {
        size_t length = strcspn(text, separators);
        VEC_PUSH(arena, &words, arena_strndup(arena, text, length));
        text += length;
    }
    return words;
}

static const char *choice_fault(struct arena *arena, const struct option *row, const char *value) {
    if (text_is_among(value, strlen(value), row->choices))
        return nullptr;
    string_vec choices = split(arena, row->choices, " ");
    struct buf fault = {.arena = arena};
    buf_puts(&fault, "it takes ");
    buf_list(&fault, choices.items, choices.count, "or");
    return buf_text(&fault);
}

static const char *number_fault(struct arena *arena, const struct option *row, const char *value) {
    for (char *end; isdigit((unsigned char)*value); value = end + 1) {
        bool octal = value[0] == '0' && isdigit((unsigned char)value[1]);
        if (strtoul(value, &end, 10) > row->most || octal)
            break;
        if (!*end)
            return nullptr;
        if (*end != ',' || row->value != VALUE_NUMBERS)
            break;
    }
    return row->value == VALUE_NUMBERS
               ? "it takes message numbers, separated by commas"
               : arena_printf(arena, "it takes a number from 0 to %lu", row->most);
}

static const char *macro_fault(const struct option *row, const char *value) {
    static const char name_characters[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
    const char *backslash = strrchr(value, '\\');
    size_t length = isdigit((unsigned char)*value) ? 0 : strspn(value, name_characters);
    if (row->value == VALUE_NAME)
        /* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): strspn() stops at the end */
        return length && !value[length] ? nullptr : "it takes a macro's name";
    if (strpbrk(value, "\r\n") || (backslash && !backslash[1]))
        return "a definition is one line; put a longer one in `headers`";
    if (strstr(value, " -D") || strstr(value, " --"))
        return "give each option as an item of its own";
    /* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): strspn() stops at the end */
    return length && strchr("=(", value[length]) ? nullptr : "write -DNAME or -DNAME=VALUE";
}

/* What is wrong with `value`, as help; or nullptr. */
static const char *value_fault(struct arena *arena, const struct option *row, const char *value) {
    switch (row->value) {
    case VALUE_NONE:
        return value ? "it takes no value; each option is an item of its own" : nullptr;
    case VALUE_CHOICE: return choice_fault(arena, row, value);
    case VALUE_NUMBER:
    case VALUE_NUMBERS: return number_fault(arena, row, value);
    case VALUE_MACRO:
    case VALUE_NAME: return macro_fault(row, value);
    case VALUE_PTXAS: return *value ? nullptr : "it takes the assembler's options, such as -O2";
    case VALUE_ANY: break;
    }
    return nullptr;
}

struct place options_place(struct arena *arena, size_t item) {
    return place_of(path_index(arena, path_key(arena, nullptr, "options"), item));
}

static struct diag *refuse(const struct checker *checker, const char *word, const char *why) {
    return diag_error(checker->diags, DIAG_OPTION_NOT_ALLOWED,
                      options_place(checker->diags->arena, checker->item), "the %s `%.200s` %s",
                      checker->table == ptxas_options ? "assembler option" : "option", word, why);
}

static void refuse_unknown(const struct checker *checker, const char *word) {
    struct diag *diag = refuse(checker, word, "is not allowed");
    if (!diag)
        return;
    struct suggestion suggestion = {
        .wanted = arena_strndup(checker->diags->arena, word, strcspn(word, "= \t"))};
    for (const struct option *row = checker->table; row->name; row++) {
        if (!row->refusal)
            suggestion_offer(&suggestion, row->name);
        if (!row->refusal && row->alias && strlen(row->alias) > 2)
            suggestion_offer(&suggestion, row->alias);
    }
    if (!suggestion_help(&suggestion, checker->diags, diag))
        diag_help(checker->diags, diag, "docs/cuda.md lists the options that are");
}

static void check_ptxas_options(struct checker *outer, const char *value) {
    if (outer->assembler_words > LIMIT_LIST_ITEMS)
        return;
    struct arena *arena = outer->diags->arena;
    string_vec words = split(arena, value, ", \t\"'");
    outer->assembler_words += words.count;
    if (outer->assembler_words > LIMIT_LIST_ITEMS) {
        diag_error(outer->diags, DIAG_TOO_LARGE, options_place(arena, outer->item),
                   "the assembler may have %d options (limit `list_items`)", LIMIT_LIST_ITEMS);
        return;
    }
    struct checker inner = *outer;
    inner.table = ptxas_options;
    inner.words = &words;
    for (inner.next_word = 0; inner.next_word < words.count;)
        check_word(&inner);
}

static void accept(const struct checker *checker, const struct option *row, const char *value) {
    struct arena *arena = checker->diags->arena;
    checker->result->werror |= row->effect == EFFECT_WERROR;
    if (row->effect != EFFECT_PASS)
        return;
    const char *prefix = checker->table == ptxas_options ? "--ptxas-options=" : "";
    VEC_PUSH(
        arena, &checker->result->flags,
        arena_printf(arena, "%s%s%s%s", prefix, row->name, value ? "=" : "", value ? value : ""));
    VEC_PUSH(arena, &checker->result->items, checker->item);
}

/* Takes one option, and the word after it if that is its value. */
static void check_word(struct checker *checker) {
    const char *word = checker->words->items[checker->next_word++];
    word += strspn(word, " \t");
    const char *value = nullptr;
    const struct option *row = find_option(checker->table, word, &value);
    if (!row) {
        refuse_unknown(checker, word);
        return;
    }
    if (row->value != VALUE_NONE && !value)
        value = checker->next_word < checker->words->count
                    ? checker->words->items[checker->next_word++]
                    : "";
    const char *help = row->refusal ? row->refusal : value_fault(checker->diags->arena, row, value);
    if (help) {
        const char *why = row->refusal ? "is not allowed" : "has a value that is not allowed";
        diag_help(checker->diags, refuse(checker, word, why), "%s", help);
    } else if (row->value == VALUE_PTXAS) {
        check_ptxas_options(checker, value);
    } else {
        accept(checker, row, value);
    }
}

enum option_form options_form(const char *word) {
    const char *value = nullptr;
    const struct option *row = find_option(nvrtc_options, word, &value);
    if (!row)
        return OPTION_UNKNOWN;
    return row->value != VALUE_NONE && !value ? OPTION_WANTS_VALUE : OPTION_WHOLE;
}

struct options options_check(const string_vec *given, struct diags *diags) {
    struct options result = {};
    struct checker checker = {
        .diags = diags, .result = &result, .table = nvrtc_options, .words = given};
    while (checker.next_word < given->count) {
        checker.item = checker.next_word;
        check_word(&checker);
    }
    return result;
}
