/* The daemon's settings, from flags and from the environment. */
#pragma once

#include <limits.h>
#include <stdint.h>

#include "protocol/version.h"

struct config {
    const char *listen;
    const char *allow_hosts; /* separated by commas; or nullptr */
    const char *cache_dir;   /* nullptr for the user's own */
    const char *gpus;
    const char *gpu_lock_dir;
    const char *token_file; /* this and the texts below may be nullptr */
    const char *tls_cert;
    const char *tls_key;
    const char *valkey; /* may hold a password */
    const char *valkey_key_file;
    char include_dirs[PATH_MAX]; /* separated by commas */
    uint32_t workers;
    uint32_t queue;
    uint32_t timeout_ms;
    uint32_t max_timeout_ms;
    uint32_t check_timeout_ms;
    uint32_t worker_memory_mb;
    uint32_t cache_mb;
    uint32_t disk_cache_mb;
    uint32_t pch_mb;
    uint32_t valkey_ttl_s;
    uint32_t drain_delay_ms;
    uint32_t drain_timeout_ms;
    bool request_log;
    bool allow_unsandboxed;
    bool gpu_fresh_runners;
    bool gpu_unconfined;
};

/* Exits after --help and --version, and with status 2 after saying what is wrong with a setting. */
struct config config_read(int argc, char **argv);
