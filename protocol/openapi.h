/* The API's OpenAPI document. */
#pragma once

#include <jansson.h>

/* `written` is the text of openapi.json. Adds the version, and the schemas that the daemon's own
 * tables give: targets, dtypes, codes, and kernels with their statements. Call it under
 * json_arena_try(). */
json_t *openapi_complete(const char *written);
