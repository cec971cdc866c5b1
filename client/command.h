/* What the command line asks for. */
#pragma once

#include <stdint.h>

#include "core/base/vec.h"

enum verb { VERB_COMPILE, VERB_CHECK, VERB_RUN, VERB_INFO };
enum format { FORMAT_TEXT, FORMAT_GITHUB, FORMAT_SARIF };

/* A text that was not given is nullptr, and such a budget or --retry-for is NOT_GIVEN. */
#define NOT_GIVEN UINT32_MAX

struct command {
    enum verb verb;
    string_vec inputs;
    const char *language;

    /* These go into each request. */
    string_vec targets;
    string_vec options;
    string_vec names;
    string_vec emit;
    const char *route;
    uint32_t timeout_ms;
    bool werror;
    bool fresh;

    /* These go into its `run`. */
    const char *device;
    const char *entry;
    const char *grid;
    const char *block;
    string_vec args;
    uint32_t repeat;

    string_vec include_folders;
    string_vec system_folders;
    string_vec pre_includes;
    bool line_info;

    const char *output;
    const char *output_folder;
    bool want_ptx;
    bool want_sass;
    bool dependencies_only;
    bool dependencies;
    bool phony_headers;
    const char *dependency_file;
    const char *dependency_target;

    uint32_t max_registers;
    uint32_t max_shared_bytes;
    bool no_spills;

    enum format format;
    bool json;
    bool resource_usage;

    const char *url;
    const char *token_file;
    const char *ca_file;
    uint32_t retry_seconds;
    uint32_t wait_seconds;
    uint32_t jobs;
};

/* Exits after --help and --version, and after saying what is wrong with the command line. */
struct command command_read(struct arena *arena, char **words);

bool command_has_budget(const struct command *command);
