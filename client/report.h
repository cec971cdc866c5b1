/* Prints finished jobs, and on a terminal a line of progress under them. One thread at a time. */
#pragma once

#include "client/job.h"

struct report {
    const struct command *command;
    struct arena *arena;
    bool on_terminal;
    bool shows_progress;
    struct map said; /* messages with no place, which would come again for each file */
    json_t *sarif_results;
    enum status status;
};

struct report report_begin(struct arena *arena, const struct command *command);
void report_job(struct report *report, const struct job *job);
void report_progress(struct report *report, size_t finished, const char *awaited_path);

/* Returns the exit status. */
enum status report_end(struct report *report);
