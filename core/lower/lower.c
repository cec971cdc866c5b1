/* The module, and each kernel's entry: its parameters, its launch shape and its shared memory. */
#include "core/isa/notation.h"
#include "core/lower/lowerer.h"

/* The PTX ISA version of CUDA 13.0, which the instruction table describes. */
static const char ptx_version[] = "9.0";

void lower_refuse_cpp(struct diags *diags, struct place place, const char *what,
                      const char *instead) {
    diag_help(diags,
              diag_error(diags, DIAG_ROUTE_UNSUPPORTED, place,
                         "%s needs C++, which the direct route does not go through", what),
              "use \"route\": \"nvrtc\"%s%s", instead ? ", or " : "", instead ? instead : "");
}

static void add_directive(struct coder *coder, const char *name, const unsigned *values,
                          unsigned count) {
    struct ptx_directive directive = {name, count, {1, 1, 1}};
    for (unsigned i = 0; i < count; i++)
        directive.values[i] = values[i];
    if (!count || values[0])
        VEC_PUSH(coder->arena, &coder->function->directives, directive);
}

static void describe_launch(struct coder *coder, const struct kernel *kernel) {
    unsigned registers = kernel_register_limit(kernel);
    add_directive(coder, "reqntid", kernel->block, AXIS_COUNT);
    add_directive(coder, "maxnreg", &registers, 1);
    if (!registers && kernel->block[0])
        add_directive(coder, "minnctapersm", &kernel->min_blocks, 1);
    if (kernel->cluster[0])
        add_directive(coder, "explicitcluster", nullptr, 0);
    add_directive(coder, "reqnctapercluster", kernel->cluster, AXIS_COUNT);
    for (unsigned axis = 0; axis < AXIS_COUNT; axis++) {
        if (kernel->grid[axis] && kernel->grid[axis]->op == OP_CONST)
            coder->function->grid[axis] = (uint32_t)kernel->grid[axis]->bits;
    }
    coder->function->dynamic_shared_bytes = kernel->dynamic_shared_bytes;
}

static const struct ptx_buffer *describe_buffer(struct arena *arena, const struct symbol *buffer) {
    struct ptx_buffer known = {
        symbol_has_constant_shape(buffer) ? (uint64_t)symbol_most_bytes(buffer) : 0, buffer->align};
    return arena_copy(arena, &known, sizeof known);
}

static void lower_param(struct coder *coder, const struct symbol *param) {
    bool is_pointer = param->kind == SYMBOL_BUFFER && param->space == SPACE_GLOBAL;
    enum dtype type = is_pointer ? DTYPE_UINT64 : param->type;
    unsigned bytes = dtype_bytes(type);
    coder->place = param->place;
    struct ptx_variable *variable = coder_declare_bytes(
        coder, param->name, ISA_SPACE_PARAM, type == DTYPE_TENSORMAP ? param->align : bytes, bytes);
    if (bytes <= sizeof(uint64_t)) {
        variable->is_array = false;
        variable->type =
            &isa_find_type(lower_type_name(type == DTYPE_BOOL ? DTYPE_UINT8 : type))->type;
    }
    if (is_pointer)
        variable->pointee = describe_buffer(coder->arena, param);
    struct ptx_operand named = {.kind = PTX_VARIABLE, .variable = variable};
    VEC_PUSH(coder->arena, &coder->function->params, named);
    if (type == DTYPE_TENSORMAP)
        coder->values[param->id] = coder_keep(coder, param->name, DTYPE_UINT64,
                                              coder_address_of(coder, DTYPE_UINT64, variable));
    else
        coder->values[param->id] =
            coder_keep(coder, param->name, type, lower_load(coder, SPACE_PARAM, type, named));
}

/* Each buffer has a name of its own for dynamic shared memory, with its kernel's alignment. By that
 * name the simulator tells the buffers apart. */
static void lower_shared(struct coder *coder, const struct kernel *kernel) {
    for (size_t i = 0; i < kernel->shared.count; i++) {
        struct ptx_variable *variable = coder_declare_buffer(coder, kernel->shared.items[i]);
        if (!kernel->dynamic_shared_bytes)
            continue;
        struct ptx_variable *pool = coder_declare_bytes(
            coder, arena_printf(coder->arena, "%s$shared%zu", coder->function->name, i),
            ISA_SPACE_SHARED, kernel->shared.items[0]->align, 0);
        pool->owner = nullptr;
        pool->linkage = PTX_EXTERN;
        variable->pool = pool;
        variable->pool_offset = kernel->shared.items[i]->offset;
    }
}

struct ptx_operand coder_special(const struct coder *coder, const char *name) {
    return (struct ptx_operand){.kind = PTX_SPECIAL,
                                .special =
                                    isa_find_special(name, coder->place, coder->lowerer->diags)};
}

static void name_builtins(struct coder *coder, const struct kernel *kernel) {
    static const char *const names[BUILTIN_COUNT][AXIS_COUNT] = {
        [BUILTIN_THREAD_IDX] = {"%tid.x", "%tid.y", "%tid.z"},
        [BUILTIN_BLOCK_IDX] = {"%ctaid.x", "%ctaid.y", "%ctaid.z"},
        [BUILTIN_BLOCK_DIM] = {"%ntid.x", "%ntid.y", "%ntid.z"},
        [BUILTIN_GRID_DIM] = {"%nctaid.x", "%nctaid.y", "%nctaid.z"},
    };
    for (enum builtin builtin = 0; builtin < BUILTIN_COUNT; builtin++) {
        for (unsigned axis = 0; axis < AXIS_COUNT; axis++)
            coder->values[kernel->builtins[builtin][axis]->id] =
                coder_special(coder, names[builtin][axis]);
    }
}

static void lower_kernel(struct lowerer *lowerer, const struct kernel *kernel, const char *symbol) {
    struct arena *arena = lowerer->arena;
    struct coder coder = {.lowerer = lowerer,
                          .arena = arena,
                          .function = ptx_add_function(lowerer->module, symbol),
                          .values = ARENA_ARRAY(arena, struct ptx_operand, kernel->symbol_count),
                          .computed.arena = arena};
    coder.function->place = kernel->place;
    coder.function->linkage = PTX_VISIBLE;
    coder.function->is_entry = coder.function->is_defined = true;
    if (kernel->prelude)
        lower_refuse_cpp(lowerer->diags, kernel->prelude_place, "a `prelude`", nullptr);
    stretch_begin(&coder);
    describe_launch(&coder, kernel);
    name_builtins(&coder, kernel);
    VEC_EACH (param, &kernel->params)
        lower_param(&coder, *param);
    lower_shared(&coder, kernel);
    lower_block(&coder, &kernel->body);
    coder.place = kernel->place;
    coder_emit(&coder, (struct condition){}, "ret", nullptr, 0);
}

struct lowered lower_kernels(const kernel_vec *kernels, const string_vec *symbols,
                             struct arithmetic arithmetic, enum loop_style loops,
                             target_set targets, struct diags *diags) {
    struct lowerer lowerer = {.arena = diags->arena,
                              .diags = diags,
                              .module = ptx_module_new(diags->arena),
                              .arithmetic = arithmetic,
                              .loops = loops,
                              .oldest = targets ? (enum target)__builtin_ctz(targets) : 0,
                              .strings.arena = diags->arena};
    for (enum dtype type = DTYPE_INT8; type < DTYPE_TENSORMAP; type++)
        lowerer.register_types[type] =
            &isa_find_sized_type(ISA_BITS, dtype_bits(type) < 16 ? 16 : dtype_bits(type))->type;
    lowerer.register_types[DTYPE_BOOL] = &isa_find_type("pred")->type;
    lowerer.module->version = ptx_version;
    lowerer.module->target = target_info(lowerer.oldest)->name;
    lowerer.module->target_place = kernels->items[0]->place;
    for (size_t i = 0; i < kernels->count; i++)
        lower_kernel(&lowerer, kernels->items[i], symbols->items[i]);
    return (struct lowered){lowerer.module, !lowerer.has_tuned_loop};
}
