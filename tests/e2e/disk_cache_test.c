/* Results outlast the daemon, and whatever is wrong with the disk is only a miss. */
#include <signal.h>
#include <sqlite3.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "tests/support/client.h"
#include "tests/support/process.h"

#define DATABASE "ptxd-results/cache.sqlite"
#define ON_DISK(name) "cache_" name "{tier=\"disk\"}"

static const char *folder;

static int make_cache_folder(void **state) {
    folder = make_folder();
    *state = (void *)folder;
    return 0;
}

static int remove_cache_folder(void **state) {
    remove_tree(*state);
    return 0;
}

/* It has no cache in memory, so each hit is the disk's. */
static struct daemon *start(void (*before_exec)(void)) {
    struct daemon *daemon =
        daemon_start((struct daemon_options){FLAGS("--workers=1", "--pch-mb=0", "--cache-mb=0",
                                                   "--disk-cache-mb=1", "--cache-dir", folder),
                                             before_exec});
    /* On a busy machine the first lookup could give up waiting for the toolchain's identity. */
    is_cached(daemon, new_request());
    WAIT_UNTIL(daemon_metric(daemon, ON_DISK("writes_total")) ||
               daemon_metric(daemon, ON_DISK("errors_total")));
    return daemon;
}

/* Returns the first column of the last row, or 0. */
static long run_sql(const char *sql) {
    sqlite3 *db;
    char **cells;
    int rows;
    assert_int_equal(sqlite3_open(format("%s/" DATABASE, folder), &db), SQLITE_OK);
    sqlite3_busy_timeout(db, HANG_SECONDS * 1000);
    assert_int_equal(sqlite3_get_table(db, sql, &cells, &rows, nullptr, nullptr), SQLITE_OK);
    long number = rows ? strtol(cells[rows], nullptr, 10) : 0;
    sqlite3_free_table(cells);
    sqlite3_close(db);
    return number;
}

static void a_result_and_its_warnings_outlast_a_killed_daemon(void **) {
    json_t *request = cuda_request("__global__ void k() { int idle; }");
    struct daemon *first = start(nullptr);
    json_t *fresh = assert_accepted(compile(first, request));
    WAIT_UNTIL(daemon_metric(first, ON_DISK("writes_total")) == 2);
    kill(first->pid, SIGKILL);
    daemon_wait(first, nullptr);
    struct daemon *second = start(nullptr);
    json_t *again = assert_accepted(compile(second, request));
    assert_true(flag_at(again, "cubins/0/cached"));
    assert_string_equal(text_at(again, "cubins/0/data"), text_at(fresh, "cubins/0/data"));
    assert_string_equal(text_at(again, "diagnostics/0/message"),
                        text_at(fresh, "diagnostics/0/message"));
    assert_false(is_cached(second, with(request, "{'cache': false}")));
    daemon_stop(second);
}

static void run_copy() {
    setenv("PTXD", format("%s/ptxd", folder), true);
}

static void daemons_share_a_folder_if_they_are_the_same_build(void **) {
    struct daemon *first = start(nullptr);
    json_t *request = new_request();
    assert_false(is_cached(first, request));
    const char *const endings[] = {"", "x"};
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        assert_exit(
            shell(".", format("cp \"${PTXD:-build/ptxd}\" %s/ptxd && printf '%s' >> %s/ptxd",
                              folder, endings[i], folder)),
            0);
        struct daemon *copy = start(run_copy);
        assert_int_equal(is_cached(copy, request), !*endings[i]);
        daemon_stop(copy);
    }
    daemon_stop(first);
}

static void a_damaged_or_misplaced_entry_is_a_miss(void **) {
    struct daemon *daemon = start(nullptr);
    const char *const damages[] = {"substr(value, 1, length(value) - 1)", "x'00'",
                                   "(SELECT value FROM entries ORDER BY used LIMIT 1)"};
    json_t *request = new_request();
    assert_false(is_cached(daemon, request));
    for (size_t i = 0; i < COUNT_OF(damages); i++) {
        assert_true(is_cached(daemon, request));
        run_sql(format("UPDATE entries SET value = %s WHERE used = (SELECT max(used) FROM entries)",
                       damages[i]));
        assert_false(is_cached(daemon, request));
        assert_int_equal(daemon_metric(daemon, ON_DISK("rejected_total")), i + 1);
    }
    daemon_stop(daemon);
}

static void a_damaged_file_is_replaced(void **) {
    const char *const damages[] = {"yes | head -c 9000 > " DATABASE, "truncate -s 5000 " DATABASE,
                                   "yes | dd of=" DATABASE " bs=4096 seek=2 count=3 conv=notrunc"};
    daemon_stop(start(nullptr));
    for (size_t i = 0; i < COUNT_OF(damages); i++) {
        assert_exit(shell(folder, damages[i]), 0);
        struct daemon *daemon = start(nullptr);
        json_t *request = new_request();
        assert_false(is_cached(daemon, request));
        assert_true(is_cached(daemon, request));
        daemon_stop(daemon);
    }
}

static void assert_works_without_the_disk(void (*before_exec)(void), const char *complaint) {
    struct daemon *daemon = start(before_exec);
    for (int round = 0; round < 2; round++)
        assert_false(is_cached(daemon, bulky_request(1, 100)));
    WAIT_UNTIL(daemon_metric(daemon, ON_DISK("errors_total")));
    const char *log;
    kill(daemon->pid, SIGTERM);
    assert_int_equal(daemon_wait(daemon, &log), 0);
    assert_contains(log, complaint);
}

static void a_database_that_is_not_this_versions_is_left_alone(void **) {
    daemon_stop(start(nullptr));
    run_sql("PRAGMA user_version = 2");
    assert_works_without_the_disk(nullptr, "later version");
    run_sql("PRAGMA application_id = 7");
    assert_works_without_the_disk(nullptr, "another program");
    assert_int_equal(run_sql("SELECT count(*) FROM entries"), 1);
}

static void limit_file_size() {
    enum { BYTES = 128 << 10 };
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){BYTES, BYTES});
}

static void a_full_disk_or_an_unusable_folder_only_costs_hits(void **) {
    assert_works_without_the_disk(limit_file_size, "warning: the disk cache");
    folder = format("%s/" DATABASE "/below-a-file", folder);
    assert_works_without_the_disk(nullptr, "the disk cache is off");
}

static void the_least_recently_used_entries_make_room(void **) {
    /* An entry takes 7/3 of its cubin, so three of these fit and four do not. */
    enum { KIB = 120 };
    struct daemon *daemon = start(nullptr);
    for (int number = 1; number <= 3; number++)
        assert_false(is_cached(daemon, bulky_request(number, KIB)));
    assert_true(is_cached(daemon, bulky_request(1, KIB)));
    assert_false(is_cached(daemon, bulky_request(4, KIB)));
    assert_true(is_cached(daemon, bulky_request(1, KIB)));
    assert_false(is_cached(daemon, bulky_request(2, KIB)));
    daemon_stop(daemon);
    struct stat file;
    assert_int_equal(stat(format("%s/" DATABASE, folder), &file), 0);
    assert_in_range(file.st_size, 1 << 19, 1 << 20);
}

/* The statements that docs/caching.md gives as version 1. */
static void a_file_in_the_documented_format_is_used(void **) {
    assert_int_equal(mkdir(format("%s/ptxd-results", folder), S_IRWXU), 0);
    run_sql("PRAGMA application_id = 0x70747864; PRAGMA user_version = 1;"
            "CREATE TABLE entries (name BLOB PRIMARY KEY, used INTEGER NOT NULL,"
            " value BLOB NOT NULL); CREATE INDEX entries_by_use ON entries (used);"
            "INSERT INTO entries VALUES (x'01', 1, x'02')");
    daemon_stop(start(nullptr));
    assert_int_equal(run_sql("SELECT count(*) FROM entries"), 2);
}

#define IN_FOLDER(test) \
    cmocka_unit_test_setup_teardown(test, make_cache_folder, remove_cache_folder)

int main() {
    const struct CMUnitTest tests[] = {
        IN_FOLDER(a_result_and_its_warnings_outlast_a_killed_daemon),
        IN_FOLDER(daemons_share_a_folder_if_they_are_the_same_build),
        IN_FOLDER(a_damaged_or_misplaced_entry_is_a_miss),
        IN_FOLDER(a_damaged_file_is_replaced),
        IN_FOLDER(a_database_that_is_not_this_versions_is_left_alone),
        IN_FOLDER(a_full_disk_or_an_unusable_folder_only_costs_hits),
        IN_FOLDER(the_least_recently_used_entries_make_room),
        IN_FOLDER(a_file_in_the_documented_format_is_used),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
