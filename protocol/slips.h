/* What probably went wrong with a text on its way here. Most unreadable ones come from a handful of
 * slips with curl, a shell or an editor, which a parser's own message does not name. */
#pragma once

#include "protocol/request.h"

/* Help for a body that jansson refused, or nullptr. `at` is where the offending token starts. A NUL
 * follows the body's `size` bytes. */
const char *slips_in_json(struct arena *arena, const char *body, size_t size, size_t at,
                          const json_error_t *error);

/* Gives help to the first diagnostic in the request's source or headers, if a slip explains it. */
void slips_explain(const struct request *request, struct diags *diags);

/* Warns if `cuda` has lost its line breaks, and with them a kernel to a comment. */
void slips_check_cuda(const char *source, struct diags *diags);
