/* The reference in docs/instructions.md is the table written out. `--update` rewrites it. */
#include <stdio.h>
#include <string.h>

#include "core/base/buf.h"
#include "core/isa/syntax.h"
#include "tests/support/scratch.h"

static const char PAGE[] = "docs/instructions.md";
static const char MARKER[] = "<!-- The rest is generated from the table. -->\n";

static void write_targets(struct buf *out, const char *targets) {
    buf_printf(out, "%s%s\n", targets ? " @" : "", targets ? targets : "");
}

static void write_row(struct buf *out, const struct isa_row *row) {
    string_vec names = isa_split(scratch(), row->name, " ");
    buf_puts(out, "- ");
    VEC_EACH (name, &names)
        buf_printf(out, "%s**%s**", name == names.items ? "" : ", ", *name);
    const struct isa_entry *entry = map_get(&isa_grammar()->entry_by_name, names.items[0]);
    VEC_EACH (form, &entry->forms) {
        const char *syntax = form->row == row ? isa_write_syntax(scratch(), form) : "";
        if (*syntax)
            buf_printf(out, " `%s`", syntax + 1);
    }
    write_targets(out, row->targets);
}

static const char *current_page() {
    const char *page = read_file(PAGE);
    assert_non_null(page);
    const char *marker = strstr(page, MARKER);
    assert_non_null(marker);
    struct buf out = {.arena = scratch()};
    buf_append(&out, page, (size_t)(marker - page) + strlen(MARKER));

    const struct isa_table *table = isa_grammar()->table;
    for (size_t c = 0; c < table->chapter_count; c++) {
        buf_printf(&out, "\n### %s\n\n", table->chapters[c]->title);
        for (size_t r = 0; r < table->chapters[c]->row_count; r++)
            write_row(&out, &table->chapters[c]->rows[r]);
    }
    buf_puts(&out, "\n### Special registers\n\n");
    for (const struct isa_special_row *row = table->specials; row->names; row++) {
        buf_printf(&out, "- `%s`: .%s%s", row->names, row->type,
                   row->is_vector ? ", each with `.x`, `.y`, `.z` and `.w`" : "");
        write_targets(&out, row->targets);
    }
    return buf_text(&out);
}

static void the_reference_is_current(void **) {
    if (strcmp(read_file(PAGE), current_page()) != 0)
        fail_msg("%s is stale: run this program with --update", PAGE);
}

static int update() {
    const char *page = current_page();
    FILE *file = fopen(PAGE, "w");
    if (!file)
        return 1;
    bool written = fputs(page, file) >= 0;
    return fclose(file) == 0 && written ? 0 : 1;
}

int main(int argc, char **argv) {
    if (argc == 2 && strcmp(argv[1], "--update") == 0)
        return update();
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_reference_is_current)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
