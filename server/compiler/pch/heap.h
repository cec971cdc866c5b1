/* Keeps NVRTC's heap for precompiled headers in plain memory.
 *
 * For each compile NVRTC maps the header and a temporary file into that heap, 64 KB at a time,
 * writes to most of the pages, and maps zeros over all of it. Page faults then take a third of the
 * compile. So this program has an mmap() of its own, which libraries get in place of libc's. Inside
 * the heap it reads the file into pages that stay, which no caller can tell from a private mapping;
 * anywhere else, or at any other kind of call there, it is the system's. */
#pragma once

#include <stddef.h>

/* The next anonymous mapping of this size is the heap. */
void heap_expect(size_t bytes);

/* From now on, in this process and its forks. Does nothing if there was no such mapping. */
void heap_take_over();
