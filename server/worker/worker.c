/* A job's memory is one arena, freed when it has been answered. A worker that a job has left large
 * retires, since the allocator keeps its pages. */
#include "server/worker/worker.h"

#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "server/compiler/libraries.h"
#include "server/compiler/pch/pch.h"
#include "server/worker/build.h"
#include "server/worker/compile.h"
#include "server/worker/disassembler.h"
#include "server/worker/plan.h"
#include "server/worker/sandbox.h"

enum { SMALL_BUDGET_BYTES = 1 << 20, NICENESS = 10 };

static const struct duty {
    const char *process_name;
    void (*run)(void *task);
    void (*warm_up)(const struct worker_setup *setup); /* or nullptr */
    bool runs_nvrtc;
    int niceness; /* on top of every worker's */
    long retire_above_mb;
} DUTIES[] = {
    [ROLE_PLANNER] = {"ptxd-planner", plan_task, .retire_above_mb = 256},
    [ROLE_COMPILER] = {"ptxd-compiler", compile_task, compile_warm_up, .runs_nvrtc = true,
                       .retire_above_mb = 1024},
    /* It retires after every job: a precompiled header is a dump of its maker's memory. */
    [ROLE_BUILDER] = {"ptxd-builder", build_task, .runs_nvrtc = true, .niceness = 5},
    /* A planner that goes on to run the kernel. NVRTC tells it the lines of a fault. */
    [ROLE_SIMULATOR] = {"ptxd-simulator", plan_task, .runs_nvrtc = true, .retire_above_mb = 256},
};

void task_decode(const struct task *task, wire_codec *codec, struct slice bytes, void *message) {
    if (!wire_decode(task->arena, codec, bytes, message))
        abort();
}

static bool is_bloated(const struct duty *duty) {
    struct rusage usage;
    return getrusage(RUSAGE_SELF, &usage) != 0 || usage.ru_maxrss / 1024 >= duty->retire_above_mb;
}

static bool attempt(const struct duty *duty, struct task *task, size_t budget_bytes) {
    arena_free(task->arena);
    task->arena = arena_new(budget_bytes);
    return task->arena && arena_try(task->arena, duty->run, task) &&
           task->result.size <= LARGEST_RESULT_BYTES;
}

/* Returns whether to take another job. */
static bool answer(const struct duty *duty, struct task *task) {
    bool done = attempt(duty, task, (size_t)task->setup->settings.memory_mb << 20);
    if (!done) {
        task->out_of_memory = task->retire = true;
        done = attempt(duty, task, SMALL_BUDGET_BYTES);
    }
    bool retiring = task->retire || is_bloated(duty);
    done = done && frames_write_result(task->result, retiring);
    arena_free(task->arena);
    return done && !retiring;
}

static bool serve_one(const struct worker_setup *setup, const struct duty *duty) {
    struct task task = {.setup = setup};
    struct blob *job = frames_read_job(&task.order, &task.payload);
    bool more = job && answer(duty, &task);
    blob_release(job);
    return more;
}

/* Whenever NVRTC makes or uses a precompiled header, it backs its heap with a file in $TMPDIR. */
static void grant_pch_folders(struct arena *arena, const char *pch_dir, struct spawner_command post,
                              struct sandbox *sandbox) {
    if (post.role == ROLE_BUILDER) {
        sandbox->scratch_folder = arena_printf(arena, "%s/" PCH_BUILDER_FOLDER, pch_dir);
    } else {
        sandbox->scratch_folder = arena_printf(arena, "%s/compiler-%u", pch_dir, post.slot);
        sandbox->unlisted_folder = arena_printf(arena, "%s/" PCH_READY_FOLDER, pch_dir);
    }
    mkdir(sandbox->scratch_folder, S_IRWXU);
    pch_set_scratch(sandbox->scratch_folder);
}

static bool grant_libraries(struct arena *arena, const char *folder, struct sandbox *sandbox) {
    VEC_PUSH(arena, &sandbox->readable, folder);
    int fd = open(folder, O_PATH | O_DIRECTORY);
    return fd >= 0 && dup2(fd, LIBRARIES_FD) == LIBRARIES_FD && close(fd) == 0;
}

static bool confine(struct arena *arena, const struct worker_setup *setup,
                    struct spawner_command post) {
    struct sandbox sandbox = {};
    if (DUTIES[post.role].runs_nvrtc) {
        VEC_EACH (folder, &setup->toolchain->readable)
            VEC_PUSH(arena, &sandbox.readable, *folder);
        if (post.role == ROLE_BUILDER)
            VEC_PUSH(arena, &sandbox.readable, setup->toolchain->builtins);
        if (setup->settings.pch_dir)
            grant_pch_folders(arena, setup->settings.pch_dir, post, &sandbox);
        if (setup->settings.libraries_dir &&
            !grant_libraries(arena, setup->settings.libraries_dir, &sandbox))
            return false;
    }
    return sandbox_limit(setup->settings.memory_mb) &&
           (sandbox_enter(&sandbox) || !setup->sandboxed);
}

/* To the front, or a cache hit would wait for a busy worker's turn on the CPU to end. */
static void give_way(const struct duty *duty) {
    if (sched_getscheduler(0) == SCHED_OTHER)
        sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){});
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + NICENESS + duty->niceness);
}

int worker_main(struct arena *arena, const struct worker_setup *setup, struct spawner_command post,
                bool after_crash) {
    const struct duty *duty = &DUTIES[post.role];
    give_way(duty);
    if (post.role == ROLE_COMPILER && setup->has_disassembler)
        disassembler_start(arena, setup);
    prctl(PR_SET_NAME, duty->process_name);
    if (!confine(arena, setup, post))
        return EXIT_FAILURE;
    if (duty->warm_up)
        duty->warm_up(setup);
    for (bool more = frames_write_result((struct slice){}, after_crash); more;)
        more = serve_one(setup, duty);
    return EXIT_SUCCESS;
}
