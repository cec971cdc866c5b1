/* Answers to bodies that have been seen before, found without parsing them. */
#pragma once

#include "server/front/reply.h"

struct digest replay_key(bool check_only, enum target native, const char *libraries,
                         const struct digest *body);

/* The answer's head is a plan's, and its owner that plan. */
void replay_store(const struct digest *key, const struct answer *answer);

/* False if the answer, or any of its cubins, is not in the cache. */
bool replay_find(const struct digest *key, struct answer *answer);
