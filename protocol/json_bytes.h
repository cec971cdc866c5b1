/* Bytes in JSON: as base64, and as a checksum. */
#pragma once

#include <jansson.h>

#include "core/base/buf.h"
#include "core/base/diag.h"

/* Line breaks and spaces are passed over. nullptr after a report. */
const void *json_read_base64(struct diags *diags, const json_t *value, const struct path *path,
                             size_t *size);

/* Each writes a quoted string. */
void json_write_base64(struct buf *out, const void *bytes, size_t size);
void json_write_sha256(struct buf *out, const void *bytes, size_t size);
