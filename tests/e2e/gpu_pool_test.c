/* The pool, on stand-in GPUs. The stand-in fails a test in which two jobs overlap on a GPU, or a
 * GPU is used without its lock. */
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>

#include "tests/support/gpu.h"
#include "tests/support/process.h"
#include "tests/support/raw.h"

static struct stand_in *stand_in;
static struct machine *machine;
static struct daemon *ptxd;

#define GPUS(...) ((const int[]){__VA_ARGS__, 0})

static void start(const int *sms, const char *flag) {
    stand_in = stand_in_new(sms);
    machine = stand_in->machine;
    ptxd = stand_in_daemon(flag);
}

static int stop(void **) {
    daemon_stop(ptxd);
    stand_in_free(stand_in);
    return 0;
}

static bool state_is(int gpu, const char *state) {
    return strcmp(text_at(get(ptxd, "/info")->json, format("gpus/%d/state", gpu)), state) == 0;
}

static json_t *add(int by) {
    return gpu_request("add", format("'args': [{'dtype': 'int32', 'shape': [1]}, %d]", by));
}

static json_t *spin() {
    return gpu_request("spin", "'args': [1000000], 'timeout_ms': 600000");
}

static const char *ran_on(json_t *request, const char *target) {
    struct response *response = compile(ptxd, with(request, format("{'target': %s}", target)));
    return text_at(assert_accepted(response), "run/gpu/name");
}

static int open_lock(int gpu) {
    return open(format("%s/" MACHINE_LOCKS "/" MACHINE_UUID ".lock", stand_in->folder, gpu),
                O_RDWR | O_CLOEXEC);
}

static int open_tvm_lock() {
    return open(format("%s/tvm/gpu.lock", stand_in->folder), O_RDWR | O_CLOEXEC);
}

static void a_job_goes_to_a_gpu_that_can_load_it(void **) {
    start(GPUS(86, 70, 90, 103), nullptr);
    assert_int_equal(json_array_size(at(get(ptxd, "/info")->json, "gpus")), 3);
    assert_string_equal(ran_on(add(1), "'native'"), "Stand-in 86");
    assert_string_equal(ran_on(add(1), "'sm_80'"), "Stand-in 86");
    assert_string_equal(ran_on(add(1), "'sm_90a'"), "Stand-in 90");
    assert_string_equal(ran_on(add(1), "'sm_100f'"), "Stand-in 103");
    assert_string_equal(ran_on(add(1), "['sm_120', 'sm_90']"), "Stand-in 90");
    struct response *unfit =
        compile(ptxd, with(add(1), "{'target': ['sm_100a', 'sm_89', 'sm_75']}"));
    assert_rejected(unfit, 501, "no-gpu", "/run");
    assert_int_equal(json_array_size(at(unfit->json, "cubins")), 3);
}

static void the_flag_picks_gpus(void **) {
    start(GPUS(80, 90, 120), "--gpus=GPU-02,1");
    json_t *info = get(ptxd, "/info")->json;
    assert_string_equal(text_at(info, "gpus/0/target"), "sm_90a");
    assert_string_equal(text_at(info, "gpus/1/uuid"), format(MACHINE_UUID, 2));
    assert_int_equal(machine->gpus[0].probes, 0);
    const char *log;
    assert_int_equal(
        daemon_wait(daemon_launch((struct daemon_options){.flags = FLAGS("--gpus=3")}), &log), 1);
    assert_contains(log, "`3` names no GPU");
}

static void an_old_driver_leaves_a_node_that_compiles(void **) {
    stand_in = stand_in_new(GPUS(90));
    stand_in->machine->version = 12080;
    ptxd = stand_in_daemon(nullptr);
    assert_contains(read_file(format("%s/log", ptxd->folder)), "too old");
    assert_rejected(compile(ptxd, with(add(1), "{'target': 'sm_90'}")), 501, "no-gpu", "/run");
}

static void every_kind_of_input_runs(void **) {
    start(GPUS(90), nullptr);
    const char *run = "{'run': {'args': [{'dtype': 'int32', 'shape': [1], 'expect': [3]}, 3]}}";
    json_t *kernel = json(
        "{'target': 'native', 'emit': ['ptx'], 'kernel': {'name': 'add', 'block': [1],"
        " 'params': [{'name': 'x', 'dtype': 'int32', 'shape': [1]},"
        " {'name': 'by', 'dtype': 'int32'}], 'body': [{'set': 'x[0]', 'value': 'x[0] + by'}]}}");
    json_t *answer = assert_accepted(compile(ptxd, with(kernel, run)));
    assert_accepted(compile(ptxd, with(with(kernel, run), "{'route': 'direct'}")));
    json_t *ptx = with(json("{'target': 'native'}"), run);
    json_object_set(ptx, "ptx", at(answer, "cubins/0/ptx"));
    assert_accepted(compile(ptxd, ptx));
    assert_accepted(compile(ptxd, ptx));
    assert_int_equal(machine->added, 4);
}

static void launches_are_validated(void **) {
    start(GPUS(90), nullptr);
    const char *out = "'args': [{'dtype': 'int32', 'shape': [2], 'expect': [4, 16]}]";
    assert_rejected(compile(ptxd, gpu_request("trip", "'args': [1]")), 400, "bad-request", nullptr);
    assert_rejected(compile(ptxd, gpu_request("trip", "'block': [1024]")), 422, "bad-launch",
                    "/run/block");
    assert_rejected(compile(ptxd, gpu_request("trip", "'shared_bytes': 200000")), 422, "bad-launch",
                    "/run/shared_bytes");
    assert_accepted(compile(
        ptxd, gpu_request("measure",
                          format("'grid': [16], 'cluster': [16], 'shared_bytes': 4, %s", out))));
    assert_int_equal(daemon_info(ptxd, "gpus/0/runners"), 1);
    struct response *huge = compile(
        ptxd,
        gpu_request("add", "'repeat': 1, 'args': [{'dtype': 'int8', 'shape': [40000000]}, 1]"));
    assert_contains(text_at(assert_rejected(huge, 422, "bad-launch", "/run"), "message"),
                    "OUT_OF_MEMORY");
    assert_gpu_works(ptxd);
}

static void samples_leave_out_launch_gaps_and_start_cold(void **) {
    start(GPUS(90), nullptr);
    machine->gpus[0].throttling = 0x45;
    machine->gpus[0].other_processes = 2;
    json_t *cold =
        assert_accepted(compile(ptxd, gpu_request("insist", "'args': [1], 'repeat': 3")));
    assert_string_equal(dump(at(cold, "run/kernel_us/samples")), "[10.0,10.0,10.0]");
    assert_string_equal(dump(at(cold, "run/gpu/throttled")),
                        "[\"power-cap\",\"hardware-thermal\"]");
    assert_int_equal(number_at(cold, "run/gpu/other_processes"), 2);
    assert_int_equal(number_at(cold, "run/gpu/sm_mhz/min"), 1500);
    assert_int_equal(number_at(cold, "run/gpu/memory_mhz/max"), 2500);
    json_t *warm = assert_accepted(
        compile(ptxd, gpu_request("insist", "'args': [1], 'repeat': 1, 'flush': false")));
    assert_string_equal(dump(at(warm, "run/kernel_us/samples")), "[8.0]");
    struct response *slow = compile(
        ptxd, gpu_request("spin", "'args': [1000000], 'repeat': 100000, 'timeout_ms': 200"));
    assert_rejected(slow, 422, "timeout", "/run/timeout_ms");
}

static void two_hundred_faults_are_each_followed_by_a_good_job(void **) {
    start(GPUS(90), nullptr);
    json_t *const requests[] = {
        gpu_request("trip", "'args': []"), gpu_request("poke", "'args': [null, 0]"),
        gpu_request("poke", "'args': [{'dtype': 'int32', 'shape': [1]}, 1]"),
        gpu_request("spin", "'args': [3600000000000], 'timeout_ms': 1"), add(1)};
    const char *const codes[] = {"fault", "fault", "out-of-bounds", "timeout", "fault"};
    for (unsigned i = 0; i < 200; i++) {
        size_t kind = i % COUNT_OF(requests);
        machine->gpus[0].ailment = kind + 1 == COUNT_OF(requests) ? AILMENT_CRASH : AILMENT_NONE;
        assert_rejected(compile(ptxd, requests[kind]), 422, codes[kind], nullptr);
        machine->gpus[0].ailment = AILMENT_NONE;
        assert_gpu_works(ptxd);
        assert_int_equal(machine->gpus[0].probes, i + 2);
    }
}

static void a_gpu_that_fails_its_probe_leaves_and_returns(void **) {
    start(GPUS(90, 80), nullptr);
    json_t *plain = with(example("shift"), "{'target': 'native'}");
    assert_string_equal(text_at(compile(ptxd, plain)->json, "cubins/0/target"), "sm_90a");
    machine->gpus[0].ailment = AILMENT_WRONG_RESULTS;
    assert_rejected(compile(ptxd, gpu_request("trip", "'args': []")), 422, "fault", "/run");
    json_t *error =
        assert_rejected(compile(ptxd, with(add(1), "{'target': 'sm_90'}")), 501, "no-gpu", "/run");
    assert_contains(text_at(error, "message"), "wrong result");
    assert_true(state_is(0, "failed"));
    assert_string_equal(dump(at(get(ptxd, "/health")->json, "gpus")),
                        "{\"pooled\":1,\"failed\":1}");
    assert_string_equal(text_at(compile(ptxd, plain)->json, "cubins/0/target"), "sm_80");
    machine->gpus[0].ailment = AILMENT_NONE;
    WAIT_UNTIL(state_is(0, "idle"));
    assert_string_equal(ran_on(add(1), "'sm_90'"), "Stand-in 90");
}

static void all_gpus_work_at_once_and_the_queue_is_in_order(void **) {
    start(GPUS(90, 90, 90, 90), "--queue=5");
    int spinners[MACHINE_GPUS];
    int waiters[5];
    assert_accepted(compile(ptxd, add(0)));
    for (int i = 0; i < MACHINE_GPUS; i++) {
        machine->gpus[i].held = true;
        spinners[i] = raw_compile(ptxd, spin());
        WAIT_UNTIL(machine->gpus[i].spinning);
    }
    for (int i = 0; i < 5; i++) {
        waiters[i] = raw_compile(ptxd, add(i + 1));
        WAIT_UNTIL(daemon_info(ptxd, "waiting_runs") == i + 1);
    }
    assert_rejected(compile(ptxd, add(9)), 503, "busy", nullptr);
    close(waiters[1]);
    WAIT_UNTIL(daemon_info(ptxd, "waiting_runs") == 4);
    machine->gpus[2].held = false;
    for (int i = 0; i < 5; i++)
        if (i != 1)
            assert_accepted(raw_finish(waiters[i]));
    assert_memory_equal(machine->added_by, ((int[]){0, 1, 3, 4, 5}), 5 * sizeof(int));
    /* A job that its client has left is not waited for. */
    for (int i = 0; i < MACHINE_GPUS; i++)
        close(spinners[i]);
    WAIT_UNTIL(state_is(0, "idle") && state_is(1, "idle") && state_is(3, "idle"));
}

static void two_daemons_never_overlap_on_a_gpu(void **) {
    start(GPUS(90, 90), nullptr);
    struct daemon *other = stand_in_daemon(nullptr);
    json_t *hang = gpu_request("spin", "'args': [3600000000000], 'timeout_ms': 5");
    int clients[60];
    for (size_t i = 0; i < COUNT_OF(clients); i++)
        clients[i] = raw_compile(i % 2 ? other : ptxd, i % 7 ? spin() : hang);
    for (size_t i = 0; i < COUNT_OF(clients); i++)
        assert_int_equal(raw_finish(clients[i])->status, i % 7 ? 200 : 422);
    daemon_stop(other);
}

static void a_script_can_take_a_gpu(void **) {
    start(GPUS(90, 90), nullptr);
    int locks[] = {open_lock(0), open_lock(1)};
    assert_int_equal(flock(locks[0], LOCK_EX | LOCK_NB), 0);
    assert_string_equal(text_at(assert_gpu_works(ptxd)->json, "run/gpu/uuid"),
                        format(MACHINE_UUID, 1));
    assert_int_equal(flock(locks[1], LOCK_EX | LOCK_NB), 0);
    int client = raw_compile(ptxd, add(1));
    WAIT_UNTIL(state_is(0, "locked") && state_is(1, "locked"));
    assert_accepted(compile(ptxd, new_request()));
    assert_false(raw_answered(client));
    close(locks[0]);
    assert_true(json_real_value(at(assert_accepted(raw_finish(client)), "timings/lock_wait_ms")) >
                1);
    close(locks[1]);
}

static void the_lock_is_free_while_a_run_compiles(void **) {
    start(GPUS(90), nullptr);
    int client = raw_compile(ptxd, with(cuda_request(endless_source()), "{'run': {}}"));
    WAIT_UNTIL(daemon_info(ptxd, "compiles") == 1);
    int lock = open_lock(0);
    assert_int_equal(flock(lock, LOCK_EX | LOCK_NB), 0);
    close(lock);
    close(client);
}

static void tvms_lock_is_honoured_and_not_starved(void **) {
    start(GPUS(90, 90), nullptr);
    /* While the first GPU is held, the daemon holds TVM's lock without a break. */
    int lock = open_tvm_lock();
    machine->gpus[0].held = true;
    int holder = raw_compile(ptxd, spin());
    WAIT_UNTIL(machine->gpus[0].spinning);
    assert_int_not_equal(flock(lock, LOCK_EX | LOCK_NB), 0);
    /* In time it starts no further job, though the second GPU is idle and unlocked. */
    int client = raw_compile(ptxd, add(1));
    for (double give_up_ms = clock_ms() + HANG_SECONDS * 1e3; !state_is(1, "locked");
         usleep(50000)) {
        assert_true(clock_ms() < give_up_ms);
        if (raw_answered(client)) {
            assert_accepted(raw_finish(client));
            client = raw_compile(ptxd, add(1));
        }
    }
    machine->gpus[0].held = false;
    assert_int_equal(flock(lock, LOCK_EX), 0);
    assert_accepted(raw_finish(holder));
    unsigned added = machine->added;
    int later = raw_compile(ptxd, add(1));
    WAIT_UNTIL(state_is(0, "locked"));
    usleep(200000);
    assert_int_equal(machine->added, added);
    close(lock);
    assert_accepted(raw_finish(client));
    assert_accepted(raw_finish(later));
}

static void runners_are_confined_unless_that_is_turned_off(void **) {
    start(GPUS(90), nullptr);
    assert_gpu_works(ptxd);
    assert_true(flag_at(get(ptxd, "/info")->json, "gpus/0/confined"));
    assert_int_equal(machine->freedoms, 0);
    assert_null(strstr(read_file(format("/proc/%d/maps", (int)ptxd->pid)), "stand-in"));
    daemon_stop(ptxd);
    ptxd = stand_in_daemon("--gpu-unconfined");
    assert_gpu_works(ptxd);
    assert_false(flag_at(get(ptxd, "/info")->json, "gpus/0/confined"));
    assert_int_equal(machine->freedoms, MACHINE_FREEDOMS);
}

static void each_run_can_have_a_fresh_runner(void **) {
    start(GPUS(90), "--gpu-fresh-runners");
    assert_gpu_works(ptxd);
    assert_gpu_works(ptxd);
    WAIT_UNTIL(machine->gpus[0].probes == 3);
}

static long runners_after_a_run_by(const char *token) {
    const char *const *headers = FLAGS(format("Authorization: Bearer %s", token));
    assert_accepted(send_http(
        ptxd, (struct http_request){.path = "/compile", .body = dump(add(1)), .headers = headers}));
    json_t *info =
        send_http(ptxd, (struct http_request){.path = "/info", .headers = headers})->json;
    return number_at(info, "gpus/0/runners");
}

static void no_runner_serves_two_tokens(void **) {
    stand_in = stand_in_new(GPUS(90));
    write_file(stand_in->root, "tokens", "first-token\nsecond-token\n");
    ptxd = stand_in_daemon(format("--token-file=%s/tokens", stand_in->root));
    assert_int_equal(runners_after_a_run_by("first-token"), 1);
    assert_int_equal(runners_after_a_run_by("first-token"), 1);
    assert_int_equal(runners_after_a_run_by("second-token"), 2);
    assert_int_equal(runners_after_a_run_by("second-token"), 2);
    assert_int_equal(runners_after_a_run_by("first-token"), 3);
}

#define POOL_TEST(test) cmocka_unit_test_teardown(test, stop)

int main() {
    const struct CMUnitTest tests[] = {
        POOL_TEST(a_job_goes_to_a_gpu_that_can_load_it),
        POOL_TEST(the_flag_picks_gpus),
        POOL_TEST(an_old_driver_leaves_a_node_that_compiles),
        POOL_TEST(every_kind_of_input_runs),
        POOL_TEST(launches_are_validated),
        POOL_TEST(samples_leave_out_launch_gaps_and_start_cold),
        POOL_TEST(two_hundred_faults_are_each_followed_by_a_good_job),
        POOL_TEST(a_gpu_that_fails_its_probe_leaves_and_returns),
        POOL_TEST(all_gpus_work_at_once_and_the_queue_is_in_order),
        POOL_TEST(two_daemons_never_overlap_on_a_gpu),
        POOL_TEST(a_script_can_take_a_gpu),
        POOL_TEST(the_lock_is_free_while_a_run_compiles),
        POOL_TEST(tvms_lock_is_honoured_and_not_starved),
        POOL_TEST(runners_are_confined_unless_that_is_turned_off),
        POOL_TEST(each_run_can_have_a_fresh_runner),
        POOL_TEST(no_runner_serves_two_tokens),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
