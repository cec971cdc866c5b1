/* Binds the chapters into one table, and parses it once. */
#include "core/isa/chapters/chapters.h"

#include <stdlib.h>
#include <threads.h>

#include "core/isa/grammar.h"

/* In the order of the PTX ISA. */
static const struct isa_chapter *const chapters[] = {
    &isa_chapter_integer,    &isa_chapter_floating,      &isa_chapter_half,
    &isa_chapter_comparison, &isa_chapter_logic,         &isa_chapter_movement,
    &isa_chapter_conversion, &isa_chapter_copy,          &isa_chapter_texture,
    &isa_chapter_surface,    &isa_chapter_barrier,       &isa_chapter_atomic,
    &isa_chapter_warp,       &isa_chapter_mbarrier,      &isa_chapter_mma,
    &isa_chapter_wmma,       &isa_chapter_wgmma,         &isa_chapter_tcgen05,
    &isa_chapter_video,      &isa_chapter_miscellaneous,
};
static const struct isa_table table = {chapters, COUNT_OF(chapters), isa_special_registers};

static const struct isa_grammar *grammar;

static void parse_chapters() {
    struct arena *arena = arena_new(SIZE_MAX);
    if (!arena)
        abort();
    grammar = isa_parse_table(arena, &table);
}

const struct isa_grammar *isa_grammar() {
    static once_flag once = ONCE_FLAG_INIT;
    call_once(&once, parse_chapters);
    return grammar;
}
