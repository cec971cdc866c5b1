/* The module's directives and its functions. */
#include "core/ptx/parse.h"

#include <ctype.h>
#include <string.h>

#include "core/ptx/parser.h"

static enum ptx_linkage parse_linkage(struct parser *parser) {
    return scan_keyword(parser, ".visible")  ? PTX_VISIBLE
           : scan_keyword(parser, ".extern") ? PTX_EXTERN
           : scan_keyword(parser, ".weak")   ? PTX_WEAK
           : scan_keyword(parser, ".common") ? PTX_COMMON
                                             : PTX_INTERNAL;
}

/* position = file line column */
static void parse_position(struct parser *parser, uint32_t position[static 3]) {
    for (int i = 0; i < 3; i++)
        position[i] = parse_number(parser);
}

/* After ".loc": position ["," "function_name" label ["+" number] "," "inlined_at" position] */
static void parse_loc(struct parser *parser) {
    uint32_t own[3];
    uint32_t call[3];
    parse_position(parser, own);
    struct ptx_loc loc = {own[0], own[1], own[2], nullptr};
    if (scan_char(parser, ',')) {
        scan_past(parser, ',');
        if (!scan_keyword(parser, "inlined_at"))
            scan_fail(parser, "expected `inlined_at`");
        parse_position(parser, call);
        loc.inlined_at = map_get_bytes(&parser->locs, call, sizeof call);
        if (!loc.inlined_at)
            loc.inlined_at = arena_copy(
                parser->arena, &(struct ptx_loc){call[0], call[1], call[2], nullptr}, sizeof loc);
    }
    parser->loc = *map_slot_bytes(&parser->locs, own, sizeof own) =
        arena_copy(parser->arena, &loc, sizeof loc);
}

/* After ".file": number string ["," number "," number] */
static void parse_file(struct parser *parser) {
    struct ptx_file file = {.number = parse_number(parser)};
    file.name = scan_string(parser);
    VEC_PUSH(parser->arena, &parser->module->files, file);
    while (scan_char(parser, ','))
        parse_number(parser);
}

/* What may stand both in a function and between functions; false if none of it comes next. */
static bool parse_common_directive(struct parser *parser) {
    if (scan_keyword(parser, ".loc"))
        parse_loc(parser);
    else if (scan_keyword(parser, ".file"))
        parse_file(parser);
    else if (scan_keyword(parser, ".pragma"))
        parser->pragma = word_text(parser, scan_past(parser, ';'));
    else if (scan_keyword(parser, ".section"))
        scan_past(parser, '}');
    else
        return false;
    return true;
}

static void parse_item(struct parser *parser);

/* After "{": {block | directive | declaration | statement} "}" */
static void parse_block(struct parser *parser) {
    scan_enter(parser);
    names_open_block(parser);
    while (*parser->at && *parser->at != '}') {
        if (*parser->at == '.')
            parse_item(parser);
        else if (scan_char(parser, '{'))
            parse_block(parser);
        else if (!scan_char(parser, ';'))
            parse_statement(parser);
    }
    scan_expect(parser, '}');
    names_close_block(parser);
    parser->nesting--;
}

/* params = ["(" [declaration {"," declaration}] ")"] */
static void parse_params(struct parser *parser, ptx_operand_vec *params) {
    if (!scan_char(parser, '('))
        return;
    while (parse_declaration(parser, PTX_INTERNAL, params) && scan_char(parser, ','))
        continue;
    scan_expect(parser, ')');
}

/* tuning = {"." word [number {"," number}] | ".pragma" strings ";"} */
static void parse_tuning(struct parser *parser, struct ptx_function *function) {
    for (struct word word; (word = scan_dotted(parser)).length;) {
        if (word_is(word, "pragma")) {
            scan_past(parser, ';');
            continue;
        }
        struct ptx_directive directive = {word_text(parser, word), 0, {1, 1, 1}};
        while (directive.count < COUNT_OF(directive.values) &&
               (directive.count ? scan_char(parser, ',') : isdigit((unsigned char)*parser->at)))
            directive.values[directive.count++] = parse_number(parser);
        VEC_PUSH(parser->arena, &function->directives, directive);
    }
}

/* The function of that name, which an earlier declaration may have added. */
static struct ptx_function *declare_function(struct parser *parser, const char *name) {
    struct block *inner = parser->block;
    struct ptx_function *draft = parser->function;
    parser->function = nullptr; /* so that a register of that name is not numbered in the draft */
    struct ptx_operand known = names_find(parser, word_of(name));
    parser->function = draft;
    if (known.kind == PTX_FUNCTION)
        return parser->module->functions.items[known.function->id];
    struct ptx_function *function = ptx_add_function(parser->module, name);
    parser->block = inner->outer;
    names_bind(parser, name, (struct ptx_operand){.kind = PTX_FUNCTION, .function = function});
    parser->block = inner;
    return function;
}

static void adopt(struct parser *parser, const ptx_operand_vec *params,
                  const struct ptx_function *owner) {
    VEC_EACH (param, params) {
        if (param->kind == PTX_VARIABLE)
            parser->module->variables.items[param->variable->id]->owner = owner;
    }
}

/* After ".entry" or ".func": [attribute] params name params tuning (";" | block)
 * Results come before the name, so the head is read into a draft. */
static void parse_function(struct parser *parser, enum ptx_linkage linkage, bool is_entry) {
    struct ptx_function *outer = parser->function;
    struct ptx_function *draft = parser->function = ARENA_NEW(parser->arena, struct ptx_function);
    *draft = (struct ptx_function){
        .place = scan_place(parser), .linkage = linkage, .is_entry = is_entry};
    names_open_block(parser);
    if (scan_keyword(parser, ".attribute")) {
        scan_past(parser, ')');
        scan_expect(parser, ')');
    }
    parse_params(parser, &draft->results);
    draft->name = scan_new_name(parser);
    struct ptx_function *function = declare_function(parser, draft->name);
    draft->id = function->id;
    parse_params(parser, &draft->params);
    if (is_entry && draft->registers.count)
        scan_fail(parser, "an entry's parameters cannot be registers");
    parse_tuning(parser, draft);
    adopt(parser, &draft->results, function);
    adopt(parser, &draft->params, function);
    draft->is_defined = !outer && scan_char(parser, '{');
    if (draft->is_defined && function->is_defined)
        scan_fail(parser, "the function is defined twice");
    if (!function->is_defined)
        *function = *draft;
    if (draft->is_defined) {
        parser->function = function;
        parser->loc = nullptr;
        parser->pragma = nullptr;
        parse_block(parser);
    } else {
        scan_expect(parser, ';');
    }
    names_close_block(parser);
    parser->function = outer;
}

/* After ".alias": name "," name ";" */
static void parse_alias(struct parser *parser) {
    const char *alias = scan_new_name(parser);
    scan_expect(parser, ',');
    struct ptx_operand function = names_find(parser, scan_name(parser));
    if (function.kind == PTX_FUNCTION)
        names_bind(parser, alias, function);
    scan_expect(parser, ';');
}

/* After ".target": name {"," name} */
static void parse_target(struct parser *parser) {
    do {
        struct place place = scan_place(parser);
        const char *name = scan_new_name(parser);
        if (strncmp(name, "sm_", 3) == 0 || strncmp(name, "compute_", 8) == 0) {
            parser->module->target = name;
            parser->module->target_place = place;
        } else {
            VEC_PUSH(parser->arena, &parser->module->target_options, name);
        }
    } while (scan_char(parser, ','));
}

/* After ".version": digits "." digits */
static void parse_version(struct parser *parser) {
    static const char digits[] = "0123456789";
    const char *start = parser->at;
    size_t length = strspn(start, digits);
    if (length && start[length] == '.')
        length += 1 + strspn(start + length + 1, digits);
    else
        scan_fail(parser, "expected a version");
    parser->module->version = arena_strndup(parser->arena, start, length);
    parse_number(parser);
}

/* item = directive | [linkage] (function | declaration) */
static void parse_item(struct parser *parser) {
    if (parse_common_directive(parser))
        return;
    enum ptx_linkage linkage = parse_linkage(parser);
    if (parse_declaration(parser, linkage, nullptr))
        return;
    if (scan_keyword(parser, ".entry"))
        parse_function(parser, linkage, true);
    else if (scan_keyword(parser, ".func"))
        parse_function(parser, linkage, false);
    else if (scan_keyword(parser, ".alias"))
        parse_alias(parser);
    else if (scan_keyword(parser, ".version"))
        parse_version(parser);
    else if (scan_keyword(parser, ".target"))
        parse_target(parser);
    else if (scan_keyword(parser, ".address_size"))
        parser->module->address_bits = parse_number(parser);
    else
        scan_fail(parser, "expected a directive or a declaration");
}

struct ptx_module *ptx_parse(struct arena *arena, const char *text, const struct path *path) {
    struct parser parser = {.arena = arena,
                            .module = ptx_module_new(arena),
                            .path = path,
                            .at = text,
                            .line_start = text,
                            .line = 1,
                            .names.arena = arena,
                            .locs.arena = arena,
                            .scratch.arena = arena};
    names_open_block(&parser);
    scan_blanks(&parser);
    while (*parser.at)
        parse_item(&parser);
    return parser.module;
}
