/* Gives buffers, parameters and variables their addresses and their first contents. */
#include <ctype.h>
#include <stdlib.h>

#include "core/sim/machine.h"

enum { MOST_GAP_PAGES = 256, HOST_ALIGN = 16, RESERVED_BYTES = 1024 };

struct object memory_add_object(struct machine *machine, const char *label, enum isa_space space,
                                uint64_t size) {
    struct memory *memory = &machine->memory;
    struct object object = {label, space, object_address(memory->objects.count), size,
                            .bytes = arena_alloc(machine->arena, size, 1)};
    VEC_PUSH(machine->arena, &memory->objects, object);
    return object;
}

static void add_buffers(struct machine *machine, unsigned char *param_bytes) {
    const struct launch *launch = machine->launch;
    machine->memory.contents = ARENA_ARRAY(machine->arena, void *, launch->buffers.count);
    for (size_t i = 0; i < launch->buffers.count; i++) {
        const struct launch_buffer *buffer = &launch->buffers.items[i];
        struct object object =
            memory_add_object(machine, buffer->label, ISA_SPACE_GLOBAL, buffer->bytes);
        launch_fill(buffer, object.bytes);
        machine->memory.contents[i] = object.bytes;
        uint64_t passed = buffer->passing == PASS_ADDRESS ? object.address : IMAGE_MARK + i;
        if (buffer->passing == PASS_TENSORMAP)
            memcpy(param_bytes + buffer->param_offset, &(struct map_handle){MAP_MARK, i},
                   sizeof(struct map_handle));
        else
            memcpy(param_bytes + buffer->param_offset, &passed, sizeof passed);
    }
}

/* As wide as there is room for. With wgmma, there is little. */
static uint32_t choose_gap(const struct ptx_module *module, const struct launch *launch) {
    wide count = 2 + (wide)launch->shared_parts.count;
    wide used = (launch->shared_bytes + RESERVED_BYTES) >> SHARED_PAGE_BITS;
    VEC_EACH (variable, &module->variables) {
        count += (*variable)->space == ISA_SPACE_SHARED;
        used += (*variable)->space == ISA_SPACE_SHARED ? (*variable)->bytes >> SHARED_PAGE_BITS : 0;
    }
    VEC_EACH (opcode, &module->opcodes)
        if (strncmp((*opcode)->text, "wgmma", strlen("wgmma")) == 0)
            return (uint32_t)wide_max(0, (DESCRIBED_PAGES - used - 2 * count) / (2 * count));
    return (uint32_t)wide_min(MOST_GAP_PAGES, SHARED_PAGES / 4 / count + 1);
}

void memory_lay_out(struct machine *machine, const struct ptx_function *entry) {
    const struct ptx_module *module = machine->job->module;
    const struct launch *launch = machine->launch;
    struct memory *memory = &machine->memory;
    struct arena *arena = machine->arena;
    memory->addresses = ARENA_ARRAY(arena, uint64_t, module->variables.count);
    unsigned char *param_bytes = arena_copy(arena, launch->param_bytes, launch->param_size);
    add_buffers(machine, param_bytes);
    for (size_t i = 0; i < entry->params.count && i < launch->params.count; i++) {
        struct launch_param param = launch->params.items[i];
        struct object object = memory_add_object(machine, arena_printf(arena, "parameter %zu", i),
                                                 ISA_SPACE_PARAM, param.size);
        memcpy(object.bytes, param_bytes + param.offset, param.size);
        memory->addresses[entry->params.items[i].variable->id] = object.address;
    }
    memory->gap_pages = choose_gap(module, launch);
    memory->shared_at = ARENA_ARRAY(arena, uint16_t, SHARED_PAGES);
    memory->shared_pages = 1; /* the first is for null */
}

/* Returns its address, which is `skew` past a multiple of `align`; or 0 if there is no room. */
static uint64_t add_shared(struct machine *machine, const char *label, uint64_t size,
                           uint64_t align, uint64_t skew) {
    struct memory *memory = &machine->memory;
    uint64_t address = (uint64_t)(memory->shared_pages + memory->gap_pages) << SHARED_PAGE_BITS;
    address = (address + align - 1) / align * align + skew;
    uint64_t end = ((address + size) >> SHARED_PAGE_BITS) + 1 + memory->gap_pages;
    if (end > SHARED_PAGES)
        return 0;
    VEC_PUSH(machine->arena, &memory->shared,
             (struct object){label, ISA_SPACE_SHARED, address, size,
                             .shared_offset = memory->shared_bytes + skew % HOST_ALIGN});
    memory->shared_bytes += (skew % HOST_ALIGN + size + HOST_ALIGN - 1) / HOST_ALIGN * HOST_ALIGN;
    while (memory->shared_pages < end)
        memory->shared_at[memory->shared_pages++] = (uint16_t)memory->shared.count;
    return address;
}

/* A kernel reaches each of its parts through another name for the dynamic shared memory: its own
 * symbol, then `_shared` or `$shared`, then the part's index. SIZE_MAX for any other name. */
static size_t part_named(const char *symbol, const char *name) {
    size_t length = strlen(symbol);
    if (strncmp(name, symbol, length) != 0 || !name[length] ||
        strncmp(name + length + 1, "shared", strlen("shared")) != 0)
        return SIZE_MAX;
    const char *digits = name + length + 1 + strlen("shared");
    char *end;
    size_t index = strtoul(digits, &end, 10);
    return end > digits && !*end ? index : SIZE_MAX;
}

/* Each name stands for the place that is the part's offset before it, so all are added in order. */
static void add_parts(struct machine *machine, uint64_t align) {
    const struct launch *launch = machine->launch;
    uint64_t *origins = ARENA_ARRAY(machine->arena, uint64_t, launch->shared_parts.count);
    machine->memory.part_origins = origins;
    VEC_EACH (part, &launch->shared_parts) {
        uint64_t address = add_shared(machine, arena_printf(machine->arena, "`%s`", part->name),
                                      part->bytes, align, part->offset % align);
        *origins++ = address ? address - part->offset : 0;
    }
}

static uint64_t add_dynamic(struct machine *machine, const struct ptx_variable *variable) {
    struct memory *memory = &machine->memory;
    const struct launch *launch = machine->launch;
    size_t part = part_named(launch->symbol, variable->name);
    if (part < launch->shared_parts.count) {
        if (!memory->part_origins)
            add_parts(machine, variable->align);
        return memory->part_origins[part];
    }
    if (!memory->dynamic_shared)
        memory->dynamic_shared = add_shared(machine, "the dynamic shared memory",
                                            launch->shared_bytes, variable->align, 0);
    return memory->dynamic_shared;
}

static uint64_t add_variable(struct machine *machine, const struct ptx_variable *variable) {
    const char *label = variable_label(machine->arena, variable);
    if (variable->space == ISA_SPACE_SHARED && variable->bytes)
        return add_shared(machine, label, variable->bytes, variable->align, 0);
    if (variable->space == ISA_SPACE_SHARED)
        return add_dynamic(machine, variable);
    if (variable->type->class >= ISA_TEXTURE ||
        (variable->space != ISA_SPACE_GLOBAL && variable->space != ISA_SPACE_CONST))
        return 0;
    struct object object = memory_add_object(machine, label, variable->space, variable->bytes);
    if (variable->initial_bytes)
        memcpy(object.bytes, variable->initial, variable->initial_bytes);
    return object.address;
}

uint64_t memory_place(struct machine *machine, const struct ptx_variable *variable) {
    uint64_t *address = &machine->memory.addresses[variable->id];
    if (!*address)
        *address = add_variable(machine, variable);
    return *address;
}

uint64_t memory_reserved(struct machine *machine) {
    uint64_t *address = &machine->memory.reserved_shared;
    if (!*address)
        *address = add_shared(machine, "the reserved shared memory", RESERVED_BYTES, HOST_ALIGN, 0);
    return *address;
}

const char *variable_label(struct arena *arena, const struct ptx_variable *variable) {
    const char *name = variable->name;
    if (strncmp(name, "__local_depot", strlen("__local_depot")) == 0)
        return "the function's local memory";
    /* A mangled name ends with its length and itself, then maybe `E` or a number such as `_0`. */
    for (const char *at = name; strncmp(name, "_Z", 2) == 0 && *at; at++) {
        char *start;
        size_t length = isdigit((unsigned char)*at) ? strtoul(at, &start, 10) : 0;
        if (length && length <= strlen(start) &&
            !start[length + strspn(start + length, "E_0123456789")])
            return arena_printf(arena, "`%.*s`", (int)length, start);
    }
    return arena_printf(arena, "`%s`", name);
}
