/* wrk makes all of the load. Sides that are compared take turns, and each gives its median. */
#include "tests/bench/throughput.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "tests/bench/measure.h"
#include "tests/support/process.h"
#include "tests/support/run.h"

enum { ROUNDS = 5, HIT_CONNECTIONS = 32, PACED_HITS = 3000, PACE_US = 1000, LONG_SECONDS = 600 };

static const char *folder;

struct load {
    int port;
    const char *path;
    const char *body; /* nullptr for a GET */
    int connections;
    int seconds;
};

static struct process *start_wrk(struct load load) {
    static unsigned count;
    const char *name = format("load%u", count++);
    write_file(folder, format("%s.json", name), load.body ? load.body : "");
    write_file(folder, format("%s.lua", name),
               load.body
                   ? format("wrk.method = 'POST'\nwrk.body = io.open('%s.json'):read('*a')\n", name)
                   : "");
    return process_start((struct process){
        FLAGS("wrk", "--threads=1", "--timeout=60s", format("--connections=%d", load.connections),
              format("--duration=%ds", load.seconds), format("--script=%s.lua", name),
              format("%s%s", url_of(load.port), load.path)),
        .folder = folder});
}

/* Requests a second, all of which must have succeeded. */
static double finish_wrk(struct process *wrk) {
    const char *out = assert_exit(process_wait(wrk), 0)->out;
    const char *label = strstr(out, "Requests/sec:");
    double rate = label ? strtod(label + strlen("Requests/sec:"), nullptr) : 0;
    if (rate <= 0 || strstr(out, "Non-2xx") || strstr(out, "Socket errors"))
        fail_msg("some requests failed:\n%s", out);
    return rate;
}

static void median_rates(const struct load loads[2], double medians[2]) {
    double rates[2][ROUNDS];
    for (size_t round = 0; round < ROUNDS; round++)
        for (size_t side = 0; side < 2; side++)
            rates[side][round] = finish_wrk(start_wrk(loads[side]));
    for (size_t side = 0; side < 2; side++)
        medians[side] = measure_quantile(rates[side], ROUNDS, 0.5);
}

static struct process *start_nginx(int port) {
    const char *paths = "";
    for (const char *const *use = FLAGS("client_body", "proxy", "fastcgi", "uwsgi", "scgi"); *use;
         use++)
        paths = format("%s  %s_temp_path temporary;\n", paths, *use);
    write_file(folder, "nginx.conf",
               format("daemon off;\nmaster_process off;\npid nginx.pid;\nevents {}\nhttp {\n%s"
                      "  access_log off;\n  sendfile on;\n  tcp_nopush on;\n"
                      "  keepalive_requests 100000000;\n"
                      "  server { listen 127.0.0.1:%d; root .; }\n}\n",
                      paths, port));
    struct process *nginx = process_start((struct process){
        .words = FLAGS("nginx", "-e", "stderr", "-p", folder, "-c", "nginx.conf")});
    WAIT_UNTIL(!process_lives(nginx->pid) || get(&(struct daemon){.port = port}, "/")->status);
    if (!process_lives(nginx->pid))
        assert_exit(process_wait(nginx), 0);
    return nginx;
}

static void hits_against_nginx(const struct daemon *daemon, const char *size, json_t *request) {
    const char *name = format("hits a second, %s answer", size);
    if (!measure_wants(name))
        return;
    assert_accepted(compile(daemon, request));
    struct response *answer = compile(daemon, request);
    write_file(folder, "answer", answer->body);
    int port;
    close(listen_on_free_port(&port));
    struct process *nginx = start_nginx(port);
    double rates[2];
    median_rates((struct load[]){{daemon->port, "/compile", dump(request), HIT_CONNECTIONS, 1},
                                 {port, "/answer", nullptr, HIT_CONNECTIONS, 1}},
                 rates);
    kill(nginx->pid, SIGKILL);
    process_wait(nginx);
    measure_note(format("%s (%zu KB)", name, answer->size / 1000),
                 format("%.0f, nginx %.0f: %.2fx", rates[0], rates[1], rates[0] / rates[1]),
                 "0.5x");
}

static void hits_beside(const struct daemon *daemon, const char *what, struct load load) {
    const char *name = format("p99 of hits, %s", what);
    if (!measure_wants(name))
        return;
    const char *hit = dump(example("shift"));
    assert_accepted(post(daemon, "/compile", hit));
    load.port = daemon->port;
    load.seconds = LONG_SECONDS;
    const char *answered = format("requests_total{route=\"%s\",status=\"200\"}", load.path);
    long before = daemon_metric(daemon, answered);
    struct process *wrk = start_wrk(load);
    WAIT_UNTIL(daemon_metric(daemon, answered) > before);
    double ms[PACED_HITS];
    for (size_t i = 0; i < PACED_HITS; i++, usleep(PACE_US)) {
        struct response *response = post(daemon, "/compile", hit);
        assert_true(flag_at(response->json, "cubins/0/cached"));
        ms[i] = response->ms;
    }
    kill(wrk->pid, SIGINT);
    finish_wrk(wrk);
    measure_note(name,
                 format("%.2f, slowest %.1f", measure_quantile(ms, PACED_HITS, 0.99),
                        measure_quantile(ms, PACED_HITS, 1)),
                 "under 2");
}

static void scaling(const struct daemon *many, const char *route) {
    int workers = (int)daemon_info(many, "workers");
    const char *name = format("compiles a second, %s: 1, %d workers", route, workers);
    if (!measure_wants(name))
        return;
    struct daemon *one = daemon_start((struct daemon_options){.flags = FLAGS("--workers=1")});
    const char *body =
        dump(with(example("shift"), format("{'cache': false, 'route': '%s'}", route)));
    double rates[2];
    median_rates((struct load[]){{one->port, "/compile", body, 4, 2},
                                 {many->port, "/compile", body, 4 * workers, 2}},
                 rates);
    daemon_stop(one);
    measure_note(
        name, format("%.1f, %.1f: %.0f%%", rates[0], rates[1], 100 * rates[1] / rates[0] / workers),
        "90% of linear");
}

void measure_throughput() {
    enum { RETURNED_BYTES = 75000000 }; /* 100 MB in base64 */
    folder = make_folder();
    struct daemon *daemon = daemon_start((struct daemon_options){});
    hits_against_nginx(daemon, "small", example("shift"));
    hits_against_nginx(daemon, "large", bulky_request(1, 768));
    hits_beside(daemon, "every compiler busy",
                (struct load){.path = "/compile",
                              .body = dump(with(example("matmul"), "{'cache': false}")),
                              .connections = 4 * (int)daemon_info(daemon, "workers")});
    json_t *commented = cuda_request(format("// %s", repeat("x", 16000000)));
    hits_beside(daemon, "16 MB bodies coming in",
                (struct load){.path = "/check",
                              .body = dump(with(commented, "{'cache': false}")),
                              .connections = 1});
    json_t *run = simulated(
        cuda_request("__global__ void k(char *out) { *out = 1; }"),
        format("'args': [{'dtype': 'uint8', 'shape': [%d], 'return': 'base64'}]", RETURNED_BYTES));
    hits_beside(daemon, "100 MB answers going out",
                (struct load){.path = "/compile", .body = dump(run), .connections = 1});
    scaling(daemon, "nvrtc");
    scaling(daemon, "direct");
    daemon_stop(daemon);
    remove_tree(folder);
}
