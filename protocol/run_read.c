/* The fields of `run`, and the way from them to a launch. */
#include <string.h>

#include "core/base/suggest.h"
#include "protocol/limits.h"
#include "protocol/run.h"
#include "protocol/run_args.h"

enum { DEFAULT_TIMEOUT_MS = 10000 };

static void read_extents(struct input in, uint32_t extents[static AXIS_COUNT]) {
    if (!in.value || !input_expect(in, json_is_array(in.value), "a list of one to three extents"))
        return;
    size_t count = json_array_size(in.value);
    if (count < 1 || count > AXIS_COUNT) {
        INPUT_REFUSE(in, "`%s` has one to three extents", in.path->key);
        return;
    }
    for (size_t axis = 0; axis < AXIS_COUNT; axis++)
        extents[axis] = (uint32_t)input_count(input_item(in, axis), 1, INT32_MAX, 1);
}

struct run_request run_read(json_t *value, const struct path *path, uint32_t max_timeout_ms,
                            struct diags *diags) {
    static const char *const fields[] = {"device",  "entry",        "grid",       "block",
                                         "cluster", "shared_bytes", "args",       "repeat",
                                         "reset",   "flush",        "timeout_ms", nullptr};
    static const char *const devices[] = {"gpu", "sim", nullptr};
    struct input in = {diags, value, path};
    struct run_request run = {};
    if (!input_object(in, fields))
        return run;
    run.device = input_choice(input_member(in, "device"), devices) ? RUN_SIMULATOR : RUN_GPU;
    run.entry = input_string(input_member(in, "entry"));
    read_extents(input_member(in, "grid"), run.shape.grid);
    read_extents(input_member(in, "block"), run.shape.block);
    read_extents(input_member(in, "cluster"), run.shape.cluster);
    run.shape.shared_bytes =
        (uint32_t)input_count(input_member(in, "shared_bytes"), 0, INT32_MAX, 0);
    struct input args = input_member(in, "args");
    if (args.value && input_expect(args, json_is_array(args.value), "a list of arguments"))
        run.args = args.value;
    run.timeout_ms =
        (uint32_t)input_limited(input_member(in, "timeout_ms"), 1, max_timeout_ms, "timeout_ms",
                                (uint64_t)wide_min(DEFAULT_TIMEOUT_MS, max_timeout_ms));
    run.repeat =
        (uint32_t)input_limited(input_member(in, "repeat"), 0, LIMIT_RUN_REPEAT, "run_repeat", 0);
    run.reset = input_flag(input_member(in, "reset"), true);
    run.flush = input_flag(input_member(in, "flush"), true);
    return run;
}

static struct input field(struct diags *diags, const char *key, json_t *value) {
    return (struct input){diags, value,
                          path_key(diags->arena, path_key(diags->arena, nullptr, "run"), key)};
}

static const struct entry *choose_entry(const char *wanted, const entry_vec *entries,
                                        struct diags *diags) {
    struct input in = field(diags, "entry", nullptr);
    if (!entries->count) {
        diag_error(diags, DIAG_NO_KERNELS, place_of(in.path->parent), "there is no kernel to run");
        return nullptr;
    }
    const char **names = ARENA_ARRAY(diags->arena, const char *, entries->count);
    const struct entry *chosen = nullptr;
    size_t matches = 0;
    VEC_EACH (entry, entries) {
        names[entry - entries->items] = entry->name;
        if (wanted && strcmp(wanted, entry->name) != 0 && strcmp(wanted, entry->symbol) != 0)
            continue;
        matches += !chosen || strcmp(chosen->symbol, entry->symbol) != 0;
        chosen = entry;
    }
    if (matches == 1)
        return chosen;
    if (wanted && matches)
        diag_help(diags, INPUT_REFUSE(in, "%zu kernels are called `%.80s`", matches, wanted),
                  "give the symbol of one, such as `%s`", chosen->symbol);
    else
        suggest_among(diags,
                      wanted
                          ? INPUT_REFUSE(in, "there is no kernel `%.80s`", wanted)
                          : diag_error(diags, DIAG_BAD_REQUEST, place_of(in.path->parent),
                                       "there are %zu kernels, so `run` needs an `entry`", matches),
                      wanted ? wanted : "", names, entries->count);
    return nullptr;
}

const struct launch *run_bind(const struct run_request *run, const entry_vec *entries,
                              enum target target, struct diags *diags) {
    size_t errors = diags->errors;
    const struct entry *entry = choose_entry(run->entry, entries, diags);
    if (!entry)
        return nullptr;
    struct launch launch = {entry->symbol, .timeout_ms = run->timeout_ms, .repeat = run->repeat,
                            .reset = run->reset, .flush = run->flush};
    struct input args = field(diags, "args", run->args);
    run_args_read(args, entry, &launch);
    if (diags->errors == errors)
        launch_set_shape(&launch, entry, &run->shape, target, args.path->parent, diags);
    return diags->errors == errors ? arena_copy(diags->arena, &launch, sizeof launch) : nullptr;
}

void run_check_args(const struct run_request *run, struct diags *diags) {
    run_args_read(field(diags, "args", run->args), nullptr, &(struct launch){});
}
