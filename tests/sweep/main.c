/* `make sweep`: the toolkit's own device code must draw no finding, and faults planted in it
 * should. Each kernel of sources/ has its block size as its launch bounds, and is checked both with
 * that block and with the threads that are assumed without one. `ARGS=word` takes the sources with
 * that word in their names; `--sample` takes one source for one target. */
#include <glob.h>
#include <stdio.h>
#include <string.h>

#include "core/base/text.h"
#include "core/ptx/parse.h"
#include "server/compiler/compiler.h"
#include "server/compiler/functions.h"
#include "tests/support/scratch.h"
#include "tests/sweep/plant.h"

enum { LEAST_KERNELS = 200, PLANTS_OF_A_KIND = 3 };

/* NVRTC has another optimiser from sm_100 on. */
static const enum target targets[] = {TARGET_90a, TARGET_100a};

struct source {
    const char *path;
    const char *text;
};

struct totals {
    size_t kernels;
    size_t instructions;
    size_t alarms;
    struct tally tallies[PLANT_KIND_COUNT];
};

static void count_code(const struct ptx_module *module, struct totals *totals) {
    VEC_EACH (function, &module->functions) {
        totals->kernels += (*function)->is_entry;
        totals->instructions += (*function)->instructions.count;
    }
}

static void sweep(struct arena *arena, const struct source *source, enum target target,
                  struct totals *totals) {
    struct compiler_result result = compiler_run(
        arena, &(struct compiler_job){
                   .source = source->text, .users_cpp = true, .target = target, .want_ptx = true});
    VEC_EACH (message, &result.messages)
        printf("%s:%u: %s: %s\n", source->path, message->line, diag_code_name(message->code),
               message->text);
    totals->alarms += result.messages.count;
    if (!result.ok)
        return;
    struct ptx_module *module =
        ptx_parse(arena, text_replace(arena, result.ptx, ".maxntid", ".reqntid"), nullptr);
    struct findings_options options = {FINDINGS_ASSEMBLED, TARGET_BIT(target),
                                       .source_name = functions_readable_name};
    finding_vec findings = findings_check(module, &options);
    VEC_EACH (finding, &findings)
        printf("%s, line %u of its PTX for %s: %s\n", source->path, finding->place.line,
               target_info(target)->name, finding->message);
    totals->alarms += findings.count + (module->unread != nullptr);
    count_code(module, totals);
    plant_faults(module, &options, PLANTS_OF_A_KIND, totals->tallies);
}

static void print_share(const char *name, struct tally tally) {
    printf("%-44s %5zu of %5zu  %3.0f%%\n", name, tally.caught, tally.planted,
           tally.planted ? 100.0 * (double)tally.caught / (double)tally.planted : 0);
}

static struct tally print_totals(const struct totals *totals, size_t target_count) {
    printf("%zu kernels for each of %zu targets, %zu instructions in all: %zu findings\n",
           totals->kernels / target_count, target_count, totals->instructions, totals->alarms);
    struct tally all = {};
    for (enum plant_kind kind = 0; kind < PLANT_KIND_COUNT; kind++) {
        print_share(plant_name(kind), totals->tallies[kind]);
        all.planted += totals->tallies[kind].planted;
        all.caught += totals->tallies[kind].caught;
    }
    print_share("all planted faults", all);
    return all;
}

int main(int argc, char **argv) {
    bool samples = argc > 1 && strcmp(argv[1], "--sample") == 0;
    const char *word = samples ? "block_movement" : argc > 1 ? argv[1] : "";
    VEC(struct source) sources = {};
    glob_t paths = {};
    glob(format("tests/sweep/sources/*%s*.cu", word), 0, nullptr, &paths);
    for (size_t i = 0; i < paths.gl_pathc; i++)
        VEC_PUSH(scratch(), &sources,
                 (struct source){format("%s", paths.gl_pathv[i]), read_file(paths.gl_pathv[i])});
    globfree(&paths);
    const char *error = nullptr;
    if (!compiler_load(scratch(), &error)) {
        puts(error);
        return 1;
    }
    struct totals totals = {};
    size_t target_count = samples ? 1 : COUNT_OF(targets);
    VEC_EACH (source, &sources) {
        for (size_t i = 0; i < target_count; i++) {
            struct arena *arena = arena_new(SIZE_MAX);
            sweep(arena, source, targets[i], &totals);
            arena_free(arena);
        }
    }
    struct tally all = print_totals(&totals, target_count);
    bool is_enough = totals.kernels >= (*word ? 1 : LEAST_KERNELS * target_count);
    return totals.alarms || !is_enough || all.caught * 2 < all.planted;
}
