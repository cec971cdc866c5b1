/* The two routes against hand-written twins. The floor is the assembler alone, on the direct
 * route's PTX, in a process of its own so that its allocator settings leave the baseline alone. */
#include "tests/bench/routes.h"

#include <glob.h>
#include <math.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/base/text.h"
#include "server/assembler/assembler.h"
#include "tests/support/run.h"

enum { ROUNDS = 31, FEW_ROUNDS = 15 };
enum { TWIN, NVRTC, DIRECT, FLOOR, SIDES };

static json_t *twin_request(const char *name) {
    return with(cuda_request(read_file(format("tests/bench/twins/%s.cu", name))),
                format("{'target': '%s'}", text_at(example(name), "target")));
}

struct side twin_of(const char *name) {
    return in_process(twin_request(name));
}

static json_t *route_request(const char *name, const char *route) {
    json_t *request = with(example(name), format("{'cache': false, 'route': '%s'}", route));
    json_object_del(request, "run");
    return request;
}

/* Answers each byte with the milliseconds of one assembly. */
[[noreturn]] static void serve_floor(int socket, const char *ptx, enum target target) {
    const char *error;
    const struct backend *backend =
        compiler_load(scratch(), &error) ? assembler_load_best(scratch(), &error) : nullptr;
    for (char go; backend && read(socket, &go, 1) == 1;) {
        double started_ms = clock_ms();
        struct arena *arena = arena_new(SIZE_MAX);
        bool ok = backend->assemble(arena, ptx, target, &(string_vec){}).ok;
        arena_free(arena);
        double ms = clock_ms() - started_ms;
        if (!ok || write(socket, &ms, sizeof ms) != sizeof ms)
            break;
    }
    _exit(0);
}

static int floor_socket;

static double sample_floor(const struct side *, int) {
    double ms;
    assert_int_equal(write(floor_socket, "", 1), 1);
    assert_int_equal(read(floor_socket, &ms, sizeof ms), sizeof ms);
    return ms;
}

static void time_example(const struct daemon *daemon, const char *name, double ms[static SIDES]) {
    json_t *direct = route_request(name, "direct");
    const char *ptx = text_at(assert_accepted(check(daemon, direct)), "source");
    enum target target;
    int ends[2];
    assert_true(target_find(text_at(direct, "target"), &target));
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    pid_t floor = fork();
    close(ends[floor ? 1 : 0]);
    if (!floor)
        serve_floor(ends[1], ptx, target);
    floor_socket = ends[0];
    const struct side sides[SIDES] = {
        [TWIN] = twin_of(name),
        [NVRTC] = over_http(daemon, "/compile", route_request(name, "nvrtc")),
        [DIRECT] = over_http(daemon, "/compile", direct),
        [FLOOR] = {.sample = sample_floor}};
    measure_sides(sides, SIDES, ROUNDS, ms);
    close(floor_socket);
    waitpid(floor, nullptr, 0);
}

static void compare_times(const struct daemon *daemon, const string_vec *names) {
    printf("\n%-20s %8s %16s %16s %16s %16s\n", "routes, median ms", "twin", "NVRTC route",
           "direct route", "floor", "above floor/goal");
    double logs[SIDES] = {};
    VEC_EACH (name, names) {
        double ms[SIDES];
        time_example(daemon, *name, ms);
        printf("%-20s %8.2f", *name, ms[TWIN]);
        for (int side = NVRTC; side < SIDES; side++) {
            printf(" %8.2f %6.2fx", ms[side], ms[TWIN] / ms[side]);
            logs[side] += log(ms[TWIN] / ms[side]);
        }
        printf(" %8.2f %7.2f\n", ms[DIRECT] - ms[FLOOR], 0.5 + 0.05 * ms[FLOOR]);
        (void)fflush(stdout);
    }
    printf("%-29s", "geometric mean");
    for (int side = NVRTC; side < SIDES; side++)
        printf(" %15.2fx", exp(logs[side] / (double)names->count));
    printf("\n%-29s %16s %16s\n", "goal", "1.3x", "3.5x, each 3x");
}

/* The instructions of the longest loop, or of the whole kernel if it has none. */
static size_t hot_instructions(const char *sass) {
    struct map labels = {.arena = scratch()};
    string_vec lines = text_lines(scratch(), sass);
    size_t count = 0;
    size_t longest = 0;
    VEC_EACH (line, &lines) {
        if (text_after(*line, ".L_"))
            *map_slot_bytes(&labels, *line, strcspn(*line, ":")) =
                arena_copy(scratch(), &count, sizeof count);
        if (!strstr(*line, "*/ ") || strstr(*line, " NOP"))
            continue;
        count++;
        const char *label = strstr(*line, " BRA") ? text_past(*line, "`(") : nullptr;
        const size_t *start = label ? map_get_bytes(&labels, label, strcspn(label, ")")) : nullptr;
        if (start && count - *start > longest)
            longest = count - *start;
    }
    /* Every kernel ends with a branch to itself. */
    return longest > 1 ? longest : count;
}

static void print_code(const struct daemon *daemon, json_t *request) {
    json_t *cubin =
        at(assert_accepted(compile(daemon, with(request, "{'emit': ['sass']}"))), "cubins/0");
    printf(" %10zu %4ld %4ld", hot_instructions(text_at(cubin, "sass")),
           number_at(cubin, "functions/0/registers"), number_at(cubin, "functions/0/spill_bytes"));
}

static void compare_code(const struct daemon *daemon, const string_vec *names) {
    printf("\n%-20s %20s %20s %20s\n", "hot loop/regs/spills", "twin", "NVRTC route",
           "direct route");
    VEC_EACH (name, names) {
        json_t *requests[] = {twin_request(*name), route_request(*name, "nvrtc"),
                              route_request(*name, "direct")};
        printf("%-20s", *name);
        for (size_t i = 0; i < COUNT_OF(requests); i++)
            print_code(daemon, requests[i]);
        printf("\n");
    }
    printf("%-20s %s\n", "goal", "at most 5% above the twin, and no new spills");
}

/* These have no twins. The baseline gets the NVRTC route's source, which is as plain. */
static void compare_loops(const struct daemon *daemon, const string_vec *names) {
    printf("\n%-20s %8s %16s %16s %20s %20s\n", "plain loops", "baseline", "NVRTC route",
           "direct route", "baseline's code", "direct route's");
    VEC_EACH (name, names) {
        json_t *request = keep(json_pack("{ss sb ss}", "target", "sm_90", "cache", false, "script",
                                         read_file(format("tests/bench/loops/%s.ptxs", *name))));
        json_t *source = cuda_request(text_at(assert_accepted(check(daemon, request)), "source"));
        const struct side sides[] = {[TWIN] = in_process(source),
                                     [NVRTC] = over_http(daemon, "/compile", request),
                                     [DIRECT] =
                                         over_http(daemon, "/compile", routed(request, true))};
        double ms[COUNT_OF(sides)];
        measure_sides(sides, COUNT_OF(sides), FEW_ROUNDS, ms);
        printf("%-20s %8.2f %8.2f %6.2fx %8.2f %6.2fx", *name, ms[TWIN], ms[NVRTC],
               ms[TWIN] / ms[NVRTC], ms[DIRECT], ms[TWIN] / ms[DIRECT]);
        print_code(daemon, source);
        print_code(daemon, routed(request, true));
        printf("\n");
    }
}

/* Of the files that match, without folder or ending. */
static string_vec wanted_names(const char *pattern, const char *table) {
    glob_t files;
    string_vec names = {};
    assert_int_equal(glob(pattern, 0, nullptr, &files), 0);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        const char *file = text_last_part(files.gl_pathv[i], '/');
        const char *name = arena_strndup(scratch(), file, strcspn(file, "."));
        if (measure_wants(format("%s: %s", table, name)))
            VEC_PUSH(scratch(), &names, name);
    }
    globfree(&files);
    return names;
}

void compare_routes(const struct daemon *daemon) {
    string_vec examples = wanted_names("tests/bench/twins/*.cu", "routes");
    string_vec loops = wanted_names("tests/bench/loops/*.ptxs", "loops");
    bool has_sass = flag_at(get(daemon, "/info")->json, "sass");
    if (examples.count)
        compare_times(daemon, &examples);
    if (examples.count && has_sass)
        compare_code(daemon, &examples);
    if (loops.count && has_sass)
        compare_loops(daemon, &loops);
}
