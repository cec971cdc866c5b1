/* Finds loops as Tarjan does: an edge to an ancestor in a depth-first walk closes one, and its body
 * is whatever reaches that edge backwards. Inner loops are found first and then count as one block.
 */
#include "core/findings/flow.h"

#include "core/base/limits.h"

struct visit {
    flow_block_vec predecessors;
    uint32_t entered; /* times in the walk; 0 if it is unreachable */
    uint32_t left;
    size_t edges_taken;
    struct flow_block *merged_into;
    unsigned loop_height;
};

struct builder {
    struct arena *arena;
    const struct ptx_function *function;
    struct flow_block **starting_at; /* by instruction, with one more for the function's end */
    flow_block_vec blocks;
    struct visit *visits;
    flow_block_vec postorder;
};

static bool ends_block(const struct ptx_instruction *instruction) {
    enum ptx_flow flow = instruction->opcode->flow;
    return flow != PTX_FLOW_NEXT && flow != PTX_FLOW_CALL;
}

static void start_block(struct builder *builder, size_t at) {
    if (!builder->starting_at[at])
        builder->starting_at[at] = ARENA_NEW(builder->arena, struct flow_block);
}

static void cut_blocks(struct builder *builder) {
    const struct ptx_function *function = builder->function;
    uint32_t count = (uint32_t)function->instructions.count;
    builder->starting_at = ARENA_ARRAY(builder->arena, struct flow_block *, count + 1);
    start_block(builder, 0);
    VEC_EACH (label, &function->labels)
        start_block(builder, label->at);
    struct flow_block *block = builder->starting_at[0];
    for (uint32_t at = 0; at <= count; at++) {
        if (builder->starting_at[at]) {
            block = builder->starting_at[at];
            *block = (struct flow_block){(uint32_t)builder->blocks.count, .first = at, .end = at};
            VEC_PUSH(builder->arena, &builder->blocks, block);
        }
        block->end += at < count;
        if (at < count && ends_block(&function->instructions.items[at]))
            start_block(builder, at + 1);
    }
}

static bool add_target(struct builder *builder, struct flow_block *block,
                       const struct ptx_operand *label) {
    if (label->kind == PTX_LABEL)
        VEC_PUSH(builder->arena, &block->targets,
                 builder->starting_at[builder->function->labels.items[label->index].at]);
    return label->kind == PTX_LABEL;
}

static bool link_block(struct builder *builder, struct flow_block *block) {
    if (block->first == block->end)
        return true;
    const struct ptx_instruction *last = &builder->function->instructions.items[block->end - 1];
    if (!ends_block(last) || last->guard != PTX_ALWAYS)
        block->next = builder->starting_at[block->end];
    if (last->opcode->flow == PTX_FLOW_BRANCH)
        return add_target(builder, block, last->operands);
    if (last->opcode->flow != PTX_FLOW_INDEXED)
        return true;
    if (last->operand_count != 2 || last->operands[1].kind != PTX_LABEL)
        return false;
    VEC_EACH (label, &builder->function->labels.items[last->operands[1].index].targets) {
        if (!add_target(builder, block, label))
            return false;
    }
    return true;
}

static void walk_depth_first(struct builder *builder) {
    flow_block_vec stack = {};
    uint32_t time = 0;
    VEC_PUSH(builder->arena, &stack, builder->blocks.items[0]);
    builder->visits[0].entered = ++time;
    while (stack.count) {
        struct flow_block *block = stack.items[stack.count - 1];
        size_t edge = builder->visits[block->index].edges_taken++;
        struct flow_block *to = edge < block->targets.count    ? block->targets.items[edge]
                                : edge == block->targets.count ? block->next
                                                               : nullptr;
        if (!to) {
            builder->visits[block->index].left = ++time;
            VEC_PUSH(builder->arena, &builder->postorder, block);
            stack.count--;
            continue;
        }
        struct visit *visit = &builder->visits[to->index];
        VEC_PUSH(builder->arena, &visit->predecessors, block);
        if (!visit->entered) {
            visit->entered = ++time;
            VEC_PUSH(builder->arena, &stack, to);
        }
    }
}

static bool descends_from(const struct visit *visit, const struct visit *ancestor) {
    return visit->entered >= ancestor->entered && visit->left <= ancestor->left;
}

/* The header of the outermost loop found so far around the block, or else the block. */
static struct flow_block *outermost(struct builder *builder, struct flow_block *block) {
    struct flow_block *top = block;
    while (builder->visits[top->index].merged_into)
        top = builder->visits[top->index].merged_into;
    if (top != block)
        builder->visits[block->index].merged_into = top;
    return top;
}

static bool gather_loop(struct builder *builder, struct flow_block *header) {
    struct visit *own = &builder->visits[header->index];
    flow_block_vec pending = {};
    VEC_EACH (from, &own->predecessors) {
        if (descends_from(&builder->visits[(*from)->index], own))
            VEC_PUSH(builder->arena, &pending, *from);
    }
    header->is_header = pending.count;
    while (pending.count) {
        struct flow_block *block = outermost(builder, pending.items[--pending.count]);
        struct visit *visit = &builder->visits[block->index];
        if (block == header)
            continue;
        if (!descends_from(visit, own))
            return false;
        block->header = visit->merged_into = header;
        if (block->is_header && visit->loop_height >= own->loop_height)
            own->loop_height = visit->loop_height + 1;
        VEC_EACH (from, &visit->predecessors)
            VEC_PUSH(builder->arena, &pending, *from);
    }
    return own->loop_height < LIMIT_STATEMENT_DEPTH;
}

struct flow flow_of_function(struct arena *arena, const struct ptx_function *function) {
    struct builder builder = {.arena = arena, .function = function};
    struct flow flow = {};
    cut_blocks(&builder);
    VEC_EACH (block, &builder.blocks) {
        if (!link_block(&builder, *block))
            return flow;
    }
    builder.visits = ARENA_ARRAY(arena, struct visit, builder.blocks.count);
    walk_depth_first(&builder);
    VEC_EACH (block, &builder.postorder) {
        if (!gather_loop(&builder, *block))
            return flow;
    }
    flow.block_count = builder.blocks.count;
    for (size_t i = builder.postorder.count; i-- > 0;) {
        struct flow_block *block = builder.postorder.items[i];
        flow_block_vec *members = block->header ? &block->header->members : &flow.members;
        VEC_PUSH(arena, members, block);
    }
    return flow;
}
