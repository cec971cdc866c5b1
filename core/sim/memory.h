/* The simulated address spaces.
 *
 * Objects lie far apart, so that an access past the end of one never lands in the next. The top
 * bits of a generic address are the number of a region: a window, a buffer, a variable or a
 * parameter. The addresses of the global, constant and parameter spaces are the generic ones.
 * Those of constants and parameters may be cut to 32 bits, so these also have the region. */
#pragma once

#include "core/run/bytes.h"
#include "core/sim/code.h"

enum { REGION_SHIFT = 40 };
enum { REGION_SHARED = 1, REGION_LOCAL, REGION_CODE, REGION_FIRST_OBJECT };

/* No two of these agree in their low 32 bits, so that a wrong conversion shows. */
#define GENERIC_SHARED (((uint64_t)REGION_SHARED << REGION_SHIFT) + 0x40000000)
#define GENERIC_LOCAL (((uint64_t)REGION_LOCAL << REGION_SHIFT) + 0x60000000)
#define FUNCTION_ORIGIN ((uint64_t)REGION_CODE << REGION_SHIFT)

enum {
    LOCAL_ORIGIN = 0x20000000,
    /* Above a shared address is 0 for the thread's own block, or 1 + the rank of another. */
    SHARED_BITS = 24,
    SHARED_PAGE_BITS = 10,
    SHARED_PAGES = 1 << (SHARED_BITS - SHARED_PAGE_BITS),
    DESCRIBED_PAGES = 256, /* as far as a descriptor of wgmma reaches */
    NARROW_SHIFT = 17,
    HEAP_GRAIN = 16,
    HEAP_CLASSES = 24,
};

static inline uint64_t object_address(uint64_t index) {
    return ((2 * (REGION_FIRST_OBJECT + index) + 1) << (REGION_SHIFT - 1)) + 0x80000000 +
           (index << NARROW_SHIFT & INT32_MAX);
}

/* The whole address, for the low 32 bits of one that is in or near a constant or a parameter. */
static inline uint64_t memory_widen(uint64_t address) {
    if (address >> 31 != 1)
        return address;
    uint64_t index = (address - 0x80000000 + (1 << (NARROW_SHIFT - 2))) >> NARROW_SHIFT;
    return object_address(index) >> 32 << 32 | address;
}

/* The generic address that stands for address 0 of a space. */
static inline uint64_t generic_base(enum isa_space space) {
    if (space == ISA_SPACE_SHARED || space == ISA_SPACE_SHARED_CLUSTER)
        return GENERIC_SHARED;
    return space == ISA_SPACE_LOCAL ? GENERIC_LOCAL : 0;
}

struct object {
    const char *label;
    enum isa_space space;
    uint64_t address;
    uint64_t size;
    unsigned char *bytes; /* nullptr for a shared one, which every block has */
    size_t shared_offset; /* among a block's bytes */
    bool is_allocated;    /* by malloc */
};

struct memory {
    VEC(struct object) objects; /* by region */
    VEC(struct object) shared;
    uint16_t *shared_at;      /* for each page, 1 + the index of the nearest object */
    uint32_t shared_pages;    /* that are given out */
    uint32_t gap_pages;       /* on each side of a shared object */
    size_t shared_bytes;      /* of a block */
    uint64_t dynamic_shared;  /* its address, or 0 until it is used */
    uint64_t reserved_shared; /* likewise */
    uint64_t *part_origins;   /* for the launch's shared parts; nullptr until one is used */
    uint64_t *addresses;      /* by a variable's id; 0 until it is used */
    void **contents;          /* of the launch's buffers */
    uint64_t heap_bytes;      /* in use */
    VEC(uint64_t) freed[HEAP_CLASSES];
};

/* nullptr if the generic address is in no object's region. */
static inline struct object *memory_object_at(const struct memory *memory, uint64_t address) {
    uint64_t index = (address >> REGION_SHIFT) - REGION_FIRST_OBJECT;
    return index < memory->objects.count ? &memory->objects.items[index] : nullptr;
}

/* layout.c */

/* What the simulator passes for a tensor map. */
struct map_handle {
    uint64_t mark;
    uint64_t buffer; /* among the launch's */
};
#define MAP_MARK 0x70616d726f736e74

/* And for a texture or a surface: this, plus the buffer's index. */
#define IMAGE_MARK 0x6567616d69000000

/* It is full of zeros. */
struct object memory_add_object(struct machine *machine, const char *label, enum isa_space space,
                                uint64_t size);

/* Makes the launch's buffers and the entry's parameters. */
void memory_lay_out(struct machine *machine, const struct ptx_function *entry);

/* The address, in its own space, of a variable that is not in a frame; 0 if it cannot have one.
 * The first call makes it, with its initial value but for the addresses in that. */
uint64_t memory_place(struct machine *machine, const struct ptx_variable *variable);

/* The address of the shared memory that the driver sets aside for cooperative groups, or 0. */
uint64_t memory_reserved(struct machine *machine);

/* "`tile`", for `_ZZ6kernelE4tile` too. */
const char *variable_label(struct arena *arena, const struct ptx_variable *variable);

/* heap.c */

/* 0 if the heap is full. */
uint64_t heap_allocate(struct machine *machine, uint64_t size);

/* False if it is not the start of a block that is in use. */
bool heap_release(struct machine *machine, uint64_t address);

/* memory.c */

enum intent { INTENT_READ, INTENT_WRITE, INTENT_UPDATE };

struct demand {
    enum isa_space space;
    enum intent intent;
    uint64_t size;
    uint64_t align;
};

/* Each gives the host's bytes, or raises a fault. */
unsigned char *memory_at(struct machine *machine, const struct operation *op, unsigned lane,
                         uint64_t address, struct demand demand);
void memory_reach(struct machine *machine, const struct operation *op, lanes mask, size_t slot,
                  struct demand demand, unsigned char *bytes[static LANES]);
void memory_reach_each(struct machine *machine, const struct operation *op, lanes mask,
                       const row addresses, struct demand demand,
                       unsigned char *bytes[static LANES]);

/* The space that a generic address is in, or ISA_SPACE_NONE. */
enum isa_space memory_space_of(const struct machine *machine, uint64_t address);

/* "offset 16 of `tile`", for bytes of the running cluster's shared memory. */
const char *memory_shared_text(const struct machine *machine, const unsigned char *bytes);
