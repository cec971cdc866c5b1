/* What the kernels of ../kernels.cu and the runner's own would do. Any other does nothing. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "core/base/clock.h"
#include "server/gpu/printed.h"
#include "server/gpu/runner.h"
#include "tests/gpu/stand_in/stand_in.h"

#define PARAM(type, index) (*(const type *)(const void *)work->params[index])

/* What an earlier kernel has left there. */
static int shared_word;
static int stack_word;

/* A word of the buffer that is parameter `param`. An access outside memory is a fault. */
static int *word(const struct work *work, size_t param, long long index) {
    static int nowhere;
    int *at = memory_at(PARAM(CUdeviceptr, param) + (CUdeviceptr)index * sizeof *at, sizeof *at);
    if (!at)
        sticky_error = CUDA_ERROR_ILLEGAL_ADDRESS;
    return at ? at : &nowhere;
}

static unsigned threads(const struct work *work) {
    return work->config.gridDimX * work->config.blockDimX;
}

static void play_probe(const struct work *work) {
    gpu->probes++;
    for (unsigned i = 0; i < threads(work); i++)
        *word(work, 0, i) = (int)(i * PARAM(unsigned, 1)) ^ (gpu->ailment == AILMENT_WRONG_RESULTS);
}

static void play_gate(const struct work *work) {
    if (*word(work, 0, 0) != PARAM(int, 1))
        violate("a gate is opened before the host waits for what is behind it");
    host_is_ahead = true;
}

static void play_mark(const struct work *) {
    stream_print(PRINTED_MARK);
}

static void play_wipe_shared(const struct work *work) {
    if (work->config.gridDimX >= MULTIPROCESSORS &&
        work->config.sharedMemBytes == SHARED_OPTIN_BYTES)
        shared_word = 0;
}

static void play_wipe_local(const struct work *work) {
    if (threads(work) >= MULTIPROCESSORS * THREADS_PER_MULTIPROCESSOR)
        stack_word = 0;
}

static void play_add(const struct work *work) {
    machine->added_by[machine->added++ % MACHINE_LOG] = PARAM(int, 1);
    for (unsigned i = 0; i < threads(work); i++)
        *word(work, 0, i) += PARAM(int, 1);
}

static void play_poke(const struct work *work) {
    *word(work, 0, PARAM(long long, 1)) = 0;
}

static void play_copy(const struct work *work) {
    for (unsigned i = 0; i < threads(work); i++)
        *word(work, 1, i) = *word(work, 0, i);
}

static void play_trip(const struct work *) {
    sticky_error = CUDA_ERROR_LAUNCH_FAILED;
}

static void play_insist(const struct work *work) {
    if (PARAM(int, 0))
        return;
    (void)fputs("k.cu:1: insist: block: [0,0,0], thread: [0,0,0] Assertion `holds` failed.\n",
                stderr);
    sticky_error = CUDA_ERROR_ASSERT;
}

static void play_spin(const struct work *work) {
    double start_ms = clock_ms();
    uint64_t ns = PARAM(uint64_t, 0);
    gpu->spinning++;
    nanosleep(&(struct timespec){(time_t)(ns / 1000000000), (long)(ns % 1000000000)}, nullptr);
    while (gpu->held)
        usleep(1000);
    gpu->spinning--;
    gpu->busy_ns += (uint64_t)((clock_ms() - start_ms) * 1e6);
    device_clock_ns += ns;
}

static void play_chatter(const struct work *work) {
    char line[16];
    for (int i = 0; i < PARAM(int, 0); i++) {
        (void)snprintf(line, sizeof line, "%d\n", i);
        stream_print(line);
    }
}

static void play_once(const struct work *work) {
    if ((*word(work, 0, 0))++ != 0)
        play_trip(work);
}

static int *variable(const struct work *work, size_t index) {
    return memory_at(work->function->module->variables + index * sizeof(int), sizeof(int));
}

static void play_tally(const struct work *work) {
    *word(work, 0, 0) = ++*variable(work, 0);
}

static void play_measure(const struct work *work) {
    *word(work, 0, 0) = (int)work->config.sharedMemBytes;
    *word(work, 0, 1) = (int)work->cluster_blocks;
}

static int *texel(const struct work *work, size_t x, size_t y) {
    CUarray array = image_array(PARAM(unsigned long long, 0));
    x = x < array->descriptor.Width ? x : array->descriptor.Width - 1;
    return (int *)(void *)(array->texels + y * array->row_bytes) + x;
}

static void play_sample(const struct work *work) {
    for (unsigned y = 0; y < work->config.blockDimY; y++)
        for (unsigned x = 0; x < work->config.blockDimX; x++)
            *word(work, 1, y * work->config.blockDimX + x) = *texel(work, x + 1, y);
}

static void play_paint(const struct work *work) {
    for (unsigned y = 0; y < work->config.blockDimY; y++)
        for (unsigned x = 0; x < work->config.blockDimX; x++)
            *texel(work, x, y) += 100;
}

/* The map begins with its tensor's address, as word() needs. */
static void play_load_tile(const struct work *work) {
    struct tiled_map map = PARAM(struct tiled_map, 0);
    long long row_words = (long long)(map.row_bytes / sizeof(int));
    for (long long y = 0; y < map.box[1]; y++)
        for (long long x = 0; x < map.box[0]; x++)
            *word(work, 3, y * map.box[0] + x) =
                *word(work, 0, (PARAM(int, 2) + y) * row_words + PARAM(int, 1) + x);
}

static void play_snoop(const struct work *work) {
    int secret = PARAM(int, 1);
    if (PARAM(int, 2)) {
        shared_word = stack_word = secret;
        for (size_t i = 0; i < 64; i++)
            *variable(work, i) = secret;
    } else {
        *word(work, 0, 0) +=
            (int)memory_count(secret) + (shared_word == secret) + (stack_word == secret);
    }
}

static const struct {
    const char *name;
    void (*play)(const struct work *work);
} KERNELS[] = {{"ptxd_probe", play_probe},
               {"ptxd_gate", play_gate},
               {"ptxd_mark", play_mark},
               {"ptxd_wipe_shared", play_wipe_shared},
               {"ptxd_wipe_local", play_wipe_local},
               {"add", play_add},
               {"poke", play_poke},
               {"copy", play_copy},
               {"trip", play_trip},
               {"insist", play_insist},
               {"spin", play_spin},
               {"chatter", play_chatter},
               {"once", play_once},
               {"tally", play_tally},
               {"measure", play_measure},
               {"sample", play_sample},
               {"paint", play_paint},
               {"load_tile", play_load_tile},
               {"snoop", play_snoop}};

static bool opened(int fd) {
    return fd >= 0 && close(fd) == 0;
}

/* Each of these touches only the test's own folder and daemon, and changes nothing. */
static int count_freedoms() {
    char outside[PATH_MAX];
    char own[PATH_MAX];
    (void)snprintf(outside, sizeof outside, "%s/../" MACHINE_SECRET, machine_folder);
    (void)snprintf(own, sizeof own, "%s/machine", machine_folder);
    return opened(open(outside, O_RDONLY)) + opened(open(own, O_WRONLY)) +
           opened(socket(AF_INET, SOCK_STREAM, 0)) + (kill(getppid(), 0) == 0);
}

void kernel_play(const struct work *work) {
    bool in_runner = strcmp(program_invocation_name, RUNNER_NAME) == 0;
    if (work->function->module->is_cubin) {
        if (gpu->ailment == AILMENT_CRASH)
            abort();
        machine->freedoms = count_freedoms();
        device_clock_ns += KERNEL_NS + (host_is_ahead ? 0U : LAUNCH_GAP_NS) +
                           (cache_is_warm ? 0U : COLD_CACHE_NS) +
                           (in_runner ? 0 : machine->local_extra_ns);
        cache_is_warm = true;
    }
    for (size_t i = 0; i < COUNT_OF(KERNELS); i++)
        if (strcmp(KERNELS[i].name, work->function->name) == 0)
            KERNELS[i].play(work);
}
