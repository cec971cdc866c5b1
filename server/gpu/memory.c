#include "server/gpu/memory.h"

#include <string.h>

enum {
    /* What cuMemAlloc would give each buffer, and so what users' kernels count on. */
    LEAST_ALIGN = 256,
    /* Guard zones are copied both ways, so a job with very many buffers gets narrow ones. */
    WIDE_GUARD_BYTES = 32 << 10,
    NARROW_GUARD_BYTES = 4 << 10,
    MOST_WIDELY_GUARDED = 32,
};

static size_t round_up(size_t size, size_t align) {
    return (size + align - 1) / align * align;
}

static bool is_image(const struct launch_buffer *buffer) {
    return buffer->passing == PASS_TEXTURE || buffer->passing == PASS_SURFACE;
}

static void lay_out(struct memory *memory) {
    const struct launch *launch = memory->launch;
    size_t guard =
        launch->buffers.count <= MOST_WIDELY_GUARDED ? WIDE_GUARD_BYTES : NARROW_GUARD_BYTES;
    struct placement *placement = memory->placements;
    VEC_EACH (buffer, &launch->buffers) {
        size_t align = buffer->align > LEAST_ALIGN ? buffer->align : LEAST_ALIGN;
        memory->align = align > memory->align ? align : memory->align;
        placement->begin = memory->bytes;
        placement->offset = round_up(placement->begin + guard, align);
        placement->end = round_up(placement->offset + buffer->bytes + guard, LEAST_ALIGN);
        memory->bytes = placement++->end;
    }
}

/* No two words are alike, or a copy that overruns both its buffers would leave the zones as they
 * were. No byte is zero, which is what a stray store writes most. */
static void fill_guard(unsigned char *stretch, size_t begin, size_t end) {
    for (size_t at = begin / sizeof(uint64_t) * sizeof(uint64_t); at < end;
         at += sizeof(uint64_t)) {
        uint64_t word = (at + 1) * 0x9e3779b97f4a7c15;
        word = (word ^ (word >> 29)) | 0x4040404040404040;
        memcpy(stretch + at, &word, sizeof word);
    }
}

static void forget(void *resource) {
    const struct slice *bytes = resource;
    explicit_bzero((void *)bytes->bytes, bytes->size);
}

/* Some GPUs can read the runner's own memory, so this too is zeroed after the job. */
static unsigned char *host_copy(struct arena *arena, size_t size) {
    unsigned char *bytes = arena_alloc(arena, size, 1);
    arena_defer(arena, forget,
                arena_copy(arena, &(struct slice){bytes, size}, sizeof(struct slice)));
    return bytes;
}

static void fill(const struct memory *memory) {
    const struct placement *placement = memory->placements;
    VEC_EACH (buffer, &memory->launch->buffers) {
        fill_guard(memory->before, placement->begin, placement->offset);
        fill_guard(memory->before, placement->offset + buffer->bytes, placement->end);
        launch_fill(buffer, memory->before + placement++->offset);
    }
}

static void allocate(struct memory *memory, const struct context *context) {
    bool resets = memory->launch->repeat && memory->launch->reset;
    size_t needed = memory->align + memory->bytes * (resets ? 2 : 1);
    if (needed > CONTEXT_POOL_BYTES)
        DRIVER(MemAlloc(&memory->allocation, needed));
    memory->stretch =
        round_up(memory->allocation ? memory->allocation : context->pool, memory->align);
    memory->spare = resets ? memory->stretch + memory->bytes : 0;
}

static void pass(const struct memory *memory, const struct launch_buffer *buffer,
                 struct placement *placement, unsigned char *param) {
    CUdeviceptr address = memory->stretch + placement->offset;
    switch (buffer->passing) {
    case PASS_ADDRESS: memcpy(param, &address, sizeof address); break;
    case PASS_TENSORMAP: tensormap_encode(buffer, address, param); break;
    case PASS_TEXTURE:
    case PASS_SURFACE:
        placement->image = image_create(buffer);
        /* NOLINTNEXTLINE(*NullPointerArithm): with a buffer, there is a stretch */
        image_upload(buffer, placement->image, memory->before + placement->offset);
        memcpy(param, &placement->image.object, sizeof placement->image.object);
        break;
    }
}

static void make_params(struct arena *arena, struct memory *memory) {
    const struct launch *launch = memory->launch;
    unsigned char *bytes = arena_copy(arena, launch->param_bytes, launch->param_size);
    struct placement *placement = memory->placements;
    VEC_EACH (buffer, &launch->buffers)
        pass(memory, buffer, placement++, bytes + buffer->param_offset);
    memory->params = ARENA_ARRAY(arena, void *, launch->params.count);
    for (size_t i = 0; i < launch->params.count; i++)
        memory->params[i] = bytes + launch->params.items[i].offset;
}

struct memory memory_upload(struct arena *arena, const struct context *context,
                            const struct launch *launch) {
    struct memory memory = {launch, ARENA_ARRAY(arena, struct placement, launch->buffers.count),
                            .align = LEAST_ALIGN};
    lay_out(&memory);
    if (memory.bytes) {
        memory.before = host_copy(arena, memory.bytes);
        memory.after = host_copy(arena, memory.bytes);
        fill(&memory);
        allocate(&memory, context);
        DRIVER(MemcpyHtoD(memory.stretch, memory.before, memory.bytes));
    }
    if (memory.spare)
        DRIVER(MemcpyDtoD(memory.spare, memory.stretch, memory.bytes));
    make_params(arena, &memory);
    return memory;
}

void **memory_download(struct arena *arena, const struct memory *memory) {
    const struct launch *launch = memory->launch;
    void **contents = ARENA_ARRAY(arena, void *, launch->buffers.count);
    if (memory->bytes)
        DRIVER(MemcpyDtoH(memory->after, memory->stretch, memory->bytes));
    for (size_t i = 0; i < launch->buffers.count; i++) {
        contents[i] = memory->after + memory->placements[i].offset;
        if (launch->buffers.items[i].passing == PASS_SURFACE)
            image_download(&launch->buffers.items[i], memory->placements[i].image, contents[i]);
    }
    return contents;
}

/* Offsets in the message count from the buffer's start. */
static void check_guard(const struct memory *memory, size_t index, size_t begin, size_t end,
                        struct diags *diags) {
    if (memcmp(memory->before + begin, memory->after + begin, end - begin) == 0)
        return;
    while (memory->before[begin] == memory->after[begin])
        begin++;
    while (memory->before[end - 1] == memory->after[end - 1])
        end--;
    const struct launch_buffer *buffer = &memory->launch->buffers.items[index];
    long long origin = (long long)memory->placements[index].offset;
    diag_help(diags,
              diag_error(diags, DIAG_OUT_OF_BOUNDS, place_of(buffer->path),
                         "the kernel wrote %s %s, which has %llu bytes: bytes %lld to %lld changed",
                         (long long)begin < origin ? "before the start of" : "past the end of",
                         buffer->label, (unsigned long long)buffer->bytes,
                         (long long)begin - origin, (long long)end - 1 - origin),
              "\"device\": \"sim\" names the thread and the line");
}

void memory_check_guards(const struct memory *memory, struct diags *diags) {
    for (size_t i = 0; i < memory->launch->buffers.count; i++) {
        const struct placement *placement = &memory->placements[i];
        check_guard(memory, i, placement->begin, placement->offset, diags);
        check_guard(memory, i, placement->offset + memory->launch->buffers.items[i].bytes,
                    placement->end, diags);
    }
}

void memory_reset(const struct memory *memory) {
    if (memory->spare)
        DRIVER(MemcpyDtoD(memory->stretch, memory->spare, memory->bytes));
    const struct placement *placement = memory->placements;
    VEC_EACH (buffer, &memory->launch->buffers) {
        if (buffer->passing == PASS_SURFACE)
            image_upload(buffer, placement->image, memory->before + placement->offset);
        placement++;
    }
}

void memory_release(const struct memory *memory) {
    const struct launch *launch = memory->launch;
    for (size_t i = 0; i < launch->buffers.count; i++) {
        const struct launch_buffer *buffer = &launch->buffers.items[i];
        const struct placement *placement = &memory->placements[i];
        if (!is_image(buffer))
            continue;
        memset(memory->before + placement->offset, 0, buffer->bytes);
        image_upload(buffer, placement->image, memory->before + placement->offset);
        DRIVER(CtxSynchronize());
        image_destroy(buffer, placement->image);
    }
    if (memory->bytes)
        DRIVER(MemsetD8(memory->stretch, 0, memory->bytes * (memory->spare ? 2 : 1)));
    if (memory->allocation) {
        DRIVER(CtxSynchronize());
        DRIVER(MemFree(memory->allocation));
    }
}
