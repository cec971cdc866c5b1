#include "tests/support/redis.h"

#include <signal.h>
#include <string.h>

void redis_start(struct redis *redis) {
    if (!redis->port)
        close(listen_on_free_port(&redis->port));
    redis->process = process_start((struct process){
        .words = FLAGS("redis-server", "--bind", "127.0.0.1", "--port", format("%d", redis->port),
                       "--save", "", "--dbfilename", "never-written", "--requirepass",
                       redis->password ? redis->password : "")});
    WAIT_UNTIL(strcmp(redis_command(redis, "PING"), "PONG\n") == 0);
}

void redis_kill(struct redis *redis) {
    kill(redis->process->pid, SIGKILL);
    process_wait(redis->process);
}

const char *redis_command(const struct redis *redis, const char *words) {
    const char *login = redis->password ? format("-a '%s'", redis->password) : "";
    return shell(nullptr, format("redis-cli -p %d %s %s", redis->port, login, words))->out;
}
