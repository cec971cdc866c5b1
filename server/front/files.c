/* Folders follow the XDG base directory specification. */
#include "server/front/files.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "server/log.h"

enum { LARGEST_TEXT_BYTES = 1 << 20 };

/* Like mkdir -p. A failure shows when the folder is used. */
static void make_folders(char *path) {
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, S_IRWXU);
        *slash = '/';
    }
    mkdir(path, S_IRWXU);
}

static bool find_user_folder(const char *variable, const char *in_home, char path[PATH_MAX]) {
    const char *xdg = getenv(variable);
    const char *home = getenv("HOME");
    if (xdg && *xdg)
        (void)snprintf(path, PATH_MAX, "%s/ptxd", xdg);
    else if (home && *home)
        (void)snprintf(path, PATH_MAX, "%s/%s/ptxd", home, in_home);
    else
        return false;
    return true;
}

void files_cache_folder(const char *given, char path[PATH_MAX]) {
    if (given || !find_user_folder("XDG_CACHE_HOME", ".cache", path))
        (void)snprintf(path, PATH_MAX, "%s", given ? given : P_tmpdir);
    make_folders(path);
}

bool files_state_folder(char path[PATH_MAX]) {
    bool found = find_user_folder("XDG_STATE_HOME", ".local/state", path);
    if (found)
        make_folders(path);
    return found;
}

char *files_read_text(const char *path, const char *what) {
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    FILE *file = fopen(path, "re");
    char *text = file ? calloc(1, LARGEST_TEXT_BYTES + 1) : nullptr;
    size_t size = text ? fread(text, 1, LARGEST_TEXT_BYTES, file) : 0;
    bool ok = false;
    if (!text || ferror(file))
        LOG("cannot read %s, %s: %m", what, path);
    else if (size == LARGEST_TEXT_BYTES)
        LOG("%s, %s, is too large", what, path);
    else if (strlen(text) != size)
        LOG("%s, %s, is binary or UTF-16; save it as UTF-8 text", what, path);
    else
        ok = true;
    if (file)
        (void)fclose(file);
    if (!ok) {
        free(text);
        return nullptr;
    }
    size_t mark = strlen(byte_order_mark);
    if (strncmp(text, byte_order_mark, mark) == 0)
        memmove(text, text + mark, size - mark + 1);
    return text;
}

char *files_trim(char *text) {
    while (isspace((unsigned char)*text))
        text++;
    for (char *end = text + strlen(text); end > text && isspace((unsigned char)end[-1]);)
        *--end = '\0';
    return text;
}
