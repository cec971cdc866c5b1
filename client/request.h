/* Makes a request of a file and the command line's flags. */
#pragma once

#include "client/job.h"

/* By -x, or else by the name's ending. Exits if that does not tell. */
enum language language_of(const struct command *command, const char *path);

/* Sets the job's `input`, `sources`, `request`, `run_args` and `flag_pointers`. False after a
 * failure. */
bool request_build(struct job *job);
