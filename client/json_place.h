/* Finds where a diagnostic's pointer leads in the text of a JSON file. */
#pragma once

#include "client/document.h"

/* The document must be valid JSON. `line` and `column` are inside the string at `pointer`, or 0.
 * A pointer to something that is missing leads to what should hold it. */
struct location json_locate(struct arena *arena, const struct document *document,
                            const char *pointer, uint32_t line, uint32_t column);

/* A copy of the text of what is at `pointer`, or nullptr if nothing is. */
const char *json_text_at(struct arena *arena, const struct document *document, const char *pointer);

/* One step of a pointer, with its "~0" and "~1" undone. */
const char *pointer_key(struct arena *arena, const char *step);
