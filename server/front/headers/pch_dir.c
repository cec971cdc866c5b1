/* A precompiled header works only in forks of the process that made it, so daemons share none and
 * none outlives its daemon. Each daemon holds a lock on its own folder; a folder whose lock is free
 * was left by one that was killed. */
#include "server/front/headers/pch_dir.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <ftw.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "server/front/files.h"
#include "server/ipc/messages.h"
#include "server/log.h"

static char own_path[PATH_MAX];
static int own_fd = -1;

static int open_folder(const char *path) {
    return open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

static int remove_entry(const char *path, const struct stat *, int, struct FTW *) {
    (void)remove(path);
    return 0;
}

void pch_dir_remove(const char *path) {
    enum { OPEN_FOLDERS = 4 };
    nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

static void sweep(DIR *cache, const char *cache_path) {
    for (const struct dirent *entry; (entry = readdir(cache));) {
        if (fnmatch("ptxd-pch-??????", entry->d_name, 0) != 0)
            continue;
        char path[PATH_MAX + NAME_MAX + 1];
        (void)snprintf(path, sizeof path, "%s/%s", cache_path, entry->d_name);
        int fd = open_folder(path);
        if (fd < 0)
            continue;
        struct stat folder;
        if (fstat(fd, &folder) == 0 && folder.st_uid == geteuid() &&
            flock(fd, LOCK_EX | LOCK_NB) == 0)
            pch_dir_remove(path);
        close(fd);
    }
}

static bool make_own_folder(const char *cache_path) {
    char pattern[PATH_MAX + sizeof "/ptxd-pch-XXXXXX"];
    (void)snprintf(pattern, sizeof pattern, "%s/ptxd-pch-XXXXXX", cache_path);
    if (mkdtemp(pattern) && realpath(pattern, own_path))
        own_fd = open_folder(own_path);
    return own_fd >= 0 && flock(own_fd, LOCK_EX) == 0 &&
           mkdirat(own_fd, PCH_READY_FOLDER, S_IRWXU) == 0;
}

void pch_dir_open(const char *cache_dir) {
    char path[PATH_MAX];
    files_cache_folder(cache_dir, path);
    DIR *cache = opendir(path);
    /* Daemons start one at a time, so that none sweeps a folder that another has yet to lock. */
    bool ok = cache && flock(dirfd(cache), LOCK_EX) == 0 && make_own_folder(path);
    if (ok)
        sweep(cache, path);
    else
        LOG("warning: cannot keep precompiled headers in %s: %m; give another --cache-dir", path);
    if (cache)
        closedir(cache);
}

const char *pch_dir_path() {
    return own_fd >= 0 ? own_path : nullptr;
}

void pch_dir_close() {
    if (own_fd < 0)
        return;
    pch_dir_remove(own_path);
    close(own_fd);
    own_fd = -1;
}
