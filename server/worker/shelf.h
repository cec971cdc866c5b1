/* A compiler's view of the precompiled headers on disk, for one job. It only looks; what it used
 * and what it missed goes to the front, which has the files made and removed. */
#pragma once

#include "server/compiler/pch/pch.h"
#include "server/ipc/messages.h"

struct shelf {
    struct pch_shelf for_compiler;
    struct arena *arena;
    const char *pch_dir;
    struct digest found_last;
    struct pch_report report;
};

struct shelf *shelf_new(struct arena *arena, const char *pch_dir);

/* For a struct pch_recipe. The digest of its encoding names the file. */
wire_codec pch_recipe_codec;
