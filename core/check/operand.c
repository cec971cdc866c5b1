/* The rules for operands. None is ever converted, except that a constant takes its operand's type.
 */
#include "core/check/operand.h"

static struct expr *read_offset(struct checker *checker, struct ast_expr *ast) {
    struct expr *offset = check_expr(checker, ast);
    if (offset->op == OP_ERROR)
        return offset;
    if (!dtype_is_integer(offset->type))
        diag_error(checker->diags, DIAG_OFFSET_NOT_INTEGER, ast->place,
                   "an offset is an integer count of bytes, but `%.80s` is %s",
                   ast_text(checker->arena, ast), describe(checker, offset));
    else if (!offset->constant)
        diag_help(
            checker->diags,
            diag_error(
                checker->diags, DIAG_OFFSET_NOT_CONSTANT, ast->place,
                "an offset goes into the instruction, so it must be a constant, and `%.80s` is not",
                ast_text(checker->arena, ast)),
            "move what varies into the base, as in &A[i], or unroll the loop that it depends on");
    else
        return offset;
    return expr_error(checker->arena, ast->place);
}

static void read_addr(struct checker *checker, struct given *given) {
    given->value = given->offset = expr_error(checker->arena, given->ast->place);
    if (!check_argument_count(checker, given->ast, 2))
        return;
    checker->stray_addr = DIAG_OFFSET_NESTED;
    given->value = check_expr(checker, given->ast->args[0]);
    given->offset = read_offset(checker, given->ast->args[1]);
}

struct given operand_read(struct checker *checker, struct ast_expr *ast) {
    struct given given = {.ast = ast};
    checker->stray_addr = DIAG_OFFSET_UNSUPPORTED;
    if (ast->kind == AST_SELECTOR) {
        given = operand_read(checker, ast->args[0]);
        given.select = ast->text;
    } else if (ast->kind == AST_VECTOR || ast->kind == AST_PAIR || ast->kind == AST_BRACKET) {
        given.members = ARENA_ARRAY(checker->arena, struct given, ast->count);
        given.member_count = ast->count;
        for (size_t i = 0; i < ast->count; i++)
            given.members[i] = operand_read(checker, ast->args[i]);
    } else if (ast->kind == AST_SPECIAL) {
        given.special = isa_find_special(ast->text, ast->place, checker->diags);
        if (given.special)
            isa_check_targets(ast->text, given.special->targets, checker->targets, ast->place,
                              checker->diags);
        else
            given.value = expr_error(checker->arena, ast->place);
    } else if (ast_is_call(ast, "addr")) {
        read_addr(checker, &given);
    } else if (!ast_is_name(ast, "_")) {
        given.value = check_beside(checker, ast, DTYPE_FLOAT64);
    }
    checker->stray_addr = DIAG_OFFSET_UNCONSUMED;
    return given;
}

struct match {
    struct checker *checker;
    struct diags *diags;
    const struct given *given;
    const struct isa_operand *spec;
    struct operand *operand;
};

/* Reports "operand `NAME` ..." */
PRINTF_LIKE(3, 4)
static struct diag *refuse(const struct match *match, enum diag_code code, const char *format,
                           ...) {
    va_list args;
    va_start(args, format);
    const char *rest = arena_vprintf(match->checker->arena, format, args);
    va_end(args);
    return diag_error(match->diags, code, match->given->ast->place, "operand `%s` %s",
                      match->spec->name, rest);
}

static const char *spelling(const struct match *match) {
    return arena_printf(match->checker->arena, "`%.80s`",
                        ast_text(match->checker->arena, match->given->ast));
}

static void refuse_offset(const struct match *match, const char *what) {
    diag_help(match->diags,
              refuse(match, DIAG_OFFSET_UNSUPPORTED, "is %s, which takes no addr() offset", what),
              "add the offset to the value itself, or point with &A[i]");
}

static bool fits_exactly(enum dtype dtype, const struct isa_type *type) {
    enum dtype natural = operand_natural_dtype(type);
    if (dtype == natural)
        return true;
    if (dtype == DTYPE_BOOL || dtype_bits(dtype) != type->bits)
        return false;
    if (type->class == ISA_BITS)
        return true;
    if (type->class == ISA_SIGNED || type->class == ISA_UNSIGNED)
        return !dtype_is_float(dtype);
    return dtype_is_unsigned(dtype) && (dtype_is_half(natural) || !dtype_is_number(natural));
}

/* PTX ISA, "Operand Size Exceeding Instruction-Type Size" */
static bool fits_wider(enum dtype dtype, const struct isa_type *type) {
    if (!dtype_is_number(dtype) || dtype_bits(dtype) <= type->bits || type->class == ISA_PREDICATE)
        return false;
    if (type->class == ISA_SIGNED || type->class == ISA_UNSIGNED)
        return dtype_is_integer(dtype);
    return type->class == ISA_BITS || dtype_is_unsigned(dtype);
}

/* The dtype that a constant is to take, if its value turns out to fit; DTYPE_ERROR if none can. */
static enum dtype constant_dtype(enum dtype dtype, const struct isa_type *type) {
    enum dtype natural = operand_natural_dtype(type);
    if (!dtype_is_number(dtype) || !dtype_is_number(natural))
        return DTYPE_ERROR;
    if (!dtype_is_float(dtype) || dtype_is_float(natural))
        return natural;
    return type->class == ISA_BITS && type->bits >= 32 ? dtype_float(type->bits) : DTYPE_ERROR;
}

static void refuse_type(const struct match *match, const char *found) {
    const struct isa_type *type = &match->spec->type;
    const char *natural = dtype_name(operand_natural_dtype(type));
    struct diag *diag = refuse(match, DIAG_TYPE_MISMATCH, "is .%s, but %s is %s", type->name,
                               spelling(match), found);
    if (match->spec->role & ISA_WRITE)
        diag_help(match->diags, diag, "declare it as %s", natural);
    else if (dtype_is_number(operand_natural_dtype(type)) && !match->given->special)
        diag_help(match->diags, diag,
                  "operands are never converted: write %s(..), or bitcast(%s, ..) to keep the bits",
                  natural, natural);
}

static bool is_register(const struct given *given) {
    const struct expr *value = given->value;
    if (value->op == OP_LOAD)
        return given->ast->kind == AST_INDEX && value->symbol->space == SPACE_LOCAL;
    return given->ast->kind == AST_NAME && value->op == OP_SYMBOL &&
           value->symbol->kind == SYMBOL_VAR;
}

static const char *describe_address(enum isa_space space) {
    static const char *const descriptions[] = {
        [ISA_SPACE_GENERIC] = "a generic address, so any pointer or a uint64",
        [ISA_SPACE_GLOBAL] = "a global address, so a pointer into a parameter's buffer or a uint64",
        [ISA_SPACE_SHARED] = "a shared address, so a pointer into a shared buffer or a uint32",
        [ISA_SPACE_SHARED_CLUSTER] =
            "a cluster's shared address, so a pointer into a shared buffer or a uint32",
        [ISA_SPACE_LOCAL] = "a local address, so a pointer into a local buffer or a uint64",
        [ISA_SPACE_CONST] = "a constant-memory address, so a uint64",
        [ISA_SPACE_PARAM] = "a parameter address, so a tensormap or a uint64",
        [ISA_SPACE_TENSOR] = "a tensor-memory address, so a uint32",
    };
    return descriptions[space];
}

static bool points_into(const struct expr *pointer, enum isa_space space) {
    switch (expr_pointee(pointer)->space) {
    case SPACE_GLOBAL: return space == ISA_SPACE_GLOBAL;
    case SPACE_SHARED: return space == ISA_SPACE_SHARED || space == ISA_SPACE_SHARED_CLUSTER;
    case SPACE_LOCAL: return space == ISA_SPACE_LOCAL;
    case SPACE_PARAM: return space == ISA_SPACE_PARAM;
    }
    return false;
}

/* A pointer's number in an address space. A global address is its generic one. */
static struct expr *address_in(struct arena *arena, struct expr *pointer, enum isa_space space) {
    enum dtype type = operand_address_dtype(space);
    if (type == DTYPE_UINT32)
        return expr_new(arena, OP_SHARED_ADDRESS, type, nullptr, &pointer, 1, pointer->place);
    bool generic = space != ISA_SPACE_LOCAL && space != ISA_SPACE_PARAM;
    return expr_new(arena, generic ? OP_BITCAST : OP_WINDOW_ADDRESS, type, nullptr, &pointer, 1,
                    pointer->place);
}

static void refuse_space(const struct match *match) {
    const struct expr *value = match->given->value;
    enum isa_space space = match->spec->address.space;
    struct diag *diag =
        refuse(match, DIAG_ADDRESS_SPACE, "is %s, but %s is %s", describe_address(space),
               spelling(match), describe(match->checker, value));
    if (value->op == OP_LOAD)
        diag_help(match->diags, diag, "to point to the element, write &%s[..]",
                  value->symbol->name);
    else if (value->type == DTYPE_POINTER && expr_pointee(value)->space != SPACE_PARAM)
        diag_help(match->diags, diag, "use the instruction's .%s form, if it has one",
                  space_name(expr_pointee(value)->space));
}

/* A pointer as a value is its generic address, unless the operand is for the pointer's own space.
 */
static void match_pointer_value(const struct match *match) {
    struct arena *arena = match->checker->arena;
    enum isa_space space = match->spec->address.space;
    struct expr *pointer = match->given->value;
    struct expr *address =
        address_in(arena, pointer, points_into(pointer, space) ? space : ISA_SPACE_GENERIC);
    if (match->spec->type.bits == 64)
        address = expr_convert(arena, DTYPE_UINT64, address);
    if (fits_exactly(address->type, &match->spec->type))
        match->operand->value = address;
    else
        refuse_type(match, describe(match->checker, match->given->value));
}

static void match_source(const struct match *match) {
    const struct isa_type *type = &match->spec->type;
    struct expr *value = match->given->value;
    if (is_float_literal(match->given->ast) && type->bits != 64 &&
        value_real(expr_value(value)) < 0x1p128 && value_real(expr_value(value)) > -0x1p128)
        value = match->operand->value =
            check_number_literal(match->checker, match->given->ast, DTYPE_FLOAT32);
    if ((match->spec->flags & ISA_IMMEDIATE) && !value->constant) {
        refuse(match, DIAG_BAD_OPERAND, "must be a constant, and %s is not", spelling(match));
    } else if (value->type == DTYPE_POINTER) {
        match_pointer_value(match);
    } else if (!fits_exactly(value->type, type)) {
        if (value->constant)
            match->operand->fit = constant_dtype(value->type, type);
        if (value->constant ? match->operand->fit == DTYPE_ERROR
                            : !(match->spec->flags & ISA_WIDER) || !fits_wider(value->type, type))
            refuse_type(match, describe(match->checker, value));
    }
}

static void match_destination(const struct match *match) {
    const struct isa_type *type = &match->spec->type;
    const struct expr *value = match->given->value;
    if (!is_register(match->given))
        refuse(match, DIAG_BAD_OPERAND,
               "is written, so it must be a var or an element of a local buffer, and %s is neither",
               spelling(match));
    else if (!fits_exactly(value->type, type) &&
             !((match->spec->flags & ISA_WIDER) && fits_wider(value->type, type)))
        refuse_type(match, describe(match->checker, value));
}

/* `cvt` takes it like any wider register, and `mov` can read the low bits of the oldest ones. */
static bool special_fits(const struct isa_special *special, const struct isa_operand *spec) {
    enum dtype dtype = operand_natural_dtype(&special->type);
    bool may_be_cut = (spec->flags & ISA_WIDER) || spec->type.bits >= special->least_bits;
    return fits_exactly(dtype, &spec->type) ||
           (may_be_cut && spec->type.class != ISA_FLOAT && fits_wider(dtype, &spec->type));
}

static void match_special(const struct match *match) {
    const struct isa_special *special = match->given->special;
    match->operand->special = special->name;
    if (!(match->spec->flags & ISA_SPECIAL))
        diag_help(match->diags, refuse(match, DIAG_BAD_OPERAND, "cannot be a special register"),
                  "read it into a var with `mov`");
    else if (!special_fits(special, match->spec))
        refuse_type(match, arena_printf(match->checker->arena, ".%s", special->type.name));
}

static void match_value(const struct match *match) {
    const struct given *given = match->given;
    match->operand->select = given->select;
    isa_check_selector(match->spec, given->select, given->ast->place, match->diags);
    if (given->offset)
        refuse_offset(match, "a register");
    else if (given->special)
        match_special(match);
    else if (!given->value && !(match->spec->flags & ISA_SINK))
        refuse(match, DIAG_BAD_OPERAND, "cannot be the sink `_`");
    else if (given->value && (match->spec->flags & ISA_SINK_ONLY))
        refuse(match, DIAG_BAD_OPERAND, "gets no value from this form, so it must be the sink `_`");
    else if (given->value && given->value->op != OP_ERROR)
        (match->spec->role & ISA_WRITE ? match_destination : match_source)(match);
}

static void match_address(const struct match *match) {
    const struct isa_address *address = &match->spec->address;
    struct expr *value = match->given->value;
    enum dtype raw = operand_address_dtype(address->space);
    match->operand->offset = match->given->offset;
    if (!value || match->given->select) {
        refuse(match, DIAG_BAD_OPERAND, "is %s", describe_address(address->space));
        return;
    }
    if (match->given->offset && !address->takes_offset)
        refuse_offset(match, address->space == ISA_SPACE_TENSOR ? "a tensor-memory address"
                                                                : "a member of a bracket");
    if (value->op == OP_ERROR || value->type == raw)
        return;
    if (value->constant && dtype_is_integer(value->type))
        match->operand->fit = raw;
    else if (value->type == DTYPE_POINTER &&
             (address->space == ISA_SPACE_GENERIC || points_into(value, address->space)))
        match->operand->value = address_in(match->checker->arena, value, address->space);
    else
        refuse_space(match);
}

static enum isa_shape shape_of(const struct given *given, enum isa_shape wanted) {
    if (!given->members)
        return wanted == ISA_ADDRESS ? ISA_ADDRESS : ISA_VALUE;
    return given->ast->kind == AST_VECTOR ? ISA_VECTOR
           : given->ast->kind == AST_PAIR ? ISA_PAIR
                                          : ISA_BRACKET;
}

static const char *describe_shape(const struct match *match) {
    const struct isa_operand *spec = match->spec;
    switch (spec->shape) {
    case ISA_VALUE: return "a single value";
    case ISA_ADDRESS: return describe_address(spec->address.space);
    case ISA_VECTOR:
        return arena_printf(match->checker->arena, "a list of %zu", spec->member_count);
    case ISA_PAIR: return "a `pair`";
    case ISA_BRACKET: break;
    }
    return spec->member_count == 1 ? "a bracket with `at` alone"
                                   : "a bracket with `at` and `coords`";
}

static bool has_sampler(const struct match *match) {
    return match->spec->shape == ISA_BRACKET && match->spec->members[0].type.class == ISA_TEXTURE &&
           match->given->ast->kind == AST_BRACKET && match->given->member_count == 3;
}

void operand_match(struct checker *checker, struct diags *diags, const struct given *given,
                   const struct isa_operand *spec, struct operand *operand) {
    *operand = (struct operand){.spec = spec, .place = given->ast->place, .value = given->value};
    const struct match match = {checker, diags, given, spec, operand};
    if (shape_of(given, spec->shape) != spec->shape || given->member_count != spec->member_count) {
        bool miscounted = spec->shape == ISA_VECTOR && given->ast->kind == AST_VECTOR;
        if (miscounted)
            refuse(&match, DIAG_OPERAND_COUNT, "is a list of %zu, not of %zu", spec->member_count,
                   given->member_count);
        else if (has_sampler(&match))
            diag_help(
                diags,
                refuse(&match, DIAG_BAD_OPERAND,
                       "takes no `sampler`, since a texture object has its own"),
                "leave it out; a separate sampler needs `ptx` input with texmode_independent");
        else if (!given->value || given->value->op != OP_ERROR)
            refuse(&match, DIAG_BAD_OPERAND, "is %s", describe_shape(&match));
        operand->value = expr_error(checker->arena, operand->place);
    } else if (spec->shape == ISA_VALUE) {
        match_value(&match);
    } else if (spec->shape == ISA_ADDRESS) {
        match_address(&match);
    } else {
        operand->members = ARENA_ARRAY(checker->arena, struct operand, spec->member_count);
        operand->member_count = spec->member_count;
        for (size_t i = 0; i < spec->member_count; i++)
            operand_match(checker, diags, &given->members[i], &spec->members[i],
                          &operand->members[i]);
    }
}
