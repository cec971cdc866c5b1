/* NVRTC says which declarations are the host's; tokens only say where each one ends. A function
 * keeps its head where it can, so that overloads and the layout of classes stay as they were. */
#include "server/compiler/host_code.h"

#include <ctype.h>

#include "core/base/cpp_lexer.h"
#include "core/base/text.h"

enum mark { MARK_ERROR = 1, MARK_HOST_FUNCTION = 2, MARK_HOST_VARIABLE = 4 };

static enum mark mark_of(const struct log_entry *entry) {
    if (strstr(entry->text, "host functions are not allowed in JIT mode"))
        return MARK_HOST_FUNCTION;
    if (strstr(entry->text, "__host__ function is not allowed in JIT mode"))
        return MARK_HOST_FUNCTION | MARK_ERROR;
    return text_after(entry->text, "A namespace scope variable without") ? MARK_HOST_VARIABLE
                                                                         : MARK_ERROR;
}

/* For each byte of the file, what the errors say of it; nullptr if none is in this file. */
static const unsigned char *mark_errors(struct arena *arena, const struct unit_file *file,
                                        const log_entries *entries) {
    unsigned char *marks = nullptr;
    VEC_EACH (entry, entries) {
        const struct log_place *place = &entry->place;
        if (entry->severity != SEVERITY_ERROR || !place->path ||
            strcmp(place->path, file->path) != 0)
            continue;
        if (!marks)
            marks = arena_alloc(arena, strlen(file->text) + 1, 1);
        marks[unit_offset((struct unit_place){file, place->line, place->byte})] |=
            (unsigned char)mark_of(entry);
    }
    return marks;
}

static bool is_device_word(struct cpp_token token) {
    return cpp_is(token, "__global__ __device__");
}

static int nesting_change(struct cpp_token token) {
    return cpp_is(token, "( [ {") - cpp_is(token, ") ] }");
}

static bool has_error_outside_device_code(const char *code, const unsigned char *marks) {
    struct cpp_lexer lexer = {.at = code};
    bool in_device_code = false;
    int depth = 0;
    for (struct cpp_token token; (token = cpp_next_code(&lexer)).kind != CPP_END;) {
        if (!in_device_code && marks[token.text - code])
            return true;
        in_device_code |= is_device_word(token);
        depth += in_device_code ? nesting_change(token) : 0;
        in_device_code &= depth > 0 || !cpp_is(token, "; }");
    }
    return false;
}

bool host_code_owns_name(const char *name, size_t length) {
    return text_is_among(
        name, length,
        "rand srand exit abort calloc realloc atoi fprintf sprintf snprintf puts putchar fopen "
        "stderr stdout strlen strcmp strcpy memcmp memmove cout cerr cudaMalloc cudaMallocManaged "
        "cudaFree cudaMemcpy cudaMemcpyAsync cudaMemset cudaDeviceSynchronize cudaGetLastError");
}

/* With no such sign, an error in an unmarked function is likely a slip in a kernel's helper. */
static bool is_sign_of_host(const struct unit_file *, struct cpp_token token, struct cpp_token,
                            const void *) {
    if (token.kind == CPP_HEADER_NAME)
        return cpp_is(token, "<iostream> <vector> <string> <stdexcept> <cublas_v2.h>");
    /* The runtime's and the driver's functions are spelled like cudaMalloc and cuInit. */
    const char *runtime = text_after(token.text, "cuda");
    const char *rest = runtime ? runtime : text_after(token.text, "cu");
    return (rest && isupper((unsigned char)*rest)) || text_after(token.text, "<<<") ||
           cpp_is(token, "main __host__ throw") || host_code_owns_name(token.text, token.length);
}

bool host_code_suspected(const struct unit *unit, const log_entries *entries) {
    if (!unit_find(unit, is_sign_of_host, nullptr).file)
        return false;
    if (unit->has_line_directive) /* then the errors' places mean nothing */
        return true;
    for (size_t i = 0; i < unit->file_count; i++) {
        const unsigned char *marks = mark_errors(unit->arena, &unit->files[i], entries);
        if (marks && has_error_outside_device_code(unit->files[i].code, marks))
            return true;
    }
    return false;
}

struct remover {
    const struct map *macros;
    char *code;
    const unsigned char *marks;
    VEC(struct cpp_token) tokens; /* the last is CPP_END */
    struct map *host_functions;   /* by the first token of their names */
    bool changed;
};

/* A declaration, as indices of tokens. */
struct extent {
    size_t first;
    size_t name;
    size_t body; /* its `{`, or the `:` of a constructor; `last` if it has no body */
    size_t last; /* its `}` or `;` */
};

static unsigned mark_at(const struct remover *remover, size_t index) {
    return remover->marks[remover->tokens.items[index].text - remover->code];
}

/* False if the declaration has no end. */
static bool find_extent(const struct remover *remover, size_t name, struct extent *extent) {
    const struct cpp_token *tokens = remover->tokens.items;
    *extent = (struct extent){.first = name, .name = name};
    while (extent->first && !cpp_is(tokens[extent->first - 1], "; { } ) :"))
        extent->first--;
    int depth = 0;
    for (size_t i = name; tokens[i].kind != CPP_END && depth >= 0; i++) {
        if (!depth && !extent->body && cpp_is(tokens[i], "{ : ;"))
            extent->body = i;
        depth += nesting_change(tokens[i]);
        /* Braces may also hold the initialiser of a member or of a variable. */
        bool closes = cpp_is(tokens[i], "}") && !cpp_is(tokens[i + 1], ", { ;");
        if (!depth && (closes || cpp_is(tokens[i], ";"))) {
            extent->last = i;
            return true;
        }
    }
    return false;
}

static bool has_word(const struct remover *remover, size_t first, size_t end, const char *words) {
    for (size_t i = first; i < end; i++) {
        if (cpp_is(remover->tokens.items[i], words))
            return true;
    }
    return false;
}

static bool has_error(const struct remover *remover, size_t first, size_t end) {
    for (size_t i = first; i < end; i++) {
        if (mark_at(remover, i) & MARK_ERROR)
            return true;
    }
    return false;
}

/* A macro may stand for several declarations, and for kernels among them. */
static bool has_macro(const struct remover *remover, size_t first, size_t end) {
    for (const struct cpp_token *token = remover->tokens.items + first;
         token < remover->tokens.items + end; token++) {
        if (map_get_bytes(remover->macros, token->text, token->length))
            return true;
    }
    return false;
}

/* Whether `name` is followed by parameters, and those by the body. */
static bool is_plain_function(const struct remover *remover, const struct extent *extent) {
    const struct cpp_token *tokens = remover->tokens.items;
    size_t i = extent->name + 1;
    while (i < extent->body && !cpp_is(tokens[i], "(") &&
           (cpp_is(tokens[extent->name], "operator ~") || cpp_is(tokens[extent->name + 1], "<")))
        i++;
    if (!cpp_is(tokens[i], "("))
        return false;
    for (int depth = 0; i < extent->body && (depth || cpp_is(tokens[i], "(")); i++)
        depth += nesting_change(tokens[i]);
    return i == extent->body || cpp_is(tokens[i], "const noexcept override final -");
}

/* Leaves a `;` in place of the tokens, and keeps the newlines and directives between them. */
static void blank(struct remover *remover, size_t first, size_t last) {
    for (size_t i = first; i <= last; i++) {
        struct cpp_token token = remover->tokens.items[i];
        char *bytes = remover->code + (token.text - remover->code);
        /* A literal may go on in the next line, after a backslash. */
        for (size_t j = 0; j < token.length; j++)
            bytes[j] = bytes[j] == '\n' ? '\n' : ' ';
        if (i == last)
            *bytes = ';';
    }
    remover->changed |= first < last;
}

static void remove_function(struct remover *remover, const struct extent *extent) {
    if (!is_plain_function(remover, extent) ||
        has_word(remover, extent->first, extent->name, "constexpr consteval"))
        return;
    /* Outside its class, a member cannot be declared without being defined. */
    bool whole = extent->name && cpp_is(remover->tokens.items[extent->name - 1], "::");
    whole |= has_error(remover, extent->first, extent->body);
    whole &= !has_word(remover, extent->first, extent->name, "virtual") &&
             !has_macro(remover, extent->first, extent->name);
    blank(remover, whole ? extent->first : extent->body, extent->last);
}

/* As when its __global__ was forgotten. A host function may hold a __device__ lambda, though. */
static bool is_meant_for_device(const struct remover *remover, const struct extent *extent) {
    return has_word(remover, extent->first, extent->body, "__global__ __device__") ||
           (has_word(remover, extent->body, extent->last, "__shared__ threadIdx blockIdx") &&
            !has_word(remover, extent->body, extent->last, "__device__"));
}

/* NVRTC marks a member where its class declares it, and not again where it is defined. */
static bool is_host_member(const struct remover *remover, size_t name) {
    struct cpp_token token = remover->tokens.items[name];
    return name && cpp_is(remover->tokens.items[name - 1], "::") &&
           map_get_bytes(remover->host_functions, token.text, token.length);
}

static void remove_declaration(struct remover *remover, size_t name) {
    struct cpp_token token = remover->tokens.items[name];
    unsigned mark = mark_at(remover, name);
    if (mark & MARK_HOST_FUNCTION)
        *map_slot_bytes(remover->host_functions, token.text, token.length) = remover;
    struct extent extent;
    bool marked = mark & (MARK_HOST_FUNCTION | MARK_HOST_VARIABLE);
    if ((!marked && !is_host_member(remover, name)) || !find_extent(remover, name, &extent) ||
        is_meant_for_device(remover, &extent) || has_macro(remover, name, name + 1))
        return;
    /* A misspelt __global__ passes for a variable too, but for what follows it. */
    if (mark & MARK_HOST_VARIABLE && cpp_is(remover->tokens.items[name + 1], "; = , [ { (") &&
        !has_macro(remover, extent.first, name))
        blank(remover, extent.first, extent.last);
    else if (mark & MARK_HOST_FUNCTION ||
             (!marked && extent.body < extent.last && has_error(remover, name, extent.last)))
        remove_function(remover, &extent);
}

static bool remove_from_file(struct unit_file *file, const unsigned char *marks,
                             const struct map *macros, struct map *host_functions) {
    struct remover remover = {
        .macros = macros, .code = file->code, .marks = marks, .host_functions = host_functions};
    struct cpp_lexer lexer = {.at = file->code};
    do
        VEC_PUSH(host_functions->arena, &remover.tokens, cpp_next_code(&lexer));
    while (remover.tokens.items[remover.tokens.count - 1].kind != CPP_END);
    for (size_t i = 0; i < remover.tokens.count; i++) {
        if (*remover.tokens.items[i].text != ' ')
            remove_declaration(&remover, i);
    }
    return remover.changed;
}

static struct map find_macros(const struct unit *unit) {
    struct map macros = {.arena = unit->arena};
    for (size_t i = 0; i < unit->file_count; i++) {
        struct cpp_lexer lexer = {.at = unit->files[i].text};
        for (struct cpp_token token; (token = cpp_next(&lexer)).kind != CPP_END;) {
            if (token.kind == CPP_DIRECTIVE && cpp_is(cpp_next(&lexer), "define")) {
                token = cpp_next(&lexer);
                map_add(&macros, arena_strndup(unit->arena, token.text, token.length));
            }
        }
    }
    VEC_EACH (option, &unit->job->options) {
        const char *name = unit_option_macro(unit->arena, *option);
        if (name)
            map_add(&macros, name);
    }
    return macros;
}

bool host_code_remove(struct unit *unit, const log_entries *probe) {
    struct map macros = find_macros(unit);
    struct map host_functions = {.arena = unit->arena};
    bool changed = false;
    /* The source comes last, after the headers that declare its classes. */
    for (size_t i = unit->file_count; i--;) {
        const unsigned char *marks = mark_errors(unit->arena, &unit->files[i], probe);
        changed |= marks && remove_from_file(&unit->files[i], marks, &macros, &host_functions);
    }
    return changed;
}

static bool was_template_launch(const struct unit_file *file, struct cpp_token token,
                                struct cpp_token next, const void *) {
    return cpp_is(token, ">") && text_after(next.text, "<<<") &&
           file->code[token.text - file->text] == ' ';
}

struct unit_place host_code_template_launch(const struct unit *unit) {
    return unit_find(unit, was_template_launch, nullptr);
}
