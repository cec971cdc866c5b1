/* The front's end of a worker's or a runner's socket: frames in and out, without ever blocking. */
#pragma once

#include "server/front/loop.h"
#include "server/ipc/messages.h"

struct channel {
    /* `in_frame` is the result's frame. The callee holds the result if it needs it later. */
    void (*on_result)(void *context, struct blob *result);
    /* The other end has died or sent nonsense, or there is no memory for what it sent. */
    void (*on_broken)(void *context);
    void *context;

    bool lacks_memory; /* that is why it is broken */
    struct watch watch;
    struct job_frame out_frame;
    struct blob *order; /* nullptr once all of the job has been sent */
    struct blob *payload_owner;
    struct slice payload;
    size_t sent;
    struct result_frame in_frame;
    struct blob *result;
    size_t received;
};

/* Takes over `fd`. Call channel_close() whether or not this succeeds. */
bool channel_open(struct channel *channel, int fd);
void channel_close(struct channel *channel);

/* Holds `order` and `payload_owner` until they are sent. No callback runs inside this call. */
void channel_send(struct channel *channel, struct blob *order, struct blob *payload_owner,
                  struct slice payload);

/* For use before the loop runs: waits for the one result that comes over `fd`, and closes it.
 * nullptr if there is none, or after a silence of `limit_ms`. */
struct blob *channel_await(int fd, int limit_ms);
