/* One input file, from reading it to writing its outputs. A job prints nothing: it gathers notes
 * and text, which report.c prints in the order of the command line. */
#pragma once

#include "client/service.h"
#include "client/sources.h"
#include "client/status.h"
#include "core/base/buf.h"

enum language { LANGUAGE_JSON, LANGUAGE_CUDA, LANGUAGE_PTX, LANGUAGE_SCRIPT };

/* A diagnostic at its place in the user's files. */
struct note {
    const char *severity; /* "error", "warning" or "note" */
    const char *code;     /* this and `help` may be "" */
    const char *message;
    const char *help;
    struct location location;
};

struct job {
    const struct command *command;
    const struct service *service;
    const struct map *inputs; /* every file of the command line, by its identity */
    const char *path;
    enum language language;

    struct arena *arena;
    const struct document *input;
    struct sources *sources; /* of a CUDA file; otherwise nullptr */
    json_t *request;
    const char *run_args;     /* the text of a JSON file's `run.args`, if that is to be sent */
    string_vec flag_pointers; /* the parts of the request that came from the command line */
    json_t *answer;

    VEC(struct note) notes;
    struct buf printed; /* for standard output */
    enum status status;
};

/* Each job starts with its first six members set. */
void job_run(struct job *job);

/* Notes an error, and raises the job's status to `status`. The note is valid until the next. */
struct note *job_fail(struct job *job, enum status status, struct location location,
                      const char *code, const char *message);

/* Where a part of the request came from. */
struct location job_locate(const struct job *job, const char *pointer, uint32_t line,
                           uint32_t column);
