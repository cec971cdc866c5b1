#include "server/compiler/messages.h"

#include <ctype.h>

#include "core/base/buf.h"
#include "core/base/limits.h"
#include "core/base/text.h"
#include "server/compiler/functions.h"
#include "server/compiler/help.h"
#include "server/compiler/libraries.h"
#include "server/compiler/locate.h"
#include "server/compiler/toolkit.h"

enum {
    MOST_OF_A_SEVERITY = LIMIT_DIAGNOSTICS / 2, /* so that warnings cannot crowd out errors */
    MOST_WITH_HELP = 20,                        /* a suggestion costs a pass over all names */
    MOST_DETAILS = 8,
    MOST_TEXT_BYTES = 2000,
};

/* What a user need not read: our paths, and CCCL's inline namespace. */
static const char *const clutter[] = {UNIT_HEADER_FOLDER, "/request/", TOOLKIT_INCLUDE "cccl/",
                                      TOOLKIT_INCLUDE, "__4::"};

static uint32_t count_characters(const char *text, size_t bytes) {
    uint32_t count = 0;
    for (size_t i = 0; i < bytes; i++)
        count += (text[i] & 0xc0) != 0x80;
    return count;
}

struct compiler_message message_at(struct unit_place place, enum severity severity,
                                   const char *text) {
    struct compiler_message message = {.severity = severity, .code = DIAG_COMPILER, .text = text};
    if (!place.file)
        return message;
    const char *line =
        place.file->text + unit_offset((struct unit_place){place.file, place.line, 1});
    const char *at =
        place.byte ? place.file->text + unit_offset(place) : line + strspn(line, " \t");
    message.origin = place.file->origin;
    message.index = place.file->index;
    message.line = place.line;
    message.column = count_characters(line, (size_t)(at - line) + 1);
    return message;
}

/* Cuts each "(declared at line ...)", for source whose lines the user has never seen. */
static const char *without_line_numbers(struct arena *arena, const char *text) {
    struct buf out = {.arena = arena};
    for (const char *found; (found = strstr(text, " (declared at line "));) {
        buf_append(&out, text, (size_t)(found - text));
        text = found + strcspn(found, ")");
        text += *text == ')';
    }
    buf_puts(&out, text);
    return buf_text(&out);
}

static const char *demangle_symbols(struct arena *arena, const char *text) {
    struct buf out = {.arena = arena};
    for (const char *symbol; (symbol = strstr(text, "_Z"));) {
        buf_append(&out, text, (size_t)(symbol - text));
        for (text = symbol; isalnum((unsigned char)*text) || *text == '_';)
            text++;
        buf_puts(&out, functions_readable_name(
                           arena, arena_strndup(arena, symbol, (size_t)(text - symbol))));
    }
    buf_puts(&out, text);
    return buf_text(&out);
}

/* Says where in the toolkit the message arose, and which use of a template led to it. */
static void add_context(const struct unit *unit, const struct log_entry *entry, struct buf *out) {
    const struct log_place *place = &entry->place;
    if (place->path &&
        (text_after(place->path, TOOLKIT_INCLUDE) || text_after(place->path, LIBRARIES_PATH)))
        buf_printf(out, "\nin %s, line %u", place->path, place->line);
    VEC_EACH (step, &entry->trail) {
        struct unit_place from = locate_own(unit, step->from);
        if (!from.file && step->from.line)
            continue;
        buf_printf(out, "\nduring %s", step->what);
        if (!from.file || unit->job->generated)
            return;
        buf_printf(out, " at line %u", from.line);
        if (unit->file_count > 1)
            buf_printf(out, " of %s", from.file->path);
        return;
    }
}

static const char *compose(const struct unit *unit, const struct log_entry *entry) {
    struct arena *arena = unit->arena;
    struct buf out = {.arena = arena};
    buf_puts(&out, demangle_symbols(arena, entry->text));
    for (size_t i = 0; i < entry->details.count && i < MOST_DETAILS; i++)
        buf_printf(&out, "\n%s", entry->details.items[i]);
    add_context(unit, entry, &out);
    const char *text = libraries_shorten(arena, unit->job->libraries, buf_text(&out));
    for (size_t i = 0; i < COUNT_OF(clutter); i++)
        text = text_replace(arena, text, clutter[i], "");
    if (unit->job->generated)
        text = without_line_numbers(arena, text);
    return text_presentable(arena, text, MOST_TEXT_BYTES);
}

/* NVRTC compiles each name as a #pragma line of a file of its own, in no useful order. */
static void blame_name(const struct compiler_job *job, const struct log_entry *entry,
                       struct compiler_message *message) {
    static const char pragma[] = "#pragma nv_mangled_name ";
    const char *quoted = entry->excerpt ? text_after(entry->excerpt, pragma) : nullptr;
    message->origin = COMPILER_ORIGIN_NAME;
    for (size_t i = 0; quoted && i < job->names.count; i++) {
        size_t length = strlen(job->names.items[i]);
        size_t byte = entry->place.byte - strlen(pragma);
        if (strcmp(job->names.items[i], quoted) != 0)
            continue;
        message->index = i;
        message->line = 1;
        message->column = count_characters(quoted, byte && byte <= length ? byte : length);
        return;
    }
}

/* A message about an option ends with its value, or has its name in it. */
static void blame_option(const struct compiler_job *job, const struct log_entry *entry,
                         struct compiler_message *message) {
    const char *last_word = text_last_part(entry->text, ' ');
    for (size_t i = 0; i < job->options.count; i++) {
        const char *option = job->options.items[i];
        size_t name_length = strcspn(option, "=");
        if ((*last_word && strstr(option + name_length, last_word)) ||
            memmem(entry->text, strlen(entry->text), option, name_length)) {
            message->origin = COMPILER_ORIGIN_OPTION;
            message->index = i;
        }
    }
}

static bool is_about_a_name(const struct unit *unit, const struct log_entry *entry) {
    return unit->job->names.count && entry->place.path &&
           !strcmp(entry->place.path, "__nv_name_map");
}

static bool is_noise(const struct log_entry *entry) {
    return text_after(entry->text, "Ptx assembly aborted") ||
           (entry->severity == SEVERITY_WARNING && !entry->place.path &&
            strstr(entry->text, "precompiled header"));
}

/* A finding in a function holds for one of its calls, which this names. */
static const char *with_call(const struct unit *unit, const struct ptx_lines *lines,
                             const struct log_entry *entry, struct unit_place place,
                             const char *text) {
    ptx_frames frames = ptx_lines_find(lines, entry->finding->call_line ? entry->finding->call_line
                                                                        : entry->ptx_line);
    if (!frames.count || entry->finding->code == DIAG_NEEDS_TARGET)
        return text;
    struct unit_place call = locate_own(unit, frames.items[frames.count - 1].place);
    if (!call.file || (call.file == place.file && call.line == place.line))
        return text;
    const char *header = text_after(call.file->path, UNIT_HEADER_FOLDER);
    return arena_printf(unit->arena, "%s\nin the call at line %u%s%s", text, call.line,
                        header ? " of " : "", header ? header : "");
}

/* False if the entry is of no concern to the user. */
static bool convert(const struct unit *unit, const struct ptx_lines *lines,
                    const struct log_entry *entry, struct compiler_message *message) {
    if (is_noise(entry))
        return false;
    struct unit_place place = locate_entry(unit, lines, entry);
    bool in_library = !place.file && entry->place.path && !is_about_a_name(unit, entry);
    /* As in nvcc, system headers give no warnings of their own. */
    if (in_library && entry->severity == SEVERITY_WARNING)
        return false;
    if (in_library)
        place = locate_include(unit, entry->place.path);
    *message = message_at(place, entry->severity, compose(unit, entry));
    if (entry->finding) {
        message->code = entry->finding->code;
        message->help = entry->finding->help;
        message->text = with_call(unit, lines, entry, place, message->text);
    } else if (is_about_a_name(unit, entry)) {
        blame_name(unit->job, entry, message);
    } else if (!place.file && !entry->place.path && !entry->from_assembler) {
        blame_option(unit->job, entry, message);
    }
    return true;
}

/* For a failure that the log does not explain in any known form. */
static struct compiler_message last_resort(struct arena *arena, const struct attempt *attempt) {
    const char *text =
        arena_printf(arena, "%s%s%s", attempt->status, *attempt->log ? ": " : "", attempt->log);
    return message_at((struct unit_place){}, SEVERITY_ERROR,
                      text_presentable(arena, text, MOST_TEXT_BYTES));
}

/* A name's first error says it all. */
static const char *identity_of(struct arena *arena, const struct compiler_message *message) {
    if (message->origin == COMPILER_ORIGIN_NAME)
        return arena_printf(arena, "%d %zu", (int)message->severity, message->index);
    return arena_printf(arena, "%d %zu %u %u %s", (int)message->origin, message->index,
                        message->line, message->column, message->text);
}

void messages_from_attempt(const struct unit *unit, const struct survey *survey,
                           const struct attempt *attempt, struct compiler_result *result) {
    struct arena *arena = unit->arena;
    struct ptx_lines *lines = nullptr;
    struct map seen = {.arena = arena};
    size_t counts[] = {[SEVERITY_ERROR] = 0, [SEVERITY_WARNING] = 0};
    VEC_EACH (entry, &attempt->entries) {
        if (entry->from_assembler && !lines)
            lines = ptx_lines_new(arena, attempt->ptx);
        struct compiler_message message;
        if (counts[entry->severity] == MOST_OF_A_SEVERITY || !convert(unit, lines, entry, &message))
            continue;
        if (!map_add(&seen, identity_of(arena, &message)))
            continue;
        if (counts[entry->severity]++ < MOST_WITH_HELP && !entry->finding)
            message.help = help_for(unit, survey, message.text);
        VEC_PUSH(arena, &result->messages, message);
    }
    if (!attempt->ok && !counts[SEVERITY_ERROR])
        VEC_PUSH(arena, &result->messages, last_resort(arena, attempt));
}
