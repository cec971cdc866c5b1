#include "protocol/json_bytes.h"

#include <openssl/evp.h>
#include <string.h>

#include "protocol/input.h"

#define ALPHABET "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
#define BLANKS " \t\r\n"

static const char *without_blanks(struct arena *arena, const char *text) {
    if (!strpbrk(text, BLANKS))
        return text;
    char *packed = arena_alloc(arena, strlen(text) + 1, 1);
    for (char *end = packed; *(text += strspn(text, BLANKS));) {
        size_t length = strcspn(text, BLANKS);
        end = mempcpy(end, text, length);
        text += length;
    }
    return packed;
}

/* OpenSSL's streaming decoder would pass over blanks itself, but it is slower, and takes a `-` for
 * the end of the text. */
const void *json_read_base64(struct diags *diags, const json_t *value, const struct path *path,
                             size_t *size) {
    struct input in = {diags, (json_t *)value, path};
    const char *text = input_string(in);
    if (!text)
        return nullptr;
    text = without_blanks(diags->arena, text);
    size_t digits = strspn(text, ALPHABET);
    size_t padding = strspn(text + digits, "=");
    size_t length = digits + padding;
    if (text[length] || padding > 2 || length % 4) {
        diag_help(diags, INPUT_REFUSE(in, "this is not base64"),
                  "use the standard alphabet, with `+` and `/`, and pad with `=`");
        return nullptr;
    }
    *size = length / 4 * 3 - padding;
    unsigned char *bytes = arena_alloc(diags->arena, length / 4, 3);
    EVP_DecodeBlock(bytes, (const unsigned char *)text, (int)length);
    return bytes;
}

void json_write_base64(struct buf *out, const void *bytes, size_t size) {
    buf_putc(out, '"');
    EVP_EncodeBlock((unsigned char *)buf_extend(out, (size + 2) / 3 * 4), bytes, (int)size);
    buf_putc(out, '"');
}

void json_write_sha256(struct buf *out, const void *bytes, size_t size) {
    unsigned char digest[EVP_MAX_MD_SIZE];
    unsigned length;
    if (!EVP_Digest(bytes, size, digest, &length, EVP_sha256(), nullptr))
        arena_run_out(out->arena);
    buf_putc(out, '"');
    for (unsigned i = 0; i < length; i++)
        buf_append(out,
                   (char[]){"0123456789abcdef"[digest[i] >> 4], "0123456789abcdef"[digest[i] & 15]},
                   2);
    buf_putc(out, '"');
}
