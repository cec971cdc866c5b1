/* Any web page can make a browser POST to localhost, and by rebinding its own name to 127.0.0.1 it
 * can read the answer too. `Origin` gives the first away and `Host` the second. */
#include "server/front/http/guard.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "server/front/clients/tokens.h"
#include "server/front/http/listener.h"

struct headers {
    const char *host;
    const char *origin;
    unsigned hosts;
    unsigned framings; /* headers that say where the body ends */
};

static enum MHD_Result note_header(void *context, enum MHD_ValueKind, const char *name,
                                   const char *value) {
    struct headers *headers = context;
    if (strcasecmp(name, MHD_HTTP_HEADER_HOST) == 0) {
        headers->host = value;
        headers->hosts++;
    } else if (strcasecmp(name, MHD_HTTP_HEADER_ORIGIN) == 0) {
        headers->origin = value;
    } else if (strcasecmp(name, MHD_HTTP_HEADER_CONTENT_LENGTH) == 0 ||
               strcasecmp(name, MHD_HTTP_HEADER_TRANSFER_ENCODING) == 0) {
        headers->framings++;
    }
    return MHD_YES;
}

static bool is_listed(const char *list, const char *name) {
    while (list && *(list += strspn(list, ", "))) {
        size_t length = strcspn(list, ", ");
        if (length == strlen(name) && strncasecmp(list, name, length) == 0)
            return true;
        list += length;
    }
    return false;
}

/* `host` is NAME, NAME:PORT or [IPV6]:PORT. */
static bool is_own_host(const struct guard *guard, const char *host) {
    bool bracket = *host == '[';
    char name[NI_MAXHOST];
    (void)snprintf(name, sizeof name, "%.*s", (int)strcspn(host + bracket, bracket ? "]" : ":"),
                   host + bracket);
    return strcasecmp(name, "localhost") == 0 || listener_is_loopback(name) ||
           is_listed(guard->allow_hosts, name);
}

/* With tokens any name will do, since a page that has rebound its own has no token. */
static bool is_own_origin(const struct guard *guard, const struct headers *headers) {
    const char *separator = strstr(headers->origin, "://");
    return separator && headers->host && (tokens_required() || is_own_host(guard, headers->host)) &&
           strcasecmp(separator + strlen("://"), headers->host) == 0;
}

bool guard_admit(const struct guard *guard, struct MHD_Connection *connection, const char *version,
                 struct reply **refusal) {
    struct headers headers = {};
    MHD_get_connection_values(connection, MHD_HEADER_KIND, note_header, &headers);
    bool needs_host = strcmp(version, MHD_HTTP_VERSION_1_0) != 0;
    if (headers.framings > 1 || headers.hosts > 1 || (needs_host && !headers.host))
        *refusal = reply_refusal(MHD_HTTP_BAD_REQUEST, DIAG_BAD_REQUEST, nullptr,
                                 "a request has one Host header, and at most one Content-Length or "
                                 "Transfer-Encoding");
    else if (headers.origin && !is_own_origin(guard, &headers))
        *refusal = reply_refusal(MHD_HTTP_FORBIDDEN, DIAG_FORBIDDEN, nullptr,
                                 "requests from another site's pages (%.100s) are refused",
                                 headers.origin);
    else if (guard->loopback && headers.host && !is_own_host(guard, headers.host))
        *refusal = reply_refusal(MHD_HTTP_FORBIDDEN, DIAG_FORBIDDEN,
                                 "use localhost, or start ptxd with --allow-hosts NAME",
                                 "this daemon does not go by the name %.100s", headers.host);
    else
        return true;
    return false;
}
