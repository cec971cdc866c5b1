/* docs/caching.md describes the format, which later versions must go on reading. */
#include "server/front/store/disk.h"

#include <limits.h>
#include <sqlite3.h>
#include <stdio.h>
#include <unistd.h>

enum {
    APPLICATION_ID = 0x70747864, /* "ptxd" */
    FORMAT_VERSION = 1,
    BUSY_WAIT_MS = 1000,
    SQL_SIZE = 512,
};

/* Orders uses across daemons. */
#define NEXT_USE "(SELECT coalesce(max(used), 0) + 1 FROM entries)"

static struct {
    char path[PATH_MAX + sizeof "/cache.sqlite"];
    size_t budget;
    sqlite3 *db;
    bool damaged;
} disk;

static const char *fault_of(int status) {
    if (status == SQLITE_OK || status == SQLITE_ROW || status == SQLITE_DONE)
        return nullptr;
    /* The statements are fixed, so a plain error or a broken constraint means a damaged table. */
    disk.damaged |= status == SQLITE_CORRUPT || status == SQLITE_NOTADB || status == SQLITE_ERROR ||
                    status == SQLITE_CONSTRAINT;
    return sqlite3_errstr(status);
}

static const char *run(const char *sql) {
    return fault_of(sqlite3_exec(disk.db, sql, nullptr, nullptr, nullptr));
}

/* Runs a statement up to its first row. It may use the name as ?1 and the value as ?2. */
static int step(const char *sql, const struct digest *name, struct slice value,
                sqlite3_stmt **statement) {
    int status = sqlite3_prepare_v2(disk.db, sql, -1, statement, nullptr);
    if (status != SQLITE_OK)
        return status;
    if (name)
        sqlite3_bind_blob(*statement, 1, name, sizeof *name, SQLITE_STATIC);
    if (value.bytes)
        sqlite3_bind_blob64(*statement, 2, value.bytes, value.size, SQLITE_STATIC);
    return sqlite3_step(*statement);
}

static const char *change(const char *sql, const struct digest *name, struct slice value) {
    sqlite3_stmt *statement = nullptr;
    int status = step(sql, name, value, &statement);
    sqlite3_finalize(statement);
    return fault_of(status);
}

static const char *ask(const char *sql, int64_t *numbers, int count) {
    sqlite3_stmt *statement = nullptr;
    int status = step(sql, nullptr, (struct slice){}, &statement);
    for (int i = 0; i < count; i++)
        numbers[i] = status == SQLITE_ROW ? sqlite3_column_int64(statement, i) : 0;
    sqlite3_finalize(statement);
    return fault_of(status);
}

static const char *create_table() {
    char sql[SQL_SIZE];
    (void)snprintf(sql, sizeof sql,
                   "PRAGMA auto_vacuum = FULL; BEGIN IMMEDIATE;"
                   "CREATE TABLE IF NOT EXISTS entries"
                   " (name BLOB PRIMARY KEY, used INTEGER NOT NULL, value BLOB NOT NULL);"
                   "CREATE INDEX IF NOT EXISTS entries_by_use ON entries (used);"
                   "PRAGMA application_id = %d; PRAGMA user_version = %d; COMMIT",
                   APPLICATION_ID, FORMAT_VERSION);
    return run(sql);
}

static const char *check_format() {
    enum { APPLICATION, VERSION, TABLES, FACT_COUNT };
    int64_t facts[FACT_COUNT];
    const char *fault = ask("SELECT *, (SELECT count(*) FROM sqlite_schema)"
                            " FROM pragma_application_id, pragma_user_version",
                            facts, FACT_COUNT);
    if (fault)
        return fault;
    if (!facts[APPLICATION] && !facts[TABLES])
        return create_table();
    if (facts[APPLICATION] != APPLICATION_ID)
        return "cache.sqlite is another program's database, and is left alone";
    return facts[VERSION] == FORMAT_VERSION
               ? nullptr
               : "cache.sqlite is in a later version's format, and is left alone";
}

static void close_file() {
    sqlite3_close(disk.db);
    disk.db = nullptr;
    if (!disk.damaged)
        return;
    disk.damaged = false;
    static const char *const endings[] = {"-wal", "-shm", ""};
    for (size_t i = 0; i < sizeof endings / sizeof *endings; i++) {
        char path[sizeof disk.path + sizeof "-wal"];
        (void)snprintf(path, sizeof path, "%s%s", disk.path, endings[i]);
        unlink(path);
    }
}

static const char *try_open() {
    const char *fault = fault_of(sqlite3_open(disk.path, &disk.db));
    if (fault)
        return fault;
    sqlite3_busy_timeout(disk.db, BUSY_WAIT_MS);
    /* No fsync: what a power cut damages is a miss like any other. */
    if ((fault = run("PRAGMA synchronous = OFF")) || (fault = check_format()))
        return fault;
    return run("PRAGMA journal_mode = WAL; PRAGMA wal_autocheckpoint = 256;"
               "PRAGMA journal_size_limit = 1048576");
}

static const char *open_file() {
    const char *fault = try_open();
    if (!disk.damaged)
        return fault;
    close_file();
    return try_open();
}

static const char *get(const struct digest *name, struct blob **value) {
    sqlite3_stmt *statement = nullptr;
    int status =
        step("SELECT value FROM entries WHERE name = ?1", name, (struct slice){}, &statement);
    const void *bytes = status == SQLITE_ROW ? sqlite3_column_blob(statement, 0) : nullptr;
    if (bytes)
        *value = blob_copy((struct slice){bytes, (size_t)sqlite3_column_bytes(statement, 0)});
    sqlite3_finalize(statement);
    if (*value) {
        /* A hit stands even if the disk is full, or another daemon is writing. */
        sqlite3_busy_timeout(disk.db, 0);
        change("UPDATE entries SET used = " NEXT_USE " WHERE name = ?1", name, (struct slice){});
        sqlite3_busy_timeout(disk.db, BUSY_WAIT_MS);
    }
    return fault_of(status);
}

static const char *make_room(size_t size) {
    for (;;) {
        int64_t used = 0;
        const char *fault = ask("SELECT (page_count - freelist_count) * page_size FROM"
                                " pragma_page_count, pragma_freelist_count, pragma_page_size",
                                &used, 1);
        if (fault || (size_t)used + size <= disk.budget)
            return fault;
        fault = run("DELETE FROM entries WHERE rowid ="
                    " (SELECT rowid FROM entries ORDER BY used LIMIT 1)");
        if (fault || !sqlite3_changes(disk.db))
            return fault;
    }
}

/* After a failure, closing the file rolls the transaction back. */
static const char *put(const struct digest *name, struct slice value) {
    if (value.size > disk.budget / 2)
        return nullptr;
    const char *fault;
    if ((fault = run("BEGIN IMMEDIATE")) || (fault = make_room(value.size)) ||
        (fault = change("REPLACE INTO entries VALUES (?1, " NEXT_USE ", ?2)", name, value)))
        return fault;
    return run("COMMIT");
}

const struct tier_driver *disk_driver(const char *folder, size_t budget_bytes) {
    static const struct tier_driver driver = {"disk", open_file, get, put, close_file};
    (void)snprintf(disk.path, sizeof disk.path, "%s/cache.sqlite", folder);
    disk.budget = budget_bytes;
    return &driver;
}
