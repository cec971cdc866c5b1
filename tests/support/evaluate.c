#include "tests/support/evaluate.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/limits.h"
#include "core/check/check.h"
#include "core/syntax/script.h"
#include "tests/support/generate.h"

/* An address is a buffer's number, then a byte offset from the middle of its window. */
enum { WINDOW_BITS = 24, MIDDLE = 1 << (WINDOW_BITS - 1), MOST_STEPS = 2000000 };

struct cell {
    wide bits;
    bool poisoned;
};

struct slot {
    struct cell cell; /* a buffer's is its address */
    wide *origins;    /* of a view */
};

struct memory {
    struct symbol *buffer;
    unsigned char *bytes;
};

enum flow { FLOW_ON, FLOW_BREAK, FLOW_CONTINUE, FLOW_RETURN, FLOW_LEAVE };

struct machine {
    struct evaluation *evaluation;
    struct arena *arena;
    struct slot *slots; /* by symbol id */
    VEC(struct memory) memories;
    struct map names;
    const char *fault;
    const struct stmt *leaving;
    size_t steps;
};

struct kernel *checked_kernel(struct arena *arena, const char *script) {
    struct diags *diags = diags_new(arena);
    ast_module module = script_read(script, nullptr, diags);
    kernel_vec kernels = check_module(&module, TARGET_BIT(TARGET_90), diags);
    if (diags->errors) {
        (void)fprintf(stderr, "%s\nline %u: %s\n", script, diags->list.items[0]->line,
                      diags->list.items[0]->message);
        abort();
    }
    return kernels.items[0];
}

static wide random_element(enum dtype type, bool is_index, uint64_t *state) {
    uint64_t z = generate_next(state);
    if (dtype_is_float(type))
        return value_from_real(type, (double)(z % 4001) / 125 - 16).bits;
    if (type == DTYPE_BOOL || is_index)
        return z % (is_index ? 6 : 2);
    if (dtype_is_signed(type))
        return dtype_wrap(type, (wide)(z % 2001) - 1000);
    return dtype_wrap(type,
                      z % 3 ? (wide)((uwide)z << 64 | generate_next(state)) : (wide)(z % 100));
}

void **random_arguments(struct arena *arena, const struct kernel *kernel, uint64_t seed) {
    void **args = ARENA_ARRAY(arena, void *, kernel->params.count);
    for (size_t i = 0; i < kernel->params.count; i++) {
        const struct symbol *param = kernel->params.items[i];
        size_t count = (size_t)symbol_most_elements(param);
        size_t size = dtype_bytes(param->type);
        args[i] = arena_alloc(arena, count, size);
        for (size_t element = 0; element < count && count <= 1000; element++) {
            wide bits = param->kind == SYMBOL_PARAM
                            ? 1 + generate_next(&seed) % 5
                            : random_element(param->type, strcmp(param->name, "ids") == 0, &seed);
            memcpy((char *)args[i] + element * size, &bits, size);
        }
    }
    return args;
}

static struct cell undefined(struct machine *machine, const char *why) {
    machine->fault = machine->fault ? machine->fault : why;
    return (struct cell){};
}

static wide used(struct machine *machine, struct cell cell) {
    return cell.poisoned ? undefined(machine, "an overflow's result is used").bits : cell.bits;
}

static void define(struct machine *machine, struct symbol *symbol, struct cell cell) {
    machine->slots[symbol->id].cell = cell;
    if (machine->evaluation->on_scope)
        *map_slot(&machine->names, symbol->name) = symbol;
}

static void add_memory(struct machine *machine, struct symbol *buffer, void *bytes) {
    VEC_PUSH(machine->arena, &machine->memories, (struct memory){buffer, bytes});
    define(machine, buffer,
           (struct cell){.bits = ((wide)machine->memories.count << WINDOW_BITS) + MIDDLE});
}

static void allocate(struct machine *machine, struct symbol *buffer) {
    if (!machine->slots[buffer->id].cell.bits)
        add_memory(machine, buffer,
                   arena_alloc(machine->arena, (size_t)symbol_most_bytes(buffer), 1));
}

/* nullptr, after a fault, unless the bytes are all inside one buffer. */
static unsigned char *reach(struct machine *machine, wide address, size_t size, bool writes) {
    wide number = address >> WINDOW_BITS;
    wide offset = address - (number << WINDOW_BITS) - MIDDLE;
    const struct memory *memory = number >= 1 && number <= (wide)machine->memories.count
                                      ? &machine->memories.items[number - 1]
                                      : nullptr;
    if (!memory || offset < 0 || offset + (wide)size > symbol_most_bytes(memory->buffer))
        undefined(machine, "an access is out of bounds");
    if (!memory || machine->fault)
        return nullptr;
    if (machine->evaluation->on_access)
        machine->evaluation->on_access(machine->evaluation, memory->buffer,
                                       (size_t)offset / dtype_bytes(memory->buffer->type), writes);
    return memory->bytes + offset;
}

static struct cell load(struct machine *machine, wide address, enum dtype type) {
    const unsigned char *bytes = reach(machine, address, dtype_bytes(type), false);
    wide bits = 0;
    if (bytes)
        memcpy(&bits, bytes, dtype_bytes(type));
    return (struct cell){.bits = dtype_wrap(type, bits)};
}

static void store(struct machine *machine, wide address, enum dtype type, wide bits) {
    unsigned char *bytes = reach(machine, address, dtype_bytes(type), true);
    if (bytes)
        memcpy(bytes, &bits, dtype_bytes(type));
}

struct symbol *evaluation_resolve(const struct evaluation *evaluation, struct symbol *buffer,
                                  wide *indices) {
    for (; buffer->kind == SYMBOL_VIEW; buffer = buffer->base) {
        wide own[LIMIT_RANK];
        memcpy(own, indices, buffer->shape.count * sizeof *own);
        for (size_t i = 0; i < buffer->base->shape.count; i++) {
            int dimension = buffer->windows[i].dimension;
            indices[i] = evaluation->machine->slots[buffer->id].origins[i] +
                         (dimension < 0 ? 0 : own[dimension]);
        }
    }
    return buffer;
}

static bool is_inside(const struct symbol *buffer, const wide *indices) {
    for (size_t i = 0; i < buffer->shape.count; i++) {
        if (indices[i] < 0 || indices[i] >= buffer->shape.items[i]->bits)
            return false;
    }
    return true;
}

/* False if an index is outside its dimension. */
static bool locate(struct machine *machine, struct symbol *buffer, wide *indices, wide *address) {
    bool inside = is_inside(buffer, indices);
    buffer = evaluation_resolve(machine->evaluation, buffer, indices);
    wide flat = 0;
    for (size_t i = 0; i < buffer->shape.count; i++)
        flat = flat * buffer->shape.items[i]->bits + indices[i];
    *address = machine->slots[buffer->id].cell.bits + flat * dtype_bytes(buffer->type);
    return inside && is_inside(buffer, indices);
}

static struct cell value_of(struct machine *machine, const struct expr *expr);

static struct cell address_of(struct machine *machine, const struct expr *element) {
    if (machine->evaluation->speculates) {
        struct cell index = value_of(machine, element->args[0]);
        struct cell base = machine->slots[element->symbol->id].cell;
        return (struct cell){base.bits + index.bits * dtype_bytes(expr_pointee(element)->type),
                             base.poisoned || index.poisoned};
    }
    wide indices[LIMIT_RANK] = {};
    for (size_t i = 0; i < element->count; i++)
        indices[i] = used(machine, value_of(machine, element->args[i]));
    struct cell address = {};
    return locate(machine, element->symbol, indices, &address.bits)
               ? address
               : undefined(machine, "an index is out of bounds");
}

static struct cell operate(struct machine *machine, const struct expr *expr) {
    struct value args[3] = {};
    bool poisoned = false;
    for (size_t i = 0; i < expr->count; i++) {
        struct cell cell = value_of(machine, expr->args[i]);
        args[i] = (struct value){expr->args[i]->type, cell.bits};
        poisoned |= cell.poisoned;
    }
    if (args[0].type == DTYPE_POINTER)
        return (struct cell){args[0].bits, poisoned};
    struct value result;
    bool defined = value_apply(expr->op, expr->type, args, &result);
    if (expr->op == OP_FMA) {
        double a = value_real(args[0]);
        double b = value_real(args[1]);
        double c = value_real(args[2]);
        result = value_from_real(expr->type, expr->type == DTYPE_FLOAT64
                                                 ? fma(a, b, c)
                                                 : fmaf((float)a, (float)b, (float)c));
        defined = !isnan(value_real(result));
    }
    if (!defined && (!machine->evaluation->speculates || (op_divides(expr->op) && !poisoned)))
        return undefined(machine, "an operation's result is undefined");
    return (struct cell){result.bits, poisoned || !defined};
}

static struct cell value_of(struct machine *machine, const struct expr *expr) {
    struct cell first;
    switch (expr->op) {
    case OP_CONST: return (struct cell){.bits = expr->bits};
    case OP_SYMBOL: return machine->slots[expr->symbol->id].cell;
    case OP_ADDRESS: return address_of(machine, expr);
    case OP_LOAD: return load(machine, used(machine, address_of(machine, expr)), expr->type);
    case OP_SELECT:
        first = value_of(machine, expr->args[0]);
        return first.poisoned ? first : value_of(machine, expr->args[first.bits ? 1 : 2]);
    case OP_LOGICAL_AND:
    case OP_LOGICAL_OR:
        first = value_of(machine, expr->args[0]);
        return first.poisoned || first.bits == (expr->op == OP_LOGICAL_OR)
                   ? first
                   : value_of(machine, expr->args[1]);
    default: return operate(machine, expr);
    }
}

static wide number(struct machine *machine, const struct expr *expr) {
    return used(machine, value_of(machine, expr));
}

static void assign(struct machine *machine, const struct expr *target, wide bits) {
    if (target->op == OP_SYMBOL)
        define(machine, target->symbol, (struct cell){.bits = bits});
    else
        store(machine, used(machine, address_of(machine, target)), target->type, bits);
}

static void run_instruction(struct machine *machine, const struct stmt *stmt) {
    const struct operand *operands = stmt->instruction->operands;
    bool stores = strncmp(stmt->instruction->form->opcode, "st.", 3) == 0;
    const struct operand *where = &operands[!stores];
    const struct operand *data = &operands[stores];
    /* The routes compute operands whatever the guard is, so after the passes that must be safe. */
    if (machine->evaluation->speculates)
        value_of(machine, where->value);
    if (stmt->value && !number(machine, stmt->value))
        return;
    wide address =
        number(machine, where->value) + (where->offset ? number(machine, where->offset) : 0);
    for (size_t i = 0; i < (data->members ? data->member_count : 1); i++) {
        const struct expr *value = data->members ? data->members[i].value : data->value;
        if (stores)
            store(machine, address, value->type, number(machine, value));
        else
            assign(machine, value, load(machine, address, value->type).bits);
        address += dtype_bytes(value->type);
    }
}

static enum flow run_block(struct machine *machine, const block *body);

static enum flow run_loop(struct machine *machine, const struct stmt *stmt) {
    const struct loop *loop = stmt->loop;
    wide counter = loop ? number(machine, loop->begin) : 0;
    wide end = loop ? number(machine, loop->end) : 0;
    wide step = loop ? number(machine, loop->step) : 0;
    if (loop && loop->first) {
        if (loop->active && !number(machine, loop->active))
            return FLOW_ON;
        counter += number(machine, loop->first) * step;
        step *= number(machine, loop->threads);
    }
    for (; loop ? (step > 0 ? counter < end : counter > end) : number(machine, stmt->value);
         counter += step) {
        if (loop)
            define(machine, stmt->symbol, (struct cell){.bits = counter});
        enum flow flow = run_block(machine, &stmt->body);
        if (flow != FLOW_ON && flow != FLOW_CONTINUE)
            return flow == FLOW_BREAK ? FLOW_ON : flow;
    }
    return FLOW_ON;
}

static enum flow run_scope(struct machine *machine, const struct stmt *stmt) {
    struct evaluation *evaluation = machine->evaluation;
    VEC_EACH (axis, &stmt->scope->axes) {
        wide value = number(machine, axis->symbol->value);
        if (value < 0 || value >= axis->extent->bits)
            undefined(machine, "an axis is outside its extent");
        define(machine, axis->symbol, (struct cell){.bits = value});
    }
    if (evaluation->on_scope)
        evaluation->on_scope(evaluation, stmt, true);
    VEC_EACH (each, &stmt->scope->views) {
        struct symbol *view = *each;
        struct slot *slot = &machine->slots[view->id];
        slot->origins =
            slot->origins ? slot->origins : ARENA_ARRAY(machine->arena, wide, LIMIT_RANK);
        for (size_t i = 0; i < view->base->shape.count; i++)
            slot->origins[i] = number(machine, view->windows[i].origin);
        define(machine, view, (struct cell){});
    }
    enum flow flow = run_block(machine, &stmt->body);
    if (evaluation->on_scope)
        evaluation->on_scope(evaluation, stmt, false);
    return flow;
}

static enum flow run_statement(struct machine *machine, const struct stmt *stmt) {
    static const enum flow jumps[] = {[JUMP_BREAK] = FLOW_BREAK,
                                      [JUMP_CONTINUE] = FLOW_CONTINUE,
                                      [JUMP_RETURN] = FLOW_RETURN,
                                      [JUMP_LEAVE] = FLOW_LEAVE};
    enum flow flow = FLOW_ON;
    switch (stmt->kind) {
    case STMT_LET:
    case STMT_VAR:
        define(machine, stmt->symbol,
               stmt->value ? value_of(machine, stmt->value) : (struct cell){});
        break;
    case STMT_ALLOC: allocate(machine, stmt->symbol); break;
    case STMT_SET: assign(machine, stmt->target, number(machine, stmt->value)); break;
    case STMT_IF:
        return run_block(machine, number(machine, stmt->value) ? &stmt->body : &stmt->otherwise);
    case STMT_WHILE:
    case STMT_FOR: return run_loop(machine, stmt);
    case STMT_JUMP: machine->leaving = stmt->leaves; return jumps[stmt->jump];
    case STMT_PTX: run_instruction(machine, stmt); break;
    case STMT_CALL:
    case STMT_PRINTF: undefined(machine, "calls are not evaluated"); break;
    case STMT_SCOPE: return run_scope(machine, stmt);
    case STMT_PRINT:
    case STMT_BLOCK: flow = run_block(machine, &stmt->body); break;
    }
    return flow == FLOW_LEAVE && machine->leaving == stmt ? FLOW_ON : flow;
}

static enum flow run_block(struct machine *machine, const block *body) {
    enum flow flow = FLOW_ON;
    if (++machine->steps > MOST_STEPS)
        undefined(machine, "it runs too long");
    for (size_t i = 0; i < body->count && flow == FLOW_ON && !machine->fault; i++)
        flow = run_statement(machine, body->items[i]);
    return machine->fault ? FLOW_RETURN : flow;
}

/* Sets threadIdx or blockIdx, and its dimensions, for the thread or block with this rank. */
static void place(struct machine *machine, enum builtin index, enum builtin size,
                  const wide extents[static AXIS_COUNT], wide rank) {
    for (unsigned axis = 0; axis < AXIS_COUNT; axis++) {
        define(machine, machine->evaluation->kernel->builtins[index][axis],
               (struct cell){.bits = rank % extents[axis]});
        define(machine, machine->evaluation->kernel->builtins[size][axis],
               (struct cell){.bits = extents[axis]});
        rank /= extents[axis];
    }
}

const char *evaluate(struct evaluation *evaluation) {
    struct kernel *kernel = evaluation->kernel;
    struct machine *machine = ARENA_NEW(kernel->arena, struct machine);
    *machine = (struct machine){evaluation, kernel->arena,
                                ARENA_ARRAY(kernel->arena, struct slot, kernel->symbol_count),
                                .names = {.arena = kernel->arena}};
    evaluation->machine = machine;
    for (size_t i = 0; i < kernel->params.count; i++) {
        struct symbol *param = kernel->params.items[i];
        wide bits = 0;
        if (param->kind == SYMBOL_BUFFER) {
            add_memory(machine, param, evaluation->args[i]);
        } else {
            memcpy(&bits, evaluation->args[i], dtype_bytes(param->type));
            define(machine, param, (struct cell){.bits = dtype_wrap(param->type, bits)});
        }
    }
    VEC_EACH (buffer, &kernel->shared)
        allocate(machine, *buffer);
    wide grid[AXIS_COUNT];
    wide threads[AXIS_COUNT];
    for (unsigned axis = 0; axis < AXIS_COUNT; axis++) {
        grid[axis] = kernel->grid[axis] ? number(machine, kernel->grid[axis]) : 1;
        threads[axis] = kernel->block[axis] ? kernel->block[axis] : 1;
    }
    if (evaluation->on_scope)
        evaluation->on_scope(evaluation, nullptr, true);
    wide block_size = threads[0] * threads[1] * threads[2];
    for (wide rank = 0; rank < grid[0] * grid[1] * grid[2] * block_size; rank++) {
        place(machine, BUILTIN_BLOCK_IDX, BUILTIN_GRID_DIM, grid, rank / block_size);
        place(machine, BUILTIN_THREAD_IDX, BUILTIN_BLOCK_DIM, threads, rank % block_size);
        run_block(machine, &kernel->body);
    }
    if (evaluation->on_scope)
        evaluation->on_scope(evaluation, nullptr, false);
    return machine->fault;
}

struct symbol *evaluation_find(const struct evaluation *evaluation, const char *name) {
    return map_get(&evaluation->machine->names, name);
}

wide evaluation_value(const struct evaluation *evaluation, const struct symbol *scalar) {
    return evaluation->machine->slots[scalar->id].cell.bits;
}

bool evaluation_peek(struct evaluation *evaluation, struct symbol *buffer, const wide *indices,
                     wide *bits) {
    wide resolved[LIMIT_RANK] = {};
    memcpy(resolved, indices, buffer->shape.count * sizeof *indices);
    wide address;
    if (!locate(evaluation->machine, buffer, resolved, &address))
        return false;
    struct evaluation listening = *evaluation;
    evaluation->on_access = nullptr;
    *bits = load(evaluation->machine, address, buffer->type).bits;
    *evaluation = listening;
    return true;
}
