/* From expanded kernels to a PTX module that computes what their CUDA C++ would. */
#pragma once

#include "core/ptx/module.h"
#include "core/tree/tree.h"

/* How an opcode starts that stands for C++. The instruction table has no such one. */
#define LOWER_CPP_OPCODE "cpp"

enum division { DIVISION_ROUNDED, DIVISION_FULL_RANGE, DIVISION_FAST };

/* What NVRTC's options say of arithmetic; all but the first concern float32 alone. Zero is the
 * default. */
struct arithmetic {
    bool never_fuse;
    bool flush_to_zero;
    bool approximate_sqrt;
    enum division division;
};

/* The address checker proves more of plain loops. Tuned ones make better machine code. */
enum loop_style { LOOPS_PLAIN, LOOPS_TUNED };

struct lowered {
    struct ptx_module *module;
    bool is_plain; /* LOOPS_PLAIN gives the same */
};

/* The module is for the oldest of `targets`, and holds for the others under their own `.target`.
 * Reports `route-unsupported` at whatever needs C++, and then the module can be
 * analysed but not assembled. Leaves the kernels as they are. */
struct lowered lower_kernels(const kernel_vec *kernels, const string_vec *symbols,
                             struct arithmetic arithmetic, enum loop_style loops,
                             target_set targets, struct diags *diags);
