/* The tier that nodes share: a Valkey or Redis server. */
#pragma once

#include "server/front/store/tier.h"

/* nullptr, after logging why, if `url` is not one. It connects to nothing yet. */
const struct tier_driver *valkey_driver(const char *url, uint32_t ttl_seconds);
