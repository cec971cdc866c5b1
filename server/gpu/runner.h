/* The two processes that load the CUDA driver. Each is this program run again: a child that is
 * forked from a process with the driver in it cannot use the driver. */
#pragma once

#define SURVEY_NAME "ptxd-survey"
#define RUNNER_NAME "ptxd-runner"

/* A runner's second argument, after its GPU's UUID. */
#define RUNNER_CONFINED "confined"
#define RUNNER_UNCONFINED "unconfined"

/* Each returns the exit status. */

/* Tells the front which GPUs there are. It makes no context, so it disturbs nobody's timings. */
int survey_main();

/* Runs jobs on one GPU, until one spoils it. */
int runner_main(const char *uuid, bool confine);
