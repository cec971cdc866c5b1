#include "protocol/openapi.h"

#include "core/base/target.h"
#include "protocol/kernel_schema.h"
#include "protocol/version.h"

static json_t *reference(const char *name) {
    return json_pack("{ss+}", "$ref", "#/components/schemas/", name);
}

static json_t *list_of(json_t *items) {
    return json_pack("{ssso}", "type", "array", "items", items);
}

/* `words` ends with nullptr; with no words, any string. */
static json_t *text_among(const char *const *words) {
    json_t *choices = words ? json_array() : nullptr;
    for (; words && *words; words++)
        json_array_append_new(choices, json_string(*words));
    return json_pack("{ssso*}", "type", "string", "enum", choices);
}

static json_t *record_schema(const struct record *record);

static json_t *field_schema(const struct field *field) {
    switch (field->type) {
    case FIELD_TEXT: return text_among(field->choices);
    case FIELD_TEXTS:
        return json_pack("{s[oo]}", "oneOf", text_among(nullptr), list_of(text_among(nullptr)));
    case FIELD_DTYPE: return reference("Dtype");
    case FIELD_FLAG: return json_pack("{ss}", "type", "boolean");
    case FIELD_EXPR: return reference("Expression");
    case FIELD_EXPRS: return list_of(reference("Expression"));
    case FIELD_OPERANDS: return list_of(reference("Operand"));
    case FIELD_DECLS: return list_of(record_schema(field->record));
    case FIELD_BODY: return list_of(reference("Statement"));
    }
    return nullptr;
}

static json_t *record_schema(const struct record *record) {
    json_t *properties = json_object();
    json_t *required = json_array();
    RECORD_EACH (field, record) {
        json_object_set_new(properties, field->key, field_schema(field));
        if (field->required)
            json_array_append_new(required, json_string(field->key));
    }
    return json_pack("{ss ss so so sb}", "title", record->what, "type", "object", "properties",
                     properties, "required", required, "additionalProperties", false);
}

static json_t *statement_schema() {
    json_t *kinds = json_array();
    for (size_t kind = 0; kind < AST_STMT_KIND_COUNT; kind++)
        json_array_append_new(kinds, record_schema(&statement_records[kind]));
    return json_pack("{so}", "oneOf", kinds);
}

static json_t *target_schema() {
    const char *names[TARGET_COUNT + 1] = {};
    TARGET_EACH (target, TARGETS_ALL)
        names[target] = target_info(target)->name;
    return text_among(names);
}

static json_t *dtype_schema() {
    const char *names[DTYPE_COUNT * DTYPE_MOST_NAMES + 1] = {};
    size_t count = 0;
    for (enum dtype type = DTYPE_BOOL; type < DTYPE_POINTER; type++)
        count += dtype_names(type, names + count);
    return text_among(names);
}

static json_t *code_schema() {
    const char *names[DIAG_CODE_COUNT + 1] = {};
    for (enum diag_code code = 0; code < DIAG_CODE_COUNT; code++)
        names[code] = diag_code_name(code);
    json_t *schema = text_among(names);
    json_object_set_new(schema, "description", json_string("Later versions may add codes."));
    return schema;
}

json_t *openapi_complete(const char *written) {
    json_t *document = json_loads(written, JSON_REJECT_DUPLICATES, nullptr);
    json_object_set_new(json_object_get(document, "info"), "version", json_string(PTXD_VERSION));
    json_object_update_new(json_object_get(json_object_get(document, "components"), "schemas"),
                           json_pack("{so so so so so}", "Kernel", record_schema(&kernel_record),
                                     "Statement", statement_schema(), "Target", target_schema(),
                                     "Dtype", dtype_schema(), "Code", code_schema()));
    return document;
}
