/* What a confined process can and can't do, tried on this test's own process and files. */
#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "server/worker/sandbox.h"
#include "tests/support/scratch.h"

static bool opens(const char *path, int flags) {
    return open(path, flags, S_IRWXU) >= 0;
}

/* Returns the number of the first rule that does not hold, or 0. */
static int try_confined() {
    struct sandbox sandbox = {.unlisted_folder = "unlisted", .scratch_folder = "scratch"};
    VEC_PUSH(scratch(), &sandbox.readable, "readable");
    pid_t parent = getppid();
    if (!sandbox_limit(64) || !sandbox_enter(&sandbox))
        return 1;
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    const bool rules[] = {
        opens("readable/file", O_RDONLY),
        opens("readable", O_RDONLY),
        opens("unlisted/file", O_RDONLY),
        opens("scratch/new", O_RDWR | O_CREAT | O_TRUNC),
        unlink("scratch/new") == 0,
        unlink("unlisted/file") < 0,
        !opens("private", O_RDONLY),
        !opens("unlisted", O_RDONLY),
        !opens("unlisted/file", O_WRONLY),
        !opens("unlisted/file", O_RDONLY | O_TRUNC),
        !opens("readable/new", O_WRONLY | O_CREAT),
        socket(AF_UNIX, SOCK_STREAM, 0) < 0,
        kill(parent, 0) < 0,
        syscall(SYS_tgkill, parent, parent, 0) < 0,
        setrlimit(RLIMIT_AS, &limit) < 0,
        prlimit(parent, RLIMIT_AS, nullptr, &limit) < 0,
        syscall(SYS_fork) < 0,
    };
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        if (!rules[i])
            return (int)i + 2;
    return 0;
}

static void only_what_was_granted_works(void **) {
    const char *folder = make_folder();
    assert_int_equal(chdir(folder), 0);
    assert_int_equal(
        mkdir("readable", S_IRWXU) | mkdir("unlisted", S_IRWXU) | mkdir("scratch", S_IRWXU), 0);
    const char *const files[] = {"readable/file", "unlisted/file", "private"};
    for (size_t i = 0; i < COUNT_OF(files); i++)
        assert_true(opens(files[i], O_WRONLY | O_CREAT));
    pid_t child = fork();
    if (child == 0)
        syscall(SYS_exit_group, try_confined());
    int status = -1;
    waitpid(child, &status, 0);
    remove_tree(folder);
    assert_true(WIFEXITED(status));
    assert_int_equal(WEXITSTATUS(status), 0);
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_what_was_granted_works),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
