/* Writes JSON text straight into a buffer, for answers too large or too hot for a tree. */
#pragma once

#include "core/base/buf.h"

/* A quoted string. A byte that is not valid UTF-8 becomes U+FFFD. */
void json_write_string(struct buf *out, const char *text);

/* `,"key":"text"`, or nothing if `text` is nullptr. `key` must need no escapes. */
void json_write_field(struct buf *out, const char *key, const char *text);

/* `,"key":[x,y,z]`, or nothing if x is 0. */
void json_write_extents(struct buf *out, const char *key, const unsigned extents[static 3]);
