/* The device's heap. Each block is an object of its own, so its bounds are checked. A freed one is
 * empty, until a later block of about its size takes its place. */
#include "core/sim/machine.h"

enum { HEAP_BYTES = 8 << 20 /* the driver's default */ };

#define IN_USE "a block from `malloc`"

/* Blocks have room for a power of two. */
static unsigned class_of(uint64_t size) {
    return 64 - (unsigned)__builtin_clzll((size - 1) | (HEAP_GRAIN - 1));
}

static uint64_t charge_for(uint64_t size) {
    return (size + HEAP_GRAIN - 1) / HEAP_GRAIN * HEAP_GRAIN;
}

uint64_t heap_allocate(struct machine *machine, uint64_t size) {
    struct memory *memory = &machine->memory;
    if (!size || size > HEAP_BYTES - memory->heap_bytes)
        return 0;
    memory->heap_bytes += charge_for(size);
    unsigned class = class_of(size);
    uint64_t address =
        memory->freed[class].count
            ? memory->freed[class].items[--memory->freed[class].count]
            : memory_add_object(machine, IN_USE, ISA_SPACE_GLOBAL, (uint64_t)1 << class).address;
    struct object *block = memory_object_at(memory, address);
    *block = (struct object){IN_USE,
                             ISA_SPACE_GLOBAL,
                             address,
                             size,
                             memset(block->bytes, UNSET_BYTE, size),
                             .is_allocated = true};
    return address;
}

bool heap_release(struct machine *machine, uint64_t address) {
    struct memory *memory = &machine->memory;
    struct object *block = memory_object_at(memory, address);
    if (!block || !block->is_allocated || block->address != address)
        return false;
    memory->heap_bytes -= charge_for(block->size);
    VEC_PUSH(machine->arena, &memory->freed[class_of(block->size)], address);
    *block =
        (struct object){"a block that was freed", ISA_SPACE_GLOBAL, address, .bytes = block->bytes};
    return true;
}
