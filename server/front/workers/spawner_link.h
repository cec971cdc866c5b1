/* The front's end of the spawner, the process that holds a warm NVRTC and forks the workers. */
#pragma once

#include "server/ipc/messages.h"

/* Waits until the spawner is warm. Logs why on failure. `settings` must outlive the link. */
bool spawner_link_start(const struct spawner_settings *settings);

/* Returns once the spawner and every worker have ended. */
void spawner_link_stop();

const struct spawner_hello *spawner_link_hello();

/* Starts a worker in place of the one in `slot`, and returns the socket to it, or -1. A spawner
 * that has died is started again, and obeys once it is warm. */
int spawner_link_replace(uint32_t slot, enum role role);

/* Runs this program again with these arguments, as the spawner is run, for work that no fork of the
 * spawner can do. Returns a socket to it, or -1 with errno set. The caller reaps it. */
int spawner_link_run(char *const *words, pid_t *pid);
