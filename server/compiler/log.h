/* NVRTC's log as entries. It mixes the formats of the front end, the optimiser and ptxas. */
#pragma once

#include "core/findings/findings.h"

/* As the log has it: lines and bytes count from 1, and 0 or nullptr is unknown. */
struct log_place {
    const char *path;
    uint32_t line;
    uint32_t byte;
};

/* One step of the way to a message, such as a template's instantiation. */
struct log_step {
    const char *what;
    struct log_place from;
};

struct log_entry {
    enum severity severity;
    const char *text;
    struct log_place place;
    bool from_assembler;
    uint32_t ptx_line;
    const char *excerpt;           /* the line of source that the log quotes, or nullptr */
    string_vec details;            /* candidates, argument types and notes */
    VEC(struct log_step) trail;    /* the innermost first */
    const struct finding *finding; /* if it is the address checker's, and not the log's */
};

typedef VEC(struct log_entry) log_entries;

/* The errors and warnings. A place with a line but no path is in the main source, or at its end. */
log_entries log_parse(struct arena *arena, const char *log);

/* Of the log of a compile that failed. */
bool log_ran_out_of_memory(const char *log);
