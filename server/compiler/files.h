/* Searches the text of files on disk. A file that can't be read might hold anything, so it passes.
 */
#pragma once

#include <stddef.h>

/* `text` has no NUL after it. */
typedef bool files_test(const char *text, size_t size, void *context);

/* Whether any file under `root`, or `root` itself, passes the test. */
bool files_any(const char *root, files_test *test, void *context);
