/* Text through the PTX parser and the address checker, which see a user's before any assembler has
 * accepted it. What parses is printed, and must then parse again to the same code. */
#include "core/base/text.h"
#include "core/findings/findings.h"
#include "core/ptx/parse.h"
#include "core/ptx/print.h"
#include "core/run/entry.h"
#include "server/assembler/tidy.h"
#include "tests/fuzz/require.h"
#include "tests/fuzz/target.h"

static void require_same_code(const struct ptx_function *a, const struct ptx_function *b) {
    REQUIRE(a->instructions.count == b->instructions.count && a->labels.count == b->labels.count);
    for (size_t i = 0; i < a->instructions.count; i++) {
        const struct ptx_instruction *first = &a->instructions.items[i];
        const struct ptx_instruction *second = &b->instructions.items[i];
        require_same(first->opcode->text, second->opcode->text);
        REQUIRE(first->guard == second->guard && first->operand_count == second->operand_count);
    }
}

static void print_and_parse(struct arena *arena, const struct ptx_module *module) {
    const char *printed = ptx_print(module).text;
    const struct ptx_module *again = ptx_parse(arena, printed, nullptr);
    if (again->unread)
        require_fail(printed, (int)again->unread_place.line, again->unread);
    struct map by_name = {.arena = arena};
    VEC_EACH (function, &again->functions)
        *map_slot(&by_name, (*function)->name) = *function;
    VEC_EACH (function, &module->functions) {
        const struct ptx_function *twin = map_get(&by_name, (*function)->name);
        REQUIRE(twin);
        require_same_code(*function, twin);
    }
}

static void run(struct arena *arena, struct slice input) {
    const char *text = tidy_ptx(arena, input.bytes);
    const struct ptx_module *module = ptx_parse(arena, text, nullptr);
    struct findings_options options = {FINDINGS_UNASSEMBLED, .targets = TARGET_BIT(TARGET_90a)};
    if (input.size % 2)
        options.launch = (struct findings_launch){"k", {3, 2, 1}, {64, 2, 1}, 256};
    finding_vec findings = findings_check(module, &options);
    if (module->unread) {
        require_within(input.bytes, module->unread_place.line, 0);
        return;
    }
    VEC_EACH (finding, &findings) {
        REQUIRE(finding->message && finding->place.line);
        require_within(text, finding->place.line, finding->place.column);
    }
    entries_of_module(module);
    if (module->version && module->target)
        print_and_parse(arena, module);
}

const struct fuzz_target ptx_target = {"ptx", FORM_TEXT, run};
