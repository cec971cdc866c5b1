/* A farm on loopback: deploy/haproxy/haproxy.cfg in a real HAProxy, three daemons, and a real
 * Redis, which speaks Valkey's protocol. The cases run in order, and each leaves the farm weaker.
 */
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/buf.h"
#include "tests/support/raw.h"
#include "tests/support/redis.h"
#include "tests/support/workspace.h"

#define TOKEN "a-token-for-the-farm"

enum { NODES = 3, GPU_NODE = 2, LOAD = 24 };

static const char *folder;
static struct daemon *nodes[NODES];
static struct daemon front; /* HAProxy, as the helpers for a daemon see it */
static struct process *haproxy;
static struct redis redis;

static long shared_entries() {
    return strtol(redis_command(&redis, "DBSIZE"), nullptr, 10);
}

static void start_haproxy() {
    struct buf pools = {.arena = scratch()};
    buf_puts(&pools, "backend nodes\n");
    for (int i = 0; i < NODES; i++)
        buf_printf(&pools, "  server node%d 127.0.0.1:%d\n", i, nodes[i]->port);
    buf_printf(&pools, "backend gpus\n  server gpu 127.0.0.1:%d\n", nodes[GPU_NODE]->port);
    write_file(folder, "nodes.cfg", buf_text(&pools));
    close(listen_on_free_port(&front.port));
    haproxy = process_start((struct process){
        FLAGS("haproxy", "-f", "deploy/haproxy/haproxy.cfg", "-f", format("%s/nodes.cfg", folder)),
        .environment = FLAGS(format("PTXD_BIND=127.0.0.1:%d", front.port),
                             format("PATH=%s:/usr/sbin", getenv("PATH")))});
    WAIT_UNTIL(!process_lives(haproxy->pid) || get(&front, "/health")->status == 200);
    if (!process_lives(haproxy->pid))
        assert_exit(process_wait(haproxy), 0);
}

static int start(void **state) {
    folder = make_folder();
    write_file(folder, "tokens", TOKEN "\n");
    write_file(folder, "key", "the key that signs shared entries\n");
    redis_start(&redis);
    for (int i = 0; i < NODES; i++)
        nodes[i] = daemon_start((struct daemon_options){
            .flags = FLAGS("--workers=1", "--pch-mb=0", "--gpus=none",
                           format("--token-file=%s/tokens", folder),
                           format("--valkey=redis://127.0.0.1:%d", redis.port),
                           format("--valkey-key-file=%s/key", folder))});
    start_haproxy();
    *state = &front;
    return 0;
}

static int stop(void **) {
    kill(haproxy->pid, SIGKILL);
    process_wait(haproxy);
    daemon_stop(nodes[GPU_NODE]);
    remove_tree(folder);
    return 0;
}

static struct response *submit(const struct daemon *daemon, const json_t *request) {
    return send_http(daemon,
                     (struct http_request){.path = "/compile",
                                           .body = dump(request),
                                           .headers = FLAGS("Authorization: Bearer " TOKEN)});
}

static void a_kernel_compiled_on_one_node_is_a_hit_on_the_others(void **) {
    json_t *request = new_request();
    json_t *first = at(assert_accepted(submit(nodes[0], request)), "cubins/0");
    assert_false(flag_at(first, "cached"));
    WAIT_UNTIL(shared_entries() > 0);
    for (int i = 1; i < NODES; i++) {
        json_t *cubin = at(assert_accepted(submit(nodes[i], request)), "cubins/0");
        assert_true(flag_at(cubin, "cached"));
        assert_string_equal(text_at(cubin, "data"), text_at(first, "data"));
    }
}

static bool goes_to_a_gpu(json_t *request, const char *fields) {
    const char *headers = submit(&front, with(request, fields))->headers;
    assert_non_null(strcasestr(headers, "X-Served-By: "));
    return strcasestr(headers, "X-Served-By: gpu") != nullptr;
}

static void only_what_needs_a_gpu_goes_to_its_pool(void **) {
    json_t *request = cuda_request("// \"run\": {\"native\"}\n__global__ void k() {}");
    assert_false(goes_to_a_gpu(request, "{}"));
    assert_false(goes_to_a_gpu(request, "{'run': {'device': 'sim', 'args': []}}"));
    assert_true(goes_to_a_gpu(request, "{'run': {'args': []}}"));
    assert_true(goes_to_a_gpu(request, "{'target': 'native'}"));
    assert_true(goes_to_a_gpu(cuda_request(repeat(" ", 2 << 20)), "{'run': {'args': []}}"));
}

static void ptxc_needs_the_token(void **) {
    put("k.cu", STORES("4242"));
    assert_contains(expect(3, "ptxc k.cu")->err, "PTXD_TOKEN");
    assert_stores(format("--token-file %s/tokens k.cu", folder), 4242);
}

static long compiles_at(const struct daemon *node) {
    struct http_request info = {.path = "/info", .headers = FLAGS("Authorization: Bearer " TOKEN)};
    return number_at(send_http(node, info)->json, "compiles");
}

/* Sends a burst of new kernels, and signals `victim` while `node` holds some of them. The clients
 * never retry, so each answer is HAProxy's doing. */
static void assert_no_request_lost(const struct daemon *node, pid_t victim, int signal) {
    int sockets[LOAD];
    daemon_signal(node, "ptxd-compiler", SIGSTOP);
    for (int i = 0; i < LOAD; i++) {
        if (i == LOAD / 2) {
            WAIT_UNTIL(compiles_at(node) > 0);
            pid_vec stopped = daemon_processes(node, "ptxd-compiler");
            kill(victim, signal);
            VEC_EACH (pid, &stopped)
                kill(*pid, SIGCONT);
        }
        const char *body = dump(new_request());
        sockets[i] = raw_send(&front, format("POST /compile HTTP/1.1\r\nHost: localhost\r\n"
                                             "Authorization: Bearer " TOKEN "\r\n"
                                             "Connection: close\r\nContent-Length: %zu\r\n\r\n%s",
                                             strlen(body), body));
    }
    for (int i = 0; i < LOAD; i++)
        assert_non_null(at(assert_accepted(raw_finish(sockets[i])), "cubins/0/data"));
}

static void killing_a_node_loses_no_request(void **) {
    assert_no_request_lost(nodes[0], nodes[0]->pid, SIGKILL);
    assert_int_equal(daemon_wait(nodes[0], nullptr), 128 + SIGKILL);
}

static void nor_does_killing_the_cache_server(void **) {
    assert_no_request_lost(nodes[1], redis.process->pid, SIGKILL);
    assert_exit(process_wait(redis.process), 128 + SIGKILL);
}

static void nor_does_draining_a_node(void **) {
    assert_no_request_lost(nodes[1], nodes[1]->pid, SIGTERM);
    assert_int_equal(daemon_wait(nodes[1], nullptr), 0);
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_kernel_compiled_on_one_node_is_a_hit_on_the_others),
        cmocka_unit_test(only_what_needs_a_gpu_goes_to_its_pool),
        WORKSPACE_TEST(ptxc_needs_the_token),
        cmocka_unit_test(killing_a_node_loses_no_request),
        cmocka_unit_test(nor_does_killing_the_cache_server),
        cmocka_unit_test(nor_does_draining_a_node),
    };
    return cmocka_run_group_tests(tests, start, stop);
}
