/* A header can look at a macro in two ways.
 *
 * It can expand it, perhaps under a name that it has pasted together. The proof's job includes the
 * head with each macro defined as something that can't be expanded, so that shows as an error.
 *
 * Or it can name it after #ifdef, `defined`, #undef and the like, where nothing is expanded. The
 * name then stands in the header's text, so searching all of the toolkit's text finds it. */
#include "server/compiler/pch/proof.h"

#include <ctype.h>
#include <string.h>

#include "server/compiler/files.h"
#include "server/compiler/libraries.h"
#include "server/compiler/shims.h"

static const char *const NAMING_WORDS[] = {"defined", "define",  "undef",    "ifdef",
                                           "ifndef",  "elifdef", "elifndef", "pop_macro"};

static bool is_word_character(char c) {
    return isalnum((unsigned char)c) || c == '_' || c == '$';
}

static bool is_naming_word(const char *word, size_t length) {
    for (size_t i = 0; i < COUNT_OF(NAMING_WORDS); i++)
        if (*word == *NAMING_WORDS[i] && strlen(NAMING_WORDS[i]) == length &&
            memcmp(word, NAMING_WORDS[i], length) == 0)
            return true;
    return false;
}

static bool text_names(const char *text, size_t size, void *names) {
    bool named = false;
    for (size_t at = 0; at < size;) {
        size_t start = at;
        while (at < size && is_word_character(text[at]))
            at++;
        if (at == start) {
            at++;
            continue;
        }
        if (named && map_get_bytes(names, text + start, at - start))
            return true;
        named = is_naming_word(text + start, at - start);
    }
    return false;
}

bool proof_toolkit_names(struct arena *arena, const struct compiler_toolchain *toolchain,
                         const struct pch_recipe *proof) {
    struct map names = {.arena = arena};
    VEC_EACH (name, &proof->aside)
        map_add(&names, *name);
    for (const struct compiler_header *shim = shim_files; shim->name; shim++)
        if (text_names(shim->text, strlen(shim->text), &names))
            return true;
    VEC_EACH (folder, &toolchain->readable)
        if (files_any(*folder, text_names, &names))
            return true;
    string_vec libraries = libraries_folders(arena, proof->libraries);
    VEC_EACH (folder, &libraries)
        if (files_any(*folder, text_names, &names))
            return true;
    return files_any(toolchain->builtins, text_names, &names);
}
