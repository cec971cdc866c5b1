/* Clients, a thread and a connection each, that share out a range of questions. */
#pragma once

#include <stdatomic.h>

#include "tests/stress/questions.h"

/* How a client behaves over one question. After vanishing, it comes back and asks again. */
enum manner {
    MANNER_PLAIN,
    MANNER_SLOW,
    MANNER_HALF_CLOSES,
    MANNER_VANISHES_SENDING,
    MANNER_VANISHES_WAITING,
    MANNER_VANISHES_READING,
    MANNER_COUNT
};

struct tally {
    atomic_ulong right[KIND_COUNT];
    atomic_ulong refused[KIND_COUNT];
    atomic_ulong manners[MANNER_COUNT];
    atomic_ulong wrong;
};

/* Asks each question below `end` that has not been asked, until it has an answer that is not a
 * refusal. Prints the first few wrong ones. */
void crowd_start(int port, unsigned clients, uint32_t end, struct tally *tally);

/* How many questions have been taken up, in all rounds. */
uint32_t crowd_progress();

bool crowd_is_done();

/* Returns once every connection is closed. */
void crowd_join();
