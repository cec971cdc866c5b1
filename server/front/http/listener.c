/* From HOST:PORT to a socket that listens. */
#include "server/front/http/listener.h"

#include <arpa/inet.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "server/log.h"

bool listener_is_loopback(const char *host) {
    struct in_addr v4;
    struct in6_addr v6;
    if (inet_pton(AF_INET, host, &v4) == 1)
        return ntohl(v4.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
    return inet_pton(AF_INET6, host, &v6) == 1 && IN6_IS_ADDR_LOOPBACK(&v6);
}

static bool is_port(const char *text) {
    return *text && !text[strspn(text, "0123456789")] && strtoul(text, nullptr, 10) <= UINT16_MAX;
}

static struct addrinfo *resolve(const char *address) {
    const char *colon = strrchr(address, ':');
    if (!colon || colon == address || !is_port(colon + 1)) {
        LOG("cannot listen on `%s`: give HOST:PORT, such as 127.0.0.1:8080", address);
        return nullptr;
    }
    int bracket = *address == '[' && colon[-1] == ']';
    char host[NI_MAXHOST];
    (void)snprintf(host, sizeof host, "%.*s", (int)(colon - address) - 2 * bracket,
                   address + bracket);
    struct addrinfo *found = nullptr;
    int error =
        getaddrinfo(host, colon + 1, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (error)
        LOG("cannot listen on %s: %s", address, gai_strerror(error));
    return found;
}

static bool describe(struct listener *listener) {
    struct sockaddr_storage bound;
    socklen_t size = sizeof bound;
    char host[NI_MAXHOST];
    char port[NI_MAXSERV];
    if (getsockname(listener->fd, (struct sockaddr *)&bound, &size) != 0 ||
        getnameinfo((struct sockaddr *)&bound, size, host, sizeof host, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV) != 0)
        return false;
    listener->loopback = listener_is_loopback(host);
    (void)snprintf(listener->name, sizeof listener->name, strchr(host, ':') ? "[%s]:%s" : "%s:%s",
                   host, port);
    return true;
}

bool listener_open(const char *address, struct listener *listener) {
    struct addrinfo *found = resolve(address);
    if (!found)
        return false;
    int fd = listener->fd = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    bool ok = fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
              bind(fd, found->ai_addr, found->ai_addrlen) == 0 && listen(fd, SOMAXCONN) == 0 &&
              describe(listener);
    if (!ok)
        LOG("cannot listen on %s: %m", address);
    freeaddrinfo(found);
    return ok;
}
