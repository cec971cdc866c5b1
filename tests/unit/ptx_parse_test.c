/* The PTX parser and printer, on text as people write it. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "core/base/buf.h"
#include "core/base/limits.h"
#include "core/ptx/parse.h"
#include "core/ptx/print.h"

#define HEADER ".version 8.0\n.target sm_90\n.address_size 64\n"

static struct arena *arena;

static const struct ptx_module *parse(const char *text) {
    const struct ptx_module *module = ptx_parse(arena, text, nullptr);
    if (module->unread)
        fail_msg("line %u: %s", module->unread_place.line, module->unread);
    return module;
}

static const struct ptx_module *parse_body(const char *body) {
    return parse(arena_printf(arena, HEADER ".entry k(.param .u64 p) {\n%s\n}", body));
}

static const struct ptx_instruction *code_of(const struct ptx_module *module) {
    return module->functions.items[module->functions.count - 1]->instructions.items;
}

static void assert_prints(const struct ptx_module *module, const char *wanted) {
    const char *text = ptx_print(module).text;
    if (!strstr(text, wanted))
        fail_msg("no `%s` in\n%s", wanted, text);
    assert_string_equal(ptx_print(parse(text)).text, text);
}

static void inner_names_hide_outer_ones(void **) {
    const struct ptx_module *module = parse_body(".reg .b32 %r<4000000000>;\n"
                                                 "mov.b32 %r1, 0;\n"
                                                 "{ .reg .b32 %r<2>; mov.b32 %r1, %r2; }\n"
                                                 "mov.b32 %r01, %r2;");
    const struct ptx_instruction *code = code_of(module);
    assert_int_equal(module->functions.items[0]->registers.count, 3);
    assert_int_not_equal(code[0].operands[0].index, code[1].operands[0].index);
    assert_int_equal(code[0].operands[0].index, code[2].operands[0].index);
    assert_int_equal(code[1].operands[1].index, code[2].operands[1].index);
}

static void a_family_lives_beside_other_names(void **) {
    const struct ptx_module *module =
        parse_body(".reg .b32 r<40>; .reg .v2 .b32 v<2>; .reg .b64 r40; mov.b32 r1, r33;\n"
                   "{ .reg .b16 r1; mov.b16 r1, r40; } mov.b32 r1, v1.y; mov.b32 r41, v1.y;");
    const struct ptx_register *registers = module->functions.items[0]->registers.items;
    const struct ptx_instruction *code = code_of(module);
    assert_int_not_equal(code[0].operands[0].index, code[0].operands[1].index);
    assert_int_equal(registers[code[1].operands[0].index].type->bits, 16);
    assert_int_equal(registers[code[1].operands[1].index].type->bits, 64);
    assert_int_equal(code[2].operands[0].index, code[0].operands[0].index);
    assert_int_equal(code[2].operands[1].index, code[3].operands[1].index);
    assert_int_equal(code[3].operands[0].kind, PTX_UNKNOWN);
}

static void labels_belong_to_their_blocks(void **) {
    const struct ptx_module *module =
        parse_body("k: bra k;\n{ bra DONE; DONE: bra k; }\n{ bra DONE; ret; DONE: }");
    const uint32_t wanted[] = {0, 2, 0, 5};
    for (size_t i = 0; i < COUNT_OF(wanted); i++) {
        const struct ptx_operand *label = code_of(module)[i].operands;
        assert_int_equal(label->kind, PTX_LABEL);
        assert_int_equal(module->functions.items[0]->labels.items[label->index].at, wanted[i]);
    }
}

static void operands_keep_their_form(void **) {
    static const char *const cases[][2] = {
        {"ld .global\n.v2.b32 {%a,_},[ %d + -4*2 ];", "ld.global.v2.b32 {%a, _}, [%d+-8];"},
        {"@!%q setp.lt.and.s32 %q|%q,%a,010,!%q;", "@!%q setp.lt.and.s32 %q|%q, %a, 8, !%q;"},
        {"tex.1d.v4.u32.s32 v,[%d,{%a}];", "{%v, %v_1, %v_2, %v_3}, [%d, {%a}];"},
        {"vmad.s32.s32.s32 %a,-%a.b0,%a,%a;", " %a, -%a.b0, %a, %a;"},
        {"mov.u32 %a,%tid.y; mov.u32 %a,s[2]; ld.shared.u32 %a,s[1];",
         "%tid.y;\n    mov.u32 %a, s+8;\n    ld.shared.u32 %a, [s+4];"},
        {"mov.u32 %a,(WARP_SZ<<2|0b11)-(-7/2)+(-1<0U?9:0x10);", "%a, 150;"},
        {"add.f32 %a,-0f3F800000,1e0/.5;", "0fBF800000, 0d4000000000000000;"},
        {".local .b32 x<3>; st.local.b32 [x2], 1;", ".local .b32 x2;\n    st.local.b32 [x2], 1;"},
        {"future.op::x.b32 %a,%future;", "future.op::x.b32 %a, %future;"},
        {"t: .branchtargets A,B; brx.idx %a,t; A: B:", "A, B;\n    brx.idx %a, t;\nA:\nB:\n"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_prints(parse_body(arena_printf(arena,
                                              ".reg .b32 %%a; .reg .b64 %%d; .reg .pred %%q;"
                                              ".reg .v4 .u32 v; .shared .u32 s[8];%s",
                                              cases[i][0])),
                      cases[i][1]);
}

static void initial_values_become_bytes(void **) {
    const struct ptx_module *module =
        parse(HEADER ".global .s16 m[][2] = {{-1, 2}, {3}};\n"
                     ".const .f32 f = 1.5;\n"
                     ".global .u8 b[] = {7, 0xFF00(generic(m) + 4)};\n");
    const struct ptx_variable *m = module->variables.items[0];
    assert_int_equal(m->bytes, 8);
    assert_int_equal(m->initial_bytes, 6);
    assert_memory_equal(m->initial, "\xff\xff\2\0\3", 6);
    assert_prints(module,
                  "f = 0f3FC00000;\n.global .align 1 .u8 b[2] = {7, 0xFF00(generic(m)+4)};");
}

static void calls_have_one_form(void **) {
    const struct ptx_module *module =
        parse(HEADER ".func (.param .b32 r) f(.param .b32 a);\n.func g() { ret; }\n"
                     ".func (.param .b32 r) f(.param .b32 a) { ret; }\n"
                     ".entry k() { call g; { .param .b32 x, y; call.uni (y), f, (x); } }");
    const struct ptx_instruction *code = code_of(module);
    assert_int_equal(module->functions.count, 3);
    assert_int_equal(code[0].operand_count, 3);
    assert_int_equal(code[0].operands[0].index + code[0].operands[2].index, 0);
    assert_true(code[1].operands[1].function->is_defined);
    assert_string_equal(code[1].operands[2].members[0].variable->name, "x");
}

static void instructions_know_their_lines(void **) {
    const struct ptx_instruction *code = code_of(
        parse_body("/* a\r\n b */ .loc 1 9 2\r\n"
                   ".loc 2 5 1, function_name $s+4, inlined_at 1 9 2 // c\r\n"
                   ".loc 2 3 1, function_name $t, inlined_at 2 5 1\n# 1 \"x.ptx\"\n  ret;"));
    assert_int_equal(code->place.line, 10);
    assert_int_equal(code->place.column, 3);
    assert_int_equal(code->loc->line, 3);
    assert_int_equal(code->loc->inlined_at->inlined_at->line, 9);
}

static void signatures_follow_the_operands(void **) {
    const struct ptx_module *module = parse_body(".reg .b32 a; .reg .b64 d; .reg .pred q;\n"
                                                 "cp.async.ca.shared.global [a], [d], 4, q;\n"
                                                 "cp.async.ca.shared.global [a], [d], 4, a;\n"
                                                 "cp.async.ca.shared.global [a], d, 4;\n"
                                                 "frobnicate a;");
    const struct isa_signature *found[4];
    for (size_t i = 0; i < COUNT_OF(found); i++)
        found[i] = ptx_signature(module, module->functions.items[0], &code_of(module)[i]);
    assert_int_equal(found[0]->operands[3].type.class, ISA_PREDICATE);
    assert_int_equal(found[1]->operands[3].type.bits, 32);
    assert_null(found[2]);
    assert_null(found[3]);
}

static void it_gives_up_with_a_place(void **) {
    const struct ptx_module *module = ptx_parse(arena, HEADER ".entry k() {\n ret\n}", nullptr);
    assert_non_null(module->unread);
    assert_int_equal(module->unread_place.line, 6);
    assert_string_equal(module->target, "sm_90");
    assert_non_null(ptx_parse(arena, ".entry k() { mov.f32 a, 0f\n3F800000; }", nullptr)->unread);
    assert_non_null(ptx_parse(arena, ".global .b32 g<4000000000>;", nullptr)->unread);
    static const char *const openers[] = {"{", "a (", "a [", "a -", "a 1?", ".local .b8 a={"};
    for (size_t i = 0; i < COUNT_OF(openers); i++) {
        struct buf text = {.arena = arena};
        buf_printf(&text, ".entry k() { %s", openers[i]);
        for (int depth = 0; depth < LIMIT_EXPRESSION_DEPTH; depth++)
            buf_puts(&text, i == 4 ? "1?" : strchr(openers[i], '\0') - 1);
        assert_string_equal(ptx_parse(arena, buf_text(&text), nullptr)->unread,
                            "it nests too deeply");
    }
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(inner_names_hide_outer_ones),
        cmocka_unit_test(a_family_lives_beside_other_names),
        cmocka_unit_test(labels_belong_to_their_blocks),
        cmocka_unit_test(operands_keep_their_form),
        cmocka_unit_test(initial_values_become_bytes),
        cmocka_unit_test(calls_have_one_form),
        cmocka_unit_test(instructions_know_their_lines),
        cmocka_unit_test(signatures_follow_the_operands),
        cmocka_unit_test(it_gives_up_with_a_place),
    };
    arena = arena_new(1 << 28);
    int failures = cmocka_run_group_tests(tests, nullptr, nullptr);
    arena_free(arena);
    return failures;
}
