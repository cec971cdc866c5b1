/* Each row of FLAGS is a flag and a line of --help. As in nvcc, a flag takes one dash or two, and
 * its value follows "=" or is the next word. What is not here goes to the daemon as an option. */
#include "client/command.h"

#include <ctype.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>

#include "client/status.h"
#include "client/targets.h"
#include "core/base/buf.h"
#include "core/base/suggest.h"
#include "core/base/text.h"
#include "protocol/options.h"
#include "protocol/version.h"

/* The command, and the flags that mean something only once all of them are known. */
struct draft {
    struct command command;
    struct target_flags targets;
    const char *format;
    bool help;
    bool version;
};

enum kind {
    HEADING,
    SWITCH,
    TEXT,
    NUMBER,
    ITEM,  /* adds to a list */
    ITEMS, /* the same, separated by commas */
    MACROS,
    IGNORED,
    REFUSED,
};

#define SETS(member) .offset = offsetof(struct draft, member)

static const char NO_HOST_CODE[] = "ptxc makes cubins and PTX; use nvcc for host code and linking";

static const struct flag {
    const char *names; /* without their first dash, and separated by spaces */
    const char *operand;
    enum kind kind;
    size_t offset;
    const char *help; /* nullptr leaves it out of --help */
} FLAGS[] = {
    {"What to compile", .kind = HEADING},
    {"arch -gpu-architecture -target", "GPU", ITEMS, SETS(targets.arch),
     "sm_90a and so on, or native (default: the file's, or sm_75)"},
    {"gencode -generate-code", "SPEC", ITEM, SETS(targets.gencode),
     "arch=compute_90,code=sm_90; adds a target"},
    {"code -gpu-code", "GPU", ITEMS, SETS(targets.code), nullptr},
    {"I -include-path", "DIR", ITEMS, SETS(command.include_folders), "look for headers here"},
    {"isystem -system-include", "DIR", ITEMS, SETS(command.system_folders), "and then here"},
    {"include -pre-include", "FILE", ITEMS, SETS(command.pre_includes), "include this first"},
    {"D -define-macro", "NAME[=VALUE]", MACROS, SETS(command.options), "define a macro"},
    {"U -undefine-macro", "NAME", MACROS, SETS(command.options), "undefine one"},
    {"-name", "EXPR", ITEM, SETS(command.names), "instantiate a template: 'add<float, 4>'"},
    {"x", "LANGUAGE", TEXT, SETS(command.language), "cu, ptx, ptxs or json, whatever the name"},
    {"-route", "ROUTE", TEXT, SETS(command.route), "nvrtc or direct, for a kernel or a script"},
    {"-timeout-ms", "MS", NUMBER, SETS(command.timeout_ms), "the compile's deadline"},
    {"-no-cache", nullptr, SWITCH, SETS(command.fresh), "compile afresh"},

    {"What to write", .kind = HEADING},
    {"o -output-file", "FILE", TEXT, SETS(command.output), "the output; - is standard output"},
    {"odir -output-directory", "DIR", TEXT, SETS(command.output_folder),
     "the outputs' folder, made if need be"},
    {"cubin", nullptr, IGNORED, .help = "write the cubin (the default)"},
    {"ptx", nullptr, SWITCH, SETS(command.want_ptx), "write PTX instead"},
    {"sass", nullptr, SWITCH, SETS(command.want_sass), "write the cubin's disassembly instead"},
    {"MD MMD -generate-dependencies-with-compile", nullptr, SWITCH, SETS(command.dependencies),
     "also write a make rule that lists the local headers"},
    {"M MM -generate-dependencies", nullptr, SWITCH, SETS(command.dependencies_only),
     "check, and write only that rule"},
    {"MF -dependency-output", "FILE", TEXT, SETS(command.dependency_file), "where the rule goes"},
    {"MT -dependency-target-name", "NAME", TEXT, SETS(command.dependency_target), "its target"},
    {"MP -generate-dependency-targets", nullptr, SWITCH, SETS(command.phony_headers),
     "add an empty rule for each header"},

    {"What fails a build", .kind = HEADING},
    {"-max-registers", "N", NUMBER, SETS(command.max_registers), "a kernel that uses more"},
    {"-max-shared-bytes", "N", NUMBER, SETS(command.max_shared_bytes), "a kernel that uses more"},
    {"-no-spills", nullptr, SWITCH, SETS(command.no_spills), "a kernel that spills registers"},
    {"-werror", nullptr, SWITCH, SETS(command.werror), "any warning"},

    {"What to print", .kind = HEADING},
    {"-format", "FORMAT", TEXT, SETS(format), "also print diagnostics as github or sarif"},
    {"-resource-usage res-usage", nullptr, SWITCH, SETS(command.resource_usage),
     "each kernel's registers and memory"},
    {"-json", nullptr, SWITCH, SETS(command.json), "the daemon's answers, one a line"},
    {"-emit", "OUTPUTS", ITEMS, SETS(command.emit), "add to those: regions, kernel, script, ..."},

    {"For run; each replaces a field of a JSON file's `run`", .kind = HEADING},
    {"-device", "DEVICE", TEXT, SETS(command.device), "gpu (the default) or sim"},
    {"-entry", "NAME", TEXT, SETS(command.entry), "the kernel, if there are several"},
    {"-grid", "X[,Y[,Z]]", TEXT, SETS(command.grid), "blocks"},
    {"-block", "X[,Y[,Z]]", TEXT, SETS(command.block), "threads in each"},
    {"-arg", "JSON", ITEM, SETS(command.args), "the next argument: 3, '{\"fill\": \"iota\"}'"},
    {"-repeat", "N", NUMBER, SETS(command.repeat), "time this many more launches"},

    {"The daemon", .kind = HEADING},
    {"-url", "URL", TEXT, SETS(command.url), "default: $PTXD_URL, or http://127.0.0.1:8080"},
    {"-token-file", "FILE", TEXT, SETS(command.token_file), "holds a token (default: $PTXD_TOKEN)"},
    {"-cacert", "FILE", TEXT, SETS(command.ca_file), "trust these for https (or $PTXD_CACERT)"},
    {"-retry-for", "SECONDS", NUMBER, SETS(command.retry_seconds),
     "while it is busy (default: 60), or still to start"},
    {"-wait", "SECONDS", NUMBER, SETS(command.wait_seconds), "for each answer (default: 900)"},
    {"j -jobs", "N", NUMBER, SETS(command.jobs), "files at a time (default: 16)"},
    {"-help h", nullptr, SWITCH, SETS(help), nullptr},
    {"-version V", nullptr, SWITCH, SETS(version), nullptr},

    /* These concern nvcc's host compiler and linker. */
    {"ccbin -compiler-bindir L -library-path l -library Xlinker -linker-options cudart t -threads",
     "VALUE", .kind = IGNORED},
    {"forward-unknown-to-host-compiler allow-unsupported-compiler rdc=false", .kind = IGNORED},
    {"c -compile dc dw dlink fatbin lib shared E -preprocess", .kind = REFUSED},
};

static const char *const VERBS[] = {"compile", "check", "run", "info"};
static const char *const FORMATS[] = {"text", "github", "sarif"};

[[noreturn]] static void print_help() {
    puts("Usage: ptxc [compile|check|run] [OPTION]... FILE...\n"
         "       ptxc info\n"
         "Has a ptxd daemon compile, check or run .cu, .ptx, .ptxs and .json files.\n"
         "Try: ptxc -arch=sm_90 -Iinclude kernel.cu -o kernel.cubin");
    for (const struct flag *row = FLAGS; row < FLAGS + COUNT_OF(FLAGS); row++) {
        if (row->kind == HEADING)
            printf("\n%s:\n", row->names);
        if (!row->help)
            continue;
        int length = (int)strcspn(row->names, " ");
        printf("  -%.*s %-*s%s\n", length, row->names, 22 - length,
               row->operand ? row->operand : "", row->help);
    }
    puts("\nnvcc's other options for device code (-std, --use_fast_math, -lineinfo, -Xptxas, ...)\n"
         "go to the daemon. Exit status: 1 if a kernel is at fault, 2 if the command line or a\n"
         "local file is, 3 if the service is. See also: man ptxc");
    exit(STATUS_OK);
}

static bool is_named(const struct flag *row, const char *name, size_t length) {
    char dashed[64];
    int size = snprintf(dashed, sizeof dashed, "-%.*s", (int)length, name);
    return row->kind != HEADING && (size_t)size < sizeof dashed &&
           (text_is_among(name, length, row->names) ||
            text_is_among(dashed, (size_t)size, row->names));
}

/* The row for `word`, or nullptr. Sets *value if the word holds one too. */
static const struct flag *find_flag(const char *word, const char **value) {
    const char *name = word + 1 + (word[1] == '-');
    size_t length = strcspn(name, "=");
    for (const struct flag *row = FLAGS; row < FLAGS + COUNT_OF(FLAGS); row++) {
        if (is_named(row, name, strlen(name)))
            return row;
        if (is_named(row, name, length)) {
            *value = name + length + 1;
            return row;
        }
    }
    /* -Iinclude and -j4, but not -lineinfo. */
    bool attached = word[1] && (strchr("IDUL", word[1]) ||
                                (word[1] == 'l' && options_form(word) == OPTION_UNKNOWN) ||
                                (strchr("jt", word[1]) && isdigit((unsigned char)word[2])));
    for (const struct flag *row = FLAGS; attached && row < FLAGS + COUNT_OF(FLAGS); row++) {
        if (is_named(row, name, 1)) {
            *value = name + 1;
            return row;
        }
    }
    return nullptr;
}

/* Splits at commas as nvcc does, but for those after a backslash, or in quotes or parentheses. */
static void add_items(struct arena *arena, string_vec *list, const char *prefix, const char *text) {
    do {
        struct buf item = {.arena = arena};
        buf_puts(&item, prefix);
        bool quoted = false;
        for (int depth = 0; *text && (*text != ',' || quoted || depth > 0); text++) {
            text += text[0] == '\\' && text[1] == ',';
            quoted ^= *text == '"';
            depth += quoted ? 0 : (*text == '(') - (*text == ')');
            buf_putc(&item, *text);
        }
        VEC_PUSH(arena, list, buf_text(&item));
    } while (*text && *++text);
}

static uint32_t parse_number(const char *flag, const char *text) {
    char *end;
    unsigned long long number = strtoull(text, &end, 10);
    if (!isdigit((unsigned char)*text) || *end || number > INT32_MAX)
        fail_usage("%s takes a whole number, not `%s`", flag, text);
    return (uint32_t)number;
}

static void assign(struct arena *arena, struct draft *draft, const struct flag *row,
                   const char *flag, const char *value) {
    void *field = (char *)draft + row->offset;
    switch (row->kind) {
    case SWITCH: *(bool *)field = true; break;
    case TEXT: *(const char **)field = value; break;
    case NUMBER: *(uint32_t *)field = parse_number(flag, value); break;
    case ITEM: VEC_PUSH(arena, (string_vec *)field, value); break;
    case ITEMS: add_items(arena, field, "", value); break;
    case MACROS: add_items(arena, field, row->names[0] == 'D' ? "-D" : "-U", value); break;
    case REFUSED: fail_usage("%s: %s", flag, NO_HOST_CODE);
    case HEADING:
    case IGNORED: break;
    }
}

static void refuse_near_miss(struct arena *arena, const char *flag) {
    struct suggestion suggestion = {.wanted = flag};
    for (const struct flag *row = FLAGS; row < FLAGS + COUNT_OF(FLAGS); row++)
        if (row->help && strcspn(row->names, " ") > 2)
            suggestion_offer(&suggestion, arena_printf(arena, "-%.*s",
                                                       (int)strcspn(row->names, " "), row->names));
    if (suggestion.best)
        fail_usage("unknown option `%s`; did you mean %s?", flag, suggestion.best);
}

/* An option for the daemon's compiler. Two of them concern ptxc too. */
static void pass_on(struct arena *arena, struct command *command, const char *option) {
    VEC_PUSH(arena, &command->options, option);
    const char *name = option + strspn(option, "-");
    command->line_info |=
        text_is_among(name, strlen(name), "lineinfo generate-line-info G device-debug");
    command->resource_usage |=
        text_is_among(name, strcspn(name, "="), "Xptxas ptxas-options") && strstr(name, "-v");
}

/* Returns how many words the flag took. */
static int read_flag(struct arena *arena, struct draft *draft, char **words) {
    const char *flag = arena_strndup(arena, words[0], strcspn(words[0], "="));
    const char *value = nullptr;
    const struct flag *row = find_flag(words[0], &value);
    enum option_form form = options_form(words[0]);
    bool takes_next = row ? row->operand && !value : form == OPTION_WANTS_VALUE;
    value = takes_next ? words[1] : value;
    if ((takes_next && !value) || (row && row->operand && !*value))
        fail_usage("%s needs a value", flag);
    if (row && !row->operand && value)
        fail_usage("%s takes no value", flag);
    if (!row && form == OPTION_UNKNOWN && !strcmp(flag, "--token"))
        fail_usage("other users can read a command line; set PTXD_TOKEN, or use --token-file");
    if (!row && form == OPTION_UNKNOWN)
        refuse_near_miss(arena, flag);
    if (row)
        assign(arena, draft, row, flag, value ? value : "");
    else
        pass_on(arena, &draft->command,
                takes_next ? arena_printf(arena, "%s=%s", flag, value) : words[0]);
    return 1 + takes_next;
}

static size_t index_of(const char *word, const char *const *choices, size_t count) {
    size_t index = 0;
    while (index < count && strcmp(word, choices[index]) != 0)
        index++;
    return index;
}

static void check_combinations(const struct command *command) {
    bool prints_output =
        (command->output && !strcmp(command->output, "-")) ||
        (command->dependencies_only && !command->output && !command->dependency_file);
    if ((command->verb == VERB_INFO) != !command->inputs.count)
        fail_usage(command->inputs.count ? "info takes no file" : "no input file; see --help");
    if (command->inputs.count > 1 && (command->output || command->dependency_file))
        fail_usage("-o and -MF name one file, but there are %zu inputs; use -odir",
                   command->inputs.count);
    if (command->want_ptx && command->want_sass)
        fail_usage("-ptx and -sass each choose the output; give one of them");
    if (command->json + prints_output + (command->format == FORMAT_SARIF) > 1)
        fail_usage("only one of --json, --format sarif, -M and -o - can have standard output");
    if (!command->jobs || !command->wait_seconds)
        fail_usage("-j and --wait take a number from 1");
}

struct command command_read(struct arena *arena, char **words) {
    struct draft draft = {.format = FORMATS[FORMAT_TEXT],
                          .command = {.max_registers = NOT_GIVEN,
                                      .max_shared_bytes = NOT_GIVEN,
                                      .retry_seconds = NOT_GIVEN,
                                      .wait_seconds = 900,
                                      .jobs = 16}};
    struct command *command = &draft.command;
    for (bool has_verb = false; *words;) {
        size_t verb = index_of(*words, VERBS, COUNT_OF(VERBS));
        if (words[0][0] == '-' && words[0][1]) {
            words += read_flag(arena, &draft, words);
            continue;
        }
        if (text_after(*words, "\u2013") || text_after(*words, "\u2014"))
            fail_usage("`%s` starts with a typographic dash; type a plain -", *words);
        if (!has_verb && verb < COUNT_OF(VERBS))
            command->verb = (enum verb)verb;
        else
            VEC_PUSH(arena, &command->inputs, *words);
        has_verb = true;
        words++;
    }
    if (draft.help)
        print_help();
    if (draft.version) {
        puts("ptxc " PTXD_VERSION);
        exit(STATUS_OK);
    }
    size_t format = index_of(draft.format, FORMATS, COUNT_OF(FORMATS));
    if (format == COUNT_OF(FORMATS))
        fail_usage("--format takes text, github or sarif, not `%s`", draft.format);
    command->format = (enum format)format;
    command->targets = targets_from_flags(arena, &draft.targets);
    check_combinations(command);
    return *command;
}

bool command_has_budget(const struct command *command) {
    return command->no_spills || command->max_registers != NOT_GIVEN ||
           command->max_shared_bytes != NOT_GIVEN;
}
