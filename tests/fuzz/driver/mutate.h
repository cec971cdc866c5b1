/* Mutations that keep most of an input's structure, where libFuzzer's own, on bytes, would mostly
 * be stopped by the first check. They draw on a stock of pieces of the inputs seen so far. */
#pragma once

#include <stddef.h>

/* Less than `end`, which is not 0. */
size_t mutate_pick(size_t end);

/* Each changes the `size` bytes at `data`, where there is room for `most`; and returns the size. */
size_t mutate_bytes(char *data, size_t size, size_t most);
size_t mutate_text(char *data, size_t size, size_t most);
size_t mutate_json(char *data, size_t size, size_t most);

/* A number at the edge of some range, as text. */
const char *mutate_number();
