/* A real Redis on loopback, which speaks Valkey's protocol. It keeps nothing on disk. */
#pragma once

#include "tests/support/process.h"

struct redis {
    const char *password; /* or nullptr */
    int port;             /* 0 for a free one, which it then keeps */
    struct process *process;
};

/* Returns once it answers. */
void redis_start(struct redis *redis);
void redis_kill(struct redis *redis);

/* What redis-cli prints for these words of sh. */
const char *redis_command(const struct redis *redis, const char *words);
