/* Digests of large inputs, made between the loop's other work. */
#pragma once

#include "server/front/loop.h"
#include "server/ipc/digest.h"

/* Start with it zeroed. */
struct hashing {
    struct digest digest; /* once it has finished */
    struct slice rest;
    void (*finish)(void *context);
    void *context;
    struct timer next_piece;
};

/* The caller keeps `bytes` until `finish` is called, which for few bytes is inside this call. */
void hashing_start(struct hashing *hashing, struct slice bytes, void (*finish)(void *context),
                   void *context);

/* Does nothing if it is not under way. */
void hashing_cancel(struct hashing *hashing);
