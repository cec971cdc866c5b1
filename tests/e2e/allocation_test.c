/* Fails each of the front's allocations in turn. The request gets its right answer or a 503, and
 * the daemon lives on; in the sanitized build, it must also have leaked nothing. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "tests/faults/shortage.h"
#include "tests/support/process.h"
#include "tests/support/run.h"

static const char *folder;
static struct shortage *shortage;

static void preload() {
    const char *library = getenv("PTXD_SHORTAGE_LIBRARY");
    setenv("LD_PRELOAD", library ? library : "build/shortage.so", true);
    setenv("PTXD_SHORTAGE", format("%s/shortage", folder), true);
    setenv("ASAN_OPTIONS", "verify_asan_link_order=0", true);
}

static int start(void **state) {
    folder = make_folder();
    int fd = open(format("%s/shortage", folder), O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    assert_int_equal(ftruncate(fd, sizeof *shortage), 0);
    shortage = mmap(nullptr, sizeof *shortage, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    close(fd);
    write_file(folder, "library/part/value.h", "");
    *state = daemon_start((struct daemon_options){
        FLAGS("--workers=1", "--pch-mb=0", format("--include-dir=%s/library", folder)), preload});
    assert_false(is_cached(*state, new_request()));
    WAIT_UNTIL(daemon_metric(*state, "cache_writes_total{tier=\"disk\"}") == 1);
    return 0;
}

static int stop(void **state) {
    daemon_teardown(state);
    remove_tree(folder);
    return 0;
}

struct trial {
    const char *path;
    json_t *(*request)(void); /* or nullptr, for a GET */
    long status;
    const char *sign; /* in the right answer */
};

/* Returns the answer, or nullptr if the request was turned away. */
static struct response *attempt(const struct daemon *daemon, const struct trial *trial, long nth,
                                bool lasts) {
    const char *body = trial->request ? dump(trial->request()) : nullptr;
    shortage->struck = false;
    shortage->lasts = lasts;
    shortage->countdown = nth;
    struct response *response = post(daemon, trial->path, body);
    shortage->countdown = 0;
    shortage->lasts = false;
    assert_true(process_lives(daemon->pid));
    /* libmicrohttpd hangs up if an allocation of its own fails. */
    if (shortage->struck && !response->status)
        return nullptr;
    if (shortage->struck && response->status == 503) {
        assert_rejected(response, 503, "busy", "");
        assert_contains(response->headers, "Retry-After");
        return nullptr;
    }
    if (response->status != trial->status)
        fail_msg("allocation %ld: status %ld: %s", nth, response->status, response->body);
    assert_contains(response->headers, "Content-Type");
    assert_contains(response->body, trial->sign);
    return response;
}

/* A page must also be the same whenever it is given. */
static void fail_each(const struct daemon *daemon, struct trial trial, bool is_constant) {
    const char *first = nullptr;
    unsigned refusals = 0;
    for (int lasts = 0; lasts < 2; lasts++) {
        long nth = 0;
        do {
            struct response *response = attempt(daemon, &trial, ++nth, lasts);
            refusals += !response;
            first = !first && response ? response->body : first;
            if (response && is_constant)
                assert_true(strcmp(response->body, first) == 0);
        } while (shortage->struck);
    }
    assert_true(refusals > 0);
}

static void pages_are_whole_or_refused(void **state) {
    const char *const pages[][2] = {{"/openapi.json", "\"Statement\""},
                                    {"/", "</html>"},
                                    {"/info", "\"connections\""},
                                    {"/instructions/ld", "global"},
                                    {"/health", "\"pooled\""}};
    for (size_t i = 0; i < COUNT_OF(pages); i++)
        fail_each(*state, (struct trial){pages[i][0], nullptr, 200, pages[i][1]}, true);
    fail_each(*state, (struct trial){"/metrics", nullptr, 200, "log_dropped_lines"}, false);
    fail_each(*state, (struct trial){"/nothing", nullptr, 404, "no endpoint"}, false);
}

static json_t *known_kernel() {
    return routed(example("shift"), true);
}

static json_t *new_kernel() {
    static unsigned count;
    return json(format("{'target': 'sm_90', 'route': 'direct',"
                       " 'script': 'kernel k(out: uint32[1]) block(1) { out[0] = %u }'}",
                       count++));
}

static json_t *kernel_to_run() {
    return routed(example_with_run("shift"), true);
}

static json_t *wrong_ptx() {
    return json("{'target': 'sm_90', 'cache': false, 'ptx': 'wrong'}");
}

static void requests_are_answered_or_refused(void **state) {
    assert_accepted(compile(*state, known_kernel()));
    fail_each(*state, (struct trial){"/compile", known_kernel, 200, "\"cached\":true"}, false);
    fail_each(*state, (struct trial){"/compile", new_kernel, 200, "\"sha256\""}, false);
    fail_each(*state, (struct trial){"/compile", kernel_to_run, 200, "\"outputs\""}, false);
    fail_each(*state, (struct trial){"/compile", wrong_ptx, 422, "\"/ptx\""}, false);
}

static json_t *after_a_change() {
    write_file(folder, "library/part/value.h", "#define VALUE 1\n");
    return example("shift");
}

static void so_are_those_that_wait_for_a_library(void **state) {
    fail_each(*state, (struct trial){"/check", after_a_change, 200, "\"source\""}, false);
    assert_accepted(compile(*state, cuda_request("#include <part/value.h>\nint x = VALUE;")));
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pages_are_whole_or_refused),
        cmocka_unit_test(requests_are_answered_or_refused),
        cmocka_unit_test(so_are_those_that_wait_for_a_library),
    };
    return cmocka_run_group_tests(tests, start, stop);
}
