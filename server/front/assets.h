/* Files of the source tree that are built into the binary. */
#pragma once

struct asset {
    const char *path; /* from the tree's root */
    const char *text;
};

/* In order of path, ending with a nullptr one. The build generates it. */
extern const struct asset assets[];
