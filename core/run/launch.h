/* What a device is asked to do, and what came of it. A launch has passed every check that needs no
 * device, and refers to nothing else: neither the request's JSON, nor a tree, nor a module. */
#pragma once

#include "core/base/limits.h"
#include "core/number/value.h"

enum fill_kind { FILL_VALUE, FILL_BYTES, FILL_IOTA, FILL_RANDOM };

/* A buffer's first contents. They are described, not held, so that a large buffer exists only where
 * the device wants it: see launch_fill(). */
struct fill {
    enum fill_kind kind;
    const void *bytes; /* FILL_BYTES: all of them. FILL_VALUE: one element, or nullptr for zero. */
    uint64_t seed;
};

/* What the kernel is handed for a buffer: 8 bytes, or TENSORMAP_BYTES. */
enum passing { PASS_ADDRESS, PASS_TENSORMAP, PASS_TEXTURE, PASS_SURFACE };

/* Tiled, dense and not interleaved, with the buffer's dtype and shape. */
struct tensormap {
    uint32_t box[TENSORMAP_RANK]; /* outermost first, like the shape */
    uint32_t swizzle;             /* in bytes: 0, 32, 64 or 128 */
    bool fills_nan;
};

enum image_address { IMAGE_CLAMP, IMAGE_WRAP, IMAGE_MIRROR, IMAGE_BORDER };

/* A texture or a surface, over a CUDA array that holds the buffer. Integers read as integers. */
struct image {
    uint32_t width; /* these three as in CUDA_ARRAY3D_DESCRIPTOR, so 0 where there is none */
    uint32_t height;
    uint32_t depth;
    uint32_t channels;
    bool layered;
    bool cubemap;
    bool linear;
    bool normalized;
    enum image_address address;
};

struct expectation {
    const void *bytes; /* the whole buffer, or nullptr if nothing is expected */
    bool is_uniform;   /* `bytes` is one element, which all are to equal */
    double rtol;
    double atol;
};

enum returning { RETURN_NOTHING, RETURN_DATA, RETURN_BASE64 };

struct launch_buffer {
    const struct path *path; /* of its object in the request */
    const char *label;       /* for messages: "`dst`", or "argument 1" */
    enum dtype type;
    uint32_t rank;
    uint64_t shape[LIMIT_RANK];
    uint64_t bytes; /* may be 0 */
    uint32_t align; /* that its address must have */
    struct fill fill;
    enum passing passing;
    uint32_t param_offset; /* where in the launch's `param_bytes` the device puts what is passed */
    struct tensormap tensormap;
    struct image image;
    struct expectation expect;
    enum returning returning;
};

/* A parameter's part of `param_bytes`. */
struct launch_param {
    uint32_t offset;
    uint32_t size;
};

/* One of a kernel's shared buffers, when they have all moved to dynamic shared memory. */
struct shared_part {
    const char *name;
    uint64_t offset;
    uint64_t bytes;
};

enum launch_arg_kind { ARG_SCALAR, ARG_BUFFER, ARG_STRUCT };

struct launch_arg {
    enum launch_arg_kind kind;
    uint32_t field_count; /* of a struct */
};

struct launch {
    const char *symbol;
    uint32_t grid[3];
    uint32_t block[3];
    uint32_t cluster[3];                  /* all 0 if there is none */
    uint32_t shared_bytes;                /* dynamic */
    VEC(struct shared_part) shared_parts; /* only the simulator is told */
    VEC(struct launch_param) params;
    const unsigned char *param_bytes;
    uint32_t param_size;
    VEC(struct launch_arg) args;       /* each struct is followed by its fields */
    VEC(struct launch_buffer) buffers; /* one for each ARG_BUFFER, in the same order */
    uint32_t timeout_ms;
    uint32_t repeat; /* timed launches after the checked one */
    bool reset;
    bool flush;
};

/* A device reports a fault to the request's diagnostics, and then leaves `contents` nullptr. */
struct outcome {
    void **contents; /* of each buffer, after the checked launch */
    const char *printed;
    bool printed_truncated; /* at LIMIT_RUN_STDOUT_BYTES, or by the device */
    uint64_t instructions;  /* summed over the threads, if the device counts them */
    VEC(double) samples_us; /* one for each timed launch */
};

static inline uint64_t launch_elements(const struct launch_buffer *buffer) {
    return buffer->bytes / dtype_bytes(buffer->type);
}

/* Writes the buffer's first contents, all `bytes` of them. */
void launch_fill(const struct launch_buffer *buffer, void *contents);

struct value element_read(enum dtype type, const void *contents, uint64_t index);
void element_write(struct value value, void *contents, uint64_t index);

/* Reports `mismatch` for each buffer that misses its expectation. */
void outcome_judge(const struct launch *launch, const struct outcome *outcome, struct diags *diags);
