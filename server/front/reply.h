/* What goes back to a client: a list of pieces of shared blobs. */
#pragma once

#include <jansson.h>

#include "core/base/diag.h"
#include "server/ipc/digest.h"
#include "server/ipc/messages.h"

struct timings {
    double queue_ms;
    double check_ms;
    double render_ms;
    double compile_ms;
    double total_ms;
    bool ran; /* the next two are left out otherwise */
    double lock_wait_ms;
    double run_ms;
};

/* The answer to a POST, but for its timings. It holds none of its blobs. */
struct answer {
    uint32_t status;
    struct slice head; /* as in struct plan */
    struct blob *head_owner;
    uint32_t cubin_count;
    struct answer_cubin {
        struct digest key;   /* in the cache */
        struct blob *result; /* a struct compiled */
        bool cached;
    } cubins[TARGET_COUNT];
    struct slice run; /* `,"run":{..}` from a GPU; or empty */
    struct blob *run_owner;
};

enum { REPLY_PIECES = 2 * TARGET_COUNT + 4, TIMINGS_SIZE = 288 };

struct reply {
    unsigned status;
    const char *content_type;
    const char *allow;  /* the header of a 405, or nullptr */
    const char *policy; /* the Content-Security-Policy of a page, or nullptr */
    uint32_t cubins;    /* for the log */
    uint32_t cached;
    size_t count;
    struct slice pieces[REPLY_PIECES];
    struct blob *owners[REPLY_PIECES];
    char timings[TIMINGS_SIZE];
};

/* Each returns nullptr if there is no memory. */

/* With `bare`, a success that has one cubin is just that cubin. */
struct reply *reply_answer(const struct answer *answer, const struct timings *timings, bool bare);

/* Calls `write` with diagnostics and an arena that last only for the call. jansson allocates from
 * that arena meanwhile, so a document is whole or there is no reply. */
typedef struct reply *reply_writer(struct diags *diags, const void *context);
struct reply *reply_write(reply_writer *write, const void *context);

/* For a writer: an answer that is only its diagnostics. */
struct reply *reply_diagnostics(unsigned status, const struct diags *diags);

/* An answer with one error, about the request as a whole. `help` may be nullptr. */
struct reply *reply_refusal(unsigned status, enum diag_code code, const char *help,
                            const char *format, ...) PRINTF_LIKE(4, 5);

#define REPLY_NO_MEMORY "the daemon is short of memory"

/* 503, because of `what`. */
struct reply *reply_busy(const char *what);

/* 200, with a copy of `text`. */
struct reply *reply_text(const char *content_type, struct slice text);

/* Shares the blobs of a reply that has no timings. */
struct reply *reply_copy(const struct reply *original);

/* For a writer. */
struct reply *reply_json(unsigned status, const json_t *document);

/* Makes `body`, which it takes over, the only piece. */
void reply_replace(struct reply *reply, struct blob *body);

size_t reply_size(const struct reply *reply);

/* The size of the blobs that have another holder too, or of those that have none. */
size_t reply_held_bytes(const struct reply *reply, bool shared);

/* Takes a struct reply, or nullptr. */
void reply_free(void *reply);
