/* What the manual points at is there: files, headings and make's targets. */
#include <ctype.h>
#include <glob.h>

#include "core/base/buf.h"
#include "core/base/text.h"
#include "tests/support/process.h"

static glob_t pages;

/* The lines outside fenced blocks. */
static string_vec prose_of(const char *path) {
    string_vec lines = text_lines(scratch(), read_file(path));
    string_vec prose = {};
    bool in_block = false;
    VEC_EACH (line, &lines) {
        in_block ^= text_after(*line, "```") != nullptr;
        if (!in_block)
            VEC_PUSH(scratch(), &prose, *line);
    }
    return prose;
}

/* As GitHub makes it. */
static const char *anchor_of(const char *heading) {
    struct buf anchor = {.arena = scratch()};
    for (const char *c = heading + strspn(heading, "# "); *c; c++)
        if (isalnum((unsigned char)*c) || strchr(" _-", *c))
            buf_putc(&anchor, (char)(*c == ' ' ? '-' : tolower((unsigned char)*c)));
    return buf_text(&anchor);
}

static bool has_heading(const char *path, const char *anchor) {
    string_vec lines = prose_of(path);
    VEC_EACH (line, &lines)
        if (**line == '#' && !strcmp(anchor_of(*line), anchor))
            return true;
    return false;
}

static bool link_resolves(const char *page, const char *link) {
    if (strstr(link, "://"))
        return true;
    const char *path = *link == '#' ? page
                                    : format("%.*s%.*s", (int)(text_last_part(page, '/') - page),
                                             page, (int)strcspn(link, "#"), link);
    const char *anchor = text_past(link, "#");
    return access(path, R_OK) == 0 && (!anchor || has_heading(path, anchor));
}

static bool make_has_target(const char *, const char *target) {
    static const char *phony;
    if (!phony)
        phony = shell(nullptr, "sed -n 's/^.PHONY://p' Makefile scripts/*.mk | tr '\\n' ' '")->out;
    return !islower((unsigned char)*target) || strchr(target, '/') ||
           text_is_among(target, strlen(target), phony);
}

/* Each text that follows `opening`, up to one of `closers`, must pass. */
static void assert_each(const char *opening, const char *closers,
                        bool (*passes)(const char *page, const char *text)) {
    size_t seen = 0;
    struct buf faults = {.arena = scratch()};
    for (char **page = pages.gl_pathv; *page; page++) {
        string_vec lines = prose_of(*page);
        VEC_EACH (line, &lines)
            for (const char *at = *line; (at = text_past(at, opening)); seen++) {
                const char *text = format("%.*s", (int)strcspn(at, closers), at);
                if (!passes(*page, text))
                    buf_printf(&faults, "\n%s: %s", *page, text);
            }
    }
    assert_true(seen > 0);
    if (faults.length)
        fail_msg("these lead nowhere:%s", buf_text(&faults));
}

static void links_resolve(void **) {
    assert_each("](", ")", link_resolves);
}

static void make_has_the_targets_that_are_named(void **) {
    assert_each("`make ", "` ", make_has_target);
}

static void the_readme_leads_to_every_page(void **) {
    const char *readme = read_file("README.md");
    for (char **page = pages.gl_pathv; *page; page++)
        if (text_after(*page, "docs/") && !strstr(readme, format("](%s)", *page)))
            fail_msg("README.md has no link to %s", *page);
}

int main() {
    glob("{.,docs}/*.md", GLOB_BRACE, nullptr, &pages);
    const struct CMUnitTest tests[] = {cmocka_unit_test(links_resolve),
                                       cmocka_unit_test(make_has_the_targets_that_are_named),
                                       cmocka_unit_test(the_readme_leads_to_every_page)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
