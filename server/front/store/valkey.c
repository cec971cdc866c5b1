/* One blocking connection. A URL may hold a password, so no message repeats any part of it, nor
 * more of a server's error than its first word. */
#include "server/front/store/valkey.h"

#include <fcntl.h>
#include <hiredis/hiredis.h>
#include <microhttpd.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "server/log.h"

enum { DEFAULT_PORT = 6379, TIMEOUT_US = 500000, URL_SIZE = 2048, FAULT_SIZE = 128 };

#define KEY_PREFIX "ptxd:1:"
#define DIGITS "0123456789"

static struct {
    char url[URL_SIZE]; /* cut into the texts below */
    const char *user;   /* or nullptr */
    const char *password;
    const char *database;
    const char *host;
    int port;
    uint32_t ttl_seconds;
    redisContext *connection;
    char fault[FAULT_SIZE];
} valkey;

/* Ends `text` at its first `separator`, and returns what followed, or nullptr. */
static char *cut(char *text, char separator) {
    char *found = strchr(text, separator);
    if (found)
        *found++ = '\0';
    return found;
}

/* user:password, :password or password */
static void parse_credentials(char *text) {
    char *password = cut(text, ':');
    MHD_http_unescape(text);
    if (password)
        MHD_http_unescape(password);
    valkey.user = password && *text ? text : nullptr;
    valkey.password = password ? password : text;
}

static bool parse_address(char *text) {
    valkey.database = cut(text, '/');
    char *port = *text == '[' ? cut(++text, ']') : text;
    port = port ? cut(port, ':') : nullptr;
    valkey.host = text;
    long number = port ? strtol(port, nullptr, 10) : DEFAULT_PORT;
    valkey.port = (int)number;
    return *text && number > 0 && number <= UINT16_MAX && !(port && port[strspn(port, DIGITS)]) &&
           !(valkey.database && valkey.database[strspn(valkey.database, DIGITS)]);
}

/* [redis:// or valkey://][credentials@]host[:port][/database] */
static bool parse_url(char *url) {
    char *rest = strstr(url, "://");
    if (rest) {
        *rest = '\0';
        if (strcmp(url, "redis") != 0 && strcmp(url, "valkey") != 0)
            return false;
        url = rest + strlen("://");
    }
    char *at = strrchr(url, '@');
    if (at) {
        *at = '\0';
        parse_credentials(url);
    }
    return parse_address(at ? at + 1 : url);
}

/* With `value`, keeps a reply that is a string. */
static const char *command(struct blob **value, const char *format, ...) {
    va_list args;
    va_start(args, format);
    redisReply *reply = redisvCommand(valkey.connection, format, args);
    va_end(args);
    if (!reply)
        return valkey.connection->errstr;
    bool refused = reply->type == REDIS_REPLY_ERROR;
    /* Someone else's data under the key is a miss, and the next write replaces it. */
    refused = refused && strncmp(reply->str, "WRONGTYPE", strlen("WRONGTYPE")) != 0;
    if (refused)
        (void)snprintf(valkey.fault, sizeof valkey.fault, "the server answered %.*s with %.*s",
                       (int)strcspn(format, " "), format,
                       (int)strspn(reply->str, "ABCDEFGHIJKLMNOPQRSTUVWXYZ"), reply->str);
    else if (value && reply->type == REDIS_REPLY_STRING)
        *value = blob_copy((struct slice){reply->str, reply->len});
    freeReplyObject(reply);
    return refused ? valkey.fault : nullptr;
}

static const char *connect_to_server() {
    struct timeval timeout = {.tv_usec = TIMEOUT_US};
    redisContext *connection = valkey.connection =
        redisConnectWithTimeout(valkey.host, valkey.port, timeout);
    if (!connection)
        return "out of memory";
    if (connection->err || redisSetTimeout(connection, timeout) != REDIS_OK)
        return connection->errstr;
    fcntl(connection->fd, F_SETFD, FD_CLOEXEC);
    const char *fault = valkey.user ? command(nullptr, "AUTH %s %s", valkey.user, valkey.password)
                        : valkey.password ? command(nullptr, "AUTH %s", valkey.password)
                                          : nullptr;
    if (!fault && valkey.database && *valkey.database)
        fault = command(nullptr, "SELECT %s", valkey.database);
    return fault ? fault : command(nullptr, "PING");
}

static void disconnect() {
    redisFree(valkey.connection);
    valkey.connection = nullptr;
}

static const char *get(const struct digest *name, struct blob **value) {
    char hex[DIGEST_HEX_SIZE];
    digest_hex(name, hex);
    return command(value, "GETEX " KEY_PREFIX "%s EX %u", hex, valkey.ttl_seconds);
}

static const char *put(const struct digest *name, struct slice value) {
    char hex[DIGEST_HEX_SIZE];
    digest_hex(name, hex);
    return command(nullptr, "SET " KEY_PREFIX "%s %b EX %u", hex, value.bytes, value.size,
                   valkey.ttl_seconds);
}

const struct tier_driver *valkey_driver(const char *url, uint32_t ttl_seconds) {
    static const struct tier_driver driver = {"valkey", connect_to_server, get, put, disconnect};
    valkey.ttl_seconds = ttl_seconds;
    if (snprintf(valkey.url, sizeof valkey.url, "%s", url) < URL_SIZE && parse_url(valkey.url))
        return &driver;
    LOG("--valkey takes %s; for TLS, go through a proxy on this machine",
        "redis://[[USER]:PASSWORD@]HOST[:PORT][/DATABASE]");
    return nullptr;
}
