/* What the parser's files share. The first failure sticks: it moves the scanner to the end of the
 * text, where nothing more is accepted, so no caller has to check for it. */
#pragma once

#include <string.h>

#include "core/base/buf.h"
#include "core/ptx/module.h"

struct word {
    const char *text;
    size_t length; /* 0 if there was none */
};

static inline struct word word_of(const char *text) {
    return (struct word){text, strlen(text)};
}

/* A pair of braces, or the module. */
struct block {
    struct block *outer;
    unsigned depth;
    bool closed;
    size_t first_reference; /* those before it were made outside */
    VEC(struct block_label) labels;
};

struct block_label {
    struct name *name;
    uint32_t index;
};

struct parser {
    struct arena *arena;
    struct ptx_module *module;
    const struct path *path;
    const char *at; /* always at a token or at the end */
    const char *line_start;
    uint32_t line;
    unsigned nesting;
    struct map names;
    struct block *block;
    struct ptx_function *function; /* nullptr between functions */
    size_t references;             /* to labels, so far */
    ptx_operand_vec stack;         /* the operands and members being read */
    struct map locs;               /* file, line and column -> the latest such `.loc` */
    const struct ptx_loc *loc;
    const char *pragma;
    struct buf scratch; /* to put a name together in */
};

/* scan.c */

void scan_blanks(struct parser *parser);
struct place scan_place(const struct parser *parser);
void scan_fail(struct parser *parser, const char *why);

/* Counts a level of nesting, which the caller uncounts; false if that is too deep. */
bool scan_enter(struct parser *parser);

/* Each moves on only if it finds what it looks for. */
bool scan_char(struct parser *parser, char c);
bool scan_keyword(struct parser *parser, const char *keyword); /* "inlined_at", ".reg" */
struct word scan_name(struct parser *parser);
struct word scan_dotted(struct parser *parser); /* without the dot */

/* Each fails if it does not. */
void scan_expect(struct parser *parser, char c);
struct word scan_expect_name(struct parser *parser);
const char *scan_new_name(struct parser *parser);
const char *scan_string(struct parser *parser);

/* Moves past the next `end` that is in no comment or string; returns the text before it. */
struct word scan_past(struct parser *parser, char end);

bool scan_starts_name(const char *text);
bool word_is(struct word word, const char *text);
const char *word_text(const struct parser *parser, struct word word);

/* constant.c */

/* An integer or a float. */
struct ptx_operand parse_constant(struct parser *parser);
uint64_t parse_count(struct parser *parser);

/* A literal or an expression in parentheses, with no operator after it. */
uint32_t parse_number(struct parser *parser);

/* names.c */

void names_open_block(struct parser *parser);
void names_close_block(struct parser *parser);
void names_bind(struct parser *parser, const char *name, struct ptx_operand meaning);

/* Declares `name`, or with a `count` name0, name1, ..., as vectors of `lanes` if that is over 1. */
void names_bind_registers(struct parser *parser, const char *name, uint64_t count,
                          const struct isa_type *type, unsigned lanes);

/* What the name means here: PTX_UNKNOWN for a label or a special register. */
struct ptx_operand names_find(struct parser *parser, struct word word);

/* The same for one that has been read as PTX_UNKNOWN, with its selector. */
struct ptx_operand names_find_special(struct parser *parser, struct ptx_operand unknown);

struct ptx_label *names_add_label(struct parser *parser, struct word word);

/* Makes a PTX_UNKNOWN operand a label once a block around it turns out to have that one. */
void names_await_label(struct parser *parser, struct ptx_operand *operand);

/* declaration.c */

/* Reads one if a state space comes next, and lists what it declares in `params` unless that is
 * nullptr. */
bool parse_declaration(struct parser *parser, enum ptx_linkage linkage, ptx_operand_vec *params);

/* instruction.c */

/* A name with its selector and offset, or a constant. An element, `a[1]`, is its address. */
struct ptx_operand parse_plain(struct parser *parser);

/* A label, or an instruction. */
void parse_statement(struct parser *parser);
