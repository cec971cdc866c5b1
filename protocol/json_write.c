/* JSON strings, escaped in runs: most bytes of a source need no escape. */
#include "protocol/json_write.h"

#include <string.h>

#include "core/base/text.h"

static size_t plain_length(const unsigned char *text) {
    const unsigned char *at = text;
    for (;;) {
        while (*at >= ' ' && *at < 0x80 && *at != '"' && *at != '\\')
            at++;
        size_t length = *at < 0x80 ? 0 : text_character_length((const char *)at);
        if (!length)
            return (size_t)(at - text);
        at += length;
    }
}

static void write_escape(struct buf *out, unsigned char byte) {
    static const char plain[] = "\n\t\r\"\\";
    static const char letters[] = "ntr\"\\";
    const char *found = strchr(plain, byte);
    if (found)
        buf_append(out, (char[]){'\\', letters[found - plain]}, 2);
    else
        buf_printf(out, "\\u%04x", byte < ' ' ? byte : 0xfffdU);
}

void json_write_string(struct buf *out, const char *text) {
    buf_putc(out, '"');
    for (const unsigned char *at = (const unsigned char *)text; *at;) {
        size_t length = plain_length(at);
        buf_append(out, at, length);
        at += length;
        if (*at)
            write_escape(out, *at++);
    }
    buf_putc(out, '"');
}

void json_write_field(struct buf *out, const char *key, const char *text) {
    if (!text)
        return;
    buf_puts(out, ",\"");
    buf_puts(out, key);
    buf_puts(out, "\":");
    json_write_string(out, text);
}

void json_write_extents(struct buf *out, const char *key, const unsigned extents[static 3]) {
    if (extents[0])
        buf_printf(out, ",\"%s\":[%u,%u,%u]", key, extents[0], extents[1], extents[2]);
}
