/* Includes are resolved here, as nvcc's preprocessor would, and each is rewritten to a key that
 * names one file: `<ptxc-3/config.h>`. Keys hold no folder, so checkouts in different places share
 * cached results.
 *
 * Nothing is preprocessed. Both arms of an #if are followed, and a name that is not found is left
 * to the daemon: it is the toolkit's, or never reached, or an error.
 *
 * An `#include MACRO` can't be rewritten, so each name that it may spell is sent as a header that
 * forwards to the file's key. Plain definitions give those names, and the daemon's error the rest.
 */
#include "client/sources.h"

#include <ctype.h>
#include <stdlib.h>

#include "client/json_place.h"
#include "core/base/buf.h"
#include "core/base/cpp_lexer.h"
#include "core/base/text.h"

struct found {
    const char *path; /* nullptr if there is no such file */
    struct identity identity;
};

/* Many files include the same few, so the disk is asked about each path once. */
static struct found find_in(struct sources *sources, const char *folder, const char *name) {
    bool needs_slash = *folder && *text_last_part(folder, '/');
    const char *path = arena_printf(sources->arena, "%s%s%s", folder, needs_slash ? "/" : "", name);
    void **slot = map_slot(&sources->found_by_path, path);
    if (!*slot) {
        struct found *found = *slot = ARENA_NEW(sources->arena, struct found);
        found->path = identify_file(path, &found->identity) ? path : nullptr;
    }
    return *(struct found *)*slot;
}

/* `includer` is nullptr for a name in angle brackets. */
static struct found find_header(struct sources *sources, const char *includer, const char *name) {
    struct arena *arena = sources->arena;
    if (*name == '/')
        return find_in(sources, "", name);
    struct found found = {};
    if (includer) {
        size_t length = (size_t)(text_last_part(includer, '/') - includer);
        found = find_in(sources, arena_strndup(arena, includer, length), name);
    }
    for (size_t i = 0; !found.path && i < sources->folders.count; i++)
        found = find_in(sources, sources->folders.items[i], name);
    return found;
}

/* The daemon has its own toolkit and C library, and this machine's would not compile there. */
static bool is_system_folder(struct sources *sources, const char *folder) {
    bool is_cccl = find_in(sources, folder, "cuda/std/version").path &&
                   find_in(sources, folder, "../cuda_runtime_api.h").path;
    return is_cccl || find_in(sources, folder, "cuda_runtime_api.h").path ||
           find_in(sources, folder, "stdc-predef.h").path;
}

static void add_folders(struct sources *sources, const string_vec *folders) {
    VEC_EACH (folder, folders)
        if (!is_system_folder(sources, *folder))
            VEC_PUSH(sources->arena, &sources->folders, *folder);
}

static struct source *add_file(struct sources *sources, const struct document *document) {
    struct source *source = ARENA_NEW(sources->arena, struct source);
    source->document = document;
    VEC_PUSH(sources->arena, &sources->files, source);
    return source;
}

/* One file has one key however it is reached, or `#pragma once` would not hold. */
static struct source *add_header(struct sources *sources, struct found found) {
    struct arena *arena = sources->arena;
    void **slot = map_slot_bytes(&sources->by_identity, &found.identity, sizeof found.identity);
    if (*slot)
        return *slot;
    char *key = arena_printf(arena, SOURCE_KEY_PREFIX "%zu/%s", sources->files.count,
                             text_last_part(found.path, '/'));
    for (char *c = key; *c; c++)
        if (!isalnum((unsigned char)*c) && !strchr("./+-", *c))
            *c = '_';
    struct source *source = add_file(sources, document_read(arena, found.path));
    source->key = key;
    *slot = source;
    *map_slot(&sources->by_key, key) = source;
    return source;
}

static const char *quoted(struct arena *arena, const char *text) {
    text = text_replace(arena, text_replace(arena, text, "\\", "\\\\"), "\"", "\\\"");
    return arena_printf(arena, "\"%s\"", text_replace(arena, text, "\n", "\\n"));
}

/* What goes before a file's first line: -include, and the path that a profiler is to open. */
static void add_lines(struct sources *sources, struct source *source, struct buf *out) {
    struct arena *arena = sources->arena;
    const string_vec *pre_includes = &sources->command->pre_includes;
    for (size_t i = 0; !source->key && i < pre_includes->count; i++, source->added_lines++) {
        struct found found = find_header(sources, "", pre_includes->items[i]);
        buf_printf(out, "#include <%s>\n",
                   found.path ? add_header(sources, found)->key : pre_includes->items[i]);
    }
    char *real = sources->command->line_info ? realpath(source->document->path, nullptr) : nullptr;
    if (real || source->added_lines) {
        buf_printf(out, "#line 1 %s\n", real ? quoted(arena, real) : "");
        source->added_lines++;
    }
    free(real);
}

/* Stands in for a file that can't be sent, so that it is an error only if it is really included. */
static const char *error_at_line(struct arena *arena, uint32_t line, const char *fault) {
    struct buf out = {.arena = arena};
    memset(buf_extend(&out, line - 1), '\n', line - 1);
    buf_printf(&out, "#error cannot use this file: %s\n", fault);
    return buf_text(&out);
}

/* Another encoding is harmless in a comment, but would change the bytes of a literal. */
static bool is_foreign_literal(struct arena *arena, struct cpp_token token) {
    if (token.kind != CPP_LITERAL || !strchr("\"'", token.text[token.length - 1]))
        return false;
    return !is_utf8(arena, arena_strndup(arena, token.text, token.length));
}

/* `definition` is a macro's name and then its text, after blanks or "=". */
static void note_definition(struct sources *sources, const char *definition) {
    struct cpp_lexer lexer = {.at = definition, .mid_line = true, .in_directive = true};
    struct cpp_token macro = cpp_next(&lexer);
    lexer.at += *lexer.at == '=';
    lexer.wants_header_name = true;
    struct cpp_token text = cpp_next(&lexer);
    if (text.kind == CPP_HEADER_NAME)
        VEC_PUSH(
            sources->arena, &sources->definitions,
            (struct definition){arena_strndup(sources->arena, macro.text, macro.length),
                                arena_strndup(sources->arena, text.text + 1, text.length - 2)});
}

static const char *rewrite(struct sources *sources, struct source *source) {
    struct arena *arena = sources->arena;
    const struct document *document = source->document;
    if (document->fault)
        return error_at_line(arena, 1, document->fault);
    bool is_foreign = !is_utf8(arena, document->text);
    struct buf out = {.arena = arena};
    add_lines(sources, source, &out);
    const char *copied = document->text;
    struct cpp_lexer lexer = {.at = document->text};
    bool wanted_name = false;
    for (struct cpp_token token; (token = cpp_next(&lexer)).kind != CPP_END;) {
        if (is_foreign && is_foreign_literal(arena, token))
            return error_at_line(arena,
                                 source->added_lines + document_locate(document, token.text).line,
                                 "this literal is not UTF-8; save the file as UTF-8");
        if (wanted_name && token.kind == CPP_NAME) {
            source->includes_by_macro = true;
            map_add(&sources->included_macros, arena_strndup(arena, token.text, token.length));
        }
        if (token.in_directive && cpp_is(token, "define"))
            note_definition(sources, lexer.at);
        wanted_name = lexer.wants_header_name;
        if (token.kind != CPP_HEADER_NAME)
            continue;
        struct found found = find_header(sources, *token.text == '"' ? document->path : nullptr,
                                         arena_strndup(arena, token.text + 1, token.length - 2));
        if (!found.path)
            continue;
        buf_append(&out, copied, (size_t)(token.text - copied));
        buf_printf(&out, "<%s>", add_header(sources, found)->key);
        copied = token.text + token.length;
    }
    buf_puts(&out, copied);
    return as_utf8(arena, buf_text(&out));
}

/* Rewriting a file adds those that it includes to the list. */
static void rewrite_new_files(struct sources *sources) {
    for (size_t i = 0; i < sources->files.count; i++) {
        struct source *source = sources->files.items[i];
        if (!source->sent)
            source->sent = rewrite(sources, source);
    }
}

static enum lookup add_macro_name(struct sources *sources, const char *name) {
    struct found chosen = {};
    VEC_EACH (source, &sources->files) {
        struct found found = (*source)->includes_by_macro
                                 ? find_header(sources, (*source)->document->path, name)
                                 : (struct found){};
        if (found.path && chosen.path &&
            (found.identity.device != chosen.identity.device ||
             found.identity.inode != chosen.identity.inode))
            return LOOKUP_AMBIGUOUS;
        chosen = found.path ? found : chosen;
    }
    if (!chosen.path || map_get(&sources->by_key, name))
        return LOOKUP_NOTHING_NEW;
    struct source *source = add_header(sources, chosen);
    *map_slot(&sources->by_key, name) = source;
    VEC_PUSH(sources->arena, &sources->macro_names, name);
    rewrite_new_files(sources);
    return LOOKUP_ADDED;
}

/* A header that is added may define, or include by, further macros. */
static void follow_definitions(struct sources *sources) {
    for (size_t known = 0; known != sources->files.count;) {
        known = sources->files.count;
        for (size_t i = 0; i < sources->definitions.count; i++) {
            struct definition definition = sources->definitions.items[i];
            if (map_get(&sources->included_macros, definition.macro))
                add_macro_name(sources, definition.header);
        }
    }
}

struct sources *sources_gather(struct arena *arena, const struct command *command,
                               const struct document *cuda) {
    struct sources *sources = ARENA_NEW(arena, struct sources);
    *sources = (struct sources){arena,
                                command,
                                .found_by_path.arena = arena,
                                .by_identity.arena = arena,
                                .by_key.arena = arena,
                                .included_macros.arena = arena};
    add_folders(sources, &command->include_folders);
    add_folders(sources, &command->system_folders);
    add_file(sources, cuda);
    VEC_EACH (option, &command->options)
        if (text_after(*option, "-D"))
            note_definition(sources, text_after(*option, "-D"));
    rewrite_new_files(sources);
    follow_definitions(sources);
    return sources;
}

void sources_put(const struct sources *sources, json_t *request) {
    json_object_set_new(request, "cuda", json_string(sources->files.items[0]->sent));
    json_t *headers = json_object();
    VEC_EACH (source, &sources->files)
        if ((*source)->key)
            json_object_set_new(headers, (*source)->key, json_string((*source)->sent));
    VEC_EACH (name, &sources->macro_names) {
        const struct source *source = map_get(&sources->by_key, *name);
        json_object_set_new(headers, *name, json_sprintf("#include <%s>\n", source->key));
    }
    json_object_set_new(request, "headers", headers);
}

static bool is_spelled_out(const struct sources *sources, const char *name) {
    bool found = false;
    VEC_EACH (option, &sources->command->options)
        found |= strstr(*option, name) != nullptr;
    VEC_EACH (source, &sources->files)
        found |= strstr((*source)->document->text, name) != nullptr;
    return found;
}

/* The name is the daemon's word, which alone must not fetch a file from outside the folders. */
enum lookup sources_add_missed(struct sources *sources, const char *name) {
    if ((*name == '/' || strstr(name, "..")) && !is_spelled_out(sources, name))
        return LOOKUP_NOTHING_NEW;
    enum lookup lookup = add_macro_name(sources, name);
    follow_definitions(sources);
    return lookup;
}

const struct source *sources_at(const struct sources *sources, const char *pointer) {
    const char *step = text_after(pointer, "/headers/");
    if (step)
        return map_get(&sources->by_key, pointer_key(sources->arena, step));
    return strcmp(pointer, "/cuda") ? nullptr : sources->files.items[0];
}

const char *sources_rename(const struct sources *sources, const char *message) {
    struct arena *arena = sources->arena;
    const char *own = arena_printf(arena, " of %s", sources->files.items[0]->document->path);
    message = text_replace(arena, message, " of source.cu", own);
    for (size_t i = 1; i < sources->files.count && strstr(message, SOURCE_KEY_PREFIX); i++) {
        const struct source *source = sources->files.items[i];
        message = text_replace(arena, message, source->key, source->document->path);
    }
    return message;
}
