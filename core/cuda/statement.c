/* Statements in C++. */
#include "core/cuda/renderer.h"
#include "core/syntax/lexer.h"

const char *render_name(struct renderer *renderer, struct symbol *symbol) {
    symbol->spelling = names_take(&renderer->names, symbol->name);
    return symbol->spelling;
}

static void render_nested(struct renderer *renderer, const block *body) {
    size_t outer = renderer->names.scope.count;
    renderer->kernel_text.depth++;
    render_block(renderer, body);
    renderer->kernel_text.depth--;
    names_release(&renderer->names, outer);
}

static void render_variable(struct renderer *renderer, const struct stmt *stmt) {
    struct symbol *symbol = stmt->symbol;
    const char *value = render_assigned(renderer, stmt->value);
    const char *name = render_name(renderer, symbol);
    if (symbol->type == DTYPE_POINTER)
        text_line(&renderer->kernel_text, stmt->place, "%s = %s;",
                  render_declaration(renderer, symbol->base->type, "*const ", name), value);
    else
        text_line(&renderer->kernel_text, stmt->place, "%s%s %s = %s;",
                  stmt->kind == STMT_LET ? "const " : "", render_type(renderer, symbol->type), name,
                  value);
}

static void render_if(struct renderer *renderer, const struct stmt *stmt) {
    struct text *out = &renderer->kernel_text;
    text_line(out, stmt->place, "if (%s) {", render_expr_text(renderer, stmt->value));
    render_nested(renderer, &stmt->body);
    while (stmt->otherwise.count == 1 && stmt->otherwise.items[0]->kind == STMT_IF) {
        stmt = stmt->otherwise.items[0];
        text_line(out, stmt->place, "} else if (%s) {", render_expr_text(renderer, stmt->value));
        render_nested(renderer, &stmt->body);
    }
    if (stmt->otherwise.count) {
        text_put(out, stmt->place, "} else {");
        render_nested(renderer, &stmt->otherwise);
    }
    text_put(out, stmt->place, "}");
}

/* To unroll a loop whose step is not constant, NVRTC would have every thread divide by it first.
 * And in unrolling one of unknown length, NVRTC 13.0 can lose an early exit. */
static void render_unroll_hint(struct renderer *renderer, const struct stmt *stmt) {
    const struct loop *loop = stmt->loop;
    bool has_known_length = loop && loop->begin->op == OP_CONST && loop->end->op == OP_CONST;
    bool exits_early =
        !has_known_length && (block_jumps(&stmt->body) & (1U << JUMP_BREAK | 1U << JUMP_RETURN));
    if (exits_early || (loop && loop->step->op != OP_CONST))
        text_put(&renderer->kernel_text, stmt->place, "#pragma unroll 1");
}

static void render_for(struct renderer *renderer, const struct stmt *stmt) {
    struct arena *arena = renderer->arena;
    const struct loop *loop = stmt->loop;
    size_t outer = renderer->names.scope.count;
    const char *name = render_name(renderer, stmt->symbol);
    const char *advance =
        expr_is(loop->step, 1) ? arena_printf(arena, "++%s", name)
        : expr_is(loop->step, -1)
            ? arena_printf(arena, "--%s", name)
            : arena_printf(arena, "%s += %s", name, render_assigned(renderer, loop->step));
    render_unroll_hint(renderer, stmt);
    text_line(
        &renderer->kernel_text, stmt->place, "for (%s %s = %s; %s; %s) {",
        render_type(renderer, stmt->symbol->type), name, render_assigned(renderer, loop->begin),
        render_expr_text(
            renderer, loop_condition(arena, loop, expr_symbol(arena, stmt->symbol, stmt->place))),
        advance);
    render_nested(renderer, &stmt->body);
    text_put(&renderer->kernel_text, stmt->place, "}");
    names_release(&renderer->names, outer);
}

static void render_jump(struct renderer *renderer, const struct stmt *stmt) {
    static const char *const words[] = {
        [JUMP_BREAK] = "break", [JUMP_CONTINUE] = "continue", [JUMP_RETURN] = "return"};
    if (stmt->jump == JUMP_LEAVE)
        text_line(&renderer->kernel_text, stmt->place, "goto %s;", stmt->leaves->symbol->spelling);
    else
        text_line(&renderer->kernel_text, stmt->place, "%s;", words[stmt->jump]);
}

static void render_call(struct renderer *renderer, const struct stmt *stmt) {
    struct buf line = {.arena = renderer->arena};
    const char *comma = "";
    if (stmt->kind == STMT_PRINTF) {
        buf_printf(&line, "printf(%s", text_quote(renderer->arena, stmt->text));
        comma = ", ";
    } else {
        buf_printf(&line, "%s(", stmt->text);
    }
    VEC_EACH (string, &stmt->strings)
        buf_printf(&line, ", %s", text_quote(renderer->arena, *string));
    VEC_EACH (argument, &stmt->arguments) {
        buf_puts(&line, comma);
        ast_print(&line, render_expr(renderer, argument->value));
        comma = ", ";
    }
    buf_puts(&line, ");");
    text_put(&renderer->kernel_text, stmt->place, buf_text(&line));
}

static void render_braces(struct renderer *renderer, const struct stmt *stmt) {
    struct text *out = &renderer->kernel_text;
    /* A label is seen in the whole function, so each gets a number of its own. */
    if (stmt->symbol)
        stmt->symbol->spelling = arena_printf(
            renderer->lasting, "%s_%zu",
            names_is_reserved(stmt->symbol->name) ? "label" : stmt->symbol->name, stmt->symbol->id);
    if (stmt->text)
        text_line(out, stmt->place, "// scope %s",
                  is_identifier(stmt->text) ? stmt->text : text_quote(renderer->arena, stmt->text));
    text_put(out, stmt->place, "{");
    render_nested(renderer, &stmt->body);
    text_put(out, stmt->place, "}");
    if (stmt->symbol)
        text_line(out, stmt->place, "%s:;", stmt->symbol->spelling);
}

static void render_statement(struct renderer *renderer, const struct stmt *stmt) {
    struct text *out = &renderer->kernel_text;
    switch (stmt->kind) {
    case STMT_LET:
    case STMT_VAR: render_variable(renderer, stmt); break;
    case STMT_ALLOC:
        text_line(out, stmt->place, "%s;", render_array(renderer, stmt->symbol));
        break;
    case STMT_SET:
        text_line(out, stmt->place, "%s = %s;", render_expr_text(renderer, stmt->target),
                  render_assigned(renderer, stmt->value));
        break;
    case STMT_IF: render_if(renderer, stmt); break;
    case STMT_WHILE:
        render_unroll_hint(renderer, stmt);
        text_line(out, stmt->place, "while (%s) {", render_expr_text(renderer, stmt->value));
        render_nested(renderer, &stmt->body);
        text_put(out, stmt->place, "}");
        break;
    case STMT_FOR: render_for(renderer, stmt); break;
    case STMT_JUMP: render_jump(renderer, stmt); break;
    case STMT_PTX: render_instruction(renderer, stmt); break;
    case STMT_CALL:
    case STMT_PRINTF: render_call(renderer, stmt); break;
    case STMT_PRINT:
        text_put(out, stmt->place, "// print_buffer starts");
        render_block(renderer, &stmt->body);
        text_put(out, stmt->place, "// print_buffer ends");
        break;
    case STMT_SCOPE:
    case STMT_BLOCK: render_braces(renderer, stmt); break;
    }
}

static bool is_bare_variable(const struct stmt *stmt) {
    return stmt->kind == STMT_VAR && !stmt->value;
}

/* Declares together those that one local buffer has become, and returns how many they are. */
static size_t render_bare_variables(struct renderer *renderer, struct stmt *const *stmts,
                                    size_t most) {
    struct buf line = {.arena = renderer->arena};
    buf_puts(&line, render_type(renderer, stmts[0]->symbol->type));
    size_t count = 0;
    for (; count < most && is_bare_variable(stmts[count]) &&
           stmts[count]->symbol->base == stmts[0]->symbol->base;
         count++) {
        buf_puts(&line, count ? ", " : " ");
        buf_puts(&line, render_name(renderer, stmts[count]->symbol));
    }
    buf_putc(&line, ';');
    text_put(&renderer->kernel_text, stmts[0]->place, buf_text(&line));
    return count;
}

void render_block(struct renderer *renderer, const block *body) {
    for (size_t i = 0; i < body->count;) {
        if (is_bare_variable(body->items[i]))
            i += render_bare_variables(renderer, &body->items[i], body->count - i);
        else
            render_statement(renderer, body->items[i++]);
        arena_clear(renderer->arena);
    }
}

const char *render_array(struct renderer *renderer, struct symbol *buffer) {
    struct buf text = {.arena = renderer->arena};
    buf_printf(&text, "__align__(%u) %s %s[", buffer->align, render_type(renderer, buffer->type),
               render_name(renderer, buffer));
    VEC_EACH (extent, &buffer->shape)
        buf_printf(&text, "%s%s", extent == buffer->shape.items ? "" : " * ",
                   render_assigned(renderer, *extent));
    buf_puts(&text, buffer->shape.count ? "]" : "1]");
    return buf_text(&text);
}
