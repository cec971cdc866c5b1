/* One count for the whole front, and one for each client. */
#include "server/front/clients/pending.h"

#include "protocol/limits.h"
#include "server/front/clients/tokens.h"

/* Room for the largest body and its plan. */
enum { LITTLE_BYTES = 4 * LIMIT_BODY_BYTES };

static size_t total;
static size_t of_client[CLIENT_END];

void pending_add(struct pending *share, size_t bytes) {
    total += bytes;
    of_client[share->client] += bytes;
    share->bytes += bytes;
}

bool pending_reserve(struct pending *share, size_t bytes) {
    bool holds_little = of_client[share->client] + bytes <= LITTLE_BYTES;
    bool fits = total + bytes <= (size_t)LIMIT_PENDING_BYTES * (holds_little ? 2 : 1);
    if (fits)
        pending_add(share, bytes);
    return fits;
}

void pending_release(struct pending *share) {
    total -= share->bytes;
    of_client[share->client] -= share->bytes;
    share->bytes = 0;
}
