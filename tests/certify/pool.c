/* NVIDIA's compilers crash on a few valid instructions, so all work is done in child processes. */
#include <assert.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/certify/certify.h"

struct batch batch_half(struct batch batch, size_t which) {
    size_t first = batch.count / 2;
    batch.trials += which ? first : 0;
    batch.count = which ? batch.count - first : first;
    return batch;
}

static pid_t start(struct arena *arena, struct batch batch,
                   void (*run)(struct arena *, struct batch)) {
    pid_t child = fork();
    if (child < 0) {
        perror("fork");
        exit(EXIT_FAILURE);
    }
    if (child > 0)
        return child;
    (void)signal(SIGSEGV, SIG_DFL); /* or a sanitizer would report NVIDIA's crash as its own find */
    run(arena, batch);
    _exit(EXIT_SUCCESS);
}

static void note_death(struct batch batch, int status) {
    struct verdict *verdict = batch.trials[0]->verdict;
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGSEGV)
        verdict->crashed |= TARGET_BIT(batch.target);
    else
        (void)snprintf(verdict->fault, sizeof verdict->fault, "its process ended with status %#x",
                       (unsigned)status);
}

void run_batches(struct arena *arena, batch_vec batches,
                 void (*run)(struct arena *, struct batch)) {
    VEC(pid_t) children = {}; /* of each batch that has started */
    long idle = sysconf(_SC_NPROCESSORS_ONLN);
    for (size_t ended = 0; ended < batches.count; ended++) {
        for (; idle > 0 && children.count < batches.count; idle--)
            VEC_PUSH(arena, &children, start(arena, batches.items[children.count], run));
        int status = 0;
        pid_t child = wait(&status);
        assert(child > 0 && children.count > 0);
        idle++;
        size_t index = children.count - 1;
        while (children.items[index] != child)
            index--;
        struct batch batch = batches.items[index];
        if (status != 0 && batch.count == 1)
            note_death(batch, status);
        for (size_t half = 0; status != 0 && batch.count > 1 && half < 2; half++)
            VEC_PUSH(arena, &batches, batch_half(batch, half));
    }
}
