/* The table of endpoints, and the pages that the front writes itself. */
#include "server/front/http/routes.h"

#include <microhttpd.h>
#include <string.h>

#include "core/isa/grammar.h"
#include "protocol/instructions.h"
#include "protocol/limits.h"
#include "server/front/clients/tokens.h"
#include "server/front/gpu/pool.h"
#include "server/front/headers/libraries.h"
#include "server/front/headers/pch_store.h"
#include "server/front/http/documents.h"
#include "server/front/http/http.h"
#include "server/front/metrics.h"
#include "server/front/workers/pool.h"
#include "server/front/workers/spawner_link.h"

/* What a page's writer gets. */
struct visit {
    const struct config *config;
    const char *rest; /* what follows the path and a slash, or "" */
};

static struct reply *write_health(struct diags *, const void *) {
    if (http_is_draining())
        return reply_busy(HTTP_STOPPING);
    if (!pool_healthy())
        return reply_busy("the workers are starting");
    if (!libraries_are_readable())
        return reply_busy(LIBRARIES_UNREADABLE);
    return reply_json(MHD_HTTP_OK, json_pack("{sbso}", "ok", true, "gpus", gpu_pool_health()));
}

static json_t *list_limits(const struct config *config) {
#define LIMIT_ROW(constant, name, value) {name, LIMIT_##constant},
    const struct {
        const char *name;
        json_int_t value;
    } rows[] = {{"queue", config->queue},
                {"default_timeout_ms", config->timeout_ms},
                {"timeout_ms", config->max_timeout_ms},
                {"check_timeout_ms", config->check_timeout_ms},
                {"worker_memory_bytes", (json_int_t)config->worker_memory_mb << 20},
                {"cache_bytes", (json_int_t)config->cache_mb << 20},
                {"disk_cache_bytes", (json_int_t)config->disk_cache_mb << 20},
                {"pch_bytes", (json_int_t)config->pch_mb << 20},
                SERVICE_LIMITS(LIMIT_ROW) CORE_LIMITS(LIMIT_ROW)};
#undef LIMIT_ROW
    json_t *limits = json_object();
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        json_object_set_new(limits, rows[i].name, json_integer(rows[i].value));
    return limits;
}

static struct reply *write_info(struct diags *, const void *visit) {
    const struct config *config = ((const struct visit *)visit)->config;
    json_t *targets = json_array();
    TARGET_EACH (target, TARGETS_ALL)
        json_array_append_new(targets, json_string(target_info(target)->name));
    const struct spawner_hello *hello = spawner_link_hello();
    struct pch_totals pch = pch_store_totals();
    json_t *headers =
        json_pack("{sIsIsIsI}", "files", (json_int_t)pch.files, "bytes", (json_int_t)pch.bytes,
                  "building", (json_int_t)pch.building, "uses", (json_int_t)pch.uses);
    return reply_json(MHD_HTTP_OK,
                      json_pack("{ss ss ss sb so so sI sb sI sI so so}", "version", PTXD_VERSION,
                                "nvrtc", hello->nvrtc_version, "assembler", hello->assembler,
                                "sass", hello->has_disassembler, "targets", targets, "gpus",
                                gpu_pool_describe(), "waiting_runs", (json_int_t)gpu_pool_waiting(),
                                "sandbox", hello->sandboxed, "workers", (json_int_t)config->workers,
                                "compiles", (json_int_t)pool_jobs(ROLE_COMPILER),
                                "precompiled_headers", headers, "limits", list_limits(config)));
}

static struct reply *write_instructions(struct diags *diags, const void *visit) {
    const char *name = ((const struct visit *)visit)->rest;
    json_t *page = *name ? instructions_describe(name, diags) : instructions_list(diags->arena);
    return diags->errors ? reply_diagnostics(MHD_HTTP_NOT_FOUND, diags)
                         : reply_json(MHD_HTTP_OK, page);
}

static const struct route {
    const char *path;
    enum route_kind kind;
    reply_writer *page;
    struct reply *(*plain_page)(void); /* in place of `page` */
    bool takes_name;
    bool is_open; /* needs no token */
} ROUTES[] = {
    {"/compile", .kind = ROUTE_COMPILE},
    {"/check", .kind = ROUTE_CHECK},
    {"/health", .page = write_health, .is_open = true},
    {"/metrics", .plain_page = metrics_page},
    {"/openapi.json", .plain_page = documents_openapi, .is_open = true},
    {"/", .plain_page = documents_playground, .is_open = true},
    {"/info", .page = write_info},
    {"/instructions", .page = write_instructions, .takes_name = true},
};

static const struct route *find_route(const char *path, const char **rest) {
    for (const struct route *route = ROUTES; route < ROUTES + COUNT_OF(ROUTES); route++) {
        size_t length = strlen(route->path);
        if (strncmp(path, route->path, length) != 0 || (path[length] && path[length] != '/'))
            continue;
        *rest = path + length + (path[length] == '/');
        if (route->takes_name || !**rest)
            return route;
    }
    return nullptr;
}

static bool is_page(const struct route *route) {
    return route->kind == ROUTE_ANSWERED;
}

static struct reply *wrong_method(const struct route *route, const char *method) {
    const char *allow = is_page(route) ? "GET, HEAD" : "POST";
    struct reply *reply =
        reply_refusal(MHD_HTTP_METHOD_NOT_ALLOWED, DIAG_BAD_REQUEST,
                      is_page(route) ? nullptr : "send a request with curl -d @FILE",
                      "%s takes %s, not %.20s", route->path, allow, method);
    if (reply)
        reply->allow = allow;
    return reply;
}

static struct reply *unauthorized() {
    return reply_refusal(MHD_HTTP_UNAUTHORIZED, DIAG_UNAUTHORIZED,
                         "send the header `Authorization: Bearer TOKEN`; ptxc takes PTXD_TOKEN",
                         "the request has no token that this daemon accepts");
}

void routes_init() {
    isa_grammar();
}

const char *routes_name(const char *path) {
    const struct route *route = find_route(path, &(const char *){nullptr});
    return route ? route->path : "other";
}

enum route_kind routes_follow(const struct config *config, const char *method, const char *path,
                              uint32_t client, struct reply **reply) {
    const char *rest = nullptr;
    const struct route *route = find_route(path, &rest);
    if (tokens_required() && !client && !(route && route->is_open))
        *reply = unauthorized();
    else if (!route)
        *reply = reply_refusal(MHD_HTTP_NOT_FOUND, DIAG_BAD_REQUEST,
                               "POST to /compile or /check; /openapi.json lists the rest",
                               "there is no endpoint `%.80s`", path);
    else if (!is_page(route) && strcmp(method, "POST") == 0)
        return route->kind;
    else if (is_page(route) && (strcmp(method, "GET") == 0 || strcmp(method, "HEAD") == 0))
        *reply = route->page ? reply_write(route->page, &(struct visit){config, rest})
                             : route->plain_page();
    else
        *reply = wrong_method(route, method);
    return ROUTE_ANSWERED;
}
