/* The compiler's ceilings, each with its reason. X(constant, name in /info, value). */
#pragma once

#define CORE_LIMITS(X)                                                                           \
    /* Past this many, nobody reads on. */                                                       \
    X(DIAGNOSTICS, "diagnostics", 200)                                                           \
    /* Walkers recurse on statements, views and expressions; these bound their stack. */         \
    X(STATEMENT_DEPTH, "statement_depth", 100)                                                   \
    X(EXPRESSION_DEPTH, "expression_depth", 1000)                                                \
    /* In one request. Each costs some 25 KB to check, however little is in it. */               \
    X(KERNELS, "kernels", 10000)                                                                 \
    /* Statements after unrolling: NVRTC needs minutes for this many. */                         \
    X(UNROLLED_STATEMENTS, "unrolled_statements", 200000)                                        \
    /* Operations after unrolling: twenty to a statement; each takes some 150 bytes. */          \
    X(UNROLLED_OPERATIONS, "unrolled_operations", 4000000)                                       \
    /* Steps of region analysis, about two seconds' worth. Past them its regions get coarser. */ \
    X(REGION_STEPS, "region_steps", 30000000)                                                    \
    /* Dimensions of a buffer: as many as any tensor library allows in practice. */              \
    X(RANK, "rank", 16)                                                                          \
    /* All buffers of a run together: enough to outgrow any GPU's cache many times over. */      \
    X(RUN_BUFFERS_MIB, "run_buffers_mib", 2048)                                                  \
    /* Bytes of a kernel's parameters: the driver's own limit. */                                \
    X(RUN_PARAM_BYTES, "run_param_bytes", 32764)                                                 \
    /* What a run prints: the size of the driver's own buffer. The rest is dropped. */           \
    X(RUN_STDOUT_BYTES, "run_stdout_bytes", 1 << 20)                                             \
    /* Characters of a name, which is copied to each of its uses. */                             \
    X(NAME_LENGTH, "name_length", 1024)

#define LIMIT_ENUMERATOR(constant, name, value) LIMIT_##constant = (value),
enum { CORE_LIMITS(LIMIT_ENUMERATOR) };
