/* The table's self-check, on the real table and on wrong ones; and the formulas of its rows. */
#include <string.h>

#include "core/isa/formula.h"
#include "tests/support/client.h"
#include "tests/support/table_check.h"

static const struct isa_grammar *grammar_of(const struct isa_row *row) {
    const struct isa_chapter chapter = {"Test", row, 1};
    const struct isa_chapter *chapters[] = {&chapter};
    return isa_parse_table(scratch(), &(struct isa_table){chapters, 1, nullptr});
}

static void assert_fault(struct isa_row row, const char *fault) {
    row.name = "op";
    string_vec faults = table_mistakes(scratch(), grammar_of(&row));
    assert_int_equal(faults.count, 1);
    assert_contains(faults.items[0], fault);
}

#define ASSERT_OPERAND_FAULT(fault, ...) \
    assert_fault((struct isa_row){.operands = OPERANDS(__VA_ARGS__)}, fault)

static void the_table_is_sound(void **) {
    string_vec faults = table_mistakes(scratch(), isa_grammar());
    VEC_EACH (fault, &faults)
        print_error("%s\n", *fault);
    assert_int_equal(faults.count, 0);
}

static void only_plain_addresses_take_an_offset(void **) {
    ASSERT_OPERAND_FAULT("op: `t` is no plain byte address",
                         TMEM("t", ISA_READ, .takes_offset = true));
    ASSERT_OPERAND_FAULT("`map` is no plain byte address",
                         BRACKET(ADDRESS("map", ISA_READ, .bytes = "128")));
    ASSERT_OPERAND_FAULT("`p` is no address", IN("p", "u64", .takes_offset = true));
    ASSERT_OPERAND_FAULT("`a` is a plain byte address",
                         {.kind = PATTERN_ADDRESS, .name = "a", .bytes = "4"});
}

static void an_address_has_a_space_a_width_and_an_alignment(void **) {
    ASSERT_OPERAND_FAULT("`texture` is not a state space",
                         ADDRESS("a", ISA_READ, .bytes = "4", .space = "texture"));
    assert_fault((struct isa_row){.modifiers = "shared",
                                  .operands = OPERANDS(ADDRESS("a", ISA_READ, .bytes = "4"))},
                 "does not say its state space");
    ASSERT_OPERAND_FAULT("needs one of `bytes`", ADDRESS("a", ISA_READ, .alignment = "4"));
    ASSERT_OPERAND_FAULT("has no alignment", ADDRESS("a", ISA_READ, .bytes = "0"));
    ASSERT_OPERAND_FAULT("`size` is not an operand",
                         ADDRESS("a", ISA_READ, .sized_by = "size", .alignment = "4"));
    ASSERT_OPERAND_FAULT("has no `sized_by`", ADDRESS("a", ISA_READ, .bytes = "4", .unless = "p"),
                         IN("p", "pred"));
}

static void slips_in_a_row_are_found(void **) {
    ASSERT_OPERAND_FAULT("`type` is not a type", IN("a"));
    ASSERT_OPERAND_FAULT("must be a register", OUT("d", "u32", .flags = ISA_IMMEDIATE));
    ASSERT_OPERAND_FAULT("not a list of values", IMMEDIATE("n", "u32", .values = "1-4"));
    ASSERT_OPERAND_FAULT("empty range", IMMEDIATE("n", "u32", .values = "4..1"));
    ASSERT_OPERAND_FAULT("`vec` is not a formula", IN("a", "u32", .count = "vec"));
    assert_fault((struct isa_row){.targets = "80a"}, "names no target");
    assert_fault((struct isa_row){.modifiers = "new@100", .targets = "90a"}, "is for no target");
    assert_fault((struct isa_row){.modifiers = "a.b"}, "is not a modifier");
    assert_fault((struct isa_row){.modifiers = repeat("a ", ISA_MAX_GROUPS + 1)}, "too many");
    assert_fault((struct isa_row){.modifiers = "{ftz}", .rules = RULES(NEEDS(".ftz", ".sat"))},
                 "`.sat` is not a formula");
    assert_fault((struct isa_row){.modifiers = "{ftz}", .rules = RULES(NEEDS("(.ftz", "1"))},
                 "is not a formula");
}

static void formulas_compute_from_modifiers(void **) {
    static const struct isa_row row = {
        .name = "op", .modifiers = "shape=m16n8k32 {ftz} {vec=v2|v4} d=f16|f32 a=f16|s4"};
    const struct isa_grammar *grammar = grammar_of(&row);
    struct isa_words words = {{map_get(&grammar->word_by_text, "f16"),
                               map_get(&grammar->word_by_text, "m16n8k32"),
                               map_get(&grammar->word_by_text, "s4")},
                              3};
    struct isa_match match;
    assert_true(isa_match_entry(grammar->entries.items[0], &words, MATCH_EXACT, &match));
    static const struct {
        const char *formula;
        int value;
    } cases[] = {
        {"m * k * a / 1024 + n - 1", 9},
        {"vec", 1},
        {".vec", 0},
        {".ftz|s4", 1},
        {"a.f16", 0},
        {"d.f16|f32", 1},
        {"not .ftz and d == 16", 1},
        {".s4 or .ftz and .v2", 1},
        {"(.s4 or .ftz) and .v2", 0},
        {".ftz ? 1 : d >= a ? 2 : 3", 2},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_true(isa_formula_is_valid(cases[i].formula, match.form));
        assert_int_equal(isa_evaluate(cases[i].formula, &match), cases[i].value);
    }
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_table_is_sound),
        cmocka_unit_test(only_plain_addresses_take_an_offset),
        cmocka_unit_test(an_address_has_a_space_a_width_and_an_alignment),
        cmocka_unit_test(slips_in_a_row_are_found),
        cmocka_unit_test(formulas_compute_from_modifiers),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
