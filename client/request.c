/* A flag replaces a JSON file's field, or adds to a list of options, names or outputs. */
#include "client/request.h"

#include <ctype.h>

#include "client/json_place.h"
#include "client/targets.h"
#include "core/base/text.h"
#include "protocol/body.h"

/* nvcc 13's default, and the oldest GPU that it knows. */
#define DEFAULT_TARGET "sm_75"

static const struct {
    const char *endings;
    const char *field;
} LANGUAGES[] = {
    [LANGUAGE_JSON] = {"json", nullptr},
    [LANGUAGE_CUDA] = {"cu cuh cuda", "cuda"},
    [LANGUAGE_PTX] = {"ptx", "ptx"},
    [LANGUAGE_SCRIPT] = {"ptxs script", "script"},
};

enum language language_of(const struct command *command, const char *path) {
    const char *ending = command->language ? command->language : text_last_part(path, '.');
    char lower[sizeof "script" + 1] = "";
    for (size_t i = 0; ending[i] && i < sizeof lower - 1; i++)
        lower[i] = (char)tolower((unsigned char)ending[i]);
    for (size_t i = 0; i < COUNT_OF(LANGUAGES); i++)
        if (text_is_among(lower, strlen(lower), LANGUAGES[i].endings))
            return (enum language)i;
    if (command->language)
        fail_usage("-x takes cu, ptx, ptxs or json, not `%s`", ending);
    fail_usage("`%s` is not a command or a .cu, .ptx, .ptxs or .json file; name a file's language "
               "with -x",
               path);
}

static json_t *text_value(struct job *job, const char *text) {
    return json_string(as_utf8(job->arena, text));
}

/* `pointer` names a field of the request or of its `run`. Takes over `value`. */
static void set_field(struct job *job, const char *pointer, json_t *value) {
    json_t *holder =
        text_after(pointer, "/run/") ? json_object_get(job->request, "run") : job->request;
    json_object_set_new(holder, text_last_part(pointer, '/'), value);
    VEC_PUSH(job->arena, &job->flag_pointers, pointer);
}

static void set_text(struct job *job, const char *pointer, const char *text) {
    if (text)
        set_field(job, pointer, text_value(job, text));
}

static void add_item(struct job *job, const char *key, const char *text) {
    if (!json_object_get(job->request, key))
        set_field(job, arena_printf(job->arena, "/%s", key), json_array());
    json_t *list = json_object_get(job->request, key);
    VEC_PUSH(job->arena, &job->flag_pointers,
             arena_printf(job->arena, "/%s/%zu", key, json_array_size(list)));
    json_array_append_new(list, text_value(job, text));
}

static void add_items(struct job *job, const char *key, const string_vec *texts) {
    VEC_EACH (text, texts)
        add_item(job, key, *text);
}

/* A flag's value that is JSON; null after a failure. */
static json_t *parse_flag(struct job *job, const char *flag, const char *text) {
    json_error_t error;
    json_t *value = json_loads(text, JSON_DECODE_ANY | JSON_REJECT_DUPLICATES, &error);
    if (!value)
        job_fail(job, STATUS_USAGE, (struct location){}, "",
                 arena_printf(job->arena, "%s: `%s` is not JSON: %s", flag, text, error.text));
    return value ? value : json_null();
}

static void set_extents(struct job *job, const char *pointer, const char *flag, const char *text) {
    if (text)
        set_field(job, pointer, parse_flag(job, flag, arena_printf(job->arena, "[%s]", text)));
}

static void add_run(struct job *job) {
    const struct command *command = job->command;
    if (!json_object_get(job->request, "run"))
        set_field(job, "/run", json_pack("{s[]}", "args"));
    set_text(job, "/run/device", command->device);
    set_text(job, "/run/entry", command->entry);
    set_extents(job, "/run/grid", "--grid", command->grid);
    set_extents(job, "/run/block", "--block", command->block);
    if (command->repeat)
        set_field(job, "/run/repeat", json_integer(command->repeat));
    if (!command->args.count)
        return;
    json_t *args = json_array();
    VEC_EACH (arg, &command->args)
        json_array_append_new(args, parse_flag(job, "--arg", *arg));
    set_field(job, "/run/args", args);
}

static void add_target(struct job *job) {
    const struct command *command = job->command;
    if (command->targets.count) {
        json_object_del(job->request, "target");
        add_items(job, "target", &command->targets);
    }
    if (json_object_get(job->request, "target"))
        return;
    const char *own =
        job->language == LANGUAGE_PTX ? target_of_ptx(job->arena, job->input->text) : nullptr;
    json_t *run = json_object_get(job->request, "run");
    bool on_gpu = run && strcmp(field_text(run, "device"), "sim") != 0;
    json_object_set_new(job->request, "target",
                        json_string(on_gpu ? "native"
                                    : own  ? own
                                           : DEFAULT_TARGET));
}

static void apply_flags(struct job *job) {
    const struct command *command = job->command;
    if (command->verb == VERB_RUN)
        add_run(job);
    add_target(job);
    add_items(job, "options", &command->options);
    add_items(job, "names", &command->names);
    add_items(job, "emit", &command->emit);
    if (command->want_ptx || command->want_sass)
        add_item(job, "emit", command->want_ptx ? "ptx" : "sass");
    set_text(job, "/route", command->route);
    if (command->timeout_ms)
        set_field(job, "/timeout_ms", json_integer(command->timeout_ms));
    if (command->werror)
        set_field(job, "/werror", json_true());
    if (command->fresh)
        set_field(job, "/cache", json_false());
}

static json_t *copy_without(json_t *object, const char *unwanted) {
    json_t *copy = json_object();
    const char *key;
    json_t *value;
    json_object_foreach (object, key, value)
        if (strcmp(key, unwanted) != 0)
            json_object_set_new(copy, key, json_deep_copy(value));
    return copy;
}

/* The parser's tree is read-only. A run's arguments may hold millions of numbers, and stay text. */
static json_t *editable_copy(struct job *job, json_t *tree) {
    json_t *request = arena_keep_json(job->arena, copy_without(tree, "run"));
    json_t *run = json_object_get(tree, "run");
    if (!run || job->command->verb != VERB_RUN)
        return request;
    json_object_set_new(request, "run",
                        json_is_object(run) ? copy_without(run, "args") : json_deep_copy(run));
    if (json_is_object(run) && !job->command->args.count)
        job->run_args = json_text_at(job->arena, job->input, "/run/args");
    return request;
}

/* The daemon's own reader, whose messages name the likely slip. nullptr after a failure. */
static json_t *parse_file(struct job *job) {
    const char *text = job->input->text;
    char first = text[strspn(text, " \t\n")];
    struct diags *diags = diags_new(job->arena);
    json_t *tree = first ? body_parse(text, strlen(text), diags) : nullptr;
    VEC_EACH (each, &diags->list) {
        const struct diag *diag = *each;
        job_fail(job, STATUS_KERNEL, (struct location){job->input, diag->line, diag->column},
                 diag_code_name(diag->code), diag->message)
            ->help = diag->help ? diag->help : "";
    }
    if (!job->status && !json_is_object(tree))
        job_fail(job, STATUS_KERNEL, (struct location){.document = job->input}, "bad-request",
                 first ? "a request is one JSON object" : "the file is empty");
    return job->status ? nullptr : editable_copy(job, tree);
}

static json_t *wrap_file(struct job *job) {
    json_t *request = arena_keep_json(job->arena, json_object());
    const char *text = job->input->text;
    if (job->language == LANGUAGE_CUDA) {
        job->sources = sources_gather(job->arena, job->command, job->input);
        sources_put(job->sources, request);
        return request;
    }
    const char *sent = as_utf8(job->arena, text);
    size_t same = 0;
    while (text[same] && text[same] == sent[same])
        same++;
    /* Outside its comments PTX is ASCII, but a script's strings may be printed. */
    if (text[same] && job->language == LANGUAGE_SCRIPT)
        job_fail(job, STATUS_KERNEL, document_locate(job->input, text + same), "syntax",
                 "this is not UTF-8; save the file as UTF-8");
    json_object_set_new(request, LANGUAGES[job->language].field, json_string(sent));
    return request;
}

bool request_build(struct job *job) {
    job->input = document_read(job->arena, job->path);
    if (job->input->fault) {
        job_fail(job, STATUS_USAGE, (struct location){}, "",
                 arena_printf(job->arena, "cannot read %s: %s", job->path, job->input->fault));
        return false;
    }
    job->request = job->language == LANGUAGE_JSON ? parse_file(job) : wrap_file(job);
    if (job->request)
        apply_flags(job);
    return !job->status;
}
