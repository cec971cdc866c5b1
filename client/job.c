#include "client/job.h"

#include "client/budget.h"
#include "client/json_place.h"
#include "client/output.h"
#include "client/request.h"
#include "client/show.h"
#include "core/base/text.h"

static void raise_status(struct job *job, enum status status) {
    job->status = status > job->status ? status : job->status;
}

struct note *job_fail(struct job *job, enum status status, struct location location,
                      const char *code, const char *message) {
    VEC_PUSH(job->arena, &job->notes, (struct note){"error", code, message, "", location});
    raise_status(job, status);
    return &job->notes.items[job->notes.count - 1];
}

static bool is_from_flag(const struct job *job, const char *pointer) {
    VEC_EACH (prefix, &job->flag_pointers) {
        const char *rest = text_after(pointer, *prefix);
        if (rest && (!*rest || *rest == '/'))
            return true;
    }
    return false;
}

struct location job_locate(const struct job *job, const char *pointer, uint32_t line,
                           uint32_t column) {
    if (is_from_flag(job, pointer))
        return (struct location){};
    if (job->language == LANGUAGE_JSON && *pointer)
        return json_locate(job->arena, job->input, pointer, line, column);
    const struct source *source = job->sources ? sources_at(job->sources, pointer) : nullptr;
    if (source && line > source->added_lines)
        return (struct location){source->document, line - source->added_lines, column};
    if (source)
        return (struct location){.document = source->document};
    return (struct location){job->input, line, column};
}

/* The daemon's help speaks of a request's fields, and a user of ptxc has flags and files. */
static const char *reword_help(const struct job *job, const json_t *diagnostic) {
    const char *code = field_text(diagnostic, "code");
    const char *help = field_text(diagnostic, "help");
    if (!strcmp(code, "unauthorized"))
        return "set PTXD_TOKEN to one of the daemon's tokens, or use --token-file";
    if (!strcmp(code, "no-gpu") && job->command->verb == VERB_RUN)
        return "`ptxc info` lists the daemon's GPUs; --device sim needs none";
    if (is_from_flag(job, field_text(diagnostic, "pointer")))
        return text_replace(job->arena, help, "give one for each", "give --arg for each");
    if (job->language == LANGUAGE_JSON)
        return help;
    if (strstr(help, "`headers`") || strstr(help, "`" SOURCE_KEY_PREFIX))
        return strchr(field_text(diagnostic, "message"), '\\')
                   ? "write / between folders, not \\"
                   : "check the name and its case, add its folder with -I, or have the daemon "
                     "mount it";
    return text_replace(job->arena, help, "list each instance in `names`",
                        "give each instance with --name");
}

/* The daemon saw a "?" for each byte of another encoding, and can't know why. */
static bool is_on_foreign_line(struct arena *arena, struct location location) {
    const char *line =
        location.document ? document_line(location.document, location.line) : nullptr;
    return line && !is_utf8(arena, arena_strndup(arena, line, strcspn(line, "\n")));
}

static void note_diagnostic(struct job *job, const json_t *diagnostic, bool is_about_request) {
    struct note note = {field_text(diagnostic, "severity"), field_text(diagnostic, "code"),
                        field_text(diagnostic, "message"), .help = reword_help(job, diagnostic)};
    if (job->sources)
        note.message = sources_rename(job->sources, note.message);
    if (is_about_request)
        note.location =
            job_locate(job, field_text(diagnostic, "pointer"), field_number(diagnostic, "line"),
                       field_number(diagnostic, "column"));
    if (!*note.help && is_on_foreign_line(job->arena, note.location))
        note.help = "this line is not UTF-8; save the file as UTF-8";
    VEC_PUSH(job->arena, &job->notes, note);
}

static void take_answer(struct job *job, struct answer answer) {
    if (answer.fault) {
        job_fail(job, STATUS_SERVICE, (struct location){}, "", answer.fault)->help =
            answer.help ? answer.help : "";
        return;
    }
    job->answer = answer.json;
    bool is_rejection = answer.status == 400 || answer.status == 413 || answer.status == 422;
    bool is_about_request = job->input && (is_rejection || answer.status == 200);
    size_t index;
    json_t *diagnostic;
    json_array_foreach (json_object_get(answer.json, "diagnostics"), index, diagnostic) {
        note_diagnostic(job, diagnostic, is_about_request || *field_text(diagnostic, "pointer"));
        if (answer.status == 400 && is_from_flag(job, field_text(diagnostic, "pointer")))
            raise_status(job, STATUS_USAGE);
    }
    if (answer.status != 200)
        raise_status(job, is_rejection ? STATUS_KERNEL : STATUS_SERVICE);
    if (job->command->json)
        show_json(&job->printed, answer.text);
}

/* Whether the compile stopped for want of a header that has now been added to the request. */
static bool add_missed_header(struct job *job, const json_t *answer) {
    size_t index;
    json_t *diagnostic;
    json_array_foreach (json_object_get(answer, "diagnostics"), index, diagnostic) {
        const char *name = text_past(field_text(diagnostic, "message"), "open source file \"");
        const struct source *source = sources_at(job->sources, field_text(diagnostic, "pointer"));
        if (!name || !source || !source->includes_by_macro)
            continue;
        name = arena_strndup(job->arena, name, strcspn(name, "\""));
        enum lookup lookup = sources_add_missed(job->sources, name);
        if (lookup == LOOKUP_AMBIGUOUS)
            json_object_set_new(diagnostic, "help",
                                json_string("files in two folders include by macro, and each has a "
                                            "header of this name; rename one, or spell it out"));
        if (lookup == LOOKUP_ADDED)
            sources_put(job->sources, job->request);
        return lookup == LOOKUP_ADDED;
    }
    return false;
}

static struct answer ask(struct job *job) {
    const struct command *command = job->command;
    bool only_checks = (command->verb == VERB_CHECK || command->dependencies_only) &&
                       !command_has_budget(command) && !command->resource_usage;
    struct answer answer;
    do
        answer = service_call(job->arena, job->service, only_checks ? "/check" : "/compile",
                              wire_write_request(job->arena, job->request, job->run_args));
    while (job->sources && add_missed_header(job, answer.json));
    return answer;
}

void job_run(struct job *job) {
    const struct command *command = job->command;
    job->printed.arena = job->arena;
    if (command->verb == VERB_INFO) {
        take_answer(job, service_call(job->arena, job->service, "/info", nullptr));
        if (!job->status && !command->json)
            show_info(&job->printed, job->service->url, job->answer);
        return;
    }
    if (!request_build(job))
        return;
    take_answer(job, ask(job));
    budget_check(job);
    if (command->verb == VERB_RUN && !command->json && command->format != FORMAT_SARIF)
        show_run(&job->printed, json_object_get(job->answer, "run"));
    if (!job->status)
        output_write(job);
}
