#include "client/report.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "client/notation.h"
#include "core/base/text.h"

#define CLEAR_LINE "\r\033[K"

enum { PROGRESS_NAME_BYTES = 50 };

struct report report_begin(struct arena *arena, const struct command *command) {
    const char *terminal = getenv("TERM");
    bool on_terminal = isatty(STDERR_FILENO) && terminal && strcmp(terminal, "dumb") != 0;
    return (struct report){command, arena, on_terminal, .said.arena = arena,
                           .sarif_results =
                               command->format == FORMAT_SARIF ? json_array() : nullptr};
}

static void clear_progress(struct report *report) {
    if (report->shows_progress)
        (void)fputs(CLEAR_LINE, stderr);
    report->shows_progress = false;
}

void report_job(struct report *report, const struct job *job) {
    const char *no_colour = getenv("NO_COLOR");
    struct buf text = {.arena = job->arena};
    struct buf annotations = {.arena = job->arena};
    VEC_EACH (note, &job->notes) {
        if (!note->location.document && !map_add(&report->said, note->message))
            continue;
        note_as_text(&text, note, report->on_terminal && !(no_colour && *no_colour));
        if (report->command->format == FORMAT_GITHUB)
            note_as_annotation(&annotations, note);
        if (report->sarif_results)
            json_array_append_new(report->sarif_results, note_as_sarif(job->arena, note));
    }
    clear_progress(report);
    /* In one write, so that the messages of a parallel make do not mix. */
    (void)fputs(buf_text(&text), stderr);
    (void)fwrite(buf_text(&job->printed), 1, job->printed.length, stdout);
    (void)fputs(buf_text(&annotations), stdout);
    (void)fflush(stdout);
    report->status = job->status > report->status ? job->status : report->status;
}

void report_progress(struct report *report, size_t finished, const char *awaited_path) {
    size_t count = report->command->inputs.count;
    if (!report->on_terminal || count < 2)
        return;
    struct buf line = {.arena = report->arena};
    const char *name =
        text_presentable(report->arena, text_last_part(awaited_path, '/'), PROGRESS_NAME_BYTES);
    buf_printf(&line, CLEAR_LINE "[%zu/%zu] ", finished, count);
    put_printable(&line, name, strlen(name));
    (void)fputs(buf_text(&line), stderr);
    report->shows_progress = true;
}

enum status report_end(struct report *report) {
    clear_progress(report);
    if (report->sarif_results) {
        json_t *log = sarif_log(report->sarif_results, report->status <= STATUS_KERNEL);
        json_dumpf(arena_keep_json(report->arena, log), stdout, JSON_INDENT(2));
        putchar('\n');
    }
    if (fflush(stdout) != 0 || ferror(stdout))
        fail_usage("cannot write to standard output");
    return report->status;
}
