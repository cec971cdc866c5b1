/* This daemon's private folder for precompiled headers and libraries, under the cache folder. */
#pragma once

/* Makes the folder, and removes those that dead daemons left. `cache_dir` may be nullptr for the
 * user's own. Logs why on failure. */
void pch_dir_open(const char *cache_dir);

/* Absolute, or nullptr if the folder is not open. */
const char *pch_dir_path();

/* Removes a folder inside it. */
void pch_dir_remove(const char *path);

/* Removes the folder and what is in it. */
void pch_dir_close();
