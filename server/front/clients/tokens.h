/* The bearer tokens that the daemon accepts. Only their digests are kept. */
#pragma once

#include <stdint.h>

/* A client is a token's line in the file, from 1. Without tokens, everyone is client 0. */
enum { CLIENT_END = 4096 + 1 };

/* Replaces the tokens with the file's. On failure, logs why and keeps the ones it had. */
bool tokens_load(const char *path);

bool tokens_required();

/* The client whose token is in this Authorization header, or 0. */
uint32_t tokens_identify(const char *authorization);
