#include "client/document.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/buf.h"
#include "core/base/text.h"
#include "protocol/limits.h"

bool identify_file(const char *path, struct identity *identity) {
    struct stat file;
    if (stat(path, &file) != 0 || !S_ISREG(file.st_mode))
        return false;
    *identity = (struct identity){file.st_dev, file.st_ino};
    return true;
}

/* nullptr, or what went wrong. */
static const char *read_bytes(int fd, struct buf *bytes) {
    char block[1 << 16];
    for (ssize_t size; (size = read(fd, block, sizeof block)) != 0;) {
        if (size < 0)
            return strerror(errno);
        buf_append(bytes, block, (size_t)size);
        if (bytes->length > LIMIT_BODY_BYTES)
            return arena_printf(bytes->arena,
                                "it is larger than the %d MiB that a request can hold",
                                LIMIT_BODY_BYTES >> 20);
    }
    const char *text = buf_text(bytes);
    if (text_after(text, "\xff\xfe") || text_after(text, "\xfe\xff") ||
        strlen(text) < bytes->length)
        return "it is UTF-16 or not text; save it as UTF-8";
    return nullptr;
}

struct document *document_read(struct arena *arena, const char *path) {
    bool is_piped = !strcmp(path, "-");
    struct document *document = ARENA_NEW(arena, struct document);
    struct buf bytes = {.arena = arena};
    int fd = is_piped ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    document->path = is_piped ? "<stdin>" : path;
    document->fault = fd < 0 ? strerror(errno) : read_bytes(fd, &bytes);
    if (fd >= 0)
        close(fd);
    const char *text = document->fault ? "" : buf_text(&bytes);
    document->text = text_normalised(arena, text);
    return document;
}

struct location document_locate(const struct document *document, const char *at) {
    struct location location = {document, 1, 1};
    const char *line = document->text;
    for (const char *end; (end = memchr(line, '\n', (size_t)(at - line))); line = end + 1)
        location.line++;
    for (; line < at; line++)
        location.column += !is_continuation_byte(*line);
    return location;
}

const char *document_line(const struct document *document, uint32_t line) {
    const char *at = line ? document->text : nullptr;
    while (at && --line)
        at = text_past(at, "\n");
    return at;
}

const char *as_utf8(struct arena *arena, const char *text) {
    const char *at = text;
    while (*at && !(*at & 0x80))
        at++;
    return *at ? text_presentable(arena, text, SIZE_MAX) : text;
}

bool is_utf8(struct arena *arena, const char *text) {
    return !strcmp(text, as_utf8(arena, text));
}
