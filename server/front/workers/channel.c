/* Payloads and results are never copied. A large one crosses in pieces, a piece for each turn of
 * the loop. */
#include "server/front/workers/channel.h"

#include <errno.h>
#include <poll.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

#include "server/front/slices.h"

enum progress { PROGRESS_DONE, PROGRESS_WAITING, PROGRESS_BROKEN };

/* So that a worker can become ready while memory is short. */
static struct blob nothing = {.holders = 1};

static enum progress progress_after(ssize_t transferred) {
    return transferred > 0 || (transferred < 0 && errno == EAGAIN) ? PROGRESS_WAITING
                                                                   : PROGRESS_BROKEN;
}

static void unload(struct channel *channel) {
    blob_release(channel->order);
    blob_release(channel->payload_owner);
    channel->order = channel->payload_owner = nullptr;
}

static enum progress send_piece(struct channel *channel) {
    const struct slice parts[] = {{&channel->out_frame, sizeof channel->out_frame},
                                  blob_slice(channel->order),
                                  channel->payload};
    struct iovec unsent[COUNT_OF(parts)];
    size_t count = slices_window(parts, COUNT_OF(parts), channel->sent, LOOP_PIECE_BYTES, unsent);
    ssize_t sent =
        sendmsg(channel->watch.fd, &(struct msghdr){.msg_iov = unsent, .msg_iovlen = count},
                MSG_DONTWAIT | MSG_NOSIGNAL);
    channel->sent += sent > 0 ? (size_t)sent : 0;
    if (channel->sent < parts[0].size + parts[1].size + parts[2].size)
        return progress_after(sent);
    unload(channel);
    return PROGRESS_DONE;
}

static enum progress fill(struct channel *channel, void *into, size_t size) {
    size_t wanted = MIN(size - channel->received, LOOP_PIECE_BYTES);
    ssize_t got =
        wanted ? recv(channel->watch.fd, (char *)into + channel->received, wanted, MSG_DONTWAIT)
               : 0;
    channel->received += got > 0 ? (size_t)got : 0;
    if (channel->received < size)
        return progress_after(got);
    channel->received = 0;
    return PROGRESS_DONE;
}

/* When done, the caller owns *result. */
static enum progress receive_piece(struct channel *channel, struct blob **result) {
    if (!channel->result) {
        enum progress progress = fill(channel, &channel->in_frame, sizeof channel->in_frame);
        if (progress != PROGRESS_DONE)
            return progress;
        if (channel->in_frame.size > LARGEST_RESULT_BYTES)
            return PROGRESS_BROKEN;
        channel->result =
            channel->in_frame.size ? blob_new(channel->in_frame.size) : blob_hold(&nothing);
        channel->lacks_memory = !channel->result;
        if (!channel->result)
            return PROGRESS_BROKEN;
    }
    enum progress progress = fill(channel, channel->result->bytes, channel->result->size);
    if (progress == PROGRESS_DONE) {
        *result = channel->result;
        channel->result = nullptr;
    }
    return progress;
}

static void on_ready(void *context, uint32_t events) {
    struct channel *channel = context;
    struct blob *result = nullptr;
    enum progress progress =
        events & EPOLLOUT ? send_piece(channel) : receive_piece(channel, &result);
    if (progress == PROGRESS_BROKEN)
        channel->on_broken(channel->context);
    else if (result)
        channel->on_result(channel->context, result);
    else if (progress == PROGRESS_DONE)
        loop_rewatch(&channel->watch, EPOLLIN);
    blob_release(result);
}

bool channel_open(struct channel *channel, int fd) {
    channel->watch = (struct watch){fd, on_ready, channel};
    channel->received = 0;
    channel->lacks_memory = false;
    return loop_watch(&channel->watch, EPOLLIN);
}

void channel_close(struct channel *channel) {
    loop_unwatch(&channel->watch);
    unload(channel);
    blob_release(channel->result);
    channel->result = nullptr;
    close(channel->watch.fd);
}

void channel_send(struct channel *channel, struct blob *order, struct blob *payload_owner,
                  struct slice payload) {
    channel->out_frame = (struct job_frame){(uint32_t)order->size, (uint32_t)payload.size};
    channel->order = blob_hold(order);
    channel->payload_owner = blob_hold(payload_owner);
    channel->payload = payload;
    channel->sent = 0;
    /* A broken socket is ready too, and so is dealt with from the loop. */
    if (send_piece(channel) != PROGRESS_DONE)
        loop_rewatch(&channel->watch, EPOLLIN | EPOLLOUT);
}

struct blob *channel_await(int fd, int limit_ms) {
    struct channel channel = {.watch.fd = fd};
    struct blob *result = nullptr;
    while (receive_piece(&channel, &result) == PROGRESS_WAITING &&
           poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, limit_ms) != 0)
        continue;
    channel_close(&channel);
    return result;
}
