/* A signal that comes while files are being replaced is put off, and the last writer raises it. */
#include "client/replace.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/random.h>
#include <unistd.h>

#include "core/base/text.h"

static atomic_int writers;
static atomic_int awaited_signal;

static void end_if_signalled() {
    int number = awaited_signal;
    if (number && !writers) {
        (void)signal(number, SIG_DFL);
        (void)raise(number);
    }
}

static void note_signal(int number) {
    awaited_signal = number;
    end_if_signalled();
}

void replace_prepare() {
    static const int ENDING[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < COUNT_OF(ENDING); i++)
        if (signal(ENDING[i], SIG_IGN) != SIG_IGN)
            (void)signal(ENDING[i], note_signal);
}

bool file_write(const struct file *file, const char *path, const char *mode) {
    FILE *stream = fopen(path, mode);
    if (!stream)
        return false;
    bool written = fwrite(file->bytes, 1, file->size, stream) == file->size;
    return fclose(stream) == 0 && written;
}

/* Random, since containers that share a folder have the same process ids. */
static const char *temporary_beside(struct arena *arena, const char *path) {
    unsigned long long chance = 0;
    (void)!getrandom(&chance, sizeof chance, 0);
    return arena_printf(arena, "%.*s.ptxc-%llx", (int)(text_last_part(path, '/') - path), path,
                        chance);
}

const struct file *replace_files(struct arena *arena, const struct file *files, size_t count) {
    const char **temporary = ARENA_ARRAY(arena, const char *, count);
    const struct file *failed = nullptr;
    size_t staged = 0;
    writers++;
    for (; staged < count && !failed; staged++) {
        temporary[staged] = temporary_beside(arena, files[staged].path);
        errno = EINTR;
        if (awaited_signal || !file_write(&files[staged], temporary[staged], "wxe"))
            failed = &files[staged];
    }
    while (staged && !failed) {
        if (rename(temporary[staged - 1], files[staged - 1].path) == 0)
            staged--;
        else
            failed = &files[staged - 1];
    }
    int cause = errno;
    while (staged)
        unlink(temporary[--staged]);
    writers--;
    end_if_signalled();
    errno = cause;
    return failed;
}
