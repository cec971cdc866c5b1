/* The shared cache, against a real server: who may share, and what an outage costs. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/client.h"
#include "tests/support/redis.h"

#define PASSWORD "s3cret/w@rd"
#define SHARED(name) "cache_" name "{tier=\"valkey\"}"

static const char *folder;
static struct redis server = {.password = PASSWORD};

static const char *command(const char *words) {
    return redis_command(&server, format("-n 3 %s", words));
}

static int set_up(void **) {
    folder = make_folder();
    write_file(folder, "key", "the key of the farm's nodes");
    write_file(folder, "same-key", "\xEF\xBB\xBFthe key of the farm's nodes\r\n");
    write_file(folder, "short-key", "key\n");
    redis_start(&server);
    return 0;
}

static int tear_down(void **) {
    redis_kill(&server);
    remove_tree(folder);
    return 0;
}

static void share_home() {
    setenv("XDG_STATE_HOME", folder, true);
}

/* It has no other cache. `key` may be nullptr. */
static struct daemon *start_node(const char *key, void (*before_exec)(void)) {
    struct daemon *node = daemon_start((struct daemon_options){
        FLAGS("--workers=1", "--pch-mb=0", "--cache-mb=0", "--disk-cache-mb=0",
              format("--valkey=valkey://default:s3cret%%2Fw%%40rd@127.0.0.1:%d/3", server.port),
              key ? format("--valkey-key-file=%s/%s", folder, key) : nullptr),
        before_exec});
    /* A write has waited for the toolchain's identity, so later lookups need not. */
    is_cached(node, new_request());
    WAIT_UNTIL(daemon_metric(node, SHARED("writes_total")) == 1);
    return node;
}

static json_t *share_new_result(const struct daemon *node) {
    json_t *request = new_request();
    assert_false(is_cached(node, request));
    assert_true(is_cached(node, request));
    return request;
}

static void nodes_share_only_with_those_that_have_their_key(void **) {
    struct daemon *nodes[] = {start_node("key", nullptr), start_node("same-key", nullptr),
                              start_node(nullptr, share_home), start_node(nullptr, share_home),
                              start_node(nullptr, nullptr)};
    json_t *request = share_new_result(nodes[0]);
    assert_true(is_cached(nodes[1], request));
    request = share_new_result(nodes[2]);
    assert_true(is_cached(nodes[3], request));
    assert_false(is_cached(nodes[4], request));
    assert_false(is_cached(nodes[0], request));
    for (size_t i = 0; i < COUNT_OF(nodes); i++)
        daemon_stop(nodes[i]);
}

static void an_altered_entry_is_a_miss(void **) {
    struct daemon *node = start_node("key", nullptr);
    command("FLUSHDB");
    json_t *request = share_new_result(node);
    const char *name = strtok(format("%s", command("RANDOMKEY")), "\n");
    assert_in_range(strtol(command(format("TTL %s", name)), nullptr, 10), 600000, 604800);
    command(format("SETRANGE %s 100 altered", name));
    assert_false(is_cached(node, request));
    assert_int_equal(daemon_metric(node, SHARED("rejected_total")), 1);
    assert_true(is_cached(node, request));
    daemon_stop(node);
}

static void a_server_that_hangs_or_dies_only_costs_hits(void **) {
    struct daemon *node = start_node("key", nullptr);
    for (int dies = 0; dies < 2; dies++) {
        json_t *request = share_new_result(node);
        if (dies)
            redis_kill(&server);
        else
            kill(server.process->pid, SIGSTOP);
        assert_false(is_cached(node, request));
        WAIT_UNTIL(daemon_metric(node, SHARED("up")) == 0);
        if (dies)
            redis_start(&server);
        else
            kill(server.process->pid, SIGCONT);
        WAIT_UNTIL(daemon_metric(node, SHARED("up")) == 1);
    }
    share_new_result(node);
    const char *const shown[] = {
        daemon_log(node), get(node, "/info")->body,
        shell(folder, format("tr '\\0' ' ' < /proc/%d/cmdline", node->pid))->out};
    for (size_t i = 0; i < COUNT_OF(shown); i++)
        assert_null(strstr(shown[i], "s3cret"));
    daemon_stop(node);
}

static void wrong_settings_are_named(void **) {
    const char *url = format("redis://127.0.0.1:%d", server.port);
    assert_daemon_exits(FLAGS("--valkey", "rediss://127.0.0.1:1"), 1, "for TLS");
    assert_daemon_exits(FLAGS("--valkey", "redis://127.0.0.1:port"), 1, "HOST[:PORT]");
    assert_daemon_exits(FLAGS("--valkey", url, format("--valkey-key-file=%s/short-key", folder)), 1,
                        "under 16 characters");
    struct daemon *node =
        daemon_start((struct daemon_options){.flags = FLAGS("--workers=1", "--valkey", url)});
    WAIT_UNTIL(strstr(daemon_log(node), "NOAUTH"));
    assert_false(is_cached(node, new_request()));
    daemon_stop(node);
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nodes_share_only_with_those_that_have_their_key),
        cmocka_unit_test(an_altered_entry_is_a_miss),
        cmocka_unit_test(a_server_that_hangs_or_dies_only_costs_hits),
        cmocka_unit_test(wrong_settings_are_named),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
