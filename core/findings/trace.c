/* Follows control flow. Each block is traced once, after all that lead to it, and a loop's body
 * once for all its iterations. A loop is taken to end. */
#include <string.h>

#include "core/findings/flow.h"
#include "core/findings/loop.h"
#include "core/findings/tracer.h"

enum {
    MOST_CALL_DEPTH = 8,
    INLINED_PER_INSTRUCTION = 4, /* of the module; past that, calls are not followed */
    INLINED_AT_LEAST = 2000,
};

enum stopping { STOPPING_UNKNOWN, STOPPING_NEVER, STOPPING_MAYBE };

struct callee {
    bool has_flow;
    struct flow flow;
    enum stopping stopping;
};

struct exit {
    const struct path_condition *path;
    const struct flow_block *to; /* nullptr for out of the function */
};

struct carried_register {
    uint32_t index;
    struct term *term;
    struct term *before; /* on any path */
};

/* A loop that is being traced, or a function outside its loops. */
struct region {
    const struct flow_block *header;
    const struct path_condition *repeats;
    VEC(struct exit) exits;
    VEC(struct carried_register) carried;
};

static void trace_function(struct tracer *tracer, struct frame frame);
static void trace_members(struct tracer *tracer, const flow_block_vec *members);

static void go_to(struct tracer *tracer, const struct flow_block *to,
                  const struct path_condition *path) {
    struct region *region = tracer->region;
    if (!path)
        return;
    if (to && to == region->header) {
        region->repeats = path_join(&tracer->paths, region->repeats, path);
    } else if (to && to->header == region->header) {
        const struct path_condition **arriving = &tracer->frame->arriving[to->index];
        *arriving = path_join(&tracer->paths, *arriving, path);
    } else {
        VEC_PUSH(tracer->arena, &region->exits, (struct exit){path, to});
    }
}

static void branch_to(struct tracer *tracer, const struct flow_block *to, struct term *test) {
    go_to(tracer, to, path_branch(&tracer->paths, &tracer->path, test));
}

static const struct ptx_function *callee_of(const struct ptx_instruction *call) {
    return call->operands[1].kind == PTX_FUNCTION ? call->operands[1].function : nullptr;
}

static bool is_failed_assertion(const struct ptx_function *function) {
    return strcmp(function->name, "__assertfail") == 0;
}

/* Whether a thread that calls it may never come back. */
static bool may_stop(struct tracer *tracer, const struct ptx_function *function, unsigned depth) {
    enum stopping *stopping = &tracer->callees[function->id].stopping;
    if (*stopping)
        return *stopping == STOPPING_MAYBE;
    *stopping = STOPPING_MAYBE; /* for recursion */
    bool stops = depth == MOST_CALL_DEPTH || is_failed_assertion(function);
    VEC_EACH (each, &function->instructions) {
        const struct ptx_function *callee =
            each->opcode->flow == PTX_FLOW_CALL ? callee_of(each) : nullptr;
        stops = stops || each->opcode->flow == PTX_FLOW_EXIT ||
                (callee && may_stop(tracer, callee, depth + 1));
    }
    *stopping = stops ? STOPPING_MAYBE : STOPPING_NEVER;
    return stops;
}

static void follow_call(struct tracer *tracer, const struct ptx_instruction *call,
                        const struct ptx_function *callee, struct term *guard) {
    const struct path_condition *path = tracer->path, *rest = path;
    size_t size = callee->instructions.count + callee->registers.count + callee->labels.count;
    if (tracer->frame->depth == MOST_CALL_DEPTH || size > tracer->inlining_left ||
        call->operands[0].index != callee->results.count ||
        call->operands[2].index != callee->params.count)
        return;
    tracer->inlining_left -= size;
    tracer->path = path_branch(&tracer->paths, &rest, guard);
    trace_function(tracer, (struct frame){.function = callee,
                                          .caller = tracer->frame,
                                          .call = call,
                                          .depth = tracer->frame->depth + 1});
    tracer->path = path;
}

static void trace_call(struct tracer *tracer, const struct ptx_instruction *call) {
    const struct ptx_function *callee = callee_of(call);
    struct term *guard = trace_guard(tracer, call);
    instruction_trace(tracer, call);
    for (uint32_t i = 0; i < call->operands->index; i++) {
        if (call->operands->members[i].kind == PTX_VARIABLE)
            tracer->calls_into[call->operands->members[i].variable->id]++;
    }
    if (!callee)
        return;
    follow_call(tracer, call, callee, guard);
    if (is_failed_assertion(callee))
        branch_to(tracer, nullptr, guard);
    else if (may_stop(tracer, callee, 0))
        branch_to(tracer, nullptr, term_both(tracer->arena, guard, trace_unknown(tracer, 1)));
}

/* An index past the table's end is undefined, so the last target takes what is left. */
static void trace_indexed(struct tracer *tracer, const struct flow_block *block,
                          const struct ptx_instruction *instruction) {
    struct term *guard = trace_guard(tracer, instruction);
    struct term *index = trace_read(tracer, instruction->operands, 32);
    for (size_t i = 0; i < block->targets.count; i++) {
        struct term *chosen =
            i + 1 == block->targets.count
                ? tracer->yes
                : term_with_constant(tracer->arena, DO_EQUAL, false, index, (int64_t)i);
        branch_to(tracer, block->targets.items[i], term_both(tracer->arena, guard, chosen));
    }
}

static void trace_block(struct tracer *tracer, const struct flow_block *block) {
    const struct ptx_instruction *code = tracer->frame->function->instructions.items;
    tracer->trace.instructions += block->end - block->first;
    for (uint32_t at = block->first; at < block->end && tracer->path; at++) {
        switch (code[at].opcode->flow) {
        case PTX_FLOW_NEXT: instruction_trace(tracer, &code[at]); break;
        case PTX_FLOW_CALL: trace_call(tracer, &code[at]); break;
        case PTX_FLOW_INDEXED: trace_indexed(tracer, block, &code[at]); break;
        case PTX_FLOW_BRANCH:
            branch_to(tracer, block->targets.items[0], trace_guard(tracer, &code[at]));
            break;
        case PTX_FLOW_RETURN:
        case PTX_FLOW_EXIT: branch_to(tracer, nullptr, trace_guard(tracer, &code[at])); break;
        }
    }
    go_to(tracer, block->next, tracer->path);
}

/* Each register that has a value on entry, and that `block` or its members write, is carried. */
static void carry_registers(struct tracer *tracer, const struct flow_block *block,
                            const struct loop *loop, const struct path_condition *body) {
    for (uint32_t at = block->first; at < block->end; at++) {
        instruction_list_written(tracer, &tracer->frame->function->instructions.items[at]);
        VEC_EACH (index, &tracer->written) {
            struct slot *slot = &tracer->frame->slots[*index];
            if (!slot->value || slot->loop == loop)
                continue;
            struct term *term = loop_carry(tracer->arena, loop, register_read(tracer, *index));
            VEC_PUSH(tracer->arena, &tracer->region->carried,
                     (struct carried_register){*index, term, register_on_any_path(tracer, *index)});
            *slot = (struct slot){term, body, .loop = loop};
        }
    }
    VEC_EACH (member, &block->members)
        carry_registers(tracer, *member, loop, body);
}

static void close_loop(struct tracer *tracer, struct loop *loop,
                       const struct path_condition *entry) {
    struct arena *arena = tracer->arena;
    const struct region *region = tracer->region;
    tracer->path = region->repeats;
    VEC_EACH (each, &region->carried)
        loop_close_carried(arena, each->term,
                           tracer->path ? register_read(tracer, each->index) : each->term);
    loop_close(arena, loop, tracer->path ? tracer->path->term : term_not(arena, tracer->yes));
    struct term *leaves = term_not(arena, tracer->yes);
    VEC_EACH (exit, &region->exits)
        leaves = term_either(arena, leaves, exit->path->term);
    struct term *left = term_both(arena, loop->reached, leaves);
    VEC_EACH (each, &region->carried) {
        struct term *last = term_gate(arena, left, register_on_any_path(tracer, each->index));
        tracer->frame->slots[each->index] = (struct slot){last, entry, each->before, loop->parent};
    }
    loop->left = left;
}

/* The ways out share the weight of the way in. Which is taken shows in the last iteration. */
static void leave_loop(struct tracer *tracer, const struct region *inner, const struct loop *loop,
                       const struct path_condition *entry) {
    struct arena *arena = tracer->arena;
    uint64_t weight_left = entry->weight;
    for (size_t i = 0; i < inner->exits.count; i++) {
        const struct exit *exit = &inner->exits.items[i];
        uint64_t weight =
            i + 1 < inner->exits.count ? path_new_weight(&tracer->paths) : weight_left;
        weight_left -= weight;
        struct term *taken =
            term_both(arena, entry->term, term_gate(arena, loop->left, exit->path->term));
        go_to(tracer, exit->to,
              inner->exits.count == 1 ? entry : path_new(&tracer->paths, entry, taken, weight));
    }
}

static void trace_loop(struct tracer *tracer, const struct flow_block *header) {
    struct arena *arena = tracer->arena;
    const struct path_condition *entry = tracer->path;
    struct loop *loop = ARENA_NEW(arena, struct loop);
    VEC_PUSH(arena, &tracer->trace.loops, loop);
    *loop =
        (struct loop){(uint32_t)tracer->trace.loops.count, tracer->loop, .entered = entry->term};
    loop->iteration = term_new(
        arena, (struct term){TERM_ITERATION, ALL_BITS, .newest_loop = loop->id, .loop = loop});

    struct region *outer = tracer->region;
    struct region region = {.header = header};
    const struct path_condition *body =
        path_new(&tracer->paths, entry, tracer->yes, path_new_weight(&tracer->paths));
    tracer->region = &region;
    carry_registers(tracer, header, loop, body);
    tracer->loop = loop;
    tracer->path = body;
    trace_block(tracer, header);
    trace_members(tracer, &header->members);
    close_loop(tracer, loop, entry);
    tracer->loop = loop->parent;
    tracer->region = outer;
    leave_loop(tracer, &region, loop, entry);
}

static void trace_members(struct tracer *tracer, const flow_block_vec *members) {
    VEC_EACH (member, members) {
        tracer->path = tracer->frame->arriving[(*member)->index];
        if (tracer->path)
            ((*member)->is_header ? trace_loop : trace_block)(tracer, *member);
    }
}

static void trace_function(struct tracer *tracer, struct frame frame) {
    struct arena *arena = tracer->arena;
    struct callee *callee = &tracer->callees[frame.function->id];
    if (!callee->has_flow)
        callee->flow = flow_of_function(arena, frame.function);
    callee->has_flow = true;
    if (!callee->flow.members.count)
        return;
    frame.slots = ARENA_ARRAY(arena, struct slot, frame.function->registers.count);
    frame.arriving = ARENA_ARRAY(arena, const struct path_condition *, callee->flow.block_count);
    frame.arriving[0] = tracer->path;
    struct frame *caller = tracer->frame;
    struct region *outer = tracer->region;
    tracer->frame = arena_copy(arena, &frame, sizeof frame);
    tracer->region = ARENA_NEW(arena, struct region);
    trace_members(tracer, &callee->flow.members);
    tracer->frame = caller;
    tracer->region = outer;
}

struct tracer *tracer_new(const struct ptx_module *module, const struct findings_options *options) {
    struct arena *arena = module->arena;
    struct tracer tracer = {
        .arena = arena,
        .module = module,
        .options = options,
        .meanings = ARENA_ARRAY(arena, struct meaning, module->opcodes.count),
        .callees = ARENA_ARRAY(arena, struct callee, module->functions.count),
        .calls_into = ARENA_ARRAY(arena, uint32_t, module->variables.count),
        .ends = ARENA_ARRAY(arena, uint64_t, module->variables.count),
        .inlining_left = INLINED_AT_LEAST,
        .common_align_bits = kernel_common_align_bits(module),
        .paths.arena = arena,
        .yes = term_constant(arena, true, 1),
    };
    VEC_EACH (function, &module->functions)
        tracer.inlining_left += INLINED_PER_INSTRUCTION * (*function)->instructions.count;
    return arena_copy(arena, &tracer, sizeof tracer);
}

struct trace trace_kernel(struct tracer *tracer, const struct ptx_function *kernel) {
    tracer->kernel = kernel;
    tracer->trace = (struct trace){};
    tracer->pointers = tracer->arguments = (struct map){.arena = tracer->arena};
    kernel_start(tracer);
    tracer->path = path_new(&tracer->paths, nullptr, tracer->yes, path_new_weight(&tracer->paths));
    trace_function(tracer, (struct frame){.function = kernel});
    return tracer->trace;
}
