#include "server/compiler/clock.h"

#include <stdio.h>
#include <sys/stat.h>

#include "core/base/text.h"
#include "server/compiler/files.h"
#include "server/compiler/libraries.h"

static bool has_clock_text(const char *text, size_t size, void *) {
    return memmem(text, size, "__DATE__", strlen("__DATE__")) ||
           memmem(text, size, "__TIME__", strlen("__TIME__"));
}

/* Few libraries have it anywhere. A snapshot never changes, so a process searches it once. */
static bool snapshot_has_clock_text(const char *snapshot, const string_vec *folders) {
    static char searched[256];
    static bool found;
    if (strcmp(searched, snapshot) != 0) {
        found = false;
        VEC_EACH (folder, folders)
            found = found || files_any(*folder, has_clock_text, nullptr);
        (void)snprintf(searched, sizeof searched, "%s", snapshot);
    }
    return found;
}

struct walk {
    struct arena *arena;
    string_vec folders;
    struct map seen;    /* inodes */
    string_vec reached; /* paths */
    const char *path;   /* of the file that is being read */
};

static void reach(struct walk *walk, const char *path) {
    struct stat file;
    if (stat(path, &file) != 0 || !S_ISREG(file.st_mode))
        return;
    void **slot = map_slot_bytes(&walk->seen, &file.st_ino, sizeof file.st_ino);
    if (!*slot)
        VEC_PUSH(walk->arena, &walk->reached, path);
    *slot = walk;
}

static void follow(struct walk *walk, const char *name) {
    VEC_EACH (folder, &walk->folders)
        reach(walk, arena_printf(walk->arena, "%s%s", *folder, name));
    if (walk->path) {
        int folder_length = (int)(text_last_part(walk->path, '/') - walk->path);
        reach(walk, arena_printf(walk->arena, "%.*s%s", folder_length, walk->path, name));
    }
}

/* An #include that a macro spells may lead anywhere. */
static bool may_read_clock(const char *text, size_t size, void *context) {
    struct walk *walk = context;
    struct cpp_lexer lexer = {
        .at = text_normalised(walk->arena, arena_strndup(walk->arena, text, size))};
    for (bool wanted_name = false;; wanted_name = lexer.wants_header_name) {
        struct cpp_token token = cpp_next(&lexer);
        if (token.kind == CPP_END)
            return false;
        if (token.kind == CPP_NAME && (wanted_name || cpp_is(token, CLOCK_MACROS " include_next")))
            return true;
        if (token.kind == CPP_HEADER_NAME)
            follow(walk, arena_strndup(walk->arena, token.text + 1, token.length - 2));
    }
}

bool clock_read_by_libraries(const struct unit *unit) {
    struct arena *arena = unit->arena;
    struct walk walk = {arena, libraries_folders(arena, unit->job->libraries), .seen.arena = arena};
    for (size_t i = 0; i < unit->file_count; i++)
        VEC_EACH (include, &unit->files[i].includes)
            if (!include->found)
                follow(&walk, include->name);
    bool uses_libraries = walk.reached.count || (unit->has_computed_include && walk.folders.count);
    if (!uses_libraries || !snapshot_has_clock_text(unit->job->libraries, &walk.folders))
        return false;
    bool found = unit->has_computed_include;
    for (size_t i = 0; !found && i < walk.reached.count; i++) {
        walk.path = walk.reached.items[i];
        found = files_any(walk.path, may_read_clock, &walk);
    }
    return found;
}
