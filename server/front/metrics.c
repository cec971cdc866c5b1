/* No label's value comes from a request, so the number of series is small and fixed. */
#include "server/front/metrics.h"

#include <inttypes.h>
#include <malloc.h>
#include <string.h>

#include "core/base/buf.h"
#include "protocol/version.h"
#include "server/front/gpu/pool.h"
#include "server/front/store/cache.h"
#include "server/front/store/store.h"
#include "server/front/workers/pool.h"
#include "server/front/workers/spawner_link.h"
#include "server/log.h"

enum { MOST_ROUTES = 16, STATUS_END = 600 };

static const double BUCKET_SECONDS[] = {0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1,
                                        0.25,   0.5,   1,      2.5,   5,    10,    30,   60};

static struct route_counts {
    const char *route;
    uint64_t statuses[STATUS_END];
    uint64_t buckets[COUNT_OF(BUCKET_SECONDS)];
    uint64_t calls;
    double seconds;
} routes[MOST_ROUTES];

static struct {
    uint64_t cached;
    uint64_t compiled;
} cubins;

static struct {
    uint64_t passed;
    uint64_t failed;
    uint64_t crashed;
    uint64_t timed_out;
} compiles;

void metrics_count_call(const struct call_record *record) {
    struct route_counts *counts = routes;
    while (counts->route && strcmp(counts->route, record->route) != 0 &&
           counts + 1 < routes + MOST_ROUTES)
        counts++;
    double seconds = record->ms / 1e3;
    counts->route = record->route;
    counts->statuses[record->status]++;
    counts->calls++;
    counts->seconds += seconds;
    for (size_t i = 0; i < COUNT_OF(BUCKET_SECONDS); i++)
        counts->buckets[i] += seconds <= BUCKET_SECONDS[i];
    cubins.cached += record->cached;
    cubins.compiled += record->cubins - record->cached;
}

void metrics_count_compile(enum fate fate, bool ok) {
    compiles.passed += fate == FATE_DONE && ok;
    compiles.failed += fate == FATE_DONE && !ok;
    compiles.crashed += fate == FATE_CRASHED;
    compiles.timed_out += fate == FATE_TIMED_OUT;
}

/* The family that samples are being written for. */
struct page {
    struct buf text;
    const char *name;
};

static void family(struct page *page, const char *name, const char *type, const char *help) {
    page->name = name;
    buf_printf(&page->text, "# HELP ptxd_%s %s\n# TYPE ptxd_%s %s\n", name, help, name, type);
}

static void sample(struct page *page, uint64_t value) {
    buf_printf(&page->text, "ptxd_%s %" PRIu64 "\n", page->name, value);
}

static void labelled(struct page *page, const char *label, const char *text, uint64_t value) {
    buf_printf(&page->text, "ptxd_%s{%s=\"%s\"} %" PRIu64 "\n", page->name, label, text, value);
}

#define ROUTE_EACH(counts)                             \
    for (const struct route_counts *(counts) = routes; \
         (counts) < routes + MOST_ROUTES && (counts)->route; (counts)++)

static void write_requests(struct page *page) {
    family(page, "requests_total", "counter", "Requests. Status 0: the client left first.");
    ROUTE_EACH (counts)
        for (unsigned status = 0; status < STATUS_END; status++)
            if (counts->statuses[status])
                buf_printf(&page->text, "ptxd_%s{route=\"%s\",status=\"%u\"} %" PRIu64 "\n",
                           page->name, counts->route, status, counts->statuses[status]);
    family(page, "request_duration_seconds", "histogram", "From a request's headers to its end.");
    ROUTE_EACH (counts) {
        for (size_t i = 0; i < COUNT_OF(BUCKET_SECONDS); i++)
            buf_printf(&page->text, "ptxd_%s_bucket{route=\"%s\",le=\"%g\"} %" PRIu64 "\n",
                       page->name, counts->route, BUCKET_SECONDS[i], counts->buckets[i]);
        buf_printf(&page->text, "ptxd_%s_bucket{route=\"%s\",le=\"+Inf\"} %" PRIu64 "\n",
                   page->name, counts->route, counts->calls);
        buf_printf(&page->text, "ptxd_%s_sum{route=\"%s\"} %.6f\n", page->name, counts->route,
                   counts->seconds);
        buf_printf(&page->text, "ptxd_%s_count{route=\"%s\"} %" PRIu64 "\n", page->name,
                   counts->route, counts->calls);
    }
}

static void write_compiles(struct page *page) {
    family(page, "cubins_total", "counter", "Cubins sent, by whether they were cached.");
    labelled(page, "cached", "true", cubins.cached);
    labelled(page, "cached", "false", cubins.compiled);
    family(page, "compiles_total", "counter", "Compiles of one target, by how they ended.");
    labelled(page, "outcome", "passed", compiles.passed);
    labelled(page, "outcome", "failed", compiles.failed);
    labelled(page, "outcome", "crashed", compiles.crashed);
    labelled(page, "outcome", "timeout", compiles.timed_out);
    static const char *const roles[ROLE_COUNT] = {[ROLE_PLANNER] = "planner",
                                                  [ROLE_COMPILER] = "compiler",
                                                  [ROLE_BUILDER] = "builder",
                                                  [ROLE_SIMULATOR] = "simulator"};
    family(page, "jobs", "gauge", "Jobs that are running or waiting.");
    for (enum role role = 0; role < ROLE_COUNT; role++)
        labelled(page, "role", roles[role], pool_jobs(role));
    family(page, "workers", "gauge", "Jobs that can run at once.");
    for (enum role role = 0; role < ROLE_COUNT; role++)
        labelled(page, "role", roles[role], pool_size(role));
    family(page, "waiting_runs", "gauge", "Runs that wait for a GPU.");
    sample(page, gpu_pool_waiting());
}

static void write_caches(struct page *page) {
    family(page, "cache_memory_bytes", "gauge", "Results held in memory.");
    sample(page, cache_bytes());
    struct tier_totals tiers[STORE_TIERS];
    size_t count = store_totals(tiers);
#define TIER_FAMILY(member, metric, type, help) \
    family(page, metric, type, help);           \
    for (size_t i = 0; i < count; i++)          \
    labelled(page, "tier", tiers[i].name, tiers[i].member)
    TIER_FAMILY(up, "cache_up", "gauge", "Whether the tier can be reached.");
    TIER_FAMILY(hits, "cache_hits_total", "counter", "Lookups that found a result.");
    TIER_FAMILY(misses, "cache_misses_total", "counter", "Lookups that found none in time.");
    TIER_FAMILY(rejected, "cache_rejected_total", "counter", "Damaged or forged entries.");
    TIER_FAMILY(writes, "cache_writes_total", "counter", "Results handed to the tier.");
    TIER_FAMILY(errors, "cache_errors_total", "counter", "Failures to open, read or write.");
#undef TIER_FAMILY
}

static struct reply *write_page(struct diags *diags, const void *) {
    struct page page = {.text.arena = diags->arena};
    family(&page, "build_info", "gauge", "Versions.");
    buf_printf(&page.text, "ptxd_build_info{version=\"%s\",nvrtc=\"%s\"} 1\n", PTXD_VERSION,
               spawner_link_hello()->nvrtc_version);
    write_requests(&page);
    write_compiles(&page);
    write_caches(&page);
    struct mallinfo2 heap = mallinfo2();
    family(&page, "heap_bytes", "gauge", "Memory that the front has allocated and not freed.");
    sample(&page, heap.uordblks + heap.hblkhd);
    family(&page, "log_dropped_lines_total", "counter", "Lines that the log's reader missed.");
    sample(&page, log_dropped_lines());
    return reply_text("text/plain; version=0.0.4; charset=utf-8",
                      (struct slice){page.text.bytes, page.text.length});
}

struct reply *metrics_page() {
    return reply_write(write_page, nullptr);
}
