/* Statements other than loops. */
#include "core/lower/lowerer.h"

void lower_apart(struct coder *coder, const block *body) {
    stretch_begin(coder);
    lower_block(coder, body);
    stretch_end(coder);
}

static struct ptx_operand jump_label(struct coder *coder, const struct stmt *stmt) {
    if (stmt->jump == JUMP_LEAVE)
        return coder_need_label(coder, &coder->values[stmt->leaves->symbol->id],
                                stmt->leaves->symbol->name);
    return stmt->jump == JUMP_BREAK ? coder_need_label(coder, &coder->on_break, "done")
                                    : coder_need_label(coder, &coder->on_continue, "next");
}

static void lower_jump(struct coder *coder, const struct stmt *stmt) {
    if (stmt->jump == JUMP_RETURN)
        coder_emit(coder, (struct condition){}, "ret", nullptr, 0);
    else
        coder_branch(coder, (struct condition){}, jump_label(coder, stmt));
}

static void lower_if(struct coder *coder, const struct stmt *stmt) {
    const struct stmt *only = stmt->body.count == 1 ? stmt->body.items[0] : nullptr;
    if (only && only->kind == STMT_JUMP && only->jump != JUMP_RETURN) {
        lower_branch(coder, stmt->value, true, jump_label(coder, only));
        lower_block(coder, &stmt->otherwise);
        return;
    }
    struct ptx_operand end = coder_label(coder, "end_if");
    struct ptx_operand otherwise = stmt->otherwise.count ? coder_label(coder, "else") : end;
    lower_branch(coder, stmt->value, false, otherwise);
    lower_apart(coder, &stmt->body);
    if (stmt->otherwise.count) {
        coder->place = stmt->place;
        coder_branch(coder, (struct condition){}, end);
        coder_place_label(coder, otherwise);
        lower_apart(coder, &stmt->otherwise);
    }
    coder_place_label(coder, end);
}

static void lower_set(struct coder *coder, const struct stmt *stmt) {
    const struct expr *target = stmt->target;
    if (target->op != OP_LOAD) {
        coder_assign(coder, coder->values[target->symbol->id], stmt->value);
        return;
    }
    struct ptx_operand value = lower_expr(coder, stmt->value);
    struct ptx_operand address = lower_element(coder, target);
    coder->place = target->place;
    lower_store(coder, expr_pointee(target)->space, target->type, address, value);
}

static void lower_call(struct coder *coder, const struct stmt *stmt) {
    lower_refuse_cpp(coder->lowerer->diags, stmt->place, "`call`", nullptr);
    ptx_operand_vec arguments = {};
    VEC_EACH (argument, &stmt->arguments) {
        struct ptx_operand value = lower_expr(coder, argument->value);
        if (!argument->value->stable) /* the callee may take a variable by reference, and set it */
            VEC_PUSH(coder->arena, &arguments, value);
    }
    coder_emit(coder, (struct condition){}, LOWER_CPP_OPCODE, arguments.items, arguments.count);
}

static void lower_statement(struct coder *coder, const struct stmt *stmt) {
    const struct symbol *symbol = stmt->symbol;
    coder->place = stmt->place;
    switch (stmt->kind) {
    case STMT_LET:
        coder->values[symbol->id] = coder_keep(coder, symbol->name, lower_held_as(stmt->value),
                                               lower_expr(coder, stmt->value));
        break;
    case STMT_VAR:
        coder->values[symbol->id] = coder_register(coder, symbol->name, symbol->type);
        if (stmt->value)
            coder_assign(coder, coder->values[symbol->id], stmt->value);
        break;
    case STMT_ALLOC: coder_declare_buffer(coder, symbol); break;
    case STMT_SET: lower_set(coder, stmt); break;
    case STMT_IF: lower_if(coder, stmt); break;
    case STMT_WHILE:
    case STMT_FOR: lower_loop(coder, stmt); break;
    case STMT_JUMP: lower_jump(coder, stmt); break;
    case STMT_PTX: lower_instruction(coder, stmt); break;
    case STMT_CALL: lower_call(coder, stmt); break;
    case STMT_PRINTF: lower_printf(coder, stmt); break;
    case STMT_PRINT:
    case STMT_SCOPE:
    case STMT_BLOCK:
        (symbol ? lower_apart : lower_block)(coder, &stmt->body);
        coder_place_label(coder, symbol ? coder->values[symbol->id] : NO_LABEL);
        break;
    }
}

void lower_block(struct coder *coder, const block *body) {
    VEC_EACH (stmt, body)
        lower_statement(coder, *stmt);
}
