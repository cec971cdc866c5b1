/* The playground is one page with everything inline, since with tokens no other path is open. Its
 * policy names the script and the style by their digests, so nothing else can run or be fetched. */
#include "server/front/http/documents.h"

#include <fnmatch.h>
#include <openssl/evp.h>
#include <string.h>

#include "core/base/buf.h"
#include "protocol/json_write.h"
#include "protocol/openapi.h"
#include "server/front/assets.h"

#define INSERTION_MARK "<!-- the daemon puts"

enum { POLICY_SIZE = 512, BASE64_DIGEST_SIZE = (DIGEST_BYTES + 2) / 3 * 4 + 1 };

/* Of the files that match, one after another. */
static const char *text_of(struct arena *arena, const char *pattern) {
    struct buf text = {.arena = arena};
    for (const struct asset *asset = assets; asset->path; asset++)
        if (fnmatch(pattern, asset->path, 0) == 0)
            buf_puts(&text, asset->text);
    return buf_text(&text);
}

/* An object of each example's text by its name, in which no `<` can end the element around it. */
static void write_examples(struct buf *page) {
    struct buf json = {.arena = page->arena};
    for (const struct asset *asset = assets; asset->path; asset++) {
        if (fnmatch("examples/*.json", asset->path, 0) != 0)
            continue;
        const char *name = asset->path + strlen("examples/");
        buf_putc(&json, json.length ? ',' : '{');
        json_write_string(&json, arena_strndup(page->arena, name, strlen(name) - strlen(".json")));
        buf_putc(&json, ':');
        json_write_string(&json, asset->text);
    }
    buf_putc(&json, '}');
    for (const char *c = buf_text(&json); *c; c++)
        if (*c == '<')
            buf_puts(page, "\\u003c");
        else
            buf_putc(page, *c);
}

static const char *policy_source(struct arena *arena, const char *text) {
    struct digest digest = digest_of(&(struct slice){text, strlen(text)}, 1);
    unsigned char base64[BASE64_DIGEST_SIZE];
    EVP_EncodeBlock(base64, digest.bytes, DIGEST_BYTES);
    return arena_printf(arena, "'sha256-%s'", base64);
}

static struct reply *write_playground(struct diags *diags, const void *) {
    struct arena *arena = diags->arena;
    const char *html = text_of(arena, "server/playground/page.html");
    const char *style = text_of(arena, "server/playground/*.css");
    const char *script = text_of(arena, "server/playground/*.js");
    const char *mark = strstr(html, INSERTION_MARK);
    struct buf page = {.arena = arena};
    buf_printf(&page, "%.*s<style>%s</style>\n<script type=\"application/json\" id=\"examples\">",
               (int)(mark - html), html, style);
    write_examples(&page);
    buf_printf(&page, "</script>\n<script>%s</script>%s", script, strchr(mark, '\n'));
    static char policy[POLICY_SIZE];
    (void)snprintf(policy, sizeof policy,
                   "default-src 'none'; script-src %s; style-src %s; connect-src 'self'; "
                   "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
                   policy_source(arena, script), policy_source(arena, style));
    struct reply *reply =
        reply_text("text/html; charset=utf-8", (struct slice){page.bytes, page.length});
    if (reply)
        reply->policy = policy;
    return reply;
}

static struct reply *write_openapi(struct diags *diags, const void *) {
    return reply_json(200, openapi_complete(text_of(diags->arena, "protocol/openapi.json")));
}

/* Anyone may ask for these pages, so each is made once. */
static struct reply *share(struct reply **made, reply_writer *write) {
    if (!*made)
        *made = reply_write(write, nullptr);
    return *made ? reply_copy(*made) : nullptr;
}

struct reply *documents_openapi() {
    static struct reply *made;
    return share(&made, write_openapi);
}

struct reply *documents_playground() {
    static struct reply *made;
    return share(&made, write_playground);
}
