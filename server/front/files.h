/* The daemon's own folders, and the small files that its settings name. */
#pragma once

#include <limits.h>

/* `given`, or else the user's folder for ptxd's caches. It is made if it is missing. */
void files_cache_folder(const char *given, char path[PATH_MAX]);

/* The same for what must outlast the caches. False if the user has no home. */
bool files_state_folder(char path[PATH_MAX]);

/* The text without any byte order mark, for free(). Logs why on failure, calling it `what`. */
char *files_read_text(const char *path, const char *what);

/* Cuts the white space off both ends of `text`. */
char *files_trim(char *text);
