/* Puts an answer together from JSON that workers wrote. The front adds only what differs from one
 * request to the next: `cached` and `timings`. */
#include "server/front/reply.h"

#include <microhttpd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "protocol/json_arena.h"
#include "protocol/response.h"
#include "server/front/discard.h"

enum { WRITER_BUDGET_BYTES = 64 << 20, MESSAGE_SIZE = 512 };

static struct reply *reply_new(unsigned status, const char *content_type) {
    struct reply *reply = malloc(sizeof *reply);
    if (reply)
        *reply = (struct reply){.status = status, .content_type = content_type};
    return reply;
}

static void clear(struct reply *reply) {
    while (reply->count)
        discard_blob(reply->owners[--reply->count]);
}

void reply_free(void *reply) {
    if (reply)
        clear(reply);
    free(reply);
}

size_t reply_size(const struct reply *reply) {
    size_t size = 0;
    for (size_t i = 0; i < reply->count; i++)
        size += reply->pieces[i].size;
    return size;
}

size_t reply_held_bytes(const struct reply *reply, bool shared) {
    size_t size = 0;
    for (size_t i = 0; i < reply->count; i++)
        if (reply->owners[i] && (reply->owners[i]->holders > 1) == shared)
            size += reply->owners[i]->size;
    return size;
}

static void add(struct reply *reply, struct slice piece, struct blob *owner) {
    reply->pieces[reply->count] = piece;
    reply->owners[reply->count++] = blob_hold(owner);
}

void reply_replace(struct reply *reply, struct blob *body) {
    clear(reply);
    add(reply, blob_slice(body), body);
    blob_release(body);
}

static void add_text(struct reply *reply, const char *text) {
    add(reply, (struct slice){text, strlen(text)}, nullptr);
}

static struct compiled open_result(const struct blob *result) {
    struct compiled compiled = {};
    wire_decode(nullptr, compiled_codec, blob_slice(result), &compiled);
    return compiled;
}

static void add_cubins(struct reply *reply, const struct answer *answer) {
    static const char *const endings[2][2] = {{",\"cached\":false},", ",\"cached\":false}]"},
                                              {",\"cached\":true},", ",\"cached\":true}]"}};
    add_text(reply, ",\"cubins\":[");
    for (uint32_t i = 0; i < answer->cubin_count; i++) {
        const struct answer_cubin *cubin = &answer->cubins[i];
        add(reply, open_result(cubin->result).fields, cubin->result);
        add_text(reply, endings[cubin->cached][i + 1 == answer->cubin_count]);
    }
}

struct reply *reply_answer(const struct answer *answer, const struct timings *timings, bool bare) {
    bare &= answer->status == MHD_HTTP_OK && answer->cubin_count == 1;
    struct reply *reply =
        reply_new(answer->status, bare ? "application/octet-stream" : "application/json");
    if (!reply)
        return nullptr;
    reply->cubins = answer->cubin_count;
    for (uint32_t i = 0; i < answer->cubin_count; i++)
        reply->cached += answer->cubins[i].cached;
    if (bare) {
        add(reply, open_result(answer->cubins[0].result).cubin, answer->cubins[0].result);
        return reply;
    }
    add(reply, answer->head, answer->head_owner);
    if (answer->cubin_count)
        add_cubins(reply, answer);
    if (answer->run.size)
        add(reply, answer->run, answer->run_owner);
    char run[TIMINGS_SIZE / 3] = "";
    if (timings->ran)
        (void)snprintf(run, sizeof run, "\"lock_wait_ms\":%.3f,\"run_ms\":%.3f,",
                       timings->lock_wait_ms, timings->run_ms);
    (void)snprintf(reply->timings, sizeof reply->timings,
                   ",\"timings\":{\"queue_ms\":%.3f,\"check_ms\":%.3f,\"render_ms\":%.3f,"
                   "\"compile_ms\":%.3f,%s\"total_ms\":%.3f}}\n",
                   timings->queue_ms, timings->check_ms, timings->render_ms, timings->compile_ms,
                   run, timings->total_ms);
    add_text(reply, reply->timings);
    return reply;
}

struct reply *reply_diagnostics(unsigned status, const struct diags *diags) {
    struct buf text = {.arena = diags->arena};
    response_open(&text, diags);
    struct blob *head = blob_copy((struct slice){text.bytes, text.length});
    if (!head)
        return nullptr;
    struct answer answer = {status, blob_slice(head), .head_owner = head};
    struct reply *reply = reply_answer(&answer, &(struct timings){}, false);
    blob_release(head);
    return reply;
}

struct writing {
    struct arena *arena;
    reply_writer *write;
    const void *context;
    struct reply *reply;
};

static void run_writer(void *context) {
    struct writing *writing = context;
    writing->reply = writing->write(diags_new(writing->arena), writing->context);
}

struct reply *reply_write(reply_writer *write, const void *context) {
    struct writing writing = {arena_new(WRITER_BUDGET_BYTES), write, context, nullptr};
    if (writing.arena)
        json_arena_try(writing.arena, run_writer, &writing);
    arena_free(writing.arena);
    return writing.reply;
}

struct refusal {
    unsigned status;
    struct diag diag;
};

static struct reply *write_refusal(struct diags *diags, const void *context) {
    const struct refusal *refusal = context;
    diag_add(diags, refusal->diag);
    return reply_diagnostics(refusal->status, diags);
}

struct reply *reply_refusal(unsigned status, enum diag_code code, const char *help,
                            const char *format, ...) {
    char message[MESSAGE_SIZE];
    va_list args;
    va_start(args, format);
    (void)vsnprintf(message, sizeof message, format, args);
    va_end(args);
    return reply_write(
        write_refusal,
        &(struct refusal){status, {SEVERITY_ERROR, code, message, help, .pointer = ""}});
}

struct reply *reply_busy(const char *what) {
    return reply_refusal(MHD_HTTP_SERVICE_UNAVAILABLE, DIAG_BUSY, "send the request again shortly",
                         "%s", what);
}

struct reply *reply_text(const char *content_type, struct slice text) {
    struct blob *body = blob_copy(text);
    struct reply *reply = body ? reply_new(MHD_HTTP_OK, content_type) : nullptr;
    if (reply)
        add(reply, blob_slice(body), body);
    blob_release(body);
    return reply;
}

struct reply *reply_copy(const struct reply *original) {
    struct reply *reply = malloc(sizeof *reply);
    if (!reply)
        return nullptr;
    *reply = *original;
    for (size_t i = 0; i < reply->count; i++)
        blob_hold(reply->owners[i]);
    return reply;
}

struct reply *reply_json(unsigned status, const json_t *document) {
    const char *text = json_dumps(document, JSON_INDENT(2));
    struct reply *reply =
        text ? reply_text("application/json", (struct slice){text, strlen(text)}) : nullptr;
    if (reply) {
        reply->status = status;
        add_text(reply, "\n");
    }
    return reply;
}
