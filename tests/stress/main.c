/* `make stress`: rounds of mixed requests against a daemon whose processes are being killed. After
 * each round the daemon comes to rest, and what it holds is compared with the most that it held
 * up to the end of the first, by which time its caches are full. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "tests/stress/crowd.h"
#include "tests/stress/footprint.h"
#include "tests/support/client.h"
#include "tests/support/generate.h"

enum { WORKERS = 2, POLL_MS = 10, WORKERS_PER_SPAWNER = 30, REST_MS = 300 };

struct scale {
    unsigned clients;
    unsigned rounds;
    uint32_t requests; /* in all */
    /* Not by the clock: on a slow machine, the same job would be killed time and again. */
    uint32_t requests_per_kill;
    unsigned cache_mb;
    bool weighs_memory; /* a sample fills no cache, and a sanitizer keeps what is freed */
};

static const struct {
    const char *name;
    long slack; /* how far it may rise above that */
} HOLDINGS[HOLDING_COUNT] = {
    [HEAP_KIB] = {"heap KiB", 1 << 10},
    [FRONT_KIB] = {"front KiB", 8 << 10},
    [CHILDREN_KIB] = {"workers KiB", 64 << 10},
    [FRONT_DESCRIPTORS] = {"front fds", 0},
    [CHILDREN_DESCRIPTORS] = {"workers fds", 0},
    [PROCESSES] = {"processes", 0},
    [FILES] = {"files", 2},
    [DISK_KIB] = {"disk KiB", 16 << 10},
};

static struct {
    struct tally tally;
    unsigned kills;
    unsigned spawners_killed;
    long most_connections;
    unsigned faults;
} seen;

static void expect(bool holds, const char *fault) {
    if (!holds)
        printf("FAULT: %s\n", fault);
    seen.faults += !holds;
}

static void kill_one(const struct daemon *daemon, uint64_t *random) {
    bool spawner = seen.kills % WORKERS_PER_SPAWNER == 1;
    pid_vec victims = {};
    pid_vec family = footprint_descendants(daemon->pid);
    VEC_EACH (pid, &family) {
        const char *name = process_status(*pid, "Name");
        if (process_lives(*pid) && name && (strcmp(name, "ptxd-spawner") == 0) == spawner)
            VEC_PUSH(scratch(), &victims, *pid);
    }
    if (!victims.count)
        return;
    kill(victims.items[generate_next(random) % victims.count], SIGKILL);
    seen.kills++;
    seen.spawners_killed += spawner;
}

static bool is_at_rest(const struct daemon *daemon, struct footprint *footprint) {
    struct footprint before = footprint_take(daemon);
    usleep(REST_MS * 1000);
    *footprint = footprint_take(daemon);
    bool idle = memcmp(&before.of[FRONT_DESCRIPTORS], &footprint->of[FRONT_DESCRIPTORS],
                       (HOLDING_COUNT - FRONT_DESCRIPTORS) * sizeof(long)) == 0;
    for (const char *const *role = FLAGS("planner", "compiler", "builder", "simulator"); *role;
         role++)
        idle &= daemon_metric(daemon, format("jobs{role=\"%s\"}", *role)) == 0;
    return idle && get(daemon, "/health")->status == 200;
}

static struct footprint await_rest(const struct daemon *daemon) {
    struct footprint footprint;
    WAIT_UNTIL(is_at_rest(daemon, &footprint));
    return footprint;
}

static void run_round(const struct daemon *daemon, const struct scale *scale, uint32_t end) {
    uint64_t random = end;
    long resting = footprint_descriptors(daemon->pid);
    crowd_start(daemon->port, scale->clients, end, &seen.tally);
    for (uint32_t due = 0; !crowd_is_done(); usleep(POLL_MS * 1000)) {
        if (crowd_progress() < due)
            continue;
        due = crowd_progress() + scale->requests_per_kill / 2 +
              (uint32_t)(generate_next(&random) % scale->requests_per_kill);
        kill_one(daemon, &random);
        long connections = footprint_descriptors(daemon->pid) - resting;
        if (connections > seen.most_connections)
            seen.most_connections = connections;
    }
    crowd_join();
    if (!process_lives(daemon->pid))
        fail_msg("the daemon has died; its log is in %s", daemon->folder);
}

static void print_row(uint32_t requests, double seconds, const struct footprint *footprint) {
    printf("%10u %8.1f", requests, seconds);
    for (enum holding holding = 0; holding < HOLDING_COUNT; holding++)
        printf(" %11ld", footprint->of[holding]);
    putchar('\n');
}

static void run_rounds(const struct daemon *daemon, const struct scale *scale) {
    printf("%10s %8s", "requests", "seconds");
    for (enum holding holding = 0; holding < HOLDING_COUNT; holding++)
        printf(" %11s", HOLDINGS[holding].name);
    putchar('\n');
    assert_accepted(compile(daemon, new_request()));
    struct footprint level = await_rest(daemon);
    print_row(0, 0, &level);
    double started_ms = clock_ms();
    for (unsigned round = 1; round <= scale->rounds; round++) {
        uint32_t end = scale->requests / scale->rounds * round;
        run_round(daemon, scale, end);
        struct footprint now = await_rest(daemon);
        print_row(end, (clock_ms() - started_ms) / 1e3, &now);
        for (enum holding holding = scale->weighs_memory ? 0 : FRONT_DESCRIPTORS;
             holding < HOLDING_COUNT; holding++) {
            if (round == 1)
                level.of[holding] = MAX(level.of[holding], now.of[holding]);
            expect(now.of[holding] <= level.of[holding] + HOLDINGS[holding].slack,
                   format("%s has grown", HOLDINGS[holding].name));
        }
    }
}

static void sum_up(const struct daemon *daemon) {
    const struct tally *tally = &seen.tally;
    unsigned long right = 0;
    unsigned long refused = 0;
    printf("\n%-26s %10s %12s\n", "kind", "right", "503 first");
    for (size_t i = 0; i < KIND_COUNT; i++) {
        printf("%-26s %10lu %12lu\n", KINDS[i].name, tally->right[i], tally->refused[i]);
        right += tally->right[i];
        refused += tally->refused[i];
    }
    printf("\nclients: up to %ld connected; %lu slow, %lu half-closed; vanished while sending %lu, "
           "waiting %lu, reading %lu\n",
           seen.most_connections, tally->manners[MANNER_SLOW], tally->manners[MANNER_HALF_CLOSES],
           tally->manners[MANNER_VANISHES_SENDING], tally->manners[MANNER_VANISHES_WAITING],
           tally->manners[MANNER_VANISHES_READING]);
    printf("disk cache: %ld hits, %ld writes\n",
           daemon_metric(daemon, "cache_hits_total{tier=\"disk\"}"),
           daemon_metric(daemon, "cache_writes_total{tier=\"disk\"}"));
    expect(!strstr(daemon_log(daemon), "ptxd: worker "), "a worker crashed by itself");
    expect(refused > 0, "the queue was never full");
    expect(!tally->wrong, "some answers were wrong");
    printf("%lu right answers and %lu wrong, with %u workers and %u spawners killed\n", right,
           tally->wrong, seen.kills - seen.spawners_killed, seen.spawners_killed);
}

static struct scale read_scale(int argc, char **argv) {
    struct scale scale = {1000, 6, 108000, 200, .cache_mb = 4, .weighs_memory = true};
    if (argc == 2 && strcmp(argv[1], "--sample") == 0)
        return (struct scale){40, 2, 800, 80, .cache_mb = 1};
    char *end = "";
    if (argc == 2 && strncmp(argv[1], "--requests=", strlen("--requests=")) == 0)
        scale.requests = (uint32_t)strtoul(argv[1] + strlen("--requests="), &end, 10);
    else if (argc > 1)
        scale.requests = 0;
    if (scale.requests && !*end)
        return scale;
    (void)fprintf(stderr, "Usage: %s [--sample | --requests=N]\n", argv[0]);
    exit(2);
}

/* As a container's first process does. */
static void adopt_orphans() {
    prctl(PR_SET_CHILD_SUBREAPER, 1);
}

int main(int argc, char **argv) {
    /* Outside a test, cmocka's assertions would otherwise exit without a word. */
    setenv("CMOCKA_TEST_ABORT", "1", true);
    (void)setvbuf(stdout, nullptr, _IOLBF, 0);
    struct scale scale = read_scale(argc, argv);
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    json_object_seed(0);
    struct daemon *daemon = daemon_start((struct daemon_options){
        .flags = FLAGS(format("--workers=%d", WORKERS), format("--queue=%u", scale.clients / 4),
                       format("--cache-mb=%u", scale.cache_mb),
                       format("--disk-cache-mb=%u", 8 * scale.cache_mb)),
        .before_exec = adopt_orphans});
    run_rounds(daemon, &scale);
    sum_up(daemon);
    daemon_stop(daemon);
    return seen.faults ? EXIT_FAILURE : EXIT_SUCCESS;
}
