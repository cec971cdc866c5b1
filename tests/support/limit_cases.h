/* Requests of a chosen size for each limit that a request alone can pass. A test sends them on both
 * sides, and the benchmark times the refusals. */
#pragma once

#include "tests/support/client.h"

struct limit_case {
    const char *limit; /* as /info names it */
    const char *what;  /* tells the cases of one limit apart; or nullptr */
    const char *(*body)(long amount);
    long status; /* of the refusal */
    const char *code;
    const char *pointer; /* or how it starts */
    bool never_valid;    /* at the limit it is refused too, for another reason */
};

extern const struct limit_case LIMIT_CASES[];
extern const size_t LIMIT_CASE_COUNT;

/* A daemon whose workers have a quarter of their usual memory. */
struct daemon *limit_daemon_start();

/* POSTs the case to /check, `past` more than the daemon's limit. */
struct response *limit_check(const struct daemon *daemon, const struct limit_case *test, long past);
