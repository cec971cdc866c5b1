#include "server/gpu/printed.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    /* Beyond the limit by some pages, so that text past the limit shows. */
    FILE_BYTES = LIMIT_RUN_STDOUT_BYTES + (256 << 10),
    MARK_LENGTH = sizeof PRINTED_MARK - 1,
    COMPLAINT_BYTES = 1000,
};

static bool capture(int fd) {
    int file = memfd_create("printed", MFD_ALLOW_SEALING);
    bool ok = file >= 0 && ftruncate(file, FILE_BYTES) == 0 &&
              fcntl(file, F_ADD_SEALS, F_SEAL_GROW) == 0 && dup2(file, fd) == fd;
    if (file >= 0)
        close(file);
    return ok;
}

bool printed_open() {
    return capture(STDOUT_FILENO) && capture(STDERR_FILENO);
}

static size_t written(FILE *stream) {
    (void)fflush(stream);
    off_t size = lseek(fileno(stream), 0, SEEK_CUR);
    return size > 0 ? (size_t)size : 0;
}

static char *read_text(struct arena *arena, FILE *stream) {
    size_t size = written(stream);
    char *text = arena_alloc(arena, size + 1, 1);
    ssize_t got = pread(fileno(stream), text, size, 0);
    /* "%c" can print a NUL, which would end the text. */
    size_t kept = 0;
    for (ssize_t i = 0; i < got; i++)
        if (text[i])
            text[kept++] = text[i];
    text[kept] = '\0';
    return text;
}

void printed_take(struct arena *arena, bool marked, struct outcome *outcome) {
    char *text = read_text(arena, stdout);
    bool opened = marked && strncmp(text, PRINTED_MARK, MARK_LENGTH) == 0;
    text += opened ? MARK_LENGTH : 0;
    size_t length = strlen(text);
    bool closed =
        marked && length >= MARK_LENGTH && strcmp(text + length - MARK_LENGTH, PRINTED_MARK) == 0;
    length -= closed ? MARK_LENGTH : 0;
    bool too_long = length > LIMIT_RUN_STDOUT_BYTES;
    text[too_long ? LIMIT_RUN_STDOUT_BYTES : length] = '\0';
    outcome->printed = text;
    outcome->printed_truncated = too_long || (marked && !(opened && closed));
}

const char *printed_complaint(struct arena *arena) {
    const char *text = read_text(arena, stderr);
    size_t length = strcspn(text, "\n");
    return arena_strndup(arena, text, length < COMPLAINT_BYTES ? length : COMPLAINT_BYTES);
}

static void empty(FILE *stream) {
    if (!written(stream))
        return;
    clearerr(stream);
    (void)fallocate(fileno(stream), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, FILE_BYTES);
    (void)fseek(stream, 0, SEEK_SET);
}

void printed_discard() {
    empty(stdout);
    empty(stderr);
}
