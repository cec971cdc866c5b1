/* Partial writes and reads of frames. Payloads and results are never copied. */
#include "server/front/workers/channel.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

static enum channel_state state_after(ssize_t transferred) {
    if (transferred == 0)
        return CHANNEL_BROKEN;
    if (errno == EAGAIN)
        return CHANNEL_WAITING;
    /* A Unix socket that is closed with unread data resets its peer. */
    return errno == EPIPE || errno == ECONNRESET ? CHANNEL_UNDELIVERED : CHANNEL_BROKEN;
}

static void unload(struct channel *channel) {
    blob_release(channel->order);
    blob_release(channel->payload_owner);
    channel->order = channel->payload_owner = NULL;
}

void channel_load(struct channel *channel, struct blob *order, struct blob *payload_owner,
                  struct slice payload) {
    channel->out_frame = (struct job_frame){(uint32_t)order->size, (uint32_t)payload.size};
    channel->order = blob_hold(order);
    channel->payload_owner = blob_hold(payload_owner);
    channel->payload = payload;
    channel->sent = 0;
}

/* Fills `unsent` and returns how many of its items that took. */
static size_t list_unsent(const struct channel *channel, struct iovec unsent[3]) {
    const struct slice parts[] = {{&channel->out_frame, sizeof channel->out_frame},
                                  blob_slice(channel->order),
                                  channel->payload};
    size_t count = 0;
    size_t skip = channel->sent;
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (skip < parts[i].size)
            unsent[count++] = (struct iovec){(char *)parts[i].bytes + skip, parts[i].size - skip};
        skip -= skip < parts[i].size ? skip : parts[i].size;
    }
    return count;
}

enum channel_state channel_send(struct channel *channel) {
    struct iovec unsent[3];
    for (size_t count; (count = list_unsent(channel, unsent));) {
        ssize_t sent =
            sendmsg(channel->fd, &(struct msghdr){.msg_iov = unsent, .msg_iovlen = count},
                    MSG_DONTWAIT | MSG_NOSIGNAL);
        if (sent <= 0)
            return state_after(sent);
        channel->sent += (size_t)sent;
    }
    unload(channel);
    return CHANNEL_DONE;
}

/* Reads on until `size` bytes are in `into`. */
static enum channel_state fill(struct channel *channel, void *into, size_t size) {
    while (channel->received < size) {
        ssize_t got = recv(channel->fd, (char *)into + channel->received, size - channel->received,
                           MSG_DONTWAIT);
        if (got <= 0)
            return state_after(got);
        channel->received += (size_t)got;
    }
    channel->received = 0;
    return CHANNEL_DONE;
}

enum channel_state channel_receive(struct channel *channel, struct blob **result) {
    if (!channel->result) {
        enum channel_state state = fill(channel, &channel->in_frame, sizeof channel->in_frame);
        if (state != CHANNEL_DONE)
            return state;
        if (channel->in_frame.size > LARGEST_RESULT_BYTES ||
            !(channel->result = blob_new(channel->in_frame.size)))
            return CHANNEL_BROKEN;
    }
    enum channel_state state = fill(channel, channel->result->bytes, channel->result->size);
    if (state == CHANNEL_DONE) {
        *result = channel->result;
        channel->result = NULL;
    }
    return state;
}

void channel_close(struct channel *channel) {
    unload(channel);
    blob_release(channel->result);
    close(channel->fd);
    *channel = (struct channel){.fd = -1};
}
