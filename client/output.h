/* Writes what a successful job made: cubins, PTX or SASS, and a make rule. */
#pragma once

#include "client/job.h"

/* Where the output for `input` goes if it has one target; nullptr if the command writes none. */
const char *output_path(struct arena *arena, const struct command *command, const char *input);

/* A file appears whole or not at all. */
void output_write(struct job *job);
