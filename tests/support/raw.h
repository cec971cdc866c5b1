/* Requests over a bare socket: several under way at once, or HTTP that libcurl won't send. */
#pragma once

#include "tests/support/client.h"

/* Connects, sends `text`, and returns the socket. */
int raw_send(const struct daemon *daemon, const char *text);

/* The same for a POST to /compile that asks for the connection to be closed after it. */
int raw_compile(const struct daemon *daemon, const json_t *request);

/* Whether any of an answer has come. */
bool raw_answered(int socket);

/* Reads until the daemon closes the connection, and closes the socket. */
struct response *raw_finish(int socket);
