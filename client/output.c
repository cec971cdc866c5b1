#include "client/output.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "client/replace.h"
#include "core/base/text.h"
#include "protocol/json_bytes.h"

typedef VEC(struct file) file_vec;

static const char *output_kind(const struct command *command) {
    return command->want_ptx ? "ptx" : command->want_sass ? "sass" : "cubin";
}

/* Where the last ending of the file's name starts, or else where the name ends. */
static const char *ending_of(const char *path) {
    const char *dot = strrchr(text_last_part(path, '/'), '.');
    return dot ? dot : path + strlen(path);
}

static const char *with_ending(struct arena *arena, const char *path, const char *ending) {
    return arena_printf(arena, "%.*s.%s", (int)(ending_of(path) - path), path, ending);
}

static const char *default_path(struct arena *arena, const struct command *command,
                                const char *input) {
    const char *folder = command->output_folder;
    const char *name = with_ending(arena, strcmp(input, "-") ? text_last_part(input, '/') : "stdin",
                                   output_kind(command));
    return folder ? arena_printf(arena, "%s/%s", folder, name) : name;
}

const char *output_path(struct arena *arena, const struct command *command, const char *input) {
    if (command->verb == VERB_CHECK || command->dependencies_only)
        return nullptr;
    if (command->output || command->verb != VERB_COMPILE)
        return command->output;
    return default_path(arena, command, input);
}

/* Such as "-", /dev/null or /dev/stdout, which must be written to and not replaced. */
static bool is_stream(const char *path) {
    struct stat file;
    return !strcmp(path, "-") || text_after(path, "/dev/std") || text_after(path, "/dev/fd/") ||
           (stat(path, &file) == 0 && !S_ISREG(file.st_mode));
}

static void add_output(struct job *job, file_vec *files, const json_t *cubin, const char *path) {
    const struct command *command = job->command;
    struct file file = {.path = path};
    if (command->want_ptx || command->want_sass) {
        file.bytes = field_text(cubin, output_kind(command));
        file.size = strlen(file.bytes);
    } else if (json_object_get(cubin, "data")) {
        file.bytes = json_read_base64(diags_new(job->arena), json_object_get(cubin, "data"),
                                      nullptr, &file.size);
    }
    if (file.size)
        VEC_PUSH(job->arena, files, file);
    else
        job_fail(job, STATUS_SERVICE, (struct location){}, "",
                 arena_printf(job->arena, "the daemon's answer has no %s", output_kind(command)));
}

/* With several targets, kernel.cubin becomes kernel.sm_80.cubin and so on. */
static void add_outputs(struct job *job, file_vec *files, const char *path) {
    json_t *cubins = json_object_get(job->answer, "cubins");
    if (json_array_size(cubins) <= 1) {
        add_output(job, files, json_array_get(cubins, 0), path);
        return;
    }
    if (!strcmp(path, "-"))
        job_fail(job, STATUS_USAGE, (struct location){}, "", "-o - takes one target");
    size_t index;
    json_t *cubin;
    json_array_foreach (cubins, index, cubin) {
        const char *target = text_last_part(field_text(cubin, "target"), '/');
        const char *ending = arena_printf(job->arena, "%s%s", target, ending_of(path));
        add_output(job, files, cubin,
                   is_stream(path) ? path : with_ending(job->arena, path, ending));
    }
}

/* In the spelling that make and ninja both read. */
static void put_path(struct buf *rule, const char *path) {
    for (const char *c = path; *c; c++) {
        if (strchr(" \t#:$", *c))
            buf_putc(rule, *c == '$' ? '$' : '\\');
        buf_putc(rule, *c);
    }
}

static struct file make_rule(const struct job *job, const file_vec *outputs, const char *path) {
    const struct command *command = job->command;
    struct buf rule = {.arena = job->arena};
    if (command->dependency_target)
        buf_puts(&rule, command->dependency_target);
    else if (!outputs->count)
        put_path(&rule, default_path(job->arena, command, job->path));
    for (size_t i = 0; !command->dependency_target && i < outputs->count; i++) {
        buf_puts(&rule, i ? " " : "");
        put_path(&rule, outputs->items[i].path);
    }
    buf_puts(&rule, ": ");
    put_path(&rule, strcmp(job->path, "-") ? job->path : "");
    size_t file_count = job->sources ? job->sources->files.count : 1;
    for (size_t i = 1; i < file_count; i++) {
        buf_puts(&rule, " \\\n  ");
        put_path(&rule, job->sources->files.items[i]->document->path);
    }
    buf_putc(&rule, '\n');
    for (size_t i = 1; command->phony_headers && i < file_count; i++) {
        put_path(&rule, job->sources->files.items[i]->document->path);
        buf_puts(&rule, ":\n");
    }
    return (struct file){path, rule.bytes, .size = rule.length};
}

/* nullptr if the command asks for no rule. */
static const char *rule_path(const struct job *job, const char *output) {
    const struct command *command = job->command;
    if (!command->dependencies && !command->dependencies_only)
        return nullptr;
    if (command->dependency_file)
        return command->dependency_file;
    if (command->dependencies_only)
        return command->output ? command->output : "-";
    bool is_named = output && !is_stream(output);
    return with_ending(job->arena, is_named ? output : default_path(job->arena, command, job->path),
                       "d");
}

static bool is_an_input(const struct job *job, const char *path) {
    struct identity file;
    return identify_file(path, &file) &&
           (map_get_bytes(job->inputs, &file, sizeof file) ||
            (job->sources && map_get_bytes(&job->sources->by_identity, &file, sizeof file)));
}

static void fail_to_write(struct job *job, const char *path, const char *why) {
    job_fail(job, STATUS_USAGE, (struct location){}, "",
             arena_printf(job->arena, "cannot write %s: %s", path, why));
}

/* Writes to each stream, and returns the other files. */
static file_vec write_streams(struct job *job, const file_vec *files) {
    file_vec others = {};
    for (size_t i = 0; i < files->count && !job->status; i++) {
        const struct file *file = &files->items[i];
        if (!strcmp(file->path, "-"))
            buf_append(&job->printed, file->bytes, file->size);
        else if (is_an_input(job, file->path))
            fail_to_write(job, file->path, "it is an input; name another file with -o");
        else if (!is_stream(file->path))
            VEC_PUSH(job->arena, &others, *file);
        else if (!file_write(file, file->path, "ae"))
            fail_to_write(job, file->path, strerror(errno));
    }
    return others;
}

void output_write(struct job *job) {
    const struct command *command = job->command;
    file_vec files = {};
    const char *output = output_path(job->arena, command, job->path);
    if (output)
        add_outputs(job, &files, output);
    bool has_other_names = command->output && files.count > 1;
    /* Last, to be renamed first: a new output must never stand beside an old rule. */
    const char *rule = rule_path(job, output);
    if (rule)
        VEC_PUSH(job->arena, &files, make_rule(job, &files, rule));
    files = write_streams(job, &files);
    if (job->status || !files.count)
        return;
    if (command->output_folder)
        mkdir(command->output_folder, ACCESSPERMS);
    const struct file *failed = replace_files(job->arena, files.items, files.count);
    if (failed)
        fail_to_write(job, failed->path, strerror(errno));
    /* What an earlier run left under that name would pass for this one's output. */
    else if (has_other_names && !is_stream(output) && !is_an_input(job, output))
        unlink(output);
}
