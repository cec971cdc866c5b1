/* Just enough HTTP/1.1. */
#include "tests/support/raw.h"

#include <netinet/in.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>

int raw_send(const struct daemon *daemon, const char *text) {
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t)daemon->port),
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct timeval hang = {.tv_sec = HANG_SECONDS};
    assert_int_equal(setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &hang, sizeof hang), 0);
    /* NOLINTNEXTLINE(clang-analyzer-unix.StdCLibraryFunctions): a failure of socket() fails here */
    assert_int_equal(connect(fd, (struct sockaddr *)&address, sizeof address), 0);
    assert_int_equal(send(fd, text, strlen(text), MSG_NOSIGNAL), strlen(text));
    return fd;
}

int raw_compile(const struct daemon *daemon, const json_t *request) {
    const char *body = dump(request);
    return raw_send(daemon, format("POST /compile HTTP/1.1\r\nHost: localhost\r\n"
                                   "Connection: close\r\nContent-Length: %zu\r\n\r\n%s",
                                   strlen(body), body));
}

bool raw_answered(int socket) {
    return poll(&(struct pollfd){.fd = socket, .events = POLLIN}, 1, 0) == 1;
}

struct response *raw_finish(int socket) {
    const char *text = read_and_close(socket);
    struct response *response = ARENA_NEW(scratch(), struct response);
    response->body = text;
    for (const char *end; response->status < 200 && (end = strstr(text, "\r\n\r\n"));
         text = response->body) {
        response->status = strtol(text + strlen("HTTP/1.1 "), nullptr, 10);
        response->headers = arena_strndup(scratch(), text, (size_t)(end - text));
        response->body = end + strlen("\r\n\r\n");
    }
    response->size = strlen(response->body);
    response->json = parse_or_null(response->body, response->size);
    return response;
}
