/* Only digests are compared, so the time taken says nothing of a token's text. */
#include "server/front/clients/tokens.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "server/front/files.h"
#include "server/ipc/digest.h"
#include "server/log.h"

struct tokens {
    size_t count;
    struct token {
        struct digest digest; /* first, and what they are sorted by */
        uint32_t line;
    } items[CLIENT_END];
};

static struct tokens *accepted;

/* What follows the scheme's name, or nullptr. */
static const char *after_bearer(const char *text) {
    static const char scheme[] = "Bearer ";
    if (strncasecmp(text, scheme, strlen(scheme)) != 0)
        return nullptr;
    return text + strlen(scheme) + strspn(text + strlen(scheme), " ");
}

static bool add_line(struct tokens *tokens, const char *path, const char *text, uint32_t line) {
    const char *token = after_bearer(text);
    token = token ? token : text;
    size_t length = 0;
    while (isgraph((unsigned char)token[length]))
        length++;
    const char *rest = token + length + strspn(token + length, " \t");
    if (line >= CLIENT_END)
        LOG("%s: a token file has at most %d lines", path, CLIENT_END - 1);
    else if (*rest && *rest != '#')
        LOG("%s:%u: a token is printable ASCII with no spaces", path, line);
    else {
        tokens->items[tokens->count++] =
            (struct token){digest_of(&(struct slice){token, length}, 1), line};
        return true;
    }
    return false;
}

static int by_digest(const void *a, const void *b) {
    return memcmp(a, b, DIGEST_BYTES);
}

static bool parse(struct tokens *tokens, const char *path, char *text) {
    for (uint32_t line = 1; text; line++) {
        const char *trimmed = files_trim(strsep(&text, "\n"));
        if (*trimmed && *trimmed != '#' && !add_line(tokens, path, trimmed, line))
            return false;
    }
    if (!tokens->count)
        LOG("%s holds no token; make one with `openssl rand -hex 32`", path);
    qsort(tokens->items, tokens->count, sizeof *tokens->items, by_digest);
    return tokens->count > 0;
}

bool tokens_load(const char *path) {
    char *text = files_read_text(path, "the token file");
    struct tokens *tokens = calloc(1, sizeof *tokens);
    bool ok = text && tokens && parse(tokens, path, text);
    free(text);
    free(ok ? accepted : tokens);
    if (ok)
        accepted = tokens;
    return ok;
}

bool tokens_required() {
    return accepted != nullptr;
}

uint32_t tokens_identify(const char *authorization) {
    const char *guess = accepted ? after_bearer(authorization) : nullptr;
    if (!guess)
        return 0;
    size_t length = strlen(guess);
    while (length && isblank((unsigned char)guess[length - 1]))
        length--;
    struct digest digest = digest_of(&(struct slice){guess, length}, 1);
    const struct token *token =
        bsearch(&digest, accepted->items, accepted->count, sizeof *accepted->items, by_digest);
    return token ? token->line : 0;
}
