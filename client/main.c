/* ptxc, the command-line client. Threads take the input files in turn; whichever finishes the
 * earliest file that is still unreported prints it, and any after it that are ready. */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

#include "client/output.h"
#include "client/replace.h"
#include "client/report.h"
#include "client/request.h"
#include "client/transport.h"

#define NO_MEMORY_BUDGET (SIZE_MAX / 2)

struct batch {
    struct job *jobs;
    bool *is_finished;
    size_t count;
    pthread_mutex_t lock; /* for all below, and `is_finished` */
    size_t started;
    size_t finished;
    size_t reported;
    struct report report;
};

static void *or_exit(void *allocated) {
    if (!allocated)
        fail_usage("out of memory");
    return allocated;
}

static json_malloc_t allocate_for_jansson;

static void *allocate_or_exit(size_t size) {
    return or_exit(allocate_for_jansson(size));
}

/* On its own, jansson would leave out of a request whatever it had no memory for. */
static void prepare_jansson() {
    json_free_t release;
    json_get_alloc_funcs(&allocate_for_jansson, &release);
    json_set_alloc_funcs(allocate_or_exit, release);
    json_object_seed(0);
}

static void run_job(void *job) {
    job_run(job);
}

static void report_finished(struct batch *batch) {
    for (; batch->reported < batch->count && batch->is_finished[batch->reported];
         batch->reported++) {
        report_job(&batch->report, &batch->jobs[batch->reported]);
        arena_free(batch->jobs[batch->reported].arena);
    }
    if (batch->reported < batch->count)
        report_progress(&batch->report, batch->finished, batch->jobs[batch->reported].path);
}

/* Once the service has failed a file, each of the rest would only wait as long to fail too. */
static bool is_worth_starting(const struct batch *batch) {
    return batch->started < batch->count && batch->report.status != STATUS_SERVICE;
}

static void *work(void *shared) {
    struct batch *batch = shared;
    pthread_mutex_lock(&batch->lock);
    for (report_finished(batch); is_worth_starting(batch); report_finished(batch)) {
        size_t index = batch->started++;
        pthread_mutex_unlock(&batch->lock);
        struct job *job = &batch->jobs[index];
        job->arena = or_exit(arena_new(NO_MEMORY_BUDGET));
        if (!arena_try(job->arena, run_job, job))
            fail_usage("out of memory for %s", job->path);
        pthread_mutex_lock(&batch->lock);
        batch->is_finished[index] = true;
        batch->finished++;
    }
    pthread_mutex_unlock(&batch->lock);
    return nullptr;
}

static struct job *plan_jobs(struct arena *arena, const struct command *command,
                             const struct service *service, size_t count) {
    struct job *jobs = ARENA_ARRAY(arena, struct job, count);
    struct map input_by_output = {.arena = arena};
    struct map *inputs = ARENA_NEW(arena, struct map);
    inputs->arena = arena;
    jobs[0] = (struct job){command, service, .path = ""};
    for (size_t i = 0; i < command->inputs.count; i++) {
        const char *path = command->inputs.items[i];
        jobs[i] =
            (struct job){command, service, inputs, path, .language = language_of(command, path)};
        struct identity identity;
        if (identify_file(path, &identity))
            *map_slot_bytes(inputs, &identity, sizeof identity) = &jobs[i];
        const char *output = output_path(arena, command, path);
        const struct job *other = output ? map_get(&input_by_output, output) : nullptr;
        if (other)
            fail_usage("%s and %s would both write %s", other->path, path, output);
        if (output)
            *map_slot(&input_by_output, output) = &jobs[i];
    }
    return jobs;
}

int main(int argc, char **argv) {
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGXFSZ, SIG_IGN);
    prepare_jansson();
    static struct arena *arena; /* static, so that an early exit leaks nothing */
    arena = or_exit(arena_new(NO_MEMORY_BUDGET));
    struct command command = command_read(arena, argv + (argc > 0));
    struct service service = service_configure(arena, &command);
    transport_prepare(&service);
    replace_prepare();
    size_t count = command.verb == VERB_INFO ? 1 : command.inputs.count;
    struct batch batch = {plan_jobs(arena, &command, &service, count),
                          ARENA_ARRAY(arena, bool, count), count, PTHREAD_MUTEX_INITIALIZER,
                          .report = report_begin(arena, &command)};

    size_t wanted = (count < command.jobs ? count : command.jobs) - 1;
    pthread_t *helpers = ARENA_ARRAY(arena, pthread_t, count);
    size_t helper_count = 0;
    while (helper_count < wanted &&
           pthread_create(&helpers[helper_count], nullptr, work, &batch) == 0)
        helper_count++;
    work(&batch);
    while (helper_count)
        pthread_join(helpers[--helper_count], nullptr);

    enum status status = report_end(&batch.report);
    arena_free(arena);
    return (int)status;
}
