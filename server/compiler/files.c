#include "server/compiler/files.h"

#include <fcntl.h>
#include <fts.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static bool file_passes(const char *path, size_t size, files_test *test, void *context) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return true;
    void *text = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, fd, 0);
    close(fd);
    if (text == MAP_FAILED)
        return true;
    bool passes = test(text, size, context);
    munmap(text, size);
    return passes;
}

bool files_any(const char *root, files_test *test, void *context) {
    FTS *tree = fts_open((char *[]){(char *)root, nullptr}, FTS_LOGICAL, nullptr);
    if (!tree)
        return true;
    bool found = false;
    for (const FTSENT *entry; !found && (entry = fts_read(tree));)
        found = entry->fts_info == FTS_F && entry->fts_statp->st_size > 0 &&
                file_passes(entry->fts_path, (size_t)entry->fts_statp->st_size, test, context);
    fts_close(tree);
    return found;
}
