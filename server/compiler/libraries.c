#include "server/compiler/libraries.h"

#include <unistd.h>

#include "core/base/text.h"

string_vec libraries_folders(struct arena *arena, const char *snapshot) {
    string_vec folders = {};
    while (snapshot) {
        const char *folder = arena_printf(arena, LIBRARIES_PATH "%s/%zu/", snapshot, folders.count);
        if (access(folder, F_OK) != 0)
            break;
        VEC_PUSH(arena, &folders, folder);
    }
    return folders;
}

const char *libraries_shorten(struct arena *arena, const char *snapshot, const char *text) {
    string_vec folders = libraries_folders(arena, snapshot);
    VEC_EACH (folder, &folders)
        text = text_replace(arena, text, *folder, "");
    return text;
}
