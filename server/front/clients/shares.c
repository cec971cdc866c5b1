#include "server/front/clients/shares.h"

void shares_add(struct shares *shares, uint32_t client) {
    shares->clients += shares->of[client].jobs++ == 0;
}

void shares_start(struct shares *shares, uint32_t client) {
    shares->of[client].running++;
    shares->of[client].last_start = ++shares->starts;
}

void shares_remove(struct shares *shares, uint32_t client, bool started) {
    shares->of[client].running -= started;
    shares->clients -= --shares->of[client].jobs == 0;
}

bool shares_prefer(const struct shares *shares, uint32_t client, uint32_t other) {
    const struct share *its = &shares->of[client];
    const struct share *others = &shares->of[other];
    return its->running != others->running ? its->running < others->running
                                           : its->last_start < others->last_start;
}

bool shares_used_up(const struct shares *shares, uint32_t client, size_t room) {
    return shares->of[client].jobs * shares->clients >= room;
}
