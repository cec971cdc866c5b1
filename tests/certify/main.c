/* Usage: certify [--sample] [--seed N] [NAME]
 * Certifies the instructions whose names start with NAME; all of them by default. */
#include <cuda.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "tests/certify/certify.h"

enum { KERNELS_IN_A_BATCH = 48, LINES_IN_A_BATCH = 400 };

struct options {
    bool sample;
    uint64_t seed;
    const char *prefix;
};

struct tally {
    size_t faults;
    size_t crashes;
    struct map tested; /* forms, choices and special registers, by their addresses */
};

static bool parse_options(int argc, char **argv, struct options *options) {
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "--sample") == 0)
            options->sample = true;
        else if (strcmp(argv[i], "--seed") == 0 && i + 1 < argc)
            options->seed = strtoull(argv[++i], nullptr, 10);
        else if (argv[i][0] != '-')
            options->prefix = argv[i];
        else
            return false;
    }
    return true;
}

static bool is_selected(const struct options *options, const char *name) {
    return strncmp(name, options->prefix, strlen(options->prefix)) == 0;
}

static trial_vec selected_trials(struct arena *arena, const struct options *options) {
    trial_vec all = make_trials(arena, options->seed, options->sample);
    struct verdict *verdicts = mmap(nullptr, all.count * sizeof *verdicts, PROT_READ | PROT_WRITE,
                                    MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (verdicts == MAP_FAILED) {
        perror("mmap");
        exit(EXIT_FAILURE);
    }
    trial_vec selected = {};
    VEC_EACH (trial, &all) {
        trial->verdict = verdicts++;
        if (is_selected(options, trial->special ? trial->special->name : trial->entry->name))
            VEC_PUSH(arena, &selected, *trial);
    }
    return selected;
}

/* Batches for each target: of every trial, or of just those that are compiled for it. */
static batch_vec make_batches(struct arena *arena, trial_vec trials, bool of_every_trial,
                              size_t size) {
    batch_vec batches = {};
    TARGET_EACH (target, TARGETS_ALL) {
        struct batch *batch = nullptr;
        VEC_EACH (trial, &trials) {
            if (!of_every_trial && (trial->target != target || *trial->verdict->fault))
                continue;
            if (!batch || batch->count == size) {
                VEC_PUSH(arena, &batches,
                         (struct batch){ARENA_ARRAY(arena, struct trial *, size), 0, target});
                batch = &batches.items[batches.count - 1];
            }
            batch->trials[batch->count++] = trial;
        }
    }
    return batches;
}

static void mark_tested(struct tally *tally, const void *item) {
    *map_slot_bytes(&tally->tested, &item, sizeof item) = tally;
}

/* Says what went wrong, and gives the request that shows it. */
static void report(struct arena *arena, const char *heading, const struct trial *trial,
                   const char *what) {
    json_t *kernel = trial_kernel(arena, trial, "k");
    char *text = json_dumps(kernel, JSON_COMPACT);
    printf("%s  %.200s: %s\n       {\"target\":\"%s\",\"kernel\":%s}\n", heading,
           trial_line(arena, trial).text, what, target_info(trial->target)->name, text);
    free(text);
    json_decref(kernel);
}

static const char *describe(struct arena *arena, target_set targets) {
    return targets ? isa_describe_targets(arena, targets) : "no target";
}

static void judge(struct arena *arena, const struct trial *trial, struct tally *tally) {
    const struct verdict *verdict = trial->verdict;
    const char *fault = *verdict->fault ? verdict->fault : nullptr;
    if (!fault && (verdict->checked ^ verdict->assembled) & ~verdict->crashed)
        fault =
            arena_printf(arena, "the table says %s, and the assembler %s",
                         describe(arena, verdict->checked), describe(arena, verdict->assembled));
    if (fault) {
        report(arena, "FAULT", trial, fault);
        tally->faults++;
    } else if (verdict->crashed) {
        report(arena, "CRASH", trial,
               arena_printf(arena, "NVIDIA's compiler crashes for %s",
                            describe(arena, verdict->crashed)));
        tally->crashes++;
    }
    if (fault || !verdict->assembled || !(verdict->compiled || verdict->crashed))
        return;
    mark_tested(tally, trial->special ? (const void *)trial->special : trial->match.form);
    for (size_t g = 0; g < ISA_MAX_GROUPS; g++)
        mark_tested(tally, trial->match.chosen[g]);
}

static void require_tested(struct tally *tally, const void *item, const char *name,
                           const char *part) {
    if (map_get_bytes(&tally->tested, &item, sizeof item))
        return;
    printf("FAULT  %s: no trial passed for `%s`\n", name, part);
    tally->faults++;
}

static void require_entry_tested(struct tally *tally, const struct isa_entry *entry,
                                 bool each_modifier) {
    VEC_EACH (form, &entry->forms) {
        require_tested(tally, form, entry->name, form->row->modifiers ? form->row->modifiers : "");
        VEC_EACH (group, &form->groups)
            VEC_EACH (choice, &group->choices)
                if (each_modifier)
                    require_tested(tally, choice, entry->name, choice->word->text);
    }
}

static void require_coverage(struct tally *tally, const struct options *options) {
    VEC_EACH (entry, &isa_grammar()->entries)
        if (is_selected(options, (*entry)->name))
            require_entry_tested(tally, *entry, !options->sample);
    VEC_EACH (special, &isa_grammar()->specials)
        if (is_selected(options, special->name))
            require_tested(tally, special, "mov", special->name);
}

static bool certify(struct arena *arena, const struct options *options) {
    const char *error = nullptr;
    if (!load_product(arena, &error)) {
        (void)fprintf(stderr, "certify: %s\n", error);
        return false;
    }
    trial_vec trials = selected_trials(arena, options);
    run_batches(arena, make_batches(arena, trials, false, LINES_IN_A_BATCH), check_batch);
    run_batches(arena, make_batches(arena, trials, false, KERNELS_IN_A_BATCH), compile_batch);
    run_batches(arena, make_batches(arena, trials, true, LINES_IN_A_BATCH), assemble_batch);

    struct tally tally = {.tested.arena = arena};
    VEC_EACH (trial, &trials)
        judge(arena, trial, &tally);
    require_coverage(&tally, options);
    printf("%zu trials on %d targets: %zu faults, %zu crashes of NVIDIA's compiler\n", trials.count,
           TARGET_COUNT, tally.faults, tally.crashes);
    /* The table is CUDA 13.0's, and later assemblers refuse a few forms that it lets pass. */
    size_t allowed_faults = CUDA_VERSION / 10 == 1300 ? 0 : trials.count / 50;
    /* Crashes are NVIDIA's own only while they are rare. */
    return tally.faults <= allowed_faults && tally.crashes * 10 < trials.count;
}

int main(int argc, char **argv) {
    struct options options = {.seed = 1, .prefix = ""};
    if (!parse_options(argc, argv, &options)) {
        (void)fputs("usage: certify [--sample] [--seed N] [NAME]\n", stderr);
        return EXIT_FAILURE;
    }
    struct arena *arena = arena_new(SIZE_MAX);
    bool certified = arena && certify(arena, &options);
    arena_free(arena);
    return certified ? EXIT_SUCCESS : EXIT_FAILURE;
}
