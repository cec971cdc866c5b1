/* What each name means in the block that is being read. A register gets its index at its first use,
 * so `%r<1000000>` costs nothing; a label may be used first, so it waits for its block's end.
 * The members of such a family are most of a module's names, and are found by their numbers alone.
 */
#include <ctype.h>
#include <string.h>

#include "core/isa/grammar.h"
#include "core/ptx/parser.h"

enum { PAGE_REGISTERS = 32 };

struct binding {
    struct binding *hidden; /* in an outer block */
    const struct block *block;
    struct ptx_operand meaning;  /* of anything but registers */
    const struct isa_type *type; /* of registers */
    unsigned lanes;
    uint64_t count; /* of a family */
    /* A slot is 1 + the index of a register's first lane, or 0 until it is used. */
    uint32_t slot;
    struct map pages; /* a family's slots, by number / PAGE_REGISTERS */
};

struct reference {
    struct reference *earlier;
    size_t number;
    struct ptx_operand *operand;
};

struct name {
    const char *text;
    struct binding *binding;
    struct binding *family; /* the declaration `text<count>` */
    bool has_own_members;   /* a name like `text7` has been declared by itself */
    struct reference *awaiting;
    bool looked_up; /* as a special register */
    const struct isa_special *special;
};

static struct name *intern(struct parser *parser, struct word word) {
    void **slot = map_slot_bytes(&parser->names, word.text, word.length);
    if (!*slot) {
        struct name *name = *slot = ARENA_NEW(parser->arena, struct name);
        name->text = word_text(parser, word);
    }
    return *slot;
}

/* Without the digits that it ends in. */
static struct word stem_of(struct word word) {
    while (word.length && isdigit((unsigned char)word.text[word.length - 1]))
        word.length--;
    return word;
}

/* Those digits, so that %r01 is %r1. Any number too large for a family comes out as one. */
static uint64_t number_of(struct word word, struct word stem) {
    uint64_t number = 0;
    for (size_t i = stem.length; i < word.length && number <= UINT32_MAX; i++)
        number = number * 10 + (uint64_t)(word.text[i] - '0');
    return number;
}

static struct binding *innermost(struct binding **stack) {
    while (*stack && (*stack)->block->closed)
        *stack = (*stack)->hidden;
    return *stack;
}

static void bind(struct parser *parser, const char *text, struct binding binding) {
    struct word word = word_of(text);
    struct name *name = intern(parser, word);
    struct binding **stack = binding.count ? &name->family : &name->binding;
    struct binding *top = innermost(stack);
    binding.block = parser->block;
    binding.hidden = top && top->block == parser->block ? top->hidden : top;
    *stack = arena_copy(parser->arena, &binding, sizeof binding);
    struct word stem = stem_of(word);
    if (stem.length < word.length)
        intern(parser, stem)->has_own_members = true;
}

void names_open_block(struct parser *parser) {
    struct block block = {.outer = parser->block,
                          .depth = parser->block ? parser->block->depth + 1 : 0,
                          .first_reference = parser->references};
    parser->block = arena_copy(parser->arena, &block, sizeof block);
}

void names_close_block(struct parser *parser) {
    struct block *block = parser->block;
    VEC_EACH (label, &block->labels) {
        struct reference **next = &label->name->awaiting;
        for (; *next && (*next)->number >= block->first_reference; *next = (*next)->earlier)
            *(*next)->operand = (struct ptx_operand){.kind = PTX_LABEL, .index = label->index};
    }
    block->closed = true;
    parser->block = block->outer;
}

void names_bind(struct parser *parser, const char *name, struct ptx_operand meaning) {
    bind(parser, name, (struct binding){.meaning = meaning});
}

void names_bind_registers(struct parser *parser, const char *name, uint64_t count,
                          const struct isa_type *type, unsigned lanes) {
    bind(parser, name,
         (struct binding){
             .type = type, .lanes = lanes, .count = count, .pages.arena = parser->arena});
}

static uint32_t *slot_in_family(struct binding *family, uint64_t number) {
    uint64_t key = number / PAGE_REGISTERS;
    void **page = map_slot_bytes(&family->pages, &key, sizeof key);
    if (!*page)
        *page = ARENA_ARRAY(family->pages.arena, uint32_t, PAGE_REGISTERS);
    return (uint32_t *)*page + number % PAGE_REGISTERS;
}

static struct ptx_operand use_register(struct parser *parser, struct word word,
                                       const struct binding *binding, uint32_t *slot) {
    if (!*slot) {
        const char *name = word_text(parser, word);
        *slot = (uint32_t)parser->function->registers.count + 1;
        for (unsigned i = 0; i < binding->lanes; i++)
            ptx_add_register(parser->module, parser->function, name, binding->type);
    }
    if (binding->lanes == 1)
        return (struct ptx_operand){.kind = PTX_REGISTER, .index = *slot - 1};
    struct ptx_operand *members = ARENA_ARRAY(parser->arena, struct ptx_operand, binding->lanes);
    for (unsigned i = 0; i < binding->lanes; i++)
        members[i] = (struct ptx_operand){.kind = PTX_REGISTER, .index = *slot - 1 + i};
    return (struct ptx_operand){.kind = PTX_VECTOR, .index = binding->lanes, .members = members};
}

struct ptx_operand names_find(struct parser *parser, struct word word) {
    struct word stem = stem_of(word);
    uint64_t number = number_of(word, stem);
    struct name *stem_name =
        stem.length < word.length ? map_get_bytes(&parser->names, stem.text, stem.length) : nullptr;
    struct binding *family =
        stem_name && parser->function ? innermost(&stem_name->family) : nullptr;
    while (family && number >= family->count)
        family = family->hidden;
    struct name *name = family && !stem_name->has_own_members ? nullptr : intern(parser, word);
    struct binding *own = name ? innermost(&name->binding) : nullptr;
    if (family && (!own || family->block->depth > own->block->depth))
        return use_register(parser, word, family, slot_in_family(family, number));
    if (!own || (own->type && !parser->function))
        return (struct ptx_operand){.kind = PTX_UNKNOWN, .name = name->text};
    return own->type ? use_register(parser, word, own, &own->slot) : own->meaning;
}

struct ptx_operand names_find_special(struct parser *parser, struct ptx_operand unknown) {
    struct buf *text = &parser->scratch;
    text->length = 0;
    buf_puts(text, unknown.name);
    if (unknown.select) {
        buf_putc(text, '.');
        buf_puts(text, unknown.select);
    }
    struct name *name = intern(parser, (struct word){text->bytes, text->length});
    if (!name->looked_up) {
        VEC_EACH (special, &isa_grammar()->specials) {
            if (strcmp(special->name, name->text) == 0)
                name->special = special;
        }
    }
    name->looked_up = true;
    return name->special ? (struct ptx_operand){.kind = PTX_SPECIAL, .special = name->special}
                         : unknown;
}

struct ptx_label *names_add_label(struct parser *parser, struct word word) {
    struct ptx_function *function = parser->function;
    struct block_label label = {intern(parser, word), (uint32_t)function->labels.count};
    VEC_PUSH(parser->arena, &parser->block->labels, label);
    VEC_PUSH(
        parser->arena, &function->labels,
        (struct ptx_label){.name = label.name->text, .at = (uint32_t)function->instructions.count});
    return &function->labels.items[label.index];
}

void names_await_label(struct parser *parser, struct ptx_operand *operand) {
    struct name *name = intern(parser, word_of(operand->name));
    struct reference reference = {name->awaiting, parser->references++, operand};
    name->awaiting = arena_copy(parser->arena, &reference, sizeof reference);
}
