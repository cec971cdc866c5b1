#include "protocol/program.h"

#include <string.h>

#include "core/base/clock.h"
#include "core/base/text.h"
#include "core/check/check.h"
#include "core/cuda/render.h"
#include "core/findings/triage.h"
#include "core/passes/passes.h"
#include "core/ptx/print.h"
#include "core/regions/regions.h"
#include "core/syntax/script.h"
#include "core/tree/spell.h"
#include "protocol/json_write.h"
#include "protocol/kernel_json.h"

static ast_module read_module(const struct program_request *request, struct diags *diags) {
    const struct path *path =
        path_key(diags->arena, nullptr, request->kernel ? "kernel" : "script");
    return request->kernel ? kernel_json_read(request->kernel, path, diags)
                           : script_read(request->script, path, diags);
}

static string_vec macro_names(struct arena *arena, const string_vec *options) {
    string_vec names = {};
    VEC_EACH (option, options) {
        const char *macro = text_after(*option, "--define-macro=");
        if (macro)
            VEC_PUSH(arena, &names, arena_strndup(arena, macro, strcspn(macro, "=(")));
    }
    return names;
}

/* How each kernel is to be launched, with what its bound loops supplied. */
static void write_launches(struct buf *out, const kernel_vec *kernels) {
    buf_puts(out, ",\"launch\":[");
    VEC_EACH (each, kernels) {
        const struct kernel *kernel = *each;
        buf_printf(out, "%s{\"name\":\"%s\"", each == kernels->items ? "" : ",", kernel->name);
        for (unsigned axis = 0; axis < AXIS_COUNT && kernel->grid[0]; axis++) {
            buf_puts(out, axis ? "," : ",\"grid\":[");
            kernel_json_write_expr(out, spell(out->arena, kernel->grid[axis]));
        }
        buf_puts(out, kernel->grid[0] ? "]" : "");
        json_write_extents(out, "block", kernel->block);
        json_write_extents(out, "cluster", kernel->cluster);
        buf_printf(out, ",\"shared_bytes\":%zu}", kernel->dynamic_shared_bytes);
    }
    buf_putc(out, ']');
}

static void write_regions(struct buf *out, region_entries entries) {
    static const char *const keys[REGION_LIST_COUNT] = {
        [REGION_READS] = ",\"reads\":[",         [REGION_WRITES] = ",\"writes\":[",
        [REGION_OPAQUE] = ",\"opaque\":[",       [REGION_MAY_READ] = ",\"may_read\":[",
        [REGION_MAY_WRITE] = ",\"may_write\":[",
    };
    buf_puts(out, ",\"regions\":[");
    VEC_EACH (entry, &entries) {
        buf_puts(out, entry == entries.items ? "{\"scope\":" : ",{\"scope\":");
        json_write_string(out, entry->scope);
        json_write_field(out, "pointer", path_pointer(out->arena, entry->place.path));
        if (entry->place.line)
            buf_printf(out, ",\"line\":%u", entry->place.line);
        for (enum region_list list = 0; list < REGION_LIST_COUNT; list++) {
            buf_puts(out, keys[list]);
            VEC_EACH (box, &entry->lists[list]) {
                buf_puts(out, box == entry->lists[list].items ? "" : ",");
                json_write_string(out, *box);
            }
            buf_putc(out, ']');
        }
        buf_putc(out, '}');
    }
    buf_putc(out, ']');
}

static void write_forms(struct buf *out, const ast_module *module, unsigned emit) {
    if (emit & EMIT_KERNEL) {
        buf_puts(out, ",\"kernel\":");
        kernel_json_write(out, module);
    }
    if (emit & EMIT_SCRIPT) {
        struct buf script = {.arena = out->arena};
        script_write(&script, module);
        json_write_field(out, "script", buf_text(&script));
    }
}

/* Either route's addresses are checked in the lowered module, where C++ is an unknown value. */
static void check_addresses(const struct program_request *request, const kernel_vec *kernels,
                            const string_vec *symbols, const struct ptx_module *module,
                            struct diags *diags) {
    if (!module)
        module = lower_kernels(kernels, symbols, request->arithmetic, LOOPS_PLAIN, request->targets,
                               diags_new(diags->arena))
                     .module;
    finding_vec findings =
        findings_check(module, &(struct findings_options){FINDINGS_LOWERED, request->targets,
                                                          .launch = request->launch});
    findings_report(&findings, diags);
}

/* Each route gives the program its source, and returns the kernels' symbols. */
static string_vec take_nvrtc_route(const struct program_request *request, const kernel_vec *kernels,
                                   struct program *program, struct diags *diags) {
    string_vec macros = macro_names(diags->arena, &request->options);
    struct rendering rendering = render_cuda(diags->arena, kernels, &macros);
    program->source = rendering.source;
    program->map = rendering.map;
    return rendering.symbols;
}

static string_vec take_direct_route(const struct program_request *request,
                                    const kernel_vec *kernels, struct program *program,
                                    struct diags *diags) {
    size_t errors = diags->errors;
    string_vec symbols = render_symbols(diags->arena, kernels);
    struct lowered lowered =
        lower_kernels(kernels, &symbols, request->arithmetic, LOOPS_TUNED, request->targets, diags);
    if (diags->errors == errors) {
        struct ptx_text printed = ptx_print(lowered.module);
        program->plain_module = lowered.is_plain ? lowered.module : nullptr;
        program->source = printed.text;
        program->map = printed.map;
    }
    return symbols;
}

struct program program_prepare(const struct program_request *request, struct diags *diags) {
    struct arena *arena = diags->arena;
    struct program program = {.outputs = {.arena = arena}};
    double started_ms = clock_ms();
    size_t errors = diags->errors;
    ast_module module = read_module(request, diags);
    kernel_vec kernels = check_module(&module, request->targets, diags);
    regions_verify(&kernels, diags);
    if ((request->emit & EMIT_REGIONS) && diags->errors == errors)
        write_regions(&program.outputs, regions_compute(arena, &kernels));
    passes_check(&kernels, request->targets, diags);
    program.check_ms = clock_ms() - started_ms;
    if (diags->errors > errors)
        return program;

    bool is_in_doubt = findings_are_possible(&kernels);
    passes_improve(&kernels);
    string_vec symbols = (request->direct ? take_direct_route : take_nvrtc_route)(request, &kernels,
                                                                                  &program, diags);
    if (diags->errors > errors)
        return program;
    if (is_in_doubt)
        check_addresses(request, &kernels, &symbols, program.plain_module, diags);
    for (size_t i = 0; i < kernels.count; i++) {
        const struct kernel *kernel = kernels.items[i];
        program.has_prelude |= kernel->prelude != nullptr;
        VEC_PUSH(arena, &program.entries,
                 (struct program_entry){kernel->name, symbols.items[i],
                                        kernel->dynamic_shared_bytes, kernel});
    }
    write_launches(&program.outputs, &kernels);
    write_forms(&program.outputs, &module, request->emit);
    program.render_ms = clock_ms() - started_ms - program.check_ms;
    return program;
}

entry_vec program_run_entries(struct arena *arena, const struct program *program) {
    entry_vec entries = {};
    VEC_EACH (entry, &program->entries)
        VEC_PUSH(arena, &entries, entry_of_kernel(entry->kernel, entry->symbol));
    return entries;
}
