/* The answer for want of memory is made at the start, so that sending it takes none. */
#include "server/front/http/response.h"

#include <stdlib.h>
#include <string.h>

#include "server/front/loop.h"
#include "server/front/slices.h"

enum { SMALL_BYTES = 32 << 10, LARGE_BYTES = 4 << 20 };

static struct MHD_Response *no_memory;

/* `id` may be nullptr. */
static bool add_headers(struct MHD_Response *response, const struct reply *reply, const char *id,
                        bool last) {
    /* After a 400 or a 413 it may be unclear where the next request would start. */
    last |= reply->status == MHD_HTTP_BAD_REQUEST || reply->status == MHD_HTTP_CONTENT_TOO_LARGE;
    const char *const headers[][2] = {
        {MHD_HTTP_HEADER_CONTENT_TYPE, reply->content_type},
        {MHD_HTTP_HEADER_X_CONTENT_TYPE_OPTIONS, "nosniff"},
        {REQUEST_ID_HEADER, id},
        {MHD_HTTP_HEADER_WWW_AUTHENTICATE,
         reply->status == MHD_HTTP_UNAUTHORIZED ? "Bearer" : nullptr},
        {MHD_HTTP_HEADER_CONTENT_SECURITY_POLICY, reply->policy},
        {MHD_HTTP_HEADER_ALLOW, reply->allow},
        {MHD_HTTP_HEADER_RETRY_AFTER,
         reply->status == MHD_HTTP_SERVICE_UNAVAILABLE ? "1" : nullptr},
        {MHD_HTTP_HEADER_CONNECTION, last ? "close" : nullptr},
    };
    for (size_t i = 0; i < COUNT_OF(headers); i++)
        if (headers[i][1] && !MHD_add_response_header(response, headers[i][0], headers[i][1]))
            return false;
    return true;
}

static ssize_t copy_out(void *context, uint64_t start, char *into, size_t most) {
    const struct reply *reply = context;
    struct iovec window[REPLY_PIECES];
    size_t count = slices_window(reply->pieces, reply->count, start, most, window);
    char *end = into;
    for (size_t i = 0; i < count; i++)
        end = mempcpy(end, window[i].iov_base, window[i].iov_len);
    return end - into;
}

/* Only a single buffer goes out in the same packet as the headers, which is worth a copy. */
static struct MHD_Response *wrap_small(struct reply *reply, size_t size) {
    struct blob *joined = blob_new(size);
    if (!joined)
        return nullptr;
    copy_out(reply, 0, joined->bytes, size);
    reply_replace(reply, joined);
    return MHD_create_response_from_buffer_with_free_callback_cls(size, joined->bytes, reply_free,
                                                                  reply);
}

static struct MHD_Response *wrap(struct reply *reply) {
    size_t size = reply_size(reply);
    if (size <= SMALL_BYTES)
        return wrap_small(reply, size);
    /* One call to send it all would last for as long as the client kept up. */
    if (size > LARGE_BYTES)
        return MHD_create_response_from_callback(size, LOOP_PIECE_BYTES, copy_out, reply,
                                                 reply_free);
    struct MHD_IoVec pieces[REPLY_PIECES];
    for (size_t i = 0; i < reply->count; i++)
        pieces[i] = (struct MHD_IoVec){reply->pieces[i].bytes, reply->pieces[i].size};
    return MHD_create_response_from_iovec(pieces, (unsigned)reply->count, reply_free, reply);
}

/* Takes over `reply`. nullptr if there is no memory. */
static struct MHD_Response *response_of(struct reply *reply, const char *id, bool last) {
    struct MHD_Response *response = reply ? wrap(reply) : nullptr;
    if (response && add_headers(response, reply, id, last))
        return response;
    if (response)
        MHD_destroy_response(response);
    else
        reply_free(reply);
    return nullptr;
}

bool response_init() {
    no_memory = response_of(reply_busy(REPLY_NO_MEMORY), nullptr, true);
    return no_memory != nullptr;
}

enum MHD_Result response_queue(struct MHD_Connection *connection, struct reply *reply, bool last,
                               struct call_record *record) {
    struct MHD_Response *response = response_of(reply, record->id, last);
    if (!response) {
        record->status = MHD_HTTP_SERVICE_UNAVAILABLE;
        return MHD_queue_response(connection, record->status, no_memory);
    }
    record->status = reply->status;
    record->bytes_out = reply_size(reply);
    record->cubins = reply->cubins;
    record->cached = reply->cached;
    enum MHD_Result queued = MHD_queue_response(connection, reply->status, response);
    MHD_destroy_response(response);
    return queued;
}
