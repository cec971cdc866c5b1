/* What the targets demand. Each aborts, after saying why, if it does not hold. */
#pragma once

#include <jansson.h>

#include "core/base/diag.h"
#include "server/ipc/blob.h"

#define REQUIRE(condition) ((condition) ? (void)0 : require_fail(__FILE__, __LINE__, #condition))
[[noreturn]] void require_fail(const char *file, int line, const char *condition);

void require_same(const char *first, const char *second);
void require_no_error(const struct diags *diags, const char *text);

/* The line is one of the text's, and the column no further than just past its end. 0 is anywhere.
 */
void require_within(const char *text, uint32_t line, uint32_t column);

/* `fields` with `before` and `after` around them are JSON. The tree belongs to the arena. */
json_t *require_json(struct arena *arena, const char *before, struct slice fields,
                     const char *after);
