/* The standard headers, which NVRTC lacks. They are the files of shims/, built into the binary. */
#pragma once

#include "server/compiler/compiler.h"

/* Ends with a nullptr name. The build generates it. */
extern const struct compiler_header shim_files[];

/* The shim that `#include <name>` leads to, or nullptr. */
const struct compiler_header *shim_find(const char *name);

/* A light shim includes nothing of the toolkit, so it costs next to nothing. */
bool shim_is_light(const struct compiler_header *shim);

/* Every shim, under every name that it has. */
header_vec shims_all(struct arena *arena);
