/* Workers never read the operator's own files. They read a copy, whose name is a digest of the very
 * bytes that were copied and is part of each cache key and recipe. So a file that changes under a
 * compile can't put one version's cubin under another's key.
 *
 * inotify queues an event before the write that caused it returns. Reading that queue as each
 * request arrives therefore sees every change that was made before the request was sent. */
#include "server/front/headers/snapshots.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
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

/* A file or a folder of a library. */
struct entry {
    const char *path;
    const char *copy;
    const struct entry *parent; /* or nullptr */
    struct stat facts;
    struct dirent **children;
    int child_count;
};

static bool is_same_file(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* False, with errno set, on failure. A file that has just gone is left out, as a later change. */
static bool copy_file(struct copier *copier, const struct entry *entry) {
    size_t size = (size_t)entry->facts.st_size;
    copier->bytes += size;
    errno = EFBIG;
    char *bytes = copier->bytes <= MOST_BYTES ? malloc(size + 1) : nullptr;
    FILE *from = bytes ? fopen(entry->path, "re") : nullptr;
    size = from ? fread(bytes, 1, size, from) : 0;
    FILE *to = from && !ferror(from) ? fopen(entry->copy, "wxe") : nullptr;
    bool ok = to && fwrite(bytes, 1, size, to) == size;
    ok &= to && fclose(to) == 0;
    struct digest digest = digest_of(&(struct slice){bytes, size}, 1);
    if (from)
        (void)fclose(from);
    free(bytes);
    if (ok) {
        buf_printf(&copier->facts, "%s%c", text_after(entry->copy, libraries.draft), '\0');
        buf_append(&copier->facts, &digest, sizeof digest);
    }
    return ok || errno == ENOENT;
}

static int is_visible(const struct dirent *child) {
    return child->d_name[0] != '.';
}

static void free_children(void *context) {
    struct entry *entry = context;
    for (int i = 0; i < entry->child_count; i++)
        free(entry->children[i]);
    free(entry->children);
}

/* False, with errno set, on failure. */
static bool open_folder(struct copier *copier, struct entry *entry) {
    arena_defer(copier->arena, free_children, entry);
    entry->child_count = scandir(entry->path, &entry->children, is_visible, alphasort);
    return entry->child_count >= 0 && mkdir(entry->copy, S_IRWXU) == 0;
}

/* nullptr, or what went wrong. Each entry is watched before it is read. */
static const char *copy_entry(struct copier *copier, struct entry *entry) {
    if (is_same_file(&entry->facts, &copier->own))
        return "the cache folder is inside it";
    if (inotify_add_watch(libraries.changes, entry->path, CHANGES) < 0 && errno != ENOENT)
        return errno == ENOSPC ? "raise fs.inotify.max_user_watches" : strerror(errno);
    if (S_ISDIR(entry->facts.st_mode) ? open_folder(copier, entry) : copy_file(copier, entry))
        return nullptr;
    return errno == EFBIG ? "the libraries are larger than 512 MiB; mount only their headers"
                          : strerror(errno);
}

/* Follows links, but for those that lead nowhere or in a circle. */
static bool is_wanted(struct entry *entry) {
    if (stat(entry->path, &entry->facts) != 0)
        return false;
    for (const struct entry *above = entry->parent; above; above = above->parent)
        if (is_same_file(&above->facts, &entry->facts))
            return false;
    return S_ISDIR(entry->facts.st_mode) || S_ISREG(entry->facts.st_mode);
}

/* Not with fts, which crashes if an allocation fails. */
static bool copy_tree(struct copier *copier, struct entry *entry) {
    const char *fault = copy_entry(copier, entry);
    if (fault)
        complain("mount", entry->path, fault);
    bool ok = !fault;
    for (int i = 0; ok && i < entry->child_count; i++) {
        const char *name = entry->children[i]->d_name;
        struct entry *child = ARENA_NEW(copier->arena, struct entry);
        *child = (struct entry){arena_printf(copier->arena, "%s/%s", entry->path, name),
                                arena_printf(copier->arena, "%s/%s", entry->copy, name),
                                .parent = entry};
        ok = !is_wanted(child) || copy_tree(copier, child);
    }
    return ok;
}

static bool copy_mount(struct copier *copier, struct mount *mount, size_t number) {
    struct entry *root = ARENA_NEW(copier->arena, struct entry);
    root->path = mount->path;
    root->copy = arena_printf(copier->arena, "%s/%zu", libraries.draft, number);
    errno = ENOTDIR;
    if (!is_wanted(root) || !S_ISDIR(root->facts.st_mode)) {
        complain("mount", mount->path, strerror(errno));
        return false;
    }
    mount->seen = root->facts;
    return copy_tree(copier, root);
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
    /* In case memory was too short to remove the last one. */
    pch_dir_remove(libraries.draft);
    libraries.changes = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    bool ok = libraries.changes >= 0 && stat(libraries.path, &copier->own) == 0 &&
              mkdir(libraries.draft, S_IRWXU) == 0;
    if (!ok)
        complain("copy the header libraries to", libraries.draft, strerror(errno));
    for (size_t i = 0; ok && i < libraries.mounts.count; i++)
        ok = copy_mount(copier, &libraries.mounts.items[i], i);
    copier->ok = ok && publish(copier);
}

static void stop_watching() {
    if (libraries.changes >= 0)
        close(libraries.changes);
    libraries.changes = -1;
}

bool snapshots_are_outdated() {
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

bool snapshots_take() {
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

struct snapshot snapshots_newest() {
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

const char *snapshots_path() {
    return libraries.path;
}

void snapshots_close() {
    stop_watching();
    arena_free(libraries.arena);
}
