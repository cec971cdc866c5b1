/* From a simulated address to the host's bytes, with every check of space, bounds and alignment. */
#include "core/sim/machine.h"

/* An object as an instruction sees it. */
struct window {
    const char *label; /* nullptr for a local variable */
    const struct ptx_variable *variable;
    uint64_t address;
    uint64_t size;
    unsigned char *bytes;
    size_t lane_stride;
};

struct access {
    struct machine *machine;
    const struct operation *op;
    unsigned lane;
    uint64_t address;
    struct demand demand;
};

static const char *space_text(enum isa_space space) {
    static const char *const texts[] = {
        [ISA_SPACE_GENERIC] = "generic", [ISA_SPACE_GLOBAL] = "global",
        [ISA_SPACE_SHARED] = "shared",   [ISA_SPACE_SHARED_CLUSTER] = "shared",
        [ISA_SPACE_LOCAL] = "local",     [ISA_SPACE_CONST] = "constant",
        [ISA_SPACE_PARAM] = "parameter", [ISA_SPACE_TENSOR] = "tensor"};
    return texts[space];
}

[[noreturn, gnu::noinline]] static void refuse(const struct access *access, enum diag_code code,
                                               const char *where, const char *help) {
    static const char *const verbs[] = {"reads", "writes", "updates"};
    uint64_t size = access->demand.size;
    fault_raise(access->machine, (struct fault){code, access->op, access->lane, help},
                "%s %llu byte%s %s", verbs[access->demand.intent], (unsigned long long)size,
                size == 1 ? "" : "s", where);
}

/* The address is not one of the instruction's space, but `what`. */
[[noreturn]] static void refuse_space(const struct access *access, const char *what) {
    refuse(access, DIAG_ADDRESS_SPACE,
           arena_printf(access->machine->arena, "with a %s instruction, but its address is %s",
                        space_text(access->demand.space), what),
           "`cvta` converts between a generic address and one of a state space");
}

[[noreturn]] static void refuse_stray(const struct access *access) {
    refuse(access, DIAG_OUT_OF_BOUNDS,
           arena_printf(access->machine->arena, "at the %s address 0x%llx, where there is nothing",
                        space_text(access->demand.space), (unsigned long long)access->address),
           access->address >> SHARED_PAGE_BITS ? nullptr : "the pointer may be null");
}

static const struct object *shared_object_at(const struct memory *memory, uint64_t address) {
    unsigned number = memory->shared_at[(address >> SHARED_PAGE_BITS) % SHARED_PAGES];
    return number ? &memory->shared.items[number - 1] : nullptr;
}

enum isa_space memory_space_of(const struct machine *machine, uint64_t address) {
    if (address >> REGION_SHIFT == REGION_SHARED)
        return (address - GENERIC_SHARED) >> SHARED_BITS ? ISA_SPACE_SHARED_CLUSTER
                                                         : ISA_SPACE_SHARED;
    if (address >> REGION_SHIFT == REGION_LOCAL)
        return ISA_SPACE_LOCAL;
    const struct object *object = memory_object_at(&machine->memory, address);
    return object ? object->space : ISA_SPACE_NONE;
}

static struct thread_block *block_of(const struct access *access, uint32_t address) {
    const struct machine *machine = access->machine;
    uint32_t tag = address >> SHARED_BITS;
    if (!tag)
        return machine->warp->block;
    if (tag > MOST_CLUSTER_BLOCKS && access->demand.space != ISA_SPACE_GENERIC &&
        (int32_t)address > 0)
        refuse_space(access, "not in the shared window");
    if (tag > machine->cluster_blocks || !machine->launch->cluster[0])
        refuse_stray(access);
    if (access->demand.space == ISA_SPACE_SHARED)
        refuse_space(access, "in another block; that takes `.shared::cluster`");
    struct thread_block *other = &machine->cluster->blocks[tag - 1];
    if (!other->live_warps)
        refuse(access, DIAG_FAULT, "in the shared memory of a block that has ended",
               "end the kernel with a barrier of the cluster");
    return other;
}

static struct window shared_window(const struct access *access, uint32_t address) {
    struct thread_block *owner = block_of(access, address);
    const struct object *object = shared_object_at(&access->machine->memory, address);
    if (!object)
        refuse_stray(access);
    uint64_t offset = address % (1 << SHARED_BITS) - object->address;
    return (struct window){object->label, .address = access->address - offset, object->size,
                           owner->shared + object->shared_offset};
}

/* The variable of the running function that is nearest, or else its callers' frames as a whole. */
static struct window local_window(const struct access *access, uint32_t address) {
    const struct machine *machine = access->machine;
    const struct routine *routine = access->op->routine;
    if (access->demand.intent == INTENT_UPDATE)
        refuse(access, DIAG_ADDRESS_SPACE, "of local memory, which has no atomics", nullptr);
    int64_t offset = (int64_t)address - LOCAL_ORIGIN;
    struct window window = {"the local memory of its callers", .size = machine->frame.locals,
                            .lane_stride = machine->warp->stack_bytes};
    uint64_t start = 0;
    if (routine->locals.count && (offset < 0 || offset >= machine->frame.locals)) {
        const struct local *local = routine->locals.items;
        for (size_t count = routine->locals.count; count > 1; count -= count / 2)
            if ((int64_t)(machine->frame.locals + local[count / 2].offset) <= offset)
                local += count / 2;
        start = machine->frame.locals + local->offset;
        window.label = nullptr;
        window.variable = local->variable;
        window.size = local->variable->bytes;
    }
    window.address = access->address - ((uint64_t)offset - start);
    window.bytes = machine->warp->stack + start;
    return window;
}

static struct window object_window(const struct access *access, uint64_t address) {
    struct arena *arena = access->machine->arena;
    const struct memory *memory = &access->machine->memory;
    const struct object *object = memory_object_at(memory, address);
    if (!object && !(access->address >> SHARED_BITS)) {
        const struct object *shared = shared_object_at(memory, access->address);
        if (shared && access->address - shared->address < shared->size)
            refuse_space(access,
                         arena_printf(arena, "that of %s in the shared window", shared->label));
    }
    if (!object)
        refuse_stray(access);
    enum isa_space space = access->demand.space;
    /* Parameters lie within the global window. */
    if (space != ISA_SPACE_GENERIC && space != object->space &&
        (space != ISA_SPACE_GLOBAL || object->space != ISA_SPACE_PARAM))
        refuse_space(access, arena_printf(arena, "that of %s, in %s memory", object->label,
                                          space_text(object->space)));
    if (object->space != ISA_SPACE_GLOBAL && access->demand.intent != INTENT_READ)
        refuse(access, DIAG_ADDRESS_SPACE,
               arena_printf(arena, "of %s, which can only be read", object->label), nullptr);
    return (struct window){object->label, .address = access->address - (address - object->address),
                           object->size, object->bytes};
}

static struct window find_window(const struct access *access) {
    enum isa_space wanted = access->demand.space;
    bool may_be_narrow = wanted == ISA_SPACE_CONST || wanted == ISA_SPACE_PARAM;
    uint64_t address = may_be_narrow ? memory_widen(access->address) : access->address;
    enum isa_space space = memory_space_of(access->machine, address);
    bool is_windowed = generic_base(space) != 0;
    if (space == ISA_SPACE_NONE && generic_base(wanted) == GENERIC_SHARED)
        return shared_window(access, (uint32_t)address);
    /* A function's parameters are in its frame. */
    if (space == ISA_SPACE_NONE && (wanted == ISA_SPACE_LOCAL || wanted == ISA_SPACE_PARAM))
        return local_window(access, (uint32_t)address);
    if (!is_windowed)
        return object_window(access, address);
    if (wanted != ISA_SPACE_GENERIC)
        refuse_space(access, arena_printf(access->machine->arena, "a generic one of %s memory",
                                          space_text(space)));
    uint32_t within = (uint32_t)(address - generic_base(space));
    return space == ISA_SPACE_LOCAL ? local_window(access, within) : shared_window(access, within);
}

/* The window that holds the access. */
static struct window check_access(const struct access *access) {
    struct window window = find_window(access);
    uint64_t offset = access->address - window.address;
    bool aligned = (access->address & (access->demand.align - 1)) == 0;
    if (aligned && offset <= window.size && access->demand.size <= window.size - offset)
        return window;
    struct arena *arena = access->machine->arena;
    const char *where =
        arena_printf(arena, "at offset %lld of %s", (long long)offset,
                     window.label ? window.label : variable_label(arena, window.variable));
    if (!aligned && offset < window.size)
        refuse(access, DIAG_MISALIGNED,
               arena_printf(arena, "%s, which is not a multiple of %llu", where,
                            (unsigned long long)access->demand.align),
               nullptr);
    bool lacks_dynamic = !window.size && !access->machine->launch->shared_bytes &&
                         window.address == access->machine->memory.dynamic_shared;
    refuse(access, DIAG_OUT_OF_BOUNDS,
           arena_printf(arena, "%s, which has %llu", where, (unsigned long long)window.size),
           lacks_dynamic ? "`run.shared_bytes` sets its size" : nullptr);
}

unsigned char *memory_at(struct machine *machine, const struct operation *op, unsigned lane,
                         uint64_t address, struct demand demand) {
    struct window window = check_access(&(struct access){machine, op, lane, address, demand});
    return window.bytes + lane * window.lane_stride + (address - window.address);
}

/* Those of the lanes whose access begins at a good place of the window. */
static lanes lanes_within(const struct window *window, struct demand demand, const row addresses) {
    uint64_t last = window->size - demand.size;
    uint64_t found = 0;
    LANE_ALL (lane) {
        uint64_t offset = addresses[lane] - window->address;
        uint64_t faults = (offset | (last - offset)) >> 63 | (addresses[lane] & (demand.align - 1));
        found |= (uint64_t)(faults == 0) << lane;
    }
    return (lanes)found;
}

/* Most often all lanes reach into one object, which is then looked for once. */
static void reach(struct machine *machine, const struct operation *op, lanes mask,
                  const row addresses, struct demand demand, unsigned char *bytes[static LANES]) {
    while (mask) {
        unsigned first = FIRST_LANE(mask);
        const struct window window =
            check_access(&(struct access){machine, op, first, addresses[first], demand});
        lanes within = mask & lanes_within(&window, demand, addresses);
        mask &= ~within;
        if (window.lane_stride)
            LANE_DO(lane, within,
                    bytes[lane] = window.bytes +
                                  (lane * window.lane_stride + (addresses[lane] - window.address)));
        else
            LANE_DO(lane, within, bytes[lane] = window.bytes + (addresses[lane] - window.address));
    }
}

VECTORISED void memory_reach(struct machine *machine, const struct operation *op, lanes mask,
                             size_t slot, struct demand demand,
                             unsigned char *bytes[static LANES]) {
    row addresses;
    memory_addresses(machine, op, slot, addresses);
    reach(machine, op, mask, addresses, demand, bytes);
}

VECTORISED void memory_reach_each(struct machine *machine, const struct operation *op, lanes mask,
                                  const row addresses, struct demand demand,
                                  unsigned char *bytes[static LANES]) {
    reach(machine, op, mask, addresses, demand, bytes);
}

const char *memory_shared_text(const struct machine *machine, const unsigned char *bytes) {
    const struct memory *memory = &machine->memory;
    size_t offset = (size_t)(bytes - machine->cluster->shared) % memory->shared_bytes;
    const struct object *object = &memory->shared.items[memory->shared.count - 1];
    while (object->shared_offset > offset)
        object--;
    return arena_printf(machine->arena, "offset %zu of %s", offset - object->shared_offset,
                        object->label);
}
