/* Small conveniences for tests. What they return lives until the program ends. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <unistd.h>

#include <cmocka.h>
#include <jansson.h>

#include "core/base/arena.h"
#include "core/base/clock.h"

struct arena *scratch();

char *format(const char *format, ...) PRINTF_LIKE(1, 2);

/* `text`, `count` times over. */
char *repeat(const char *text, size_t count);

char *read_and_close(int fd);

/* nullptr if it can't be read. */
char *read_file(const char *path);

/* A new temporary folder, for remove_tree(). */
const char *make_folder();
void remove_tree(const char *path);

/* Takes over `value`, which must not be nullptr, and returns it. */
json_t *keep(json_t *value);

/* nullptr if the bytes are not JSON. */
json_t *parse_or_null(const char *bytes, size_t size);

/* Compact JSON text. */
char *dump(const json_t *value);

/* Long enough to mean a hang, not a busy machine. */
constexpr int HANG_SECONDS = 120;

/* Polls. */
#define WAIT_UNTIL(condition)                                                              \
    for (double give_up_ms_ = clock_ms() + HANG_SECONDS * 1e3; !(condition); usleep(5000)) \
        if (clock_ms() > give_up_ms_)                                                      \
    fail_msg("gave up waiting for %s", #condition)
