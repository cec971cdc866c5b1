/* A compile's messages are cached in the coordinates of its unit, which many requests may share,
 * and are placed afresh for each. What several targets say alike is said once. */
#include "server/worker/explain.h"

#include "core/base/buf.h"
#include "server/worker/compile_unit.h"

struct remark {
    struct diag diag;
    target_set targets;
};

struct explainer {
    struct arena *arena;
    const struct request *request;
    const source_map *map;
    VEC(struct remark *) remarks;
    struct map by_identity;
};

static void note(struct explainer *explainer, enum target target, struct place place,
                 const struct compiler_message *message) {
    struct arena *arena = explainer->arena;
    const char *pointer = path_pointer(arena, place.path);
    void **slot = map_slot(&explainer->by_identity,
                           arena_printf(arena, "%d %d %u %u %s %s", (int)message->severity,
                                        (int)message->code, place.line, place.column, pointer,
                                        message->text));
    if (!*slot) {
        struct remark first = {.diag = {message->severity, message->code, message->text,
                                        message->help, pointer, place.line, place.column}};
        *slot = arena_copy(arena, &first, sizeof first);
        VEC_PUSH(arena, &explainer->remarks, *slot);
    }
    ((struct remark *)*slot)->targets |= TARGET_BIT(target);
}

static struct place input_place(struct arena *arena, const struct request *request) {
    return place_of(path_key(arena, nullptr, request_input(request)));
}

struct place explain_place(struct arena *arena, const struct request *request,
                           const source_map *map, const struct compiler_message *message) {
    size_t index = message->index;
    if (message->origin == COMPILER_ORIGIN_SOURCE && message->line)
        return source_map_find(map, message->line, message->column);
    if (message->origin == COMPILER_ORIGIN_HEADER && index < request->headers.count)
        return (struct place){path_key(arena, path_key(arena, nullptr, "headers"),
                                       request->headers.items[index].name),
                              message->line, message->column};
    if (message->origin == COMPILER_ORIGIN_NAME && index < request->names.count)
        return place_of(path_index(arena, path_key(arena, nullptr, "names"), index));
    if (message->origin == COMPILER_ORIGIN_OPTION && index < request->options.items.count)
        return options_place(arena, request->options.items.items[index]);
    return input_place(arena, request);
}

/* Returns whether the messages account for the outcome. */
static bool note_messages(struct explainer *explainer, enum target target,
                          const struct target_outcome *outcome) {
    message_vec messages = {};
    if (outcome->messages.size &&
        !wire_decode(explainer->arena, message_vec_codec, outcome->messages, &messages))
        return false;
    bool accounted = outcome->ok;
    VEC_EACH (message, &messages) {
        note(explainer, target,
             explain_place(explainer->arena, explainer->request, explainer->map, message), message);
        accounted |= message->severity == SEVERITY_ERROR;
    }
    return accounted;
}

static void note_outcome(struct explainer *explainer, enum target target,
                         const struct target_outcome *outcome, uint32_t timeout_ms) {
    struct arena *arena = explainer->arena;
    if (outcome->fate == FATE_TIMED_OUT)
        note(explainer, target, place_of(path_key(arena, nullptr, "timeout_ms")),
             &(struct compiler_message){
                 .code = DIAG_TIMEOUT,
                 .text = arena_printf(arena, "the compile did not finish in %u ms", timeout_ms),
                 .help = "raise `timeout_ms`, or give the compiler less to unroll and inline"});
    else if (outcome->fate == FATE_CRASHED ||
             (outcome->fate == FATE_DONE && !note_messages(explainer, target, outcome)))
        note(explainer, target, input_place(arena, explainer->request),
             &(struct compiler_message){
                 .code = DIAG_COMPILER_CRASH,
                 .text = "the compiler crashed",
                 .help = "it may have run out of memory or stack, or met a bug of its own in valid "
                         "code; try a smaller source or another form of the instruction"});
}

static const char *name_targets(const struct explainer *explainer, const struct remark *remark) {
    const char *names[TARGET_COUNT];
    size_t count = 0;
    VEC_EACH (target, &explainer->request->targets)
        if (remark->targets & TARGET_BIT(*target))
            names[count++] = target_info(*target)->name;
    struct buf text = {.arena = explainer->arena};
    buf_printf(&text, "%s (for ", remark->diag.message);
    buf_list(&text, names, count, "and");
    buf_putc(&text, ')');
    return buf_text(&text);
}

void explain_outcomes(const struct plan_order *order, const struct request *request,
                      const source_map *map, struct diags *diags) {
    struct explainer explainer = {diags->arena, request, map, .by_identity.arena = diags->arena};
    for (size_t i = 0; i < request->targets.count; i++)
        note_outcome(&explainer, request->targets.items[i], &order->outcomes[i], order->timeout_ms);
    VEC_EACH (each, &explainer.remarks) {
        struct remark *remark = *each;
        if (remark->targets != request->target_bits)
            remark->diag.message = name_targets(&explainer, remark);
        diag_add(diags, remark->diag);
    }
}
