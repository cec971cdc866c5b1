/* Sets the tiers up, and goes through them from the nearest. */
#include "server/front/store/store.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "server/front/files.h"
#include "server/front/store/cache.h"
#include "server/front/store/disk.h"
#include "server/front/store/secret.h"
#include "server/front/store/toolchain.h"
#include "server/front/store/valkey.h"
#include "server/front/workers/spawner_link.h"
#include "server/log.h"

static struct {
    const struct tier_driver *valkey; /* or nullptr */
    struct digest secret;
    struct tier *tiers[STORE_TIERS];
    size_t tier_count;
    bool started_empty; /* so no lookup need wait for the toolchain's identity */
} store;

bool store_configure(const struct config *config) {
    if (!config->valkey)
        return true;
    store.valkey = valkey_driver(config->valkey, config->valkey_ttl_s);
    if (!store.valkey)
        return false;
    if (config->valkey_key_file)
        return secret_read(config->valkey_key_file, &store.secret);
    if (!secret_read_default(&store.secret))
        store.valkey = nullptr;
    return true;
}

/* Entries on disk have only a checksum, so nobody else may be able to write there. */
static bool claim_folder(const char *path) {
    struct stat folder;
    bool is_new = mkdir(path, S_IRWXU) == 0;
    if ((!is_new && errno != EEXIST) || lstat(path, &folder) != 0) {
        LOG("warning: the disk cache is off: cannot make %s: %m", path);
        return false;
    }
    if (!S_ISDIR(folder.st_mode) || folder.st_uid != geteuid() ||
        chmod(path, folder.st_mode & S_IRWXU) != 0) {
        LOG("warning: the disk cache is off: %s is not a writable folder of this user's", path);
        return false;
    }
    store.started_empty = is_new && !store.valkey;
    return true;
}

static void add_tier(const struct tier_driver *driver, const struct digest *secret) {
    store.tiers[store.tier_count] = tier_start(driver, secret);
    store.tier_count += store.tiers[store.tier_count] != nullptr;
}

void store_start(const struct config *config) {
    const struct spawner_hello *hello = spawner_link_hello();
    if (config->allow_unsandboxed && !hello->sandboxed) {
        LOG("warning: %s", "results stay in memory, since a compile may read any file");
        toolchain_start(hello->toolchain_sources, false, nullptr);
        return;
    }
    char cache[PATH_MAX];
    char folder[sizeof cache + sizeof "/ptxd-results"];
    static char memo[sizeof folder + sizeof "/toolchain"];
    files_cache_folder(config->cache_dir, cache);
    (void)snprintf(folder, sizeof folder, "%s/ptxd-results", cache);
    (void)snprintf(memo, sizeof memo, "%s/toolchain", folder);
    bool has_disk = config->disk_cache_mb && claim_folder(folder);
    toolchain_start(hello->toolchain_sources, has_disk || store.valkey, has_disk ? memo : nullptr);
    if (has_disk)
        add_tier(disk_driver(folder, (size_t)config->disk_cache_mb << 20), &(struct digest){});
    if (store.valkey)
        add_tier(store.valkey, &store.secret);
}

void store_stop() {
    while (store.tier_count)
        tier_stop(store.tiers[--store.tier_count]);
    toolchain_stop();
}

static void put_below(size_t end, const struct digest *key, struct blob *result) {
    cache_put(key, result);
    for (size_t i = 0; i < end && toolchain_may_be_identified(); i++)
        tier_put(store.tiers[i], key, result);
}

void store_put(const struct digest *key, struct blob *result) {
    put_below(store.tier_count, key, result);
}

static bool ask_from(size_t first, struct store_lookup *lookup) {
    for (lookup->tier = first; lookup->tier < store.tier_count; lookup->tier++)
        if (tier_get(store.tiers[lookup->tier], &lookup->key, &lookup->reader))
            return true;
    return false;
}

static void on_answer(void *context, struct blob *value) {
    struct store_lookup *lookup = context;
    if (value && wire_decode(nullptr, compiled_codec, blob_slice(value), &(struct compiled){})) {
        put_below(lookup->tier, &lookup->key, value);
        lookup->answer(lookup->context, value);
    } else if (!ask_from(lookup->tier + 1, lookup)) {
        lookup->answer(lookup->context, nullptr);
    }
}

bool store_find(const struct digest *key, struct store_lookup *lookup) {
    lookup->key = *key;
    lookup->reader = (struct tier_reader){on_answer, lookup, nullptr};
    return (!store.started_empty || toolchain_is_read()) && toolchain_may_be_identified() &&
           ask_from(0, lookup);
}

void store_cancel(struct store_lookup *lookup) {
    tier_cancel(&lookup->reader);
}

size_t store_totals(struct tier_totals totals[STORE_TIERS]) {
    for (size_t i = 0; i < store.tier_count; i++)
        totals[i] = tier_totals(store.tiers[i]);
    return store.tier_count;
}
