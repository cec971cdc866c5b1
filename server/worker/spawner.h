/* The spawner: loads and warms NVRTC once, then forks workers at the front's command. */
#pragma once

/* The front runs this program under this name, with the spawner's socket as SPAWNER_FD. */
#define SPAWNER_NAME "ptxd-spawner"

/* Returns the exit status once the front has closed the socket. */
int spawner_main();

/* The first step of each other process that the front runs. It gets a session of its own. */
void detach_from_front(const char *name);
