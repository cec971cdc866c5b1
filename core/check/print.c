/* Turns a print into ordinary statements: a test for the first thread, loops and printf calls. */
#include "core/check/checker.h"

struct printer {
    struct checker *checker;
    struct arena *arena;
    struct place place;
};

static struct expr *number(const struct printer *printer, wide value) {
    return expr_integer(printer->arena, DTYPE_INT32, value, printer->place);
}

static struct stmt *add_printf(const struct printer *printer, block *out, const char *format) {
    struct stmt *stmt = stmt_add(printer->arena, out, STMT_PRINTF, printer->place);
    stmt->text = format;
    return stmt;
}

static struct stmt *add_if(const struct printer *printer, block *out, struct expr *condition) {
    struct stmt *stmt = stmt_add(printer->arena, out, STMT_IF, printer->place);
    stmt->value = condition;
    return stmt;
}

/* `all` is nullptr for true. */
static struct expr *and_also(const struct printer *printer, struct expr *all, struct expr *more) {
    return all ? expr_binary(printer->arena, OP_LOGICAL_AND, all, more) : more;
}

static void add_argument(const struct printer *printer, struct stmt *call, struct expr *value) {
    VEC_PUSH(printer->arena, &call->arguments, (struct argument){.value = value});
}

/* Adds `value` to the call's arguments, and returns the format that prints it. */
static const char *add_number(const struct printer *printer, struct stmt *call,
                              struct expr *value) {
    struct arena *arena = printer->arena;
    enum dtype type = value->type;
    if (type == DTYPE_UINT128) {
        add_argument(printer, call,
                     expr_convert(arena, DTYPE_UINT64, expr_with(arena, OP_SHR, value, 64)));
        add_argument(printer, call, expr_convert(arena, DTYPE_UINT64, value));
        return "0x%016llx%016llx";
    }
    add_argument(printer, call, expr_convert(arena, dtype_promote(type), value));
    if (dtype_is_float(type))
        return "%f";
    if (dtype_bits(type) == 64)
        return dtype_is_signed(type) ? "%lld" : "%llu";
    return dtype_is_unsigned(type) ? "%u" : "%d";
}

/* numpy's: a space between elements, and before a sub-array a line end for each of its
 * dimensions, then an indent as deep as the open brackets. */
static const char *separator(const struct printer *printer, size_t dimension, size_t rank) {
    struct buf text = {.arena = printer->arena};
    for (size_t i = dimension + 1; i < rank; i++)
        buf_putc(&text, '\n');
    buf_printf(&text, "%*s", dimension + 1 < rank ? (int)dimension + 1 : 1, "");
    return buf_text(&text);
}

static void print_elements(const struct printer *printer, block *out, struct symbol *buffer,
                           struct expr **indices, size_t dimension) {
    struct arena *arena = printer->arena;
    size_t rank = buffer->shape.count;
    if (dimension == rank) {
        struct stmt *call = add_printf(printer, out, nullptr);
        call->text = add_number(
            printer, call,
            expr_new(arena, OP_LOAD, buffer->type, buffer, indices, rank, printer->place));
        return;
    }
    add_printf(printer, out, "[");
    struct expr *extent = buffer->shape.items[dimension];
    struct loop range = {.begin = expr_convert(arena, extent->type, number(printer, 0)),
                         .end = extent,
                         .step = expr_convert(arena, extent->type, number(printer, 1))};
    struct stmt *loop = stmt_add(arena, out, STMT_FOR, printer->place);
    loop->loop = arena_copy(arena, &range, sizeof range);
    loop->symbol = symbol_new(printer->checker->kernel, SYMBOL_COUNTER,
                              arena_printf(arena, "i%zu", dimension), extent->type, printer->place);
    loop->symbol->facts = loop_counter_facts(&range);
    indices[dimension] = expr_symbol(arena, loop->symbol, printer->place);
    add_printf(printer,
               &add_if(printer, &loop->body, expr_with(arena, OP_GT, indices[dimension], 0))->body,
               separator(printer, dimension, rank));
    print_elements(printer, &loop->body, buffer, indices, dimension + 1);
    add_printf(printer, out, "]");
}

static void print_buffer(const struct printer *printer, block *out, struct symbol *buffer) {
    struct arena *arena = printer->arena;
    struct stmt *heading = add_printf(printer, out, nullptr);
    struct buf format = {.arena = arena};
    buf_printf(&format, "%s: %s[", buffer->name, dtype_name(buffer->type));
    struct expr *has_elements = number(printer, 1);
    VEC_EACH (extent, &buffer->shape) {
        buf_puts(&format, extent == buffer->shape.items ? "" : ", ");
        buf_puts(&format, (*extent)->op == OP_CONST ? value_text(arena, expr_value(*extent))
                                                    : add_number(printer, heading, *extent));
        has_elements = and_also(printer, has_elements, expr_with(arena, OP_GT, *extent, 0));
    }
    buf_puts(&format, "]\n");
    heading->text = buf_text(&format);

    struct stmt *choice = add_if(printer, out, expr_convert(arena, DTYPE_BOOL, has_elements));
    print_elements(printer, &choice->body, buffer,
                   ARENA_ARRAY(arena, struct expr *, buffer->shape.count), 0);
    add_printf(printer, &choice->otherwise, "[]");
    add_printf(printer, out, "\n");
}

static void print_value(const struct printer *printer, block *out, struct ast_expr *ast) {
    struct expr *value = check_expr(printer->checker, ast);
    if (ast->kind == AST_NAME && value->op == OP_ADDRESS && value->symbol->space != SPACE_PARAM) {
        print_buffer(printer, out, value->symbol);
    } else if (dtype_is_number(value->type)) {
        struct stmt *call = add_printf(printer, out, nullptr);
        VEC_PUSH(printer->arena, &call->strings, ast_text(printer->arena, ast));
        call->text = arena_printf(printer->arena, "%%s = %s\n", add_number(printer, call, value));
    } else {
        check_mismatch(printer->checker, ast, value, "`print` takes a number or a buffer's name");
    }
}

void check_print(struct checker *checker, const struct ast_stmt *ast, block *out) {
    const struct printer printer = {checker, checker->arena, ast->place};
    struct expr *is_first = nullptr;
    for (unsigned axis = 0; axis < AXIS_COUNT; axis++) {
        struct expr *index = expr_symbol(
            checker->arena, checker->kernel->builtins[BUILTIN_THREAD_IDX][axis], ast->place);
        is_first = and_also(&printer, is_first, expr_with(checker->arena, OP_EQ, index, 0));
    }
    block *body =
        &add_if(&printer, &stmt_add(checker->arena, out, STMT_PRINT, ast->place)->body, is_first)
             ->body;
    if (ast->kind == AST_PRINT) {
        print_value(&printer, body, ast->subject);
    } else if (ast->name.text) {
        struct stmt *call = add_printf(&printer, body, "%s\n");
        VEC_PUSH(checker->arena, &call->strings, ast->name.text);
    }
}
