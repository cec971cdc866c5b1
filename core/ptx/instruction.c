/* Labels, instructions and their operands. */
#include "core/ptx/parser.h"

static struct ptx_operand parse_operand(struct parser *parser);

/* Takes the operands from `first` on off the stack. */
static struct ptx_operand *pop_operands(struct parser *parser, size_t first) {
    size_t count = parser->stack.count - first;
    parser->stack.count = first;
    return count ? arena_copy(parser->arena, parser->stack.items + first,
                              count * sizeof(struct ptx_operand))
                 : nullptr;
}

static struct ptx_operand pop_members(struct parser *parser, enum ptx_kind kind, size_t first) {
    struct ptx_operand operand = {.kind = kind, .index = (uint32_t)(parser->stack.count - first)};
    operand.members = pop_operands(parser, first);
    return operand;
}

/* After the opening bracket: [operand {"," operand}] close */
static struct ptx_operand parse_members(struct parser *parser, enum ptx_kind kind, char close) {
    size_t first = parser->stack.count;
    if (scan_enter(parser) && *parser->at != close) {
        do
            VEC_PUSH(parser->arena, &parser->stack, parse_operand(parser));
        while (scan_char(parser, ','));
    }
    scan_expect(parser, close);
    parser->nesting--;
    return pop_members(parser, kind, first);
}

static struct ptx_operand select_part(struct parser *parser, struct ptx_operand operand,
                                      struct word select) {
    static const char lanes[] = "xyzwrgba";
    const char *lane = select.length == 1 ? strchr(lanes, *select.text) : nullptr;
    if (lane && operand.kind == PTX_VECTOR && (lane - lanes) % 4 < operand.index)
        return operand.members[(lane - lanes) % 4];
    if (select.length && operand.kind == PTX_VECTOR)
        scan_fail(parser, "the vector has no such element");
    if (select.length)
        operand.select = word_text(parser, select);
    return operand;
}

/* `%tid` alone is the vector of its four components. */
static struct ptx_operand find_special(struct parser *parser, struct ptx_operand unknown) {
    struct ptx_operand found = names_find_special(parser, unknown);
    if (found.kind == PTX_SPECIAL || unknown.select)
        return found;
    size_t first = parser->stack.count;
    static const char *const components[] = {"x", "y", "z", "w"};
    for (size_t i = 0; i < COUNT_OF(components); i++) {
        unknown.select = components[i];
        VEC_PUSH(parser->arena, &parser->stack, names_find_special(parser, unknown));
    }
    struct ptx_operand vector = pop_members(parser, PTX_VECTOR, first);
    return vector.members[0].kind == PTX_SPECIAL ? vector : found;
}

/* named = "_" | "generic" "(" name ")" | name [selector | "[" count "]"] */
static struct ptx_operand parse_named(struct parser *parser) {
    struct word word = scan_name(parser);
    if (word.length == 1 && *word.text == '_')
        return (struct ptx_operand){.kind = PTX_SINK};
    if (*parser->at == '(' && word_is(word, "generic")) {
        scan_expect(parser, '(');
        struct ptx_operand operand = names_find(parser, scan_expect_name(parser));
        operand.is_generic = true;
        scan_expect(parser, ')');
        return operand;
    }
    struct ptx_operand operand = names_find(parser, word);
    operand = select_part(parser, operand, scan_dotted(parser));
    if (operand.kind == PTX_UNKNOWN && *word.text == '%')
        return find_special(parser, operand);
    if (operand.kind == PTX_VARIABLE && scan_char(parser, '[')) {
        operand.value = (int64_t)(parse_count(parser) * (operand.variable->type->bits / 8));
        operand.is_address = true;
        scan_expect(parser, ']');
    }
    return operand;
}

static bool starts_named(const char *at) {
    return scan_starts_name(at) && (*at != 'W' || strncmp(at, "WARP_SZ", 7) != 0);
}

/* scalar = constant | ["!" | "-"] named [("+" | "-") constant] */
static struct ptx_operand parse_scalar(struct parser *parser) {
    char sign = *parser->at;
    if ((sign == '!' || sign == '-') &&
        starts_named(parser->at + 1 + strspn(parser->at + 1, " \t")))
        scan_expect(parser, sign);
    else if (!starts_named(parser->at))
        return parse_constant(parser);
    struct ptx_operand operand = parse_named(parser);
    operand.is_not = sign == '!';
    operand.is_minus = sign == '-';
    if (*parser->at == '+' || *parser->at == '-')
        operand.value = (int64_t)((uint64_t)operand.value + parse_count(parser));
    if (operand.kind == PTX_VECTOR && (operand.value || operand.is_not || operand.is_minus))
        scan_fail(parser, "a vector takes no sign or offset");
    return operand;
}

struct ptx_operand parse_plain(struct parser *parser) {
    struct ptx_operand operand = parse_scalar(parser);
    operand.is_address = false;
    return operand;
}

/* single = "{" operands "}" | "[" operands "]" [selector] | scalar */
static struct ptx_operand parse_single(struct parser *parser) {
    if (scan_char(parser, '{'))
        return parse_members(parser, PTX_VECTOR, '}');
    if (!scan_char(parser, '['))
        return parse_scalar(parser);
    struct ptx_operand operand = parse_members(parser, PTX_BRACKET, ']');
    if (operand.index == 1 && !ptx_has_members(operand.members)) {
        operand = operand.members[0];
        operand.is_address = true;
    }
    return select_part(parser, operand, scan_dotted(parser));
}

/* operand = single ["|" single] */
static struct ptx_operand parse_operand(struct parser *parser) {
    struct ptx_operand operand = parse_single(parser);
    if (!scan_char(parser, '|'))
        return operand;
    size_t first = parser->stack.count;
    VEC_PUSH(parser->arena, &parser->stack, operand);
    VEC_PUSH(parser->arena, &parser->stack, parse_single(parser));
    return pop_members(parser, PTX_PAIR, first);
}

/* A label may have the name of something else, so it is not looked up. */
static struct ptx_operand parse_label_name(struct parser *parser) {
    return (struct ptx_operand){.kind = PTX_UNKNOWN, .name = scan_new_name(parser)};
}

/* call = ["(" operands ")" ","] scalar ["," "(" operands ")"] ["," name] */
static void push_call_operands(struct parser *parser) {
    struct ptx_operand list = {.kind = PTX_LIST};
    bool has_results = scan_char(parser, '(');
    VEC_PUSH(parser->arena, &parser->stack,
             has_results ? parse_members(parser, PTX_LIST, ')') : list);
    if (has_results)
        scan_expect(parser, ',');
    VEC_PUSH(parser->arena, &parser->stack, parse_plain(parser));
    bool more = scan_char(parser, ',');
    if (more && scan_char(parser, '(')) {
        list = parse_members(parser, PTX_LIST, ')');
        more = scan_char(parser, ',');
    }
    VEC_PUSH(parser->arena, &parser->stack, list);
    if (more)
        VEC_PUSH(parser->arena, &parser->stack, parse_plain(parser));
}

static void push_operands(struct parser *parser, enum ptx_flow flow) {
    if (flow == PTX_FLOW_CALL) {
        push_call_operands(parser);
    } else if (flow == PTX_FLOW_BRANCH) {
        VEC_PUSH(parser->arena, &parser->stack, parse_label_name(parser));
    } else if (*parser->at != ';') {
        do
            VEC_PUSH(parser->arena, &parser->stack, parse_operand(parser));
        while (scan_char(parser, ','));
    }
}

/* opcode = name {"." word}, where blanks may come before a dot */
static struct ptx_opcode *parse_opcode(struct parser *parser, struct word text) {
    while (parser->at == text.text + text.length && *parser->at == '.') {
        size_t length = scan_dotted(parser).length;
        if (!length)
            break;
        text.length += 1 + length;
    }
    if (*parser->at != '.')
        return ptx_opcode(parser->module, text.text, text.length);
    struct buf *joined = &parser->scratch;
    joined->length = 0;
    buf_append(joined, text.text, text.length);
    for (struct word word; (word = scan_dotted(parser)).length;)
        buf_append(joined, word.text - 1, word.length + 1);
    return ptx_opcode(parser->module, joined->bytes, joined->length);
}

static void await_labels(struct parser *parser, struct ptx_operand *operands, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (operands[i].kind == PTX_UNKNOWN)
            names_await_label(parser, &operands[i]);
    }
}

/* After "name :", a list or a prototype that the label names, if any. */
static void parse_label(struct parser *parser, struct word name) {
    struct ptx_label *label = names_add_label(parser, name);
    if (scan_keyword(parser, ".branchtargets")) {
        do
            VEC_PUSH(parser->arena, &label->targets, parse_label_name(parser));
        while (scan_char(parser, ','));
        scan_expect(parser, ';');
        await_labels(parser, label->targets.items, label->targets.count);
    } else if (strncmp(parser->at, ".call", strlen(".call")) == 0) {
        label->directive = word_text(parser, scan_past(parser, ';'));
    }
}

/* statement = name ":" | ["@" ["!"] name] opcode [operand {"," operand}] ";" */
void parse_statement(struct parser *parser) {
    struct ptx_instruction instruction = {
        .place = scan_place(parser), .loc = parser->loc, .pragma = parser->pragma};
    if (scan_char(parser, '@')) {
        instruction.guard = scan_char(parser, '!') ? PTX_IF_FALSE : PTX_IF_TRUE;
        struct ptx_operand predicate = names_find(parser, scan_name(parser));
        instruction.predicate = predicate.index;
        if (predicate.kind != PTX_REGISTER)
            scan_fail(parser, "expected a predicate register");
    }
    struct word name = scan_name(parser);
    if (!name.length) {
        scan_fail(parser, "expected an instruction");
        return;
    }
    if (scan_char(parser, ':')) {
        parse_label(parser, name);
        return;
    }
    instruction.opcode = parse_opcode(parser, name);
    push_operands(parser, instruction.opcode->flow);
    scan_expect(parser, ';');
    instruction.operand_count = (uint32_t)parser->stack.count;
    struct ptx_operand *operands = pop_operands(parser, 0);
    await_labels(parser, operands, instruction.operand_count);
    /* An element, `a[1]`, is its address to these two and its memory to the others. */
    if (instruction.operand_count == 2 && operands[1].kind == PTX_VARIABLE &&
        (word_is(name, "mov") || word_is(name, "cvta")))
        operands[1].is_address = false;
    instruction.operands = operands;
    parser->pragma = nullptr;
    VEC_PUSH(parser->arena, &parser->function->instructions, instruction);
}
