/* The toolchain's identity. The module serves one toolchain a process, so each look is a fork. */
#include <signal.h>
#include <string.h>
#include <sys/wait.h>

#include "server/front/store/toolchain.h"
#include "tests/support/process.h"

struct sight {
    struct digest identity;
    bool intact;
};

/* With `change`, runs that in `folder` once the files have been read. */
static struct sight look(const char *folder, const char *change) {
    int ends[2];
    struct sight sight = {};
    assert_int_equal(pipe(ends), 0);
    pid_t child = fork();
    if (child == 0) {
        (void)signal(SIGSEGV, SIG_DFL);
        toolchain_note_start();
        toolchain_start(format("%s/lib.so\n\n%s/include\n", folder, folder), true,
                        format("%s/memo", folder));
        sight.identity = *toolchain_await_identity();
        if (change)
            shell(folder, change);
        sight.intact = toolchain_is_intact();
        _exit(write(ends[1], &sight, sizeof sight) != sizeof sight);
    }
    close(ends[1]);
    assert_int_equal(read(ends[0], &sight, sizeof sight), sizeof sight);
    close(ends[0]);
    waitpid(child, nullptr, 0);
    return sight;
}

static const char *make_toolchain() {
    const char *folder = make_folder();
    write_file(folder, "lib.so", "code");
    write_file(folder, "include/sub/a.h", "one");
    write_file(folder, "elsewhere.h", "linked");
    assert_exit(shell(folder, "ln -s ../elsewhere.h include/link.h"), 0);
    return folder;
}

static const char *const CHANGES[] = {
    "cp -p lib.so old && printf Code > lib.so && touch -r old lib.so",
    "printf two > include/sub/a.h",
    "mv include/sub/a.h include/sub/b.h",
    "touch include/sub/new.h",
    "printf Linked > elsewhere.h",
};

static void equal_files_have_one_identity_wherever_they_are(void **) {
    const char *here = make_toolchain();
    const char *there = make_toolchain();
    assert_exit(shell(there, "touch -d 2001-01-01 lib.so include/sub/a.h"), 0);
    struct sight first = look(here, nullptr);
    assert_true(first.intact);
    const char *const others[] = {here, there};
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        struct sight other = look(others[i], nullptr);
        assert_memory_equal(&first.identity, &other.identity, DIGEST_BYTES);
    }
    assert_exit(shell(here, "printf damage | dd of=memo conv=notrunc"), 0);
    struct sight after_damage = look(here, nullptr);
    assert_memory_equal(&first.identity, &after_damage.identity, DIGEST_BYTES);
    remove_tree(here);
    remove_tree(there);
}

static void a_change_is_noticed_at_once_and_gives_another_identity(void **) {
    for (size_t i = 0; i < COUNT_OF(CHANGES); i++) {
        const char *folder = make_toolchain();
        struct sight before = look(folder, CHANGES[i]);
        struct sight after = look(folder, nullptr);
        assert_false(before.intact);
        assert_true(after.intact);
        assert_memory_not_equal(&before.identity, &after.identity, DIGEST_BYTES);
        remove_tree(folder);
    }
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(equal_files_have_one_identity_wherever_they_are),
        cmocka_unit_test(a_change_is_noticed_at_once_and_gives_another_identity),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
