/* The front's end of a worker's socket: frames in and out, without ever blocking. */
#pragma once

#include "server/ipc/messages.h"

enum channel_state {
    CHANNEL_DONE,
    CHANNEL_WAITING,     /* call again when the socket is ready */
    CHANNEL_BROKEN,      /* the worker has died, or sent nonsense */
    CHANNEL_UNDELIVERED, /* it died before it had read its job */
};

/* Start with `{.fd = fd}`. */
struct channel {
    int fd;
    struct job_frame out_frame;
    struct blob *order;
    struct blob *payload_owner;
    struct slice payload;
    size_t sent;
    struct result_frame in_frame;
    struct blob *result;
    size_t received;
};

/* Holds `order` and `payload_owner` until channel_send() is done with them. */
void channel_load(struct channel *channel, struct blob *order, struct blob *payload_owner,
                  struct slice payload);
enum channel_state channel_send(struct channel *channel);

/* When done, the caller owns *result, and in_frame is its frame. */
enum channel_state channel_receive(struct channel *channel, struct blob **result);

void channel_close(struct channel *channel);
