/* docs/diagnostics.md has every code, and each of its examples fails and is fixed as it says. */
#include <signal.h>

#include "core/base/diag.h"
#include "core/base/text.h"
#include "tests/support/process.h"
#include "tests/support/raw.h"

#define TOKEN "the-token"

static const char *page;

static const char *line_after(const char *from, const char *marker) {
    const char *start = text_past(from, marker);
    if (!start)
        fail_msg("no line that starts with `%s` in: %.200s", marker + 1, from);
    return format("%.*s", (int)strcspn(start, "\n"), start);
}

/* From its heading to the next. */
static const char *entry_of(const char *code) {
    const char *entry = text_past(page, format("\n### `%s`", code));
    if (!entry) {
        fail_msg("docs/diagnostics.md has no entry for `%s`", code);
        return "";
    }
    const char *end = strstr(entry, "\n#");
    return end ? format("%.*s", (int)(end - entry), entry) : entry;
}

static struct process *start_command(const struct daemon *daemon, const char *command) {
    command = text_replace(scratch(), command, "localhost:8080", url_of(daemon->port));
    command = text_replace(scratch(), command, "ptxc ", format("'%s' ", ptxc_path()));
    return process_start(
        (struct process){FLAGS("sh", "-c", command),
                         .environment = FLAGS("no_proxy=127.0.0.1", "PTXD_TOKEN=" TOKEN,
                                              format("PTXD_URL=%s", url_of(daemon->port)))});
}

static struct daemon *start_small_daemon(const char *flag) {
    return daemon_start(
        (struct daemon_options){.flags = FLAGS("--workers=1", "--queue=1", "--pch-mb=0", flag)});
}

/* These codes come from the daemon's state. Each function puts one in that state for a while. */

static struct process *with_tokens(const char *command) {
    const char *folder = make_folder();
    write_file(folder, "tokens", TOKEN);
    struct daemon *daemon = start_small_daemon(format("--token-file=%s/tokens", folder));
    struct process *process = process_wait(start_command(daemon, command));
    daemon_stop(daemon);
    remove_tree(folder);
    return process;
}

static struct process *with_a_full_queue(const char *command) {
    struct daemon *daemon = start_small_daemon(nullptr);
    int others[2];
    for (long i = 0; i < 2; i++) {
        others[i] = raw_compile(daemon, cuda_request(format("%s// %ld", endless_source(), i)));
        WAIT_UNTIL(daemon_info(daemon, "compiles") == i + 1);
    }
    struct process *process = start_command(daemon, command);
    WAIT_UNTIL(daemon_metric(daemon, "requests_total{route=\"/compile\",status=\"503\"}") > 0);
    close(others[1]);
    close(others[0]);
    process_wait(process);
    daemon_stop(daemon);
    return process;
}

static struct process *with_a_crash(const char *command) {
    struct daemon *daemon = start_small_daemon(nullptr);
    pid_vec planners = daemon_processes(daemon, "ptxd-planner");
    daemon_signal(daemon, "ptxd-planner", SIGSTOP);
    struct process *process = start_command(daemon, command);
    WAIT_UNTIL(daemon_metric(daemon, "jobs{role=\"planner\"}") == 1);
    VEC_EACH (pid, &planners) {
        kill(*pid, SIGILL);
        kill(*pid, SIGCONT);
    }
    process_wait(process);
    daemon_stop(daemon);
    return process;
}

static struct process *try_command(const struct daemon *daemon, const char *code,
                                   const char *command) {
    return !strcmp(code, "unauthorized") ? with_tokens(command)
           : !strcmp(code, "busy")       ? with_a_full_queue(command)
           : !strcmp(code, "internal")   ? with_a_crash(command)
                                         : process_wait(start_command(daemon, command));
}

static struct response *try_request(const struct daemon *daemon, const char *example) {
    if (*example == '{')
        return post(daemon, "/compile", example);
    json_t *request = json("{'target': 'sm_80'}");
    json_object_set_new(request, "script",
                        json_string(format("%s\n%s\n}", line_after(page, "\n```text\n"), example)));
    return compile(daemon, request);
}

static void assert_entry_holds(const struct daemon *daemon, const char *code) {
    const char *wrong = line_after(entry_of(code), "\n-");
    const char *right = line_after(entry_of(code), "\n+");
    if (text_after(wrong, "curl ")) {
        assert_contains(try_command(daemon, code, wrong)->out, format("\"code\":\"%s\"", code));
        assert_contains(try_command(daemon, code, right)->out, "\"ok\":true,\"diagnostics\":[]");
    } else if (text_after(wrong, "ptxc ")) {
        assert_contains(try_command(daemon, code, wrong)->err, format("[%s]", code));
        assert_string_equal(assert_exit(try_command(daemon, code, right), 0)->err, "");
    } else {
        assert_diagnostic(try_request(daemon, wrong), code, nullptr);
        json_t *fixed = assert_accepted(try_request(daemon, right));
        if (json_array_size(at(fixed, "diagnostics")))
            fail_msg("the fix of `%s` draws: %s", code, text_at(fixed, "diagnostics/0/message"));
    }
}

static void every_code_has_an_entry(void **) {
    for (enum diag_code code = 0; code < DIAG_CODE_COUNT; code++)
        entry_of(diag_code_name(code));
}

static void every_entry_holds(void **state) {
    for (const char *rest = page; (rest = text_past(rest, "\n### `"));)
        assert_entry_holds(*state, format("%.*s", (int)strcspn(rest, "`"), rest));
}

int main() {
    page = read_file("docs/diagnostics.md");
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_code_has_an_entry),
                                       cmocka_unit_test(every_entry_holds)};
    return cmocka_run_group_tests(tests, daemon_setup, daemon_teardown);
}
