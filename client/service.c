/* A request changes nothing in the daemon, so any of them is safe to send twice. */
#include "client/service.h"

#include <ctype.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/random.h>

#include "client/document.h"
#include "client/status.h"
#include "client/transport.h"
#include "core/base/clock.h"
#include "core/base/text.h"

constexpr int FIRST_PAUSE_MS = 50;
constexpr int LONGEST_PAUSE_MS = 2000;
constexpr int RETRIES_IF_BROKEN = 3;
constexpr uint32_t DEFAULT_RETRY_SECONDS = 60;

static const char *setting(const char *flag, const char *variable) {
    const char *value = flag ? flag : getenv(variable);
    return value && *value ? value : nullptr;
}

static bool is_one_word(const char *text) {
    while (isgraph((unsigned char)*text))
        text++;
    return !*text;
}

/* A wrong URL is not echoed: it may hold a secret. */
static const char *read_url(struct arena *arena, const char *given) {
    char *url = arena_printf(arena, "%s%s", strstr(given, "://") ? "" : "http://", given);
    if (!(text_after(url, "http://") || text_after(url, "https://")) || !is_one_word(url) ||
        strpbrk(url, "@?#"))
        fail_usage("the daemon's URL must be http[s]://HOST[:PORT][/PATH]; a token goes in "
                   "PTXD_TOKEN");
    for (size_t length = strlen(url); url[length - 1] == '/';)
        url[--length] = '\0';
    return url;
}

static const char *read_authorization(struct arena *arena, const char *token_file) {
    const char *text = getenv("PTXD_TOKEN");
    if (token_file) {
        const struct document *file = document_read(arena, token_file);
        if (file->fault)
            fail_usage("cannot read the token file: %s", file->fault);
        text = file->text;
    }
    text = text ? text + strspn(text, " \t\r\n") : "";
    size_t length = strlen(text);
    while (length && isspace((unsigned char)text[length - 1]))
        length--;
    const char *token = arena_strndup(arena, text, length);
    if (!is_one_word(token) || (token_file && !length))
        fail_usage("%s must hold one token, with no space or line break in it",
                   token_file ? "the token file" : "PTXD_TOKEN");
    return length ? arena_printf(arena, "Authorization: Bearer %s", token) : nullptr;
}

struct service service_configure(struct arena *arena, const struct command *command) {
    const char *url = setting(command->url, "PTXD_URL");
    return (struct service){read_url(arena, url ? url : "127.0.0.1:8080"),
                            read_authorization(arena, command->token_file),
                            setting(command->ca_file, "PTXD_CACERT"),
                            command->retry_seconds == NOT_GIVEN ? DEFAULT_RETRY_SECONDS
                                                                : command->retry_seconds,
                            command->retry_seconds != NOT_GIVEN,
                            command->wait_seconds};
}

/* Up to half as long again, so that the clients of a parallel build do not all return at once. */
static double with_jitter(double ms) {
    uint8_t chance = 0;
    return getrandom(&chance, sizeof chance, 0) > 0 ? ms + ms * chance / (2 * UINT8_MAX) : ms;
}

static struct reply send_patiently(struct arena *arena, const struct call *call) {
    double give_up_ms = clock_ms() + call->service->retry_seconds * 1e3;
    double backoff_ms = FIRST_PAUSE_MS;
    for (int breaks = 0;;) {
        struct reply reply = {.body.arena = arena};
        transport_send(call, &reply);
        bool busy = reply.status == 503 || reply.status == 429 ||
                    (reply.refused && call->service->awaits_start);
        bool broken = reply.may_pass || reply.status == 502 || reply.status == 504;
        double asked_ms = (double)reply.retry_after_seconds * 1e3;
        double pause_ms = with_jitter(asked_ms > backoff_ms ? asked_ms : backoff_ms);
        if (!(busy || (broken && breaks++ < RETRIES_IF_BROKEN)) ||
            clock_ms() + pause_ms > give_up_ms)
            return reply;
        poll(nullptr, 0, pause_ms < INT_MAX ? (int)pause_ms : INT_MAX);
        backoff_ms = backoff_ms * 2 < LONGEST_PAUSE_MS ? backoff_ms * 2 : LONGEST_PAUSE_MS;
    }
}

static const char *explain_strange_answer(struct arena *arena, const char *url, long status) {
    const char *cause = status / 100 == 3   ? "ptxc follows no redirect, so give it the final URL"
                        : status / 100 == 5 ? "no daemon is ready behind it"
                                            : "that is not an answer of ptxd's; check the URL";
    return arena_printf(arena, "%s answered with HTTP status %ld: %s", url, status, cause);
}

struct answer service_call(struct arena *arena, const struct service *service, const char *path,
                           const char *body) {
    struct reply reply = send_patiently(arena, &(struct call){service, path, body});
    struct answer answer = {reply.status, .text = buf_text(&reply.body)};
    if (reply.fault) {
        answer.fault =
            arena_printf(arena, "no answer from ptxd at %s: %s", service->url, reply.fault);
        if (reply.refused)
            answer.help =
                "start ptxd (`make run` in its checkout), or set PTXD_URL to one that runs";
        return answer;
    }
    json_t *json = wire_read_answer(&reply.body);
    if (json_object_get(json, "diagnostics") || json_object_get(json, "nvrtc"))
        answer.json = json;
    else
        answer.fault = explain_strange_answer(arena, service->url, reply.status);
    return answer;
}
