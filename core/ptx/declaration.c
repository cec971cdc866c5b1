/* Declarations of registers, parameters and variables, with their initial values. */
#include "core/isa/notation.h"

#include "core/number/real.h"
#include "core/ptx/parser.h"
#include <stdckdint.h>

/* Unlike a register, each variable of `v<N>` takes memory whether or not it is used. */
enum { MOST_FAMILY_VARIABLES = 4096, MOST_FAMILY_STEM_BYTES = 256 };

struct declaration {
    struct ptx_variable common; /* to all its names; ISA_SPACE_NONE for registers */
    unsigned lanes;
};

static const struct isa_type *find_type(const struct parser *parser, struct word word) {
    const struct isa_type_info *info = isa_find_type(word_text(parser, word));
    return info ? &info->type : nullptr;
}

/* After ".ptr": [space] [".align" number] */
static const struct ptx_buffer *parse_pointee(struct parser *parser) {
    bool is_global = scan_keyword(parser, ".global");
    (void)(scan_keyword(parser, ".shared") || scan_keyword(parser, ".const") ||
           scan_keyword(parser, ".local"));
    struct ptx_buffer buffer = {.align = scan_keyword(parser, ".align") ? parse_number(parser) : 4};
    return is_global ? arena_copy(parser->arena, &buffer, sizeof buffer) : nullptr;
}

/* After ".attribute": "(" {".managed" | ".unified" "(" numbers ")" | ","} ")" */
static void parse_attributes(struct parser *parser, struct ptx_variable *variable) {
    scan_expect(parser, '(');
    do {
        variable->is_managed |= word_is(scan_dotted(parser), "managed");
        if (scan_char(parser, '('))
            scan_past(parser, ')');
    } while (scan_char(parser, ','));
    scan_expect(parser, ')');
}

static void parse_qualifiers(struct parser *parser, struct declaration *declaration) {
    struct ptx_variable *common = &declaration->common;
    for (struct word word; (word = scan_dotted(parser)).length;) {
        if (word_is(word, "align"))
            common->align = parse_number(parser);
        else if (word_is(word, "v2") || word_is(word, "v4") || word_is(word, "v8"))
            declaration->lanes = (unsigned)(word.text[1] - '0');
        else if (word_is(word, "ptr"))
            common->pointee = parse_pointee(parser);
        else if (word_is(word, "attribute"))
            parse_attributes(parser, common);
        else if (!(common->type = find_type(parser, word)))
            break;
    }
    if (!common->type)
        scan_fail(parser, "expected a type");
}

/* A decimal literal is a float64 until it meets its type. */
static uint64_t bits_as(struct ptx_operand constant, const struct isa_type *type) {
    uint64_t bits = (uint64_t)constant.value;
    if (constant.kind == PTX_FLOAT64 && type->bits == 32)
        return single_bits((float)double_of(bits));
    if (constant.kind == PTX_FLOAT32 && type->class == ISA_FLOAT && type->bits == 64)
        return double_bits(single_of(bits));
    return bits;
}

/* value = scalar | mask "(" scalar ")", where the mask picks one byte */
static void parse_value(struct parser *parser, struct ptx_variable *variable, struct buf *bytes) {
    struct ptx_relocation value = {bytes->length, variable->type->bits / 8, 0, parse_plain(parser)};
    if (value.address.kind == PTX_INTEGER && value.address.value && scan_char(parser, '(')) {
        value.first_byte = (unsigned)__builtin_ctzll((uint64_t)value.address.value) / 8;
        value.address = parse_plain(parser);
        scan_expect(parser, ')');
    }
    uint64_t bits = 0;
    if (value.address.kind == PTX_VARIABLE || value.address.kind == PTX_FUNCTION)
        VEC_PUSH(parser->arena, &variable->relocations, value);
    else if (value.address.kind >= PTX_INTEGER && value.address.kind <= PTX_FLOAT64)
        bits = bits_as(value.address, variable->type) >> value.first_byte * 8;
    else
        scan_fail(parser, "expected a constant or an address");
    for (unsigned i = 0; i < value.bytes; i++, bits >>= 8)
        buf_putc(bytes, (char)bits);
}

/* item = value | "{" [item {"," item}] "}". Returns how many items the braces hold.
 * Unlike C, ptxas leaves no gap after a short row. */
static uint64_t parse_item(struct parser *parser, struct ptx_variable *variable,
                           struct buf *bytes) {
    if (!scan_char(parser, '{')) {
        parse_value(parser, variable, bytes);
        return 1;
    }
    uint64_t count = 0;
    scan_enter(parser);
    for (; *parser->at != '}' && (!count || scan_char(parser, ',')); count++)
        parse_item(parser, variable, bytes);
    scan_expect(parser, '}');
    parser->nesting--;
    return count;
}

static void parse_initial_value(struct parser *parser, struct ptx_variable *variable,
                                uint64_t row_bytes) {
    if (variable->type->class >= ISA_TEXTURE) { /* a sampler's or a texture's settings */
        scan_past(parser, '}');
        return;
    }
    struct buf bytes = {.arena = parser->arena};
    uint64_t rows = parse_item(parser, variable, &bytes);
    if (!variable->bytes)
        variable->bytes = rows * row_bytes;
    variable->initial = (const unsigned char *)bytes.bytes;
    variable->initial_bytes = bytes.length;
    if (variable->initial_bytes > variable->bytes)
        scan_fail(parser, "the initial value is larger than the variable");
}

/* extents = {"[" [count] "]"}. Returns the bytes of the extents that are given. */
static uint64_t parse_extents(struct parser *parser, struct ptx_variable *variable,
                              unsigned lanes) {
    uint64_t bytes = (uint64_t)(variable->type->bits / 8) * lanes;
    bool is_sized = true;
    variable->is_array = lanes > 1 || *parser->at == '[';
    while (scan_char(parser, '[')) {
        if (*parser->at == ']')
            is_sized = false;
        else if (ckd_mul(&bytes, bytes, parse_count(parser)))
            scan_fail(parser, "the array is too large");
        scan_expect(parser, ']');
    }
    variable->bytes = is_sized ? bytes : 0;
    return bytes;
}

/* A definition takes the place of an earlier `.extern`, to which initial values may point. */
static struct ptx_variable *add_variable(struct parser *parser, struct ptx_variable variable) {
    struct ptx_operand earlier = names_find(parser, word_of(variable.name));
    if (parser->function || earlier.kind != PTX_VARIABLE)
        return ptx_add_variable(parser->module, variable);
    variable.id = earlier.variable->id;
    struct ptx_variable *kept = parser->module->variables.items[variable.id];
    if (kept->linkage != PTX_EXTERN)
        return arena_copy(parser->arena, &variable, sizeof variable);
    *kept = variable;
    return kept;
}

static void parse_variable(struct parser *parser, struct declaration declaration,
                           ptx_operand_vec *params) {
    if (!declaration.common.align)
        declaration.common.align = (declaration.common.type->bits + 7) / 8 * declaration.lanes;
    struct ptx_variable *variable = add_variable(parser, declaration.common);
    struct ptx_operand meaning = {.kind = PTX_VARIABLE, .variable = variable};
    if (parser->function || variable == parser->module->variables.items[variable->id])
        names_bind(parser, variable->name, meaning);
    if (params)
        VEC_PUSH(parser->arena, params, meaning);
    else if (parser->function)
        VEC_PUSH(parser->arena, &parser->function->variables, variable);
    uint64_t row_bytes = parse_extents(parser, variable, declaration.lanes);
    if (scan_char(parser, '='))
        parse_initial_value(parser, variable, row_bytes);
}

static void add_variable_family(struct parser *parser, struct declaration declaration,
                                uint64_t count, ptx_operand_vec *params) {
    const char *stem = declaration.common.name;
    if (parser->module->variables.count + count > MOST_FAMILY_VARIABLES ||
        strlen(stem) > MOST_FAMILY_STEM_BYTES)
        scan_fail(parser, "the family of variables is too large");
    for (unsigned i = 0; i < count && !parser->module->unread; i++) {
        declaration.common.name = arena_printf(parser->arena, "%s%u", stem, i);
        parse_variable(parser, declaration, params);
    }
}

/* declarator = name ("<" number ">" | extents ["=" item]) */
static void parse_declarator(struct parser *parser, struct declaration declaration,
                             ptx_operand_vec *params) {
    struct ptx_variable *common = &declaration.common;
    common->place = scan_place(parser);
    common->name = scan_new_name(parser);
    uint64_t count = 0;
    if (scan_char(parser, '<')) {
        count = parse_number(parser);
        scan_expect(parser, '>');
    }
    if (common->space == ISA_SPACE_NONE) {
        names_bind_registers(parser, common->name, count, common->type, declaration.lanes);
        if (params)
            VEC_PUSH(parser->arena, params, names_find(parser, word_of(common->name)));
    } else if (count) {
        add_variable_family(parser, declaration, count, params);
    } else {
        parse_variable(parser, declaration, params);
    }
}

static bool parse_space(struct parser *parser, enum isa_space *space) {
    static const char *const names[] = {".global", ".shared", ".local", ".const", ".param"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (scan_keyword(parser, names[i])) {
            *space = isa_find_space(names[i] + 1);
            return true;
        }
    }
    return parser->function && scan_keyword(parser, ".reg");
}

/* declaration = space qualifiers declarator {"," declarator} ";", or for a parameter just one */
bool parse_declaration(struct parser *parser, enum ptx_linkage linkage, ptx_operand_vec *params) {
    struct declaration declaration = {{.owner = parser->function, .linkage = linkage}, .lanes = 1};
    if (scan_keyword(parser, ".align"))
        declaration.common.align = parse_number(parser);
    if (!parse_space(parser, &declaration.common.space))
        return false;
    parse_qualifiers(parser, &declaration);
    if (!declaration.common.type)
        return true;
    do
        parse_declarator(parser, declaration, params);
    while (!params && scan_char(parser, ','));
    if (!params)
        scan_expect(parser, ';');
    return true;
}
