/* A stored answer names its cubins by their keys, so each is in memory once, however many spellings
 * of a request led to it. A long head is not copied either: its whole plan is cached beside it. */
#include "server/front/exchange/replay.h"

#include <string.h>

#include "server/front/loop.h"
#include "server/front/store/cache.h"

static void answer_codec(struct wire *wire, void *message) {
    struct answer *answer = message;
    wire_number(wire, &answer->status);
    wire_slice(wire, &answer->head);
    WIRE_BELOW(wire, answer->cubin_count, TARGET_COUNT + 1);
    for (uint32_t i = 0; i < answer->cubin_count; i++)
        wire_bytes(wire, &answer->cubins[i].key, sizeof(struct digest));
}

struct digest replay_key(bool check_only, enum target native, const char *libraries,
                         const struct digest *body) {
    const struct slice parts[] = {{"body", 4},
                                  {&check_only, sizeof check_only},
                                  {&native, sizeof native},
                                  {libraries, strlen(libraries)},
                                  {body, sizeof *body}};
    return digest_of(parts, COUNT_OF(parts));
}

static struct digest plan_key(const struct digest *key) {
    return digest_of((struct slice[]){{"plan", 4}, {key, sizeof *key}}, 2);
}

void replay_store(const struct digest *key, const struct answer *answer) {
    struct answer kept = *answer;
    if (answer->head.size > LOOP_PIECE_BYTES) {
        struct digest beside = plan_key(key);
        cache_put(&beside, answer->head_owner);
        kept.head.size = 0;
    }
    struct blob *stored = wire_encode(answer_codec, &kept);
    if (stored)
        cache_put(key, stored);
    blob_release(stored);
}

static bool find_long_head(const struct digest *key, struct answer *answer) {
    struct digest beside = plan_key(key);
    struct plan plan = {};
    answer->head_owner = cache_get(&beside);
    bool found = answer->head_owner &&
                 wire_decode(nullptr, plan_codec, blob_slice(answer->head_owner), &plan);
    answer->head = plan.head;
    return found;
}

bool replay_find(const struct digest *key, struct answer *answer) {
    *answer = (struct answer){.head_owner = cache_get(key)};
    if (!answer->head_owner ||
        !wire_decode(nullptr, answer_codec, blob_slice(answer->head_owner), answer) ||
        (!answer->head.size && !find_long_head(key, answer)))
        return false;
    for (uint32_t i = 0; i < answer->cubin_count; i++) {
        struct answer_cubin *cubin = &answer->cubins[i];
        cubin->cached = true;
        cubin->result = cache_get(&cubin->key);
        if (!cubin->result)
            return false;
    }
    return true;
}
