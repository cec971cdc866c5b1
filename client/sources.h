/* A CUDA file and the local headers that it may include, as a request's `cuda` and `headers`. */
#pragma once

#include <jansson.h>

#include "client/command.h"
#include "client/document.h"
#include "core/base/map.h"

#define SOURCE_KEY_PREFIX "ptxc-"

struct source {
    const struct document *document;
    const char *key;      /* in `headers`; nullptr for the CUDA file itself */
    const char *sent;     /* the text that the daemon gets */
    uint32_t added_lines; /* before the file's first */
    bool includes_by_macro;
};

/* A macro whose text is a header's name. */
struct definition {
    const char *macro;
    const char *header;
};

struct sources {
    struct arena *arena;
    const struct command *command;
    string_vec folders;         /* where to look, in order */
    VEC(struct source *) files; /* the CUDA file, then each header */
    struct map found_by_path;
    struct map by_identity; /* of the file on disk */
    struct map by_key;
    struct map included_macros;
    VEC(struct definition) definitions;
    string_vec macro_names; /* the header names that macros turned out to spell */
};

struct sources *sources_gather(struct arena *arena, const struct command *command,
                               const struct document *cuda);

/* Sets the request's `cuda` and `headers`. */
void sources_put(const struct sources *sources, json_t *request);

enum lookup { LOOKUP_NOTHING_NEW, LOOKUP_ADDED, LOOKUP_AMBIGUOUS };

/* Looks for a header that the compiler missed, in case a macro spelled its name. It is ambiguous if
 * two files that include by macro would each find another. */
enum lookup sources_add_missed(struct sources *sources, const char *name);

/* The file at a diagnostic's pointer, or nullptr. */
const struct source *sources_at(const struct sources *sources, const char *pointer);

/* A compiler's message, with the user's paths in place of the daemon's names for the files. */
const char *sources_rename(const struct sources *sources, const char *message);
