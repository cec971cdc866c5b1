/* Each row of SETTINGS is a flag, an environment variable and a line of --help. */
#include "server/config.h"

#include <ctype.h>
#include <sched.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/suggest.h"
#include "server/log.h"

enum {
    EXIT_USAGE = 2,
    NAME_SIZE = 64,
    MOST_WORKERS = 1024,
    DAY_MS = 86400000,
    MOST_MB = 1 << 20,
    SECRET_SIZE = 4096
};

enum kind { TEXT, SECRET, FOLDERS, NUMBER, SWITCH };

#define FIELD(name) .offset = offsetof(struct config, name)

static const struct setting {
    const char *name;
    enum kind kind;
    const char *operand;
    size_t offset;
    const char *initial;
    uint32_t least;
    uint32_t most;
    const char *help;
} SETTINGS[] = {
    {"listen", TEXT, "HOST:PORT", FIELD(listen), .initial = "127.0.0.1:8080",
     .help = "where to listen; port 0 picks a free one"},
    {"allow-hosts", TEXT, "NAMES", FIELD(allow_hosts),
     .help = "host names, besides loopback's, that clients use; separated by commas"},
    {"workers", NUMBER, "N", FIELD(workers), .least = 1, .most = MOST_WORKERS,
     .help = "compiles at a time (default: one for each CPU)"},
    {"queue", NUMBER, "N", FIELD(queue), .initial = "512", .most = 1000000,
     .help = "compiles that may wait for a worker before new ones get 503"},
    {"timeout-ms", NUMBER, "MS", FIELD(timeout_ms), .initial = "60000", .least = 1, .most = DAY_MS,
     .help = "the deadline of a compile whose request gives none"},
    {"max-timeout-ms", NUMBER, "MS", FIELD(max_timeout_ms), .initial = "600000", .least = 1,
     .most = DAY_MS, .help = "the longest deadline that any compile gets"},
    {"check-timeout-ms", NUMBER, "MS", FIELD(check_timeout_ms), .initial = "20000", .least = 1,
     .most = DAY_MS, .help = "the deadline for reading, checking and rendering a request"},
    {"worker-memory-mb", NUMBER, "MIB", FIELD(worker_memory_mb), .initial = "4096", .least = 64,
     .most = MOST_MB, .help = "memory that one job may use"},
    {"cache-mb", NUMBER, "MIB", FIELD(cache_mb), .initial = "256", .most = MOST_MB,
     .help = "memory for cached results"},
    {"disk-cache-mb", NUMBER, "MIB", FIELD(disk_cache_mb), .initial = "1024", .most = MOST_MB,
     .help = "disk for cached results; 0 turns that off"},
    {"cache-dir", TEXT, "DIR", FIELD(cache_dir),
     .help = "where both caches on disk go (default: $XDG_CACHE_HOME/ptxd or ~/.cache/ptxd)"},
    {"pch-mb", NUMBER, "MIB", FIELD(pch_mb), .initial = "2048", .most = MOST_MB,
     .help = "disk for precompiled headers; 0 turns them off"},
    {"gpus", TEXT, "LIST", FIELD(gpus), .initial = "all",
     .help = "the GPUs to run on: all, none, or numbers or UUIDs separated by commas"},
    {"gpu-lock-dir", TEXT, "DIR", FIELD(gpu_lock_dir), .initial = "/tmp/ptxd-gpu-locks",
     .help = "where the GPUs' lock files are; all who share the GPUs must agree on it"},
    {"gpu-fresh-runners", SWITCH, "", FIELD(gpu_fresh_runners),
     .help = "give every run a new process and context, even after a run of the same token"},
    {"gpu-unconfined", SWITCH, "", FIELD(gpu_unconfined),
     .help = "run the CUDA driver without a sandbox, should it not start in one"},
    {"include-dir", FOLDERS, "DIR", FIELD(include_dirs),
     .help = "a header library that every request may #include; repeat it, or use commas"},
    {"allow-unsandboxed", SWITCH, "", FIELD(allow_unsandboxed),
     .help = "compile users' C++ even without a sandbox, which lets it read this machine's files"},
    {"token-file", TEXT, "FILE", FIELD(token_file),
     .help = "the bearer tokens that clients need, one a line; SIGHUP reads it again"},
    {"tls-cert", TEXT, "FILE", FIELD(tls_cert),
     .help = "serve HTTPS with this PEM certificate chain"},
    {"tls-key", TEXT, "FILE", FIELD(tls_key), .help = "its private key"},
    {"valkey", SECRET, "URL", FIELD(valkey),
     .help = "share results through redis://[[USER]:PASSWORD@]HOST[:PORT][/DATABASE]"},
    {"valkey-key-file", TEXT, "FILE", FIELD(valkey_key_file),
     .help = "the secret that authenticates them (default: one for this user on this machine)"},
    {"valkey-ttl-s", NUMBER, "S", FIELD(valkey_ttl_s), .initial = "604800", .least = 1,
     .most = INT32_MAX, .help = "how long a shared result lasts unused"},
    {"request-log", SWITCH, "", FIELD(request_log), .initial = "1",
     .help = "log a line of JSON for each request; =0 turns it off"},
    {"drain-delay-ms", NUMBER, "MS", FIELD(drain_delay_ms), .initial = "0", .most = DAY_MS,
     .help = "after SIGTERM, how long to go on serving while /health fails"},
    /* Within the 30 s that Kubernetes waits by default before SIGKILL. */
    {"drain-timeout-ms", NUMBER, "MS", FIELD(drain_timeout_ms), .initial = "25000", .most = DAY_MS,
     .help = "after that, how long accepted requests have to finish"},
};

#define FAIL(...) (LOG(__VA_ARGS__), exit(EXIT_USAGE))

/* "cache-dir" is PTXD_CACHE_DIR. */
static void variable_name(const struct setting *setting, char name[NAME_SIZE]) {
    (void)snprintf(name, NAME_SIZE, "PTXD_%s", setting->name);
    for (char *c = name; *c; c++)
        *c = *c == '-' ? '_' : (char)toupper((unsigned char)*c);
}

[[noreturn]] static void print_help() {
    puts(
        "Usage: ptxd [OPTION]...\n"
        "Compiles GPU kernels over HTTP. Try: curl -d @examples/shift.json localhost:8080/compile\n"
        "Each option can also be set by the environment variable beside it. A flag wins.\n");
    for (const struct setting *row = SETTINGS; row < SETTINGS + COUNT_OF(SETTINGS); row++) {
        char flag[NAME_SIZE];
        char variable[NAME_SIZE];
        (void)snprintf(flag, sizeof flag, "--%s %s", row->name, row->operand);
        variable_name(row, variable);
        printf("  %-28s%s\n      %s", flag, variable, row->help);
        if (row->initial)
            printf(" (default: %s)", row->initial);
        putchar('\n');
    }
    puts("  --help\n  --version");
    exit(EXIT_SUCCESS);
}

static uint32_t parse_number(const struct setting *setting, const char *origin, const char *text) {
    char *end;
    unsigned long long number = strtoull(text, &end, 10);
    /* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): isdigit()'s table covers every byte */
    if (!isdigit((unsigned char)*text) || *end || number < setting->least || number > setting->most)
        FAIL("%s takes a whole number from %u to %u, not `%s`", origin, setting->least,
             setting->most, text);
    return (uint32_t)number;
}

static bool parse_switch(const char *origin, const char *text) {
    bool on = strcmp(text, "1") == 0 || strcmp(text, "true") == 0;
    if (!on && strcmp(text, "0") != 0 && strcmp(text, "false") != 0)
        FAIL("%s takes 1, 0, true or false, not `%s`", origin, text);
    return on;
}

static void add_folders(char list[PATH_MAX], const char *origin, const char *text) {
    size_t used = strlen(list);
    if ((size_t)snprintf(list + used, PATH_MAX - used, "%s%s", used ? "," : "", text) >=
        PATH_MAX - used)
        FAIL("%s: the folders' names are longer than %d bytes in all", origin, PATH_MAX);
}

/* `origin` is the flag or variable that `text` came from. */
static void assign(struct config *config, const struct setting *setting, const char *origin,
                   const char *text) {
    void *field = (char *)config + setting->offset;
    switch (setting->kind) {
    case TEXT:
    case SECRET: *(const char **)field = text; break;
    case FOLDERS: add_folders(field, origin, text); break;
    case NUMBER: *(uint32_t *)field = parse_number(setting, origin, text); break;
    case SWITCH: *(bool *)field = parse_switch(origin, text); break;
    }
}

static const struct setting *find_flag(const char *flag) {
    bool dashed = strncmp(flag, "--", 2) == 0;
    struct suggestion suggestion = {.wanted = flag + strspn(flag, "-")};
    for (const struct setting *row = SETTINGS; row < SETTINGS + COUNT_OF(SETTINGS); row++) {
        if (dashed && strcmp(flag + 2, row->name) == 0)
            return row;
        suggestion_offer(&suggestion, row->name);
    }
    if (suggestion.best)
        FAIL("unknown option `%s`; did you mean --%s?", flag, suggestion.best);
    FAIL("unknown option `%s`; see --help", flag);
}

/* Copies a flag's value, and overwrites it where any user's `ps` would show it. */
static const char *hide(char *value) {
    static char copy[SECRET_SIZE];
    (void)snprintf(copy, sizeof copy, "%s", value);
    memset(value, 'x', strlen(value));
    return copy;
}

/* Reads `--name value`, `--name=value` or `--switch`, and returns how many words that took. */
static int read_flag(struct config *config, char **words) {
    if (strcmp(words[0], "--help") == 0 || strcmp(words[0], "-h") == 0)
        print_help();
    if (strcmp(words[0], "--version") == 0) {
        puts("ptxd " PTXD_VERSION);
        exit(EXIT_SUCCESS);
    }
    char flag[NAME_SIZE];
    size_t length = strcspn(words[0], "=");
    (void)snprintf(flag, sizeof flag, "%.*s", (int)length, words[0]);
    const struct setting *setting = find_flag(flag);
    bool joined = words[0][length] == '=';
    char *value = joined ? words[0] + length + 1 : setting->kind == SWITCH ? "1" : words[1];
    if (!value || !*value)
        FAIL("%s needs a value", flag);
    assign(config, setting, flag, setting->kind == SECRET ? hide(value) : value);
    return joined || setting->kind == SWITCH ? 1 : 2;
}

static uint32_t cpu_count() {
    cpu_set_t cpus;
    return sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? (uint32_t)CPU_COUNT(&cpus) : 1;
}

struct config config_read(int argc, char **argv) {
    struct config config = {.workers = cpu_count()};
    for (const struct setting *row = SETTINGS; row < SETTINGS + COUNT_OF(SETTINGS); row++) {
        char variable[NAME_SIZE];
        variable_name(row, variable);
        const char *value = getenv(variable);
        if (!value || !*value)
            value = row->initial;
        if (value)
            assign(&config, row, variable, value);
    }
    for (int i = 1; i < argc;)
        i += read_flag(&config, argv + i);
    if (config.timeout_ms > config.max_timeout_ms)
        config.timeout_ms = config.max_timeout_ms;
    if (!config.tls_cert != !config.tls_key)
        FAIL("%s", "--tls-cert and --tls-key go together");
    return config;
}
