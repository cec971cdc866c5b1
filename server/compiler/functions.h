/* What a compile produced: its kernels, from the PTX, and what each uses, from ptxas's report. */
#pragma once

#include "server/compiler/compiler.h"

/* The symbols of the kernels in PTX that is laid out as NVRTC's is. */
string_vec functions_kernels(struct arena *arena, const char *ptx);

/* Adds an entry for each of `names`, whose symbols are `lowered`, then for each other kernel among
 * `symbols`. Returns how many kernels there are. */
size_t functions_list(struct arena *arena, const string_vec *symbols, const char *log,
                      const string_vec *names, const string_vec *lowered,
                      struct compiler_result *result);

/* The symbols of the functions that the PTX calls, and that neither it nor the driver defines. */
string_vec functions_undefined(struct arena *arena, const char *ptx);

/* "ns::add<float, 4>", for a symbol that is mangled or not. */
const char *functions_readable_name(struct arena *arena, const char *symbol);
