/* Workers that crash or overrun cost one request, those that are killed cost none, and none can
 * reach anything but the toolkit. */
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <sched.h>
#include <seccomp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>

#include "protocol/limits.h"
#include "tests/support/raw.h"

static void a_deadline_is_kept_and_not_cached(void **state) {
    json_t *request = with(cuda_request(endless_source()),
                           "{'timeout_ms': 50, 'target': ['sm_80', 'sm_86', 'sm_90']}");
    for (int round = 0; round < 2; round++) {
        struct response *response = compile(*state, request);
        assert_rejected(response, 422, "timeout", "/timeout_ms");
        assert_true(json_real_value(at(response->json, "timings/compile_ms")) >= 50);
    }
    assert_accepted(compile(*state, new_request()));
}

static void a_crash_costs_one_request_and_is_not_cached(void **state) {
    /* The compiler recurses on parentheses, and its stack has a limit. */
    enum { DEPTH = 1000000 };
    json_t *request =
        cuda_request(format("int x = %s1%s;", repeat("(", DEPTH), repeat(")", DEPTH)));
    for (int round = 0; round < 2; round++) {
        int bystander = raw_compile(*state, new_request());
        struct response *response = compile(*state, request);
        assert_rejected(response, 422, "compiler-crash", "/cuda");
        assert_true(json_real_value(at(response->json, "timings/compile_ms")) > 0);
        assert_accepted(raw_finish(bystander));
    }
    int deaths = 0;
    for (const char *log = daemon_log(*state); (log = strstr(log, "ptxd: worker ")); log++)
        deaths++;
    assert_int_equal(deaths, 2);
}

static void a_job_that_a_dead_worker_never_read_goes_to_another(void **) {
    struct daemon *daemon = daemon_start((struct daemon_options){.flags = FLAGS("--workers=1")});
    pid_t compiler = daemon_processes(daemon, "ptxd-compiler").items[0];
    kill(compiler, SIGSTOP);
    WAIT_UNTIL(*process_status(compiler, "State") == 'T');
    int client = raw_compile(daemon, new_request());
    WAIT_UNTIL(daemon_info(daemon, "compiles") == 1);
    kill(compiler, SIGKILL);
    assert_accepted(raw_finish(client));
    daemon_stop(daemon);
}

/* Returns the daemon's only compiler, once that is in the middle of an endless job. */
static pid_t await_busy_compiler(const struct daemon *daemon) {
    enum { BUSY_TICKS = 15, UTIME_FIELD = 14 };
    for (long ticks = 0;; usleep(10000)) {
        pid_vec compilers;
        WAIT_UNTIL((compilers = daemon_processes(daemon, "ptxd-compiler")).count == 1);
        char *fields = read_file(format("/proc/%d/stat", (int)compilers.items[0]));
        for (int i = 0; fields && i < UTIME_FIELD; i++)
            ticks = strtol(strsep(&fields, " "), nullptr, 10);
        assert_int_equal(daemon_info(daemon, "compiles"), 1);
        if (ticks >= BUSY_TICKS)
            return compilers.items[0];
    }
}

static void a_job_whose_worker_is_killed_is_tried_four_times(void **) {
    struct daemon *daemon =
        daemon_start((struct daemon_options){.flags = FLAGS("--workers=1", "--pch-mb=0")});
    int client = raw_compile(daemon, cuda_request(endless_source()));
    WAIT_UNTIL(daemon_info(daemon, "compiles") == 1);
    for (int try = 1; try <= 4; try++) {
        pid_t compiler = await_busy_compiler(daemon);
        if (try == 2)
            daemon_signal(daemon, "ptxd-spawner", SIGKILL);
        else
            kill(compiler, try == 3 ? SIGTERM : SIGKILL);
        WAIT_UNTIL(!process_lives(compiler));
    }
    assert_rejected(raw_finish(client), 422, "compiler-crash", "/cuda");
    daemon_stop(daemon);
}

static void checking_has_a_deadline(void **) {
    struct daemon *daemon = daemon_start(
        (struct daemon_options){.flags = FLAGS("--workers=1", "--check-timeout-ms=20")});
    WAIT_UNTIL(daemon_processes(daemon, "ptxd-planner").count == 2);
    daemon_signal(daemon, "ptxd-planner", SIGSTOP);
    assert_rejected(check(daemon, example("shift")), 422, "too-complex", "");
    WAIT_UNTIL(check(daemon, example("shift"))->status == 200);
    daemon_stop(daemon);
}

static void killed_processes_are_replaced(void **state) {
    const char *const names[] = {"ptxd-planner", "ptxd-compiler", "ptxd-spawner"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        pid_vec victims = daemon_processes(*state, names[i]);
        /* Compilers die with the spawner. */
        pid_vec dying = i == 0 ? victims : daemon_processes(*state, "ptxd-compiler");
        VEC_EACH (pid, &victims)
            kill(*pid, SIGKILL);
        VEC_EACH (pid, &dying)
            WAIT_UNTIL(!process_lives(*pid));
        assert_accepted(compile(*state, new_request()));
        WAIT_UNTIL(daemon_processes(*state, names[i]).count >= victims.count);
    }
}

static void a_worker_that_has_grown_large_retires(void **state) {
    pid_vec before = daemon_processes(*state, "ptxd-planner");
    assert_rejected(post(*state, "/check", format("[%s{}]", repeat("{},", LIMIT_JSON_VALUES - 2))),
                    400, "bad-request", "");
    WAIT_UNTIL(!process_lives(before.items[0]) || !process_lives(before.items[before.count - 1]));
    assert_accepted(check(*state, example("shift")));
}

static json_t *table_request(long bytes) {
    return cuda_request(format("struct row { int cells[1024]; };\n"
                               "__device__ row table[%ld / sizeof(row)] = {1};\n"
                               "__global__ void k(int *out) { *out = table[*out].cells[0]; }",
                               bytes));
}

static void output_has_a_limit(void **state) {
    enum { CODE_BYTES = 1 << 16 };
    struct http_request request = {.path = "/compile",
                                   .body = dump(table_request(LIMIT_OUTPUT_BYTES - CODE_BYTES)),
                                   .headers = FLAGS("Accept: application/octet-stream")};
    struct response *response = send_http(*state, request);
    assert_int_equal(response->status, 200);
    assert_in_range(response->size, LIMIT_OUTPUT_BYTES - CODE_BYTES, LIMIT_OUTPUT_BYTES);
    assert_rejected(compile(*state, table_request(LIMIT_OUTPUT_BYTES)), 413, "too-large", "/cuda");
}

static void memory_has_a_limit(void **) {
    struct daemon *daemon = daemon_start(
        (struct daemon_options){.flags = FLAGS("--workers=1", "--worker-memory-mb=128")});
    struct response *response = compile(daemon, table_request(1L << 28));
    assert_int_equal(response->status, 422);
    assert_contains(dump(at(response->json, "diagnostics")), "memory");
    assert_accepted(compile(daemon, new_request()));
    daemon_stop(daemon);
}

static void source_cannot_read_the_daemons_files(void **state) {
    const struct daemon *daemon = *state;
    const char *log = format("%s/log", daemon->folder);
    assert_contains(read_file(log), "listening");
    struct response *response = compile(daemon, cuda_request(format("#include \"%s\"\n", log)));
    assert_rejected(response, 422, "compiler", "/cuda");
    assert_null(strstr(response->body, "ptxd:"));
    assert_accepted(
        compile(daemon, cuda_request(format("#if __has_include(\"%s\")\n#error\n#endif\n", log))));
}

static void workers_give_way_to_the_front_and_are_out_of_its_group(void **) {
    struct daemon *daemon = daemon_start((struct daemon_options){.flags = FLAGS("--workers=1")});
    pid_t compiler = daemon_processes(daemon, "ptxd-compiler").items[0];
    assert_int_equal(getpriority(PRIO_PROCESS, (id_t)compiler),
                     MIN(19, getpriority(PRIO_PROCESS, (id_t)daemon->pid) + 10));
    assert_int_not_equal(sched_getscheduler(compiler), SCHED_OTHER);
    assert_int_equal(getsid(compiler), getsid(daemon->pid));
    assert_int_not_equal(getpgid(daemon_processes(daemon, "ptxd-spawner").items[0]),
                         getpgid(daemon->pid));
    daemon_stop(daemon);
}

static void leave_secrets() {
    setenv("API_SECRET", "hunter2", true);
    if (open("/dev/zero", O_RDONLY) < 0)
        abort();
}

static void workers_inherit_nothing_and_die_with_the_daemon(void **) {
    struct daemon *daemon =
        daemon_start((struct daemon_options){FLAGS("--workers=1"), leave_secrets});
    pid_t compiler = daemon_processes(daemon, "ptxd-compiler").items[0];
    assert_string_equal(process_status(compiler, "Seccomp"), "2");
    assert_string_equal(process_status(compiler, "CapEff"), "0000000000000000");
    char environment[4096];
    int fd = open(format("/proc/%d/environ", (int)compiler), O_RDONLY);
    ssize_t size = read(fd, environment, sizeof environment);
    close(fd);
    assert_true(size >= 0 && !memmem(environment, (size_t)size, "hunter2", strlen("hunter2")));
    glob_t descriptors;
    assert_int_equal(glob(format("/proc/%d/fd/*", (int)compiler), 0, nullptr, &descriptors), 0);
    /* /dev/null thrice, its socket, and one that leads to its disassembler. */
    assert_int_equal(descriptors.gl_pathc, daemon_processes(daemon, "ptxd-launcher").count ? 5 : 4);
    globfree(&descriptors);

    kill(compiler, SIGSTOP);
    kill(daemon->pid, SIGKILL);
    daemon_wait(daemon, nullptr);
    WAIT_UNTIL(!process_lives(compiler));
}

/* As on a kernel that was built without it. */
static void hide_landlock() {
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    if (seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS), SCMP_SYS(landlock_create_ruleset), 0) !=
            0 ||
        seccomp_load(filter) != 0)
        abort();
}

static void without_a_sandbox_users_cpp_needs_the_operators_consent(void **) {
    struct daemon *daemon =
        daemon_start((struct daemon_options){FLAGS("--workers=1"), hide_landlock});
    assert_false(flag_at(get(daemon, "/info")->json, "sandbox"));
    assert_accepted(compile(daemon, example("shift")));
    assert_rejected(check(daemon, new_request()), 403, "forbidden", "/cuda");
    assert_rejected(compile(daemon, with(example("shift"), "{'names': ['shift']}")), 403,
                    "forbidden", "/names");
    json_t *with_prelude = example("shift");
    json_object_set_new(at(with_prelude, "kernel"), "prelude", json_string("int x;"));
    assert_rejected(compile(daemon, with_prelude), 403, "forbidden", "/kernel");
    daemon_stop(daemon);

    daemon = daemon_start(
        (struct daemon_options){FLAGS("--workers=1", "--allow-unsandboxed"), hide_landlock});
    assert_accepted(compile(daemon, new_request()));
    daemon_stop(daemon);
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_deadline_is_kept_and_not_cached),
        cmocka_unit_test(a_crash_costs_one_request_and_is_not_cached),
        cmocka_unit_test(a_job_that_a_dead_worker_never_read_goes_to_another),
        cmocka_unit_test(a_job_whose_worker_is_killed_is_tried_four_times),
        cmocka_unit_test(checking_has_a_deadline),
        cmocka_unit_test(killed_processes_are_replaced),
        cmocka_unit_test(a_worker_that_has_grown_large_retires),
        cmocka_unit_test(output_has_a_limit),
        cmocka_unit_test(memory_has_a_limit),
        cmocka_unit_test(source_cannot_read_the_daemons_files),
        cmocka_unit_test(workers_give_way_to_the_front_and_are_out_of_its_group),
        cmocka_unit_test(workers_inherit_nothing_and_die_with_the_daemon),
        cmocka_unit_test(without_a_sandbox_users_cpp_needs_the_operators_consent),
    };
    return cmocka_run_group_tests(tests, daemon_setup, daemon_teardown);
}
