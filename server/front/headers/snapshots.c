/* Workers never read the operator's own files. They read a copy, whose name is a digest of the very
 * bytes that were copied and is part of each cache key and recipe. So a file that changes under a
 * compile can't put one version's cubin under another's key.
 *
 * inotify queues an event before the write that caused it returns. Reading that queue as each
 * request arrives therefore sees every change that was made before the request was sent. */
#include "server/front/headers/snapshots.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/buf.h"
#include "core/base/text.h"
#include "server/front/headers/pch_dir.h"
#include "server/ipc/digest.h"
#include "server/log.h"

enum {
    MOST_BYTES = 512 << 20, /* CUTLASS and Boost together are under half of it */
    KEPT_SNAPSHOTS = 4,     /* the older ones serve requests that were already under way */
    CHANGES =
        IN_MODIFY | IN_ATTRIB | IN_CREATE | IN_DELETE | IN_MOVE | IN_DELETE_SELF | IN_MOVE_SELF,
};

struct mount {
    const char *path;
    struct stat seen; /* to notice a link on the way to it being pointed elsewhere */
};

static struct {
    struct arena *arena;
    VEC(struct mount) mounts;
    const char *path;
    const char *draft;
    int changes; /* inotify's; -1 while the newest snapshot is not known to be current */
    struct snapshot kept[KEPT_SNAPSHOTS]; /* the newest first */
    char last_fault[PATH_MAX];
} libraries = {.changes = -1};

struct copier {
    struct arena *arena;
    struct stat own; /* the folder of snapshots */
    struct buf facts;
    size_t bytes;
    bool ok;
};

/* Requests keep trying a folder that can't be read, so only a new fault is logged. */
static void complain(const char *action, const char *path, const char *why) {
    char fault[sizeof libraries.last_fault];
    (void)snprintf(fault, sizeof fault, "cannot %s %s: %s", action, path, why);
    if (strcmp(fault, libraries.last_fault) != 0)
        LOG("%s", fault);
    memcpy(libraries.last_fault, fault, sizeof fault);
}

static bool is_same_file(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* False, with errno set, on failure. A file that has just gone is left out, as a later change. */
static bool copy_file(struct copier *copier, const FTSENT *entry, const char *copy) {
    size_t size = (size_t)entry->fts_statp->st_size;
    copier->bytes += size;
    errno = EFBIG;
    char *bytes = copier->bytes <= MOST_BYTES ? malloc(size + 1) : NULL;
    FILE *from = bytes ? fopen(entry->fts_path, "re") : NULL;
    size = from ? fread(bytes, 1, size, from) : 0;
    FILE *to = from && !ferror(from) ? fopen(copy, "wxe") : NULL;
    bool ok = to && fwrite(bytes, 1, size, to) == size;
    ok &= to && fclose(to) == 0;
    if (ok) {
        struct digest digest = digest_of(&(struct slice){bytes, size}, 1);
        buf_printf(&copier->facts, "%s%c", text_after(copy, libraries.draft), '\0');
        buf_append(&copier->facts, &digest, sizeof digest);
    }
    if (from)
        (void)fclose(from);
    free(bytes);
    return ok || errno == ENOENT;
}

/* NULL, or what went wrong. Each entry is watched before it is read. */
static const char *copy_entry(struct copier *copier, const FTSENT *entry, const char *copy) {
    bool is_folder = entry->fts_info == FTS_D;
    if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR)
        return strerror(entry->fts_errno);
    if (!is_folder && entry->fts_info != FTS_F)
        return NULL;
    if (is_same_file(entry->fts_statp, &copier->own))
        return "the cache folder is inside it";
    if (inotify_add_watch(libraries.changes, entry->fts_path, CHANGES) < 0 && errno != ENOENT)
        return errno == ENOSPC ? "raise fs.inotify.max_user_watches" : strerror(errno);
    if (is_folder ? mkdir(copy, S_IRWXU) == 0 : copy_file(copier, entry, copy))
        return NULL;
    return errno == EFBIG ? "the libraries are larger than 512 MiB; mount only their headers"
                          : strerror(errno);
}

static int by_name(const FTSENT **a, const FTSENT **b) {
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static void close_walk(void *walk) {
    fts_close(walk);
}

/* Follows links, and passes over names that start with a dot. */
static bool copy_mount(struct copier *copier, struct mount *mount, size_t number) {
    errno = ENOTDIR;
    bool is_folder = stat(mount->path, &mount->seen) == 0 && S_ISDIR(mount->seen.st_mode);
    FTS *walk =
        is_folder ? fts_open((char *[]){(char *)mount->path, NULL}, FTS_LOGICAL, by_name) : NULL;
    if (!walk) {
        complain("mount", mount->path, strerror(errno));
        return false;
    }
    arena_defer(copier->arena, close_walk, walk);
    for (FTSENT *entry; (entry = fts_read(walk));) {
        if (entry->fts_level > 0 && entry->fts_name[0] == '.') {
            fts_set(walk, entry, FTS_SKIP);
            continue;
        }
        const char *inner = entry->fts_path + strlen(mount->path);
        const char *fault =
            copy_entry(copier, entry,
                       arena_printf(copier->arena, "%s/%zu/%s", libraries.draft, number, inner));
        if (fault) {
            complain("mount", entry->fts_path, fault);
            return false;
        }
    }
    /* At its true end, the walk clears errno. */
    if (!errno)
        return true;
    complain("mount", mount->path, strerror(errno));
    return false;
}

/* Names the draft, unless a kept snapshot has that name, and drops the oldest for room. */
static bool publish(struct copier *copier) {
    struct digest digest = digest_of(&(struct slice){copier->facts.bytes, copier->facts.length}, 1);
    struct snapshot snapshot;
    digest_hex(&digest, snapshot.name);
    size_t leaving = 0;
    while (leaving < KEPT_SNAPSHOTS - 1 && strcmp(libraries.kept[leaving].name, snapshot.name) != 0)
        leaving++;
    const char *old =
        arena_printf(copier->arena, "%s/%s", libraries.path, libraries.kept[leaving].name);
    const char *new = arena_printf(copier->arena, "%s/%s", libraries.path, snapshot.name);
    if (strcmp(old, new) != 0) {
        if (rename(libraries.draft, new) != 0) {
            complain("make", new, strerror(errno));
            return false;
        }
        /* In one step, so that a compile finds it whole or sees that it is gone. */
        if (*libraries.kept[leaving].name)
            (void)rename(old, libraries.draft);
    }
    memmove(libraries.kept + 1, libraries.kept, leaving * sizeof snapshot);
    libraries.kept[0] = snapshot;
    return true;
}

static void take_snapshot(void *context) {
    struct copier *copier = context;
    libraries.changes = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    bool ok = libraries.changes >= 0 && stat(libraries.path, &copier->own) == 0 &&
              mkdir(libraries.draft, S_IRWXU) == 0;
    if (!ok)
        complain("copy the header libraries to", libraries.draft, strerror(errno));
    for (size_t i = 0; ok && i < libraries.mounts.count; i++)
        ok = copy_mount(copier, &libraries.mounts.items[i], i);
    copier->ok = ok && publish(copier);
}

static void stop_watching(void) {
    if (libraries.changes >= 0)
        close(libraries.changes);
    libraries.changes = -1;
}

bool snapshots_are_outdated(void) {
    if (!libraries.path)
        return false;
    char event[sizeof(struct inotify_event) + NAME_MAX + 1];
    bool changed = libraries.changes < 0 || read(libraries.changes, event, sizeof event) > 0;
    VEC_EACH (mount, &libraries.mounts) {
        struct stat now;
        changed |= stat(mount->path, &now) != 0 || !is_same_file(&now, &mount->seen);
    }
    return changed;
}

bool snapshots_take(void) {
    stop_watching();
    struct arena *arena = arena_new(MOST_BYTES);
    struct copier copier = {arena, .facts.arena = arena};
    if (!arena || !arena_try(arena, take_snapshot, &copier) || !copier.ok)
        stop_watching();
    arena_free(arena);
    pch_dir_remove(libraries.draft);
    if (copier.ok)
        *libraries.last_fault = '\0';
    return copier.ok;
}

struct snapshot snapshots_newest(void) {
    return libraries.kept[0];
}

bool snapshots_open(const char *folders, const char *private_folder) {
    if (!*folders)
        return true;
    struct arena *arena = libraries.arena = arena_new(MOST_BYTES);
    if (!arena || !private_folder)
        return false;
    for (char *rest = arena_printf(arena, "%s", folders); rest;)
        VEC_PUSH(arena, &libraries.mounts, (struct mount){.path = strsep(&rest, ",")});
    libraries.path = arena_printf(arena, "%s/libraries", private_folder);
    libraries.draft = arena_printf(arena, "%s/draft", libraries.path);
    mkdir(libraries.path, S_IRWXU);
    return snapshots_take();
}

const char *snapshots_path(void) {
    return libraries.path;
}

void snapshots_close(void) {
    stop_watching();
    arena_free(libraries.arena);
}
