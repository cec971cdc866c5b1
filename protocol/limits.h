/* The service's ceilings, each with its reason. X(constant, name in /info, value). */
#pragma once

#include "core/base/limits.h"

#define SERVICE_LIMITS(X)                                                                      \
    /* An amalgamated header library is a few MiB. */                                          \
    X(BODY_BYTES, "body_bytes", 16 << 20)                                                      \
    /* The JSON parser recurses. This leaves room for the deepest legal kernel. */             \
    X(JSON_DEPTH, "json_depth", 512)                                                           \
    /* A parsed value costs up to 250 bytes, however short its text. */                        \
    X(JSON_VALUES, "json_values", 2000000)                                                     \
    /* Items of `headers`, `names` or `options`. A large library has under 1,000 files. */     \
    X(LIST_ITEMS, "list_items", 4096)                                                          \
    /* Linux's longest path. Each diagnostic in a header repeats its name. */                  \
    X(HEADER_NAME_BYTES, "header_name_bytes", 4096)                                            \
    /* One target's cubin and PTX together. One line of source can ask for gigabytes. */       \
    X(OUTPUT_BYTES, "output_bytes", 32 << 20)                                                  \
    /* Bodies, outputs and unsent answers of all requests, which the front holds. */           \
    X(PENDING_BYTES, "pending_bytes", 512 << 20)                                               \
    /* JSON for the buffers that a run returns, counting 25 bytes for an element of `data`. */ \
    X(RUN_RETURNED_BYTES, "run_returned_bytes", 128 << 20)                                     \
    /* Structs in structs, as arguments of a run. Their reader recurses. */                    \
    X(RUN_STRUCT_DEPTH, "run_struct_depth", 16)                                                \
    /* Timed launches of a run; each is a sample in the answer. */                             \
    X(RUN_REPEAT, "run_repeat", 100000)                                                        \
    /* Each costs a descriptor and a buffer. Further clients wait to be accepted. */           \
    X(CONNECTIONS, "connections", 4096)

enum { SERVICE_LIMITS(LIMIT_ENUMERATOR) };
