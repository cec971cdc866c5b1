/* The front's budget for unanswered requests, between clients. */
#include "protocol/limits.h"
#include "server/front/clients/pending.h"
#include "tests/support/scratch.h"

static void a_flood_shuts_out_only_its_own_client(void **) {
    struct pending flood = {.client = 1};
    struct pending other = {.client = 2};
    assert_true(pending_reserve(&flood, LIMIT_PENDING_BYTES));
    assert_false(pending_reserve(&flood, 1));
    assert_true(pending_reserve(&other, LIMIT_BODY_BYTES));
    assert_false(pending_reserve(&other, LIMIT_PENDING_BYTES / 2));
    pending_add(&flood, LIMIT_PENDING_BYTES);
    assert_false(pending_reserve(&other, 1));
    pending_release(&flood);
    assert_true(pending_reserve(&other, LIMIT_PENDING_BYTES / 2));
}

int main() {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_flood_shuts_out_only_its_own_client)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
