/* The translation unit: preludes, then what the kernels need, then the kernels. */
#include "core/cuda/render.h"

#include <ctype.h>
#include <string.h>

#include "core/cuda/renderer.h"
#include "core/tree/spell.h"

static void describe_launch(struct renderer *renderer, const struct kernel *kernel) {
    struct buf line = {.arena = renderer->arena};
    if (kernel->grid[0])
        buf_printf(&line, ", grid (%s, %s, %s)", spell_text(renderer->arena, kernel->grid[0]),
                   spell_text(renderer->arena, kernel->grid[1]),
                   spell_text(renderer->arena, kernel->grid[2]));
    if (kernel->block[0])
        buf_printf(&line, ", block (%u, %u, %u)", kernel->block[0], kernel->block[1],
                   kernel->block[2]);
    if (kernel->dynamic_shared_bytes)
        buf_printf(&line, ", %zu bytes of dynamic shared memory", kernel->dynamic_shared_bytes);
    if (line.length)
        text_line(&renderer->kernel_text, kernel->place, "// Launch with%s.", buf_text(&line) + 1);
}

/* CUDA takes launch bounds or a register limit, never both, so the limit is made to imply the
 * bounds. */
static void write_bounds(struct buf *out, const struct kernel *kernel) {
    unsigned threads = kernel_threads(kernel);
    if (kernel->max_registers) {
        buf_printf(out, " __maxnreg__(%u)", kernel_register_limit(kernel));
    } else if (kernel->min_blocks) {
        buf_printf(out, " __launch_bounds__(%u, %u)", threads, kernel->min_blocks);
    } else if (threads) {
        buf_printf(out, " __launch_bounds__(%u)", threads);
    }
    if (kernel->cluster[0])
        buf_printf(out, " __cluster_dims__(%u, %u, %u)", kernel->cluster[0], kernel->cluster[1],
                   kernel->cluster[2]);
}

static void render_signature(struct renderer *renderer, const struct kernel *kernel,
                             const char *symbol) {
    struct buf line = {.arena = renderer->arena};
    buf_puts(&line, "extern \"C\" __global__ void");
    write_bounds(&line, kernel);
    buf_printf(&line, " %s(", symbol);
    VEC_EACH (each, &kernel->params) {
        struct symbol *param = *each;
        bool is_pointer = param->kind == SYMBOL_BUFFER && param->space == SPACE_GLOBAL;
        buf_printf(&line, "%s%s%s", each == kernel->params.items ? "" : ", ",
                   param->type == DTYPE_TENSORMAP ? "__grid_constant__ " : "",
                   render_declaration(renderer, param->type, is_pointer ? "*" : "",
                                      render_name(renderer, param)));
    }
    buf_puts(&line, ") {");
    text_put(&renderer->kernel_text, kernel->place, buf_text(&line));
}

static void render_shared(struct renderer *renderer, const struct kernel *kernel,
                          const char *symbol) {
    struct text *out = &renderer->kernel_text;
    if (!kernel->dynamic_shared_bytes) {
        VEC_EACH (buffer, &kernel->shared)
            text_line(out, (*buffer)->place, "__shared__ %s;", render_array(renderer, *buffer));
        return;
    }
    /* An extern name is the whole file's, and each kernel's has its own alignment. All stand for
     * one address, but with a name for each buffer the simulator can tell them apart. */
    for (size_t i = 0; i < kernel->shared.count; i++) {
        struct symbol *buffer = kernel->shared.items[i];
        const char *pool = names_take_kernel(
            &renderer->names, arena_printf(renderer->lasting, "%s_shared%zu", symbol, i));
        text_line(out, kernel->place, "extern __shared__ __align__(%u) unsigned char %s[];",
                  kernel->shared.items[0]->align, pool);
        text_line(
            out, buffer->place, "%s = reinterpret_cast<%s *>(%s + %zu);",
            render_declaration(renderer, buffer->type, "*const ", render_name(renderer, buffer)),
            render_type(renderer, buffer->type), pool, buffer->offset);
    }
}

static void render_kernel(struct renderer *renderer, const struct kernel *kernel,
                          const char *symbol) {
    struct text *out = &renderer->kernel_text;
    text_gap(out);
    describe_launch(renderer, kernel);
    render_signature(renderer, kernel, symbol);
    out->depth++;
    render_shared(renderer, kernel, symbol);
    render_block(renderer, &kernel->body);
    out->depth--;
    text_put(out, kernel->place, "}");
    names_release(&renderer->names, 0);
}

/* Kernels whose names can stay choose first, so that no renamed one takes theirs. */
static string_vec name_kernels(struct names *names, const kernel_vec *kernels) {
    string_vec symbols = {};
    for (size_t i = 0; i < kernels->count; i++) {
        const char *name = kernels->items[i]->name;
        VEC_PUSH(names->arena, &symbols,
                 names_suits_kernel(name) ? names_take_kernel(names, name) : nullptr);
    }
    for (size_t i = 0; i < kernels->count; i++) {
        if (!symbols.items[i])
            symbols.items[i] = names_take_kernel(names, kernels->items[i]->name);
    }
    return symbols;
}

string_vec render_symbols(struct arena *arena, const kernel_vec *kernels) {
    struct names names = names_new(arena);
    return name_kernels(&names, kernels);
}

struct callees {
    struct names *names;
    struct map set;
};

static void reserve_callee(struct stmt *stmt, void *context) {
    struct callees *callees = context;
    if (stmt->kind == STMT_CALL && map_add(&callees->set, stmt->text))
        names_reserve(callees->names, stmt->text);
}

static size_t word_length(const char *text) {
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_')
        length++;
    return length;
}

/* The names that a prelude may have made macros of: those after `define`, or with an #include, any.
 */
static void add_prelude_macros(const struct renderer *renderer, const char *prelude,
                               string_vec *macros) {
    for (const char *at = prelude; (at = strstr(at, "define"));) {
        at += strlen("define");
        at += strspn(at, " \t");
        VEC_PUSH(renderer->lasting, macros, arena_strndup(renderer->lasting, at, word_length(at)));
    }
    if (strstr(prelude, "include")) {
        VEC_EACH (name, &renderer->names.kept)
            VEC_PUSH(renderer->lasting, macros, *name);
    }
}

/* The supporting definitions, the helpers and the kernels. */
enum { GENERATED_PARTS = 3 };
typedef const struct text *generated_parts[GENERATED_PARTS];

static void add_words(struct map *words, const char *text) {
    while (*text) {
        size_t length = word_length(text);
        if (length && !isdigit((unsigned char)*text))
            *map_slot_bytes(words, text, length) = words;
        text += length ? length : 1;
    }
}

/* Macros are for the prelude. Past it, a word of the generated text means what it says. */
static void undefine_macros(const generated_parts generated, const string_vec *macros,
                            const struct map *callees, struct text *out, struct place place) {
    struct map words = {.arena = out->buf.arena};
    for (size_t i = 0; i < GENERATED_PARTS && macros->count; i++)
        add_words(&words, buf_text(&generated[i]->buf));
    VEC_EACH (macro, macros) {
        if (map_get(&words, *macro) && !map_get(callees, *macro) && strncmp(*macro, "__", 2) != 0) {
            text_line(out, place, "#undef %s", *macro);
            *map_slot(&words, *macro) = nullptr;
        }
    }
}

/* Kernels that carry the same prelude share one copy. */
static struct text render_preludes(const struct renderer *renderer, const kernel_vec *kernels,
                                   string_vec *macros) {
    struct text text = text_new(renderer->lasting);
    struct map seen = {.arena = renderer->arena};
    VEC_EACH (kernel, kernels) {
        const char *prelude = (*kernel)->prelude;
        if (!prelude || !map_add(&seen, prelude))
            continue;
        text_verbatim(&text, (*kernel)->prelude_place, prelude);
        text_gap(&text);
        add_prelude_macros(renderer, prelude, macros);
    }
    return text;
}

struct rendering render_cuda(struct arena *arena, const kernel_vec *kernels,
                             const string_vec *option_macros) {
    struct renderer renderer = {.arena = arena_scratch(arena),
                                .lasting = arena,
                                .names = names_new(arena),
                                .helpers = {.arena = arena},
                                .helper_text = text_new(arena),
                                .kernel_text = text_new(arena)};
    string_vec symbols = name_kernels(&renderer.names, kernels);
    struct callees callees = {&renderer.names, {.arena = arena}};
    VEC_EACH (kernel, kernels)
        block_visit(&(*kernel)->body, reserve_callee, &callees);
    for (size_t i = 0; i < kernels->count; i++)
        render_kernel(&renderer, kernels->items[i], symbols.items[i]);

    struct place place = kernels->items[0]->place;
    string_vec macros = {};
    VEC_EACH (macro, option_macros)
        VEC_PUSH(arena, &macros, *macro);
    struct text preludes = render_preludes(&renderer, kernels, &macros);
    struct text support = text_new(arena);
    /* Unused names, unreachable code and the like: a kernel's author has not written this C++. */
    text_put(&support, place, "#pragma nv_diag_suppress 68, 69, 111, 128, 177, 186, 514, 549, 550");
    render_support(&renderer, preludes.lines > 0, &support, place);
    generated_parts generated = {&support, &renderer.helper_text, &renderer.kernel_text};

    struct text unit = text_new(arena);
    if (preludes.lines)
        render_includes(&renderer, &unit, place);
    text_append(&unit, &preludes);
    undefine_macros(generated, &macros, &callees.set, &unit, place);
    for (size_t i = 0; i < GENERATED_PARTS; i++) {
        if (i)
            text_gap(&unit);
        text_append(&unit, generated[i]);
    }
    return (struct rendering){buf_text(&unit.buf), unit.map, symbols};
}
