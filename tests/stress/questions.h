/* The kinds of request in the mix. Each request is made from a number that no other has, and its
 * answer must show that number. */
#pragma once

#include <jansson.h>
#include <stdint.h>

#include "core/base/arena.h"

struct question {
    struct arena *arena;
    const struct kind *kind;
    uint32_t number;
    const char *path;
    const char *headers; /* whole lines */
    const char *body;
};

struct answer {
    int status;
    const char *headers;
    const char *body;
    size_t size;
    json_t *json; /* nullptr if the body is not JSON */
};

struct kind {
    const char *name;
    unsigned share; /* of each thousand requests */
    int status;
    void (*write)(struct question *question);
    bool (*is_right)(const struct question *question, const struct answer *answer);
    bool may_wait; /* in a queue, which may be full */
};

enum { KIND_COUNT = 15 };
extern const struct kind KINDS[KIND_COUNT];

/* A serial number always gives the same question. */
struct question question_numbered(struct arena *arena, uint32_t serial);

/* Whether this is the documented refusal of a request that found its queue full. */
bool question_is_refused(const struct question *question, const struct answer *answer);
