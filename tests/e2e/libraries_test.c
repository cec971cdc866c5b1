/* Header libraries that the operator mounts: found, precompiled, and never stale. */
#include <fcntl.h>
#include <signal.h>

#include "tests/support/raw.h"
#include "tests/support/workspace.h"

static const char *mounts;

static int start(void **state) {
    mounts = make_folder();
    write_file(mounts, "one/lib/tile.h",
               "#pragma once\n#include <cstdint>\n#include <cccl/cuda/std/cstdint>\n#include "
               "\"detail/size.h\"\n");
    write_file(mounts, "one/lib/detail/size.h", "#define SIZE 1001\n");
    write_file(mounts, "two-v1/lib/tile.h", "#error the first folder comes first\n");
    write_file(mounts, "two-v1/other.h", "#define OTHER 2001\n");
    write_file(mounts, "two-v2/other.h", "#define OTHER 2002\n");
    write_file(mounts, "secret.h", "#define SECRET 1\n");
    assert_exit(shell(mounts, "ln -s two-v1 two && ln -s .. one/lib/up && ln -s gone one/broken"),
                0);
    *state = daemon_start((struct daemon_options){
        .flags = FLAGS("--workers=1", format("--include-dir=%s/one/", mounts), "--include-dir",
                       format("%s/two", mounts))});
    return 0;
}

static int stop(void **state) {
    daemon_teardown(state);
    remove_tree(mounts);
    return 0;
}

static void settle(const struct daemon *daemon) {
    WAIT_UNTIL(daemon_info(daemon, "precompiled_headers/building") == 0);
}

static void a_change_takes_effect_with_the_next_request(void **state) {
    put("k.cu", "#include <lib/tile.h>\n" STORES("SIZE"));
    assert_stores("k.cu", 1001);
    settle(*state);
    long uses = daemon_info(*state, "precompiled_headers/uses");
    assert_stores("--no-cache k.cu", 1001);
    assert_int_equal(daemon_info(*state, "precompiled_headers/uses"), uses + 1);

    /* In place, with the same size and time, and more often than old snapshots are kept. */
    for (int size = 1002; size < 1008; size++) {
        assert_exit(shell(mounts, format("f=one/lib/detail/size.h; touch -r $f time; "
                                         "echo '#define SIZE %d' >$f; touch -r time $f",
                                         size)),
                    0);
        assert_stores("k.cu", size);
    }
    write_file(mounts, "one/lib/detail/size.h", "#define SIZE 1001\n");
    assert_contains(expect(0, "ptxc -ptx --json k.cu")->out, "\"cached\":true");
    assert_stores("--no-cache k.cu", 1001);
}

static void so_does_a_new_file_or_a_link_that_is_pointed_elsewhere(void **) {
    put("k.cu", "#include \"other.h\"\n" STORES("OTHER"));
    assert_stores("k.cu", 2001);
    assert_exit(shell(mounts, "ln -sfn two-v2 two"), 0);
    assert_stores("k.cu", 2002);
    write_file(mounts, "one/other.h", "#define OTHER 2003\n");
    assert_stores("k.cu", 2003);
    put("other.h", "#define OTHER 2004\n");
    assert_stores("k.cu", 2004);
}

static void a_library_that_reads_the_clock_is_never_cached(void **) {
    write_file(mounts, "one/lib/stamp.h", "#include \"detail/now.h\"\n");
    write_file(mounts, "one/lib/detail/now.h", "#define NOW __TIME__[7]\n");
    put("now.cu", "#include <lib/stamp.h>\n" STORES("NOW"));
    put("k.cu", "#include <lib/tile.h>\n" STORES("SIZE"));
    expect(0, "ptxc now.cu k.cu");
    assert_contains(expect(0, "ptxc --json now.cu")->out, "\"cached\":false");
    assert_contains(expect(0, "ptxc --json k.cu")->out, "\"cached\":true");
}

static void a_macro_that_a_library_tests_is_not_precompiled_away(void **state) {
    write_file(mounts, "one/mode.h",
               "#ifdef WIDE\n#define W 3002\n#else\n#define W 3001\n#endif\n");
    put("k.cu", "#include <mode.h>\n" STORES("W"));
    for (int round = 0; round < 3; round++) {
        assert_stores("--no-cache k.cu", 3001);
        assert_stores("--no-cache -DWIDE k.cu", 3002);
        settle(*state);
    }
}

static void an_error_in_a_library_lands_on_the_users_line(void **state) {
    write_file(mounts, "one/lib/even.h",
               "template <int N> struct Even { static_assert(N % 2 == 0); };\n");
    json_t *request = cuda_request("#include <lib/even.h>\n\nEven<3> odd;\n");
    json_t *error = assert_rejected(compile(*state, request), 422, "compiler", "/cuda");
    assert_int_equal(number_at(error, "line"), 3);
    assert_contains(text_at(error, "message"), "\nin lib/even.h, line 1");
}

static void nothing_beside_a_library_can_be_read(void **state) {
    const char *const names[] = {"../secret.h", format("%s/secret.h", mounts)};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        assert_rejected(compile(*state, cuda_request(format("#include <%s>\n", names[i]))), 422,
                        "compiler", "/cuda");
}

static int ask_for_early(const struct daemon *daemon, int value) {
    write_file(mounts, "one/early.h", format("#define EARLY %d\n", value));
    return raw_compile(
        daemon, with(cuda_request("#include <early.h>\n" STORES("EARLY")), "{'emit': ['ptx']}"));
}

/* A lease on a file holds up whoever opens it, and files are copied in the order of their names. */
static void a_slow_copy_holds_up_only_the_requests_that_need_it(void **state) {
    write_file(mounts, "one/late.h", "");
    int held = open(format("%s/one/late.h", mounts), O_RDONLY | O_CLOEXEC);
    (void)signal(SIGIO, SIG_IGN);
    assert_int_equal(fcntl(held, F_SETLEASE, F_WRLCK), 0);
    int before = ask_for_early(*state, 4001);
    WAIT_UNTIL(fcntl(held, F_GETLEASE) != F_WRLCK);
    int during = ask_for_early(*state, 4002);
    assert_int_equal(get(*state, "/health")->status, 200);
    assert_int_equal(daemon_info(*state, "compiles"), 0);
    assert_false(raw_answered(before));
    close(held);
    assert_contains(text_at(assert_accepted(raw_finish(before)), "cubins/0/ptx"), "4001");
    assert_contains(text_at(assert_accepted(raw_finish(during)), "cubins/0/ptx"), "4002");
}

static void a_folder_that_is_missing_stops_a_start_and_pauses_a_daemon(void **state) {
    assert_exit(shell(mounts, "mv one away"), 0);
    assert_rejected(compile(*state, new_request()), 503, "busy", nullptr);
    assert_contains(get(*state, "/health")->body, "libraries cannot be read");
    const char *log;
    struct daemon_options options = {.flags = FLAGS(format("--include-dir=%s/one", mounts))};
    assert_int_equal(daemon_wait(daemon_launch(options), &log), 1);
    assert_contains(log, "cannot mount");
    assert_exit(shell(mounts, "mv away one"), 0);
    WAIT_UNTIL(get(*state, "/health")->status == 200);
    assert_accepted(compile(*state, new_request()));
}

int main() {
    const struct CMUnitTest tests[] = {
        WORKSPACE_TEST(a_change_takes_effect_with_the_next_request),
        WORKSPACE_TEST(so_does_a_new_file_or_a_link_that_is_pointed_elsewhere),
        WORKSPACE_TEST(a_library_that_reads_the_clock_is_never_cached),
        WORKSPACE_TEST(a_macro_that_a_library_tests_is_not_precompiled_away),
        cmocka_unit_test(an_error_in_a_library_lands_on_the_users_line),
        cmocka_unit_test(nothing_beside_a_library_can_be_read),
        cmocka_unit_test(a_slow_copy_holds_up_only_the_requests_that_need_it),
        cmocka_unit_test(a_folder_that_is_missing_stops_a_start_and_pauses_a_daemon),
    };
    return cmocka_run_group_tests(tests, start, stop);
}
