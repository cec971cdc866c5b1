#include "server/ipc/frames.h"

#include <sys/uio.h>
#include <unistd.h>

static bool read_fully(void *into, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t got = read(WORKER_FD, (char *)into + done, size - done);
        if (got <= 0)
            return false;
        done += (size_t)got;
    }
    return true;
}

struct blob *frames_read_job(struct slice *order, struct slice *payload) {
    struct job_frame frame;
    if (!read_fully(&frame, sizeof frame))
        return nullptr;
    struct blob *job = blob_new((size_t)frame.order_size + frame.payload_size);
    if (!job || !read_fully(job->bytes, job->size)) {
        blob_release(job);
        return nullptr;
    }
    *order = (struct slice){job->bytes, frame.order_size};
    *payload = (struct slice){job->bytes + frame.order_size, frame.payload_size};
    return job;
}

/* The socket blocks and no signal is caught, so a write is whole unless the front has gone. */
bool frames_write_result(struct slice result, bool retiring) {
    struct result_frame frame = {(uint32_t)result.size, retiring};
    const struct iovec parts[] = {{&frame, sizeof frame}, {(void *)result.bytes, result.size}};
    return writev(WORKER_FD, parts, COUNT_OF(parts)) == (ssize_t)(sizeof frame + result.size);
}
