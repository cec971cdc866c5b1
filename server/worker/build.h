/* The builder's job: from a recipe to a precompiled header on disk. */
#pragma once

/* Takes a struct task. */
void build_task(void *context);
