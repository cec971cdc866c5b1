#include "core/ptx/print.h"

#include <inttypes.h>
#include <string.h>

#include "core/base/buf.h"
#include "core/ptx/spelling.h"

enum { LINE_WIDTH = 100 };

struct printer {
    const struct ptx_module *module;
    struct spellings spellings;
    struct buf out;
    source_map map;
    size_t counted; /* the bytes of `out` whose lines are in `lines` */
    uint32_t lines;
};

/* Lines from here on come from `place`. */
static void mark(struct printer *printer, struct place place) {
    const char *text = buf_text(&printer->out);
    for (const char *at = text + printer->counted; (at = strchr(at, '\n')); at++)
        printer->lines++;
    printer->counted = printer->out.length;
    VEC_PUSH(printer->out.arena, &printer->map,
             (struct source_span){.first_line = printer->lines + 1, .place = place});
}

static void print_operand(struct printer *printer, const struct ptx_operand *operand);

static void print_operands(struct printer *printer, const struct ptx_operand *operands,
                           size_t count, const char *between) {
    for (size_t i = 0; i < count; i++) {
        buf_puts(&printer->out, i ? between : "");
        print_operand(printer, &operands[i]);
    }
}

static void print_members(struct printer *printer, const struct ptx_operand *operand, char open,
                          char close) {
    buf_putc(&printer->out, open);
    print_operands(printer, operand->members, operand->index, ", ");
    buf_putc(&printer->out, close);
}

static void print_integer(struct buf *out, int64_t number) {
    if (number < 0)
        buf_putc(out, '-');
    buf_put_number(out, number < 0 ? -(uint64_t)number : (uint64_t)number);
}

/* Returns what is still to be added to it. */
static int64_t print_base(struct printer *printer, const struct ptx_operand *operand) {
    struct buf *out = &printer->out;
    const struct spellings *spellings = &printer->spellings;
    switch (operand->kind) {
    case PTX_UNKNOWN: buf_puts(out, operand->name); break;
    case PTX_REGISTER: buf_puts(out, spellings->registers[operand->index]); break;
    case PTX_INTEGER: print_integer(out, operand->value); return 0;
    case PTX_FLOAT32: buf_printf(out, "0f%08" PRIX32, (uint32_t)operand->value); return 0;
    case PTX_FLOAT64: buf_printf(out, "0d%016" PRIX64, (uint64_t)operand->value); return 0;
    case PTX_VARIABLE: {
        const struct ptx_variable *variable = operand->variable;
        buf_printf(out, operand->is_generic ? "generic(%s)" : "%s",
                   spellings->variables[(variable->pool ? variable->pool : variable)->id]);
        return (int64_t)((uint64_t)operand->value + variable->pool_offset);
    }
    case PTX_FUNCTION: buf_puts(out, operand->function->name); break;
    case PTX_LABEL: buf_puts(out, spellings->labels[operand->index]); break;
    case PTX_SPECIAL: buf_puts(out, operand->special->name); break;
    case PTX_SINK: buf_putc(out, '_'); break;
    case PTX_VECTOR: print_members(printer, operand, '{', '}'); break;
    case PTX_PAIR: print_operands(printer, operand->members, operand->index, "|"); break;
    case PTX_BRACKET: print_members(printer, operand, '[', ']'); break;
    case PTX_LIST: print_members(printer, operand, '(', ')'); break;
    }
    return operand->value;
}

static void print_operand(struct printer *printer, const struct ptx_operand *operand) {
    struct buf *out = &printer->out;
    buf_puts(out, operand->is_address ? "[" : operand->is_not ? "!" : operand->is_minus ? "-" : "");
    int64_t offset = print_base(printer, operand);
    if (operand->select && !operand->is_address)
        buf_printf(out, ".%s", operand->select);
    if (offset) {
        buf_putc(out, '+');
        print_integer(out, offset);
    }
    buf_puts(out, operand->is_address ? "]" : "");
    if (operand->select && operand->is_address)
        buf_printf(out, ".%s", operand->select);
}

static void print_instruction(struct printer *printer, const struct ptx_instruction *instruction) {
    struct buf *out = &printer->out;
    if (instruction->pragma)
        buf_printf(out, "    .pragma %s;\n", instruction->pragma);
    buf_puts(out, "    ");
    if (instruction->guard != PTX_ALWAYS)
        buf_printf(out, "@%s%s ", instruction->guard == PTX_IF_FALSE ? "!" : "",
                   printer->spellings.registers[instruction->predicate]);
    buf_puts(out, instruction->opcode->text);
    buf_puts(out, instruction->operand_count ? " " : "");
    size_t first = instruction->opcode->flow == PTX_FLOW_CALL && !instruction->operands[0].index;
    if (instruction->operand_count)
        print_operands(printer, instruction->operands + first, instruction->operand_count - first,
                       ", ");
    buf_puts(out, ";\n");
}

static void print_label(struct printer *printer, const struct ptx_label *label, const char *name) {
    buf_printf(&printer->out, "%s:", name);
    if (label->directive)
        buf_printf(&printer->out, " %s;", label->directive);
    if (label->targets.count) {
        buf_puts(&printer->out, " .branchtargets ");
        print_operands(printer, label->targets.items, label->targets.count, ", ");
        buf_putc(&printer->out, ';');
    }
    buf_putc(&printer->out, '\n');
}

static void print_code(struct printer *printer, const struct ptx_function *function) {
    /* The labels before each instruction as a linked list, of 1 + their indices. */
    struct arena *arena = printer->out.arena;
    size_t *first = ARENA_ARRAY(arena, size_t, function->instructions.count + 1);
    size_t *next = ARENA_ARRAY(arena, size_t, function->labels.count);
    for (size_t i = function->labels.count; i--;) {
        next[i] = first[function->labels.items[i].at];
        first[function->labels.items[i].at] = i + 1;
    }
    const struct ptx_loc *loc = nullptr;
    for (size_t at = 0;; at++) {
        for (size_t i = first[at]; i; i = next[i - 1])
            print_label(printer, &function->labels.items[i - 1], printer->spellings.labels[i - 1]);
        if (at == function->instructions.count)
            break;
        const struct ptx_instruction *instruction = &function->instructions.items[at];
        mark(printer, instruction->place);
        if (instruction->loc && instruction->loc != loc)
            buf_printf(&printer->out, "    .loc %u %u %u\n", instruction->loc->file,
                       instruction->loc->line, instruction->loc->column);
        loc = instruction->loc;
        print_instruction(printer, instruction);
    }
}

static void print_initial_value(struct printer *printer, const struct ptx_variable *variable) {
    struct buf *out = &printer->out;
    unsigned size = variable->type->bits / 8;
    size_t relocated = 0;
    buf_puts(out, variable->is_array ? " = {" : " = ");
    for (uint64_t offset = 0; offset < variable->initial_bytes; offset += size) {
        buf_puts(out, offset ? ", " : "");
        if (relocated < variable->relocations.count &&
            variable->relocations.items[relocated].offset == offset) {
            const struct ptx_relocation *relocation = &variable->relocations.items[relocated++];
            if (size == 1)
                buf_printf(out, "0x%llX(", 0xffULL << relocation->first_byte * 8);
            print_operand(printer, &relocation->address);
            buf_puts(out, size == 1 ? ")" : "");
            continue;
        }
        struct ptx_operand value = {.kind = PTX_INTEGER};
        memcpy(&value.value, variable->initial + offset, size < 8 ? size : 8);
        if (variable->type->class == ISA_FLOAT)
            value.kind = size == 4 ? PTX_FLOAT32 : PTX_FLOAT64;
        print_operand(printer, &value);
    }
    buf_puts(out, variable->is_array ? "}" : "");
}

static const char *const linkages[] = {[PTX_INTERNAL] = "",
                                       [PTX_VISIBLE] = ".visible ",
                                       [PTX_EXTERN] = ".extern ",
                                       [PTX_WEAK] = ".weak ",
                                       [PTX_COMMON] = ".common "};

static void print_variable(struct printer *printer, const struct ptx_variable *variable) {
    static const char *const spaces[] = {[ISA_SPACE_GLOBAL] = "global",
                                         [ISA_SPACE_SHARED] = "shared",
                                         [ISA_SPACE_LOCAL] = "local",
                                         [ISA_SPACE_CONST] = "const",
                                         [ISA_SPACE_PARAM] = "param"};
    struct buf *out = &printer->out;
    unsigned size = (variable->type->bits + 7) / 8;
    buf_printf(out, "%s.%s%s", linkages[variable->linkage], spaces[variable->space],
               variable->is_managed ? " .attribute(.managed)" : "");
    if (variable->align != size || variable->is_array)
        buf_printf(out, " .align %u", variable->align);
    buf_printf(out, " .%s %s", variable->type->name, printer->spellings.variables[variable->id]);
    if (variable->is_array)
        buf_printf(out, "[%.0" PRIu64 "]", variable->bytes / size);
    if (variable->initial_bytes)
        print_initial_value(printer, variable);
}

static void print_params(struct printer *printer, const struct ptx_function *function,
                         const ptx_operand_vec *params) {
    buf_putc(&printer->out, '(');
    VEC_EACH (param, params) {
        buf_puts(&printer->out, param == params->items ? "" : ",");
        buf_puts(&printer->out, params->count > 1 ? "\n    " : "");
        if (param->kind == PTX_VARIABLE)
            print_variable(printer, param->variable);
        else if (param->kind == PTX_REGISTER)
            buf_printf(&printer->out, ".reg .%s %s",
                       function->registers.items[param->index].type->name,
                       printer->spellings.registers[param->index]);
    }
    buf_putc(&printer->out, ')');
}

static void print_head(struct printer *printer, const struct ptx_function *function) {
    struct buf *out = &printer->out;
    spell_function(&printer->spellings, function);
    buf_putc(out, '\n');
    mark(printer, function->place);
    buf_printf(out, "%s.%s ", linkages[function->linkage], function->is_entry ? "entry" : "func");
    if (function->results.count) {
        print_params(printer, function, &function->results);
        buf_putc(out, ' ');
    }
    buf_puts(out, function->name);
    print_params(printer, function, &function->params);
}

static void print_directives(struct buf *out, const struct ptx_function *function) {
    VEC_EACH (directive, &function->directives) {
        buf_printf(out, "\n.%s", directive->name);
        for (unsigned i = 0; i < directive->count; i++)
            buf_printf(out, "%s %u", i ? "," : "", directive->values[i]);
    }
}

static void print_registers(struct buf *out, const struct family *family) {
    size_t line_start = out->length;
    buf_printf(out, "    .reg .%s ", family->type->name);
    if (family->count)
        buf_printf(out, "%s<%u>", family->stem, family->count);
    VEC_EACH (name, &family->named) {
        if (out->length - line_start + strlen(*name) + 3 > LINE_WIDTH &&
            name > family->named.items) {
            line_start = out->length + 2;
            buf_puts(out, ",\n        ");
        } else if (family->count || name > family->named.items) {
            buf_puts(out, ", ");
        }
        buf_puts(out, *name);
    }
    buf_puts(out, ";\n");
}

static void print_definition(struct printer *printer, const struct ptx_function *function) {
    struct buf *out = &printer->out;
    print_head(printer, function);
    print_directives(out, function);
    buf_puts(out, "\n{\n");
    VEC_EACH (family, &printer->spellings.families)
        print_registers(out, family);
    VEC_EACH (variable, &function->variables) {
        if ((*variable)->pool)
            continue;
        mark(printer, (*variable)->place);
        buf_puts(out, "    ");
        print_variable(printer, *variable);
        buf_puts(out, ";\n");
    }
    buf_puts(out, printer->spellings.families.count ? "\n" : "");
    print_code(printer, function);
    mark(printer, function->place);
    buf_puts(out, "}\n");
}

static void print_header(struct buf *out, const struct ptx_module *module) {
    buf_printf(out, ".version %s\n.target %s", module->version, module->target);
    VEC_EACH (option, &module->target_options)
        buf_printf(out, ", %s", *option);
    buf_printf(out, "\n.address_size %u\n", module->address_bits);
    VEC_EACH (file, &module->files)
        buf_printf(out, ".file %u \"%s\"\n", file->number, file->name);
}

/* Device functions are declared first, since variables and other functions may name them. */
struct ptx_text ptx_print(const struct ptx_module *module) {
    struct printer printer = {module, spell_module(module), .out.arena = module->arena};
    mark(&printer, module->target_place);
    print_header(&printer.out, module);
    VEC_EACH (function, &module->functions) {
        if ((*function)->is_entry && (*function)->is_defined)
            continue;
        print_head(&printer, *function);
        print_directives(&printer.out, *function);
        buf_puts(&printer.out, ";\n");
    }
    const char *gap = "\n";
    VEC_EACH (variable, &module->variables) {
        if ((*variable)->owner)
            continue;
        buf_puts(&printer.out, gap);
        gap = "";
        mark(&printer, (*variable)->place);
        print_variable(&printer, *variable);
        buf_puts(&printer.out, ";\n");
    }
    VEC_EACH (function, &module->functions) {
        if ((*function)->is_defined)
            print_definition(&printer, *function);
    }
    return (struct ptx_text){buf_text(&printer.out), printer.map};
}
