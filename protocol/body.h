/* A request's body, from bytes to a JSON tree. */
#pragma once

#include <jansson.h>

#include "core/base/diag.h"

/* nullptr after reporting where and why the body is not JSON. The tree lies in diags->arena, so it
 * must be neither changed nor released. */
json_t *body_parse(const char *bytes, size_t size, struct diags *diags);
