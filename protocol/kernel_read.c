/* A kernel's JSON as an AST, by the records of kernel_schema.c. */
#include <math.h>
#include <string.h>

#include "core/base/suggest.h"
#include "core/syntax/parse.h"
#include "protocol/input.h"
#include "protocol/kernel_json.h"
#include "protocol/kernel_schema.h"

static struct ast_expr *node(struct input in, enum ast_kind kind, const char *text,
                             struct ast_expr *const *args, size_t count) {
    return ast_new(in.diags->arena, kind, text, args, count, place_of(in.path));
}

static struct ast_expr *error(struct input in) {
    return node(in, AST_ERROR, nullptr, nullptr, 0);
}

static struct ast_expr *number(struct input in, struct value value) {
    return ast_number(in.diags->arena, value_text(in.diags->arena, value), place_of(in.path));
}

static struct ast_text read_text(struct input in, const char *const *choices) {
    struct ast_text text = {input_string(in), {in.path, 1, 1}};
    size_t count = 0;
    while (choices && choices[count])
        count++;
    if (text.text && choices &&
        choose_word(in.diags, DIAG_BAD_REQUEST, place_of(in.path), in.path->key, text.text, choices,
                    count) == count)
        text.text = nullptr;
    return text;
}

static struct ast_expr *read_expr(struct input in) {
    if (json_is_string(in.value))
        return parse_expr_text(json_string_value(in.value), in.path, in.diags);
    if (json_is_boolean(in.value))
        return node(in, AST_NAME, json_is_true(in.value) ? "true" : "false", nullptr, 0);
    if (!input_expect(in, json_is_number(in.value),
                      "an expression: a string, a number or a boolean"))
        return error(in);
    return number(in, json_is_real(in.value)
                          ? value_from_real(DTYPE_FLOAT64, json_real_value(in.value))
                          : (struct value){DTYPE_INT64, json_integer_value(in.value)});
}

/* JSON has one kind of number, and a program that divides to get an extent writes 64.0. */
static struct ast_expr *read_whole(struct input in) {
    double real = json_real_value(in.value);
    if (!json_is_real(in.value) || real != trunc(real) || fabs(real) > 0x1p53)
        return read_expr(in);
    return number(in, (struct value){DTYPE_INT64, (int64_t)real});
}

static ast_exprs read_list(struct input in, struct ast_expr *(*read)(struct input)) {
    ast_exprs list = {.given = input_expect(in, json_is_array(in.value), "a list"),
                      .place = place_of(in.path)};
    for (size_t i = 0; i < json_array_size(in.value); i++)
        VEC_PUSH(in.diags->arena, &list, read(input_item(in, i)));
    return list;
}

static struct ast_expr *read_operand(struct input in);

static struct ast_expr *read_vector(struct input in) {
    ast_exprs members = read_list(in, read_operand);
    return node(in, AST_VECTOR, nullptr, members.items, members.count);
}

static bool has_only(struct input in, const char *const *fields) {
    size_t errors = in.diags->errors;
    return input_object(in, fields) && in.diags->errors == errors;
}

/* {"pair": [p, q]} */
static struct ast_expr *read_pair(struct input in) {
    ast_exprs halves = read_list(input_member(in, "pair"), read_operand);
    if (halves.given && halves.count != 2)
        diag_error(in.diags, DIAG_BAD_REQUEST, halves.place, "a pair has two members, not %zu",
                   halves.count);
    return halves.count == 2 ? node(in, AST_PAIR, nullptr, halves.items, 2) : error(in);
}

/* {"at": a, "sampler": s, "coords": [x, y]} */
static struct ast_expr *read_bracket(struct input in) {
    struct ast_expr *members[3] = {read_expr(input_member(in, "at"))};
    size_t count = 1;
    if (json_object_get(in.value, "sampler"))
        members[count++] = read_expr(input_member(in, "sampler"));
    if (json_object_get(in.value, "coords"))
        members[count++] = read_vector(input_member(in, "coords"));
    return node(in, AST_BRACKET, nullptr, members, count);
}

/* {"of": a, "select": "b0"} */
static struct ast_expr *read_selector(struct input in) {
    struct ast_expr *of = read_expr(input_member(in, "of"));
    const char *select = input_string(input_member(in, "select"));
    return select ? node(in, AST_SELECTOR, select, &of, 1) : error(in);
}

static struct ast_expr *read_operand(struct input in) {
    if (json_is_array(in.value))
        return read_vector(in);
    if (!json_is_object(in.value))
        return read_expr(in);
    if (json_object_get(in.value, "pair"))
        return has_only(in, (const char *[]){"pair", nullptr}) ? read_pair(in) : error(in);
    if (json_object_get(in.value, "at"))
        return has_only(in, (const char *[]){"at", "sampler", "coords", nullptr}) ? read_bracket(in)
                                                                                  : error(in);
    if (json_object_get(in.value, "of") && json_object_get(in.value, "select"))
        return has_only(in, (const char *[]){"of", "select", nullptr}) ? read_selector(in)
                                                                       : error(in);
    INPUT_REFUSE(in, "an operand that is an object has `pair`, `at`, or `of` with `select`");
    return error(in);
}

/* `depth` counts the bodies around it. */
static void read_record(struct input in, const struct record *record, void *into, unsigned depth);

static ast_texts read_texts(struct input in) {
    ast_texts texts = {.given = true, .place = place_of(in.path)};
    bool is_list = json_is_array(in.value);
    for (size_t i = 0; i < (is_list ? json_array_size(in.value) : 1); i++) {
        struct ast_text text = read_text(is_list ? input_item(in, i) : in, nullptr);
        if (text.text)
            VEC_PUSH(in.diags->arena, &texts, text);
    }
    return texts;
}

static struct ast_dtype read_dtype(struct input in) {
    struct ast_text name = read_text(in, nullptr);
    return (struct ast_dtype){
        true, name.text ? dtype_require(name.text, name.place, in.diags) : DTYPE_ERROR, name.place};
}

static ast_decls read_decls(struct input in, const struct record *record) {
    ast_decls decls = {.given = input_expect(in, json_is_array(in.value), "a list"),
                       .place = place_of(in.path)};
    for (size_t i = 0; i < json_array_size(in.value); i++) {
        struct input each = input_item(in, i);
        if (!input_expect(each, json_is_object(each.value), record->what))
            continue;
        struct ast_decl *decl = ARENA_NEW(in.diags->arena, struct ast_decl);
        decl->place = place_of(each.path);
        read_record(each, record, decl, 0);
        VEC_PUSH(in.diags->arena, &decls, decl);
    }
    return decls;
}

/* AST_STMT_KIND_COUNT, after a report, if no key names a statement. */
static enum ast_stmt_kind statement_kind(struct input in) {
    const char *keys[AST_STMT_KIND_COUNT];
    for (enum ast_stmt_kind kind = 0; kind < AST_STMT_KIND_COUNT; kind++)
        keys[kind] = statement_records[kind].fields[0].key;
    const char *key;
    json_t *value;
    json_object_foreach (in.value, key, value) {
        for (enum ast_stmt_kind kind = 0; kind < AST_STMT_KIND_COUNT; kind++) {
            if (*key == *keys[kind] && strcmp(key, keys[kind]) == 0)
                return kind;
        }
    }
    key = json_object_iter_key(json_object_iter(in.value));
    suggest_among(in.diags, INPUT_REFUSE(in, "no field here says which statement this is"),
                  key ? key : "", keys, AST_STMT_KIND_COUNT);
    return AST_STMT_KIND_COUNT;
}

static ast_body read_body(struct input in, unsigned depth) {
    ast_body body = {.given = input_expect(in, json_is_array(in.value), "a list of statements"),
                     .place = place_of(in.path)};
    if (json_array_size(in.value) && !ast_check_depth(depth, body.place, in.diags))
        return body;
    for (size_t i = 0; i < json_array_size(in.value); i++) {
        struct input each = input_item(in, i);
        enum ast_stmt_kind kind = input_expect(each, json_is_object(each.value), "a statement")
                                      ? statement_kind(each)
                                      : AST_STMT_KIND_COUNT;
        if (kind == AST_STMT_KIND_COUNT)
            continue;
        struct ast_stmt *stmt = ARENA_NEW(in.diags->arena, struct ast_stmt);
        stmt->kind = kind;
        stmt->place = place_of(each.path);
        read_record(each, &statement_records[kind], stmt, depth);
        VEC_PUSH(in.diags->arena, &body, stmt);
    }
    return body;
}

static void read_field(struct input in, const struct field *field, void *slot, unsigned depth) {
    struct ast_expr *(*read)(struct input) = field->whole ? read_whole : read_expr;
    switch (field->type) {
    case FIELD_TEXT: *(struct ast_text *)slot = read_text(in, field->choices); break;
    case FIELD_TEXTS: *(ast_texts *)slot = read_texts(in); break;
    case FIELD_DTYPE: *(struct ast_dtype *)slot = read_dtype(in); break;
    case FIELD_FLAG: *(bool *)slot = input_flag(in, false); break;
    case FIELD_EXPR: *(struct ast_expr **)slot = read(in); break;
    case FIELD_EXPRS: *(ast_exprs *)slot = read_list(in, read); break;
    case FIELD_OPERANDS: *(ast_exprs *)slot = read_list(in, read_operand); break;
    case FIELD_DECLS: *(ast_decls *)slot = read_decls(in, field->record); break;
    case FIELD_BODY: *(ast_body *)slot = read_body(in, depth + 1); break;
    }
}

static void report_unknown_field(struct input in, const struct record *record) {
    const char *keys[MOST_FIELDS];
    size_t count = 0;
    RECORD_EACH (field, record)
        keys[count++] = field->key;
    suggest_among(in.diags, INPUT_REFUSE(in, "%s has no field `%.80s`", record->what, in.path->key),
                  in.path->key, keys, count);
}

static void read_record(struct input in, const struct record *record, void *into, unsigned depth) {
    bool seen[MOST_FIELDS] = {};
    const char *key;
    json_t *value;
    json_object_foreach (in.value, key, value) {
        struct input each = {in.diags, value, path_key(in.diags->arena, in.path, key)};
        const struct field *field = record->fields;
        while (field->key && strcmp(field->key, key) != 0)
            field++;
        seen[field - record->fields] = true;
        if (field->key)
            read_field(each, field, (char *)into + field->offset, depth);
        else
            report_unknown_field(each, record);
    }
    RECORD_EACH (field, record) {
        if (!field->required || seen[field - record->fields])
            continue;
        INPUT_REFUSE(in, "%s needs the field `%s`", record->what, field->key);
        if (field->type == FIELD_EXPR)
            *(struct ast_expr **)((char *)into + field->offset) = error(in);
    }
}

ast_module kernel_json_read(json_t *value, const struct path *path, struct diags *diags) {
    struct input in = {diags, value, path};
    ast_module module = {.given = true, .place = place_of(path)};
    bool is_list = json_is_array(value);
    if (is_list && !json_array_size(value))
        diag_error(diags, DIAG_BAD_REQUEST, module.place, "the list has no kernel");
    for (size_t i = 0; i < (is_list ? json_array_size(value) : 1); i++) {
        struct input each = is_list ? input_item(in, i) : in;
        if (!input_expect(each, json_is_object(each.value), kernel_record.what))
            continue;
        struct ast_kernel *kernel = ARENA_NEW(diags->arena, struct ast_kernel);
        kernel->place = place_of(each.path);
        read_record(each, &kernel_record, kernel, 0);
        VEC_PUSH(diags->arena, &module, kernel);
    }
    return module;
}
