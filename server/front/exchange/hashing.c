/* A chain: each piece is hashed behind the digest of the pieces before it. */
#include "server/front/exchange/hashing.h"

#include <sys/param.h>

static void hash_piece(void *context) {
    struct hashing *hashing = context;
    struct slice piece = {hashing->rest.bytes, MIN(hashing->rest.size, LOOP_PIECE_BYTES)};
    hashing->digest = digest_of((struct slice[]){{&hashing->digest, DIGEST_BYTES}, piece}, 2);
    hashing->rest =
        (struct slice){(const char *)piece.bytes + piece.size, hashing->rest.size - piece.size};
    if (hashing->rest.size)
        timer_start(&hashing->next_piece, 0);
    else
        hashing->finish(hashing->context);
}

void hashing_start(struct hashing *hashing, struct slice bytes, void (*finish)(void *context),
                   void *context) {
    *hashing = (struct hashing){.rest = bytes,
                                .finish = finish,
                                .context = context,
                                .next_piece = {.fire = hash_piece, .context = hashing}};
    hash_piece(hashing);
}

void hashing_cancel(struct hashing *hashing) {
    timer_stop(&hashing->next_piece);
}
