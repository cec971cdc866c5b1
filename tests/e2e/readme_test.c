/* Each command in the README's `console` blocks prints what is shown under it, where "..." stands
 * for any text, and fails only if that has an error. The daemon of `make run` and the farm of
 * `make farm` are started here, on free ports. */
#include <signal.h>
#include <stdlib.h>

#include "core/base/buf.h"
#include "core/base/text.h"
#include "tests/support/workspace.h"

enum { DAEMON, FRONT, NODE1, NODE2, CACHE, PORT_COUNT };

static const char *const SHOWN_PORTS[] = {"localhost:8080", "localhost:8090", "localhost:8091",
                                          "localhost:8092"};
static struct daemon servers[PORT_COUNT];
static const char *readme;

static struct process *start_farm() {
    int sockets[PORT_COUNT];
    const char *ports[PORT_COUNT];
    for (int i = FRONT; i < PORT_COUNT; i++) {
        sockets[i] = bind_free_port(&servers[i].port);
        ports[i] = format("%d", servers[i].port);
    }
    for (int i = FRONT; i < PORT_COUNT; i++)
        close(sockets[i]);
    /* Were it killed with a test that fails, it could not stop its servers. */
    struct process *farm = process_start((struct process){
        FLAGS("setpriv", "--pdeathsig=TERM", "deploy/local-farm", ports[FRONT], ports[NODE1],
              ports[NODE2], ports[CACHE]),
        .environment = FLAGS("PTXD_WORKERS=1", "PTXD_PCH_MB=0", "PTXD_GPUS=none")});
    for (int i = NODE1; i <= NODE2; i++)
        WAIT_UNTIL(daemon_metric(&servers[i], "cache_up{tier=\"valkey\"}") == 1);
    WAIT_UNTIL(get(&servers[FRONT], "/health")->status == 200);
    return farm;
}

/* A node writes to the shared cache just after it answers: too soon for a person to notice. */
static void await_shared_cache() {
    const char *writes = "cache_writes_total{tier=\"valkey\"}";
    WAIT_UNTIL(daemon_metric(&servers[NODE1], writes) + daemon_metric(&servers[NODE2], writes) > 0);
}

/* ls sets its names side by side only on a terminal. */
static const char *with_single_spaces(const char *text) {
    struct buf out = {.arena = scratch()};
    for (char *rest = format("%s", text), *word; (word = strsep(&rest, " \n"));)
        buf_printf(&out, "%s%s", word, *word ? " " : "");
    return buf_text(&out);
}

static void try_command(const char *command, const char *shown) {
    const char *line = command;
    for (size_t i = 0; i < COUNT_OF(SHOWN_PORTS); i++)
        line = text_replace(scratch(), line, SHOWN_PORTS[i], url_of(servers[i].port));
    const char *printed = expect(strstr(shown, "error: ") ? 1 : 0, format("(%s) 2>&1", line))->out;
    const char *cut = strstr(shown, "...");
    if (cut)
        printed = format("%.*s...", (int)(cut - shown), printed);
    assert_string_equal(with_single_spaces(printed), with_single_spaces(shown));
    if (strstr(command, SHOWN_PORTS[FRONT]))
        await_shared_cache();
}

/* Returns how many commands it has. */
static size_t try_block(const char *block) {
    size_t count = 0;
    block = text_replace(scratch(), block, "\\\n", "");
    for (const char *command; (command = text_past(block, "\n$ ")); count++) {
        const char *shown = strchrnul(command, '\n');
        block = strstr(shown, "\n$ ");
        block = block ? block : shown + strlen(shown);
        try_command(
            format("%.*s", (int)(shown - command), command),
            format("%.*s", (int)(block - shown) - (block > shown), shown + (block > shown)));
    }
    return count;
}

static void each_command_prints_what_is_shown(void **state) {
    servers[DAEMON] = *(struct daemon *)*state;
    struct process *farm = start_farm();
    assert_exit(
        shell(nullptr, format("ln -s \"$PWD/examples\" %s && ln -s \"$(dirname '%s')\" %s/build",
                              workspace(), ptxc_path(), workspace())),
        0);
    setenv("no_proxy", "127.0.0.1", true);
    size_t commands = 0;
    for (const char *block = readme; (block = text_past(block, "```console"));)
        commands += try_block(format("%.*s", (int)(strstr(block, "\n```") - block), block));
    assert_true(commands > 0);
    kill(farm->pid, SIGTERM);
    assert_exit(process_wait(farm), 0);
    for (int i = FRONT; i <= NODE2; i++)
        assert_int_equal(get(&servers[i], "/health")->status, 0);
}

static void the_request_that_is_shown_is_the_example(void **) {
    assert_contains(readme, format("```json\n%s```", read_file("examples/shift.json")));
}

int main() {
    readme = read_file("README.md");
    const struct CMUnitTest tests[] = {WORKSPACE_TEST(each_command_prints_what_is_shown),
                                       cmocka_unit_test(the_request_that_is_shown_is_the_example)};
    return cmocka_run_group_tests(tests, daemon_setup, daemon_teardown);
}
