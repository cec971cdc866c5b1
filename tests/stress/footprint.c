#include "tests/stress/footprint.h"

#include <ftw.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>

static void add_children(pid_vec *found, pid_t pid) {
    char *list = read_file(format("/proc/%d/task/%d/children", (int)pid, (int)pid));
    for (pid_t child; list && (child = (pid_t)strtol(list, &list, 10));)
        VEC_PUSH(scratch(), found, child);
}

pid_vec footprint_descendants(pid_t pid) {
    pid_vec found = {};
    add_children(&found, pid);
    for (size_t i = 0; i < found.count; i++)
        add_children(&found, found.items[i]);
    return found;
}

long footprint_descriptors(pid_t pid) {
    glob_t all = {};
    (void)glob(format("/proc/%d/fd/*", (int)pid), GLOB_NOSORT, nullptr, &all);
    long count = (long)all.gl_pathc;
    globfree(&all);
    return count;
}

static long memory_kib(pid_t pid, const char *field) {
    const char *sums = read_file(format("/proc/%d/smaps_rollup", (int)pid));
    const char *found = sums ? strstr(sums, field) : nullptr;
    return found ? strtol(found + strlen(field), nullptr, 10) : 0;
}

/* nftw() passes no context. */
static struct footprint taken;

static int count_file(const char *path, const struct stat *file, int kind, struct FTW *walk) {
    if (kind == FTW_F && strcmp(path + walk->base, "log") != 0) {
        taken.of[FILES]++;
        taken.of[DISK_KIB] += file->st_blocks / 2;
    }
    return 0;
}

struct footprint footprint_take(const struct daemon *daemon) {
    enum { OPEN_FOLDERS = 8 };
    pid_vec children = footprint_descendants(daemon->pid);
    taken = (struct footprint){{[HEAP_KIB] = daemon_metric(daemon, "heap_bytes") >> 10,
                                [FRONT_KIB] = memory_kib(daemon->pid, "\nRss:"),
                                [FRONT_DESCRIPTORS] = footprint_descriptors(daemon->pid),
                                [PROCESSES] = 1 + (long)children.count}};
    VEC_EACH (child, &children) {
        taken.of[CHILDREN_KIB] += memory_kib(*child, "\nPss_Anon:");
        taken.of[CHILDREN_DESCRIPTORS] += footprint_descriptors(*child);
    }
    nftw(daemon->folder, count_file, OPEN_FOLDERS, FTW_PHYS);
    return taken;
}
