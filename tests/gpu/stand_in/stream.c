/* The default stream, its events, and the buffer that printf fills. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/gpu/stand_in/stand_in.h"

enum { MOST_WORK = 64, RECORD_BYTES = 256, MOST_RECORDS = 1 << 18, TEXT_BYTES = 16 };

struct CUevent_st {
    bool done;
    uint64_t ns;
};

bool cache_is_warm;
bool host_is_ahead;
uint64_t device_clock_ns;

static struct work queue[MOST_WORK];
static size_t queued;

/* A ring, so the oldest text is lost. */
static char records[MOST_RECORDS][TEXT_BYTES];
static size_t record_room = (1 << 20) / RECORD_BYTES;
static size_t record_count;
static bool has_printed;

void stream_print(const char *text) {
    (void)snprintf(records[record_count++ % record_room], TEXT_BYTES, "%s", text);
    has_printed = true;
}

CUresult stream_queue(const struct work *work) {
    REQUIRE(queued < MOST_WORK);
    require_lock();
    queue[queued++] = *work;
    return CUDA_SUCCESS;
}

bool stream_is_idle() {
    return queued == 0;
}

CUresult stream_drain() {
    require_lock();
    for (size_t i = 0; i < queued && !sticky_error; i++)
        queue[i].run(&queue[i]);
    queued = 0;
    host_is_ahead = false;
    for (size_t i = record_count > record_room ? record_count - record_room : 0; i < record_count;
         i++)
        (void)fputs(records[i % record_room], stdout);
    record_count = 0;
    return sticky_error;
}

CUresult cuCtxSynchronize() {
    ENTER();
    return stream_drain();
}

CUresult cuCtxSetLimit(CUlimit limit, size_t value) {
    ENTER();
    REQUIRE(limit == CU_LIMIT_PRINTF_FIFO_SIZE && !has_printed && stream_is_idle());
    record_room = value / RECORD_BYTES < MOST_RECORDS ? value / RECORD_BYTES : MOST_RECORDS;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetLimit(size_t *pvalue, CUlimit limit) {
    ENTER();
    REQUIRE(limit == CU_LIMIT_STACK_SIZE);
    *pvalue = 1024;
    return CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent *phEvent, unsigned Flags) {
    static struct CUevent_st events[4];
    static size_t count;
    ENTER();
    REQUIRE(!(Flags & CU_EVENT_DISABLE_TIMING) && count < sizeof events / sizeof events[0]);
    *phEvent = &events[count++];
    return CUDA_SUCCESS;
}

static void run_record(const struct work *work) {
    *work->event = (struct CUevent_st){true, device_clock_ns};
}

CUresult cuEventRecord(CUevent hEvent, CUstream hStream) {
    ENTER();
    REQUIRE(hEvent && !hStream);
    hEvent->done = false;
    return stream_queue(&(struct work){run_record, .event = hEvent});
}

CUresult cuEventElapsedTime(float *pMilliseconds, CUevent hStart, CUevent hEnd) {
    ENTER();
    REQUIRE(hStart->done && hEnd->done);
    *pMilliseconds = (float)((double)(hEnd->ns - hStart->ns) / 1e6);
    return CUDA_SUCCESS;
}
