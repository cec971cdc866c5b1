/* Each input in tests/fuzz/finds/TARGET/ once broke that target, which aborts if one does again. */
#include <glob.h>
#include <string.h>
#include <sys/stat.h>

#include "tests/fuzz/target.h"
#include "tests/support/scratch.h"

static void replay(void **state) {
    const char *path = *state;
    const struct fuzz_target *const *target = fuzz_targets;
    while (*target && !strstr(path, format("/finds/%s/", (*target)->name)))
        target++;
    assert_non_null(*target);
    struct stat file;
    assert_int_equal(stat(path, &file), 0);
    size_t size = (size_t)file.st_size;
    fuzz_run(*target, (struct slice){arena_copy(scratch(), read_file(path), size), size});
}

int main() {
    glob_t finds;
    if (glob("tests/fuzz/finds/*/*", 0, nullptr, &finds))
        return 1;
    struct CMUnitTest *tests = ARENA_ARRAY(scratch(), struct CMUnitTest, finds.gl_pathc);
    for (size_t i = 0; i < finds.gl_pathc; i++)
        tests[i] =
            (struct CMUnitTest){finds.gl_pathv[i], replay, .initial_state = finds.gl_pathv[i]};
    int failures = _cmocka_run_group_tests("finds", tests, finds.gl_pathc, nullptr, nullptr);
    globfree(&finds);
    return failures;
}
