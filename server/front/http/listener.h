/* The listening socket. */
#pragma once

#include <netdb.h>

struct listener {
    int fd;
    bool loopback;
    char name[NI_MAXHOST + NI_MAXSERV + sizeof "[]:"]; /* HOST:PORT as bound */
};

/* `address` is HOST:PORT or [IPV6]:PORT. Logs why on failure. */
bool listener_open(const char *address, struct listener *listener);

/* Whether `host` is an address of the loopback interface, such as 127.0.0.1 or ::1. */
bool listener_is_loopback(const char *host);
