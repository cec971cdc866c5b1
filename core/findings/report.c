/* The messages of findings. Each opens with its witness, and its help is in the input's terms. */
#include "core/findings/report.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/buf.h"
#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/findings/judge.h"

enum { KEY_WORDS = 6 };

static struct place place_of_operand(const struct ptx_instruction *instruction, uint32_t operand) {
    return instruction->operand_places && operand < instruction->operand_count
               ? instruction->operand_places[operand]
               : instruction->place;
}

/* Compiled source is told apart by its own lines, and by the call that each was inlined at. */
static void make_key(uintptr_t key[static KEY_WORDS], enum diag_code code,
                     const struct ptx_instruction *instruction, uint32_t operand) {
    struct place place = place_of_operand(instruction, operand);
    const struct ptx_loc *loc = instruction->loc, *outermost = loc;
    while (outermost && outermost->inlined_at)
        outermost = outermost->inlined_at;
    key[0] = code;
    key[1] = operand;
    key[2] = loc ? loc->file : (uintptr_t)place.path;
    key[3] = loc ? loc->line : place.line;
    key[4] = loc ? loc->column : place.column;
    key[5] = outermost ? outermost->line : 0;
}

bool report_is_due(const struct reporter *reporter, enum diag_code code,
                   const struct ptx_instruction *instruction, uint32_t operand) {
    if (!reporter->findings.count)
        return true;
    uintptr_t key[KEY_WORDS];
    make_key(key, code, instruction, operand);
    return reporter->findings.count < LIMIT_DIAGNOSTICS / 2 &&
           !map_get_bytes(&reporter->places, key, sizeof key);
}

void report_add(struct reporter *reporter, const struct ptx_instruction *instruction,
                uint32_t operand, struct finding finding) {
    if (!report_is_due(reporter, finding.code, instruction, operand))
        return;
    uintptr_t key[KEY_WORDS];
    make_key(key, finding.code, instruction, operand);
    *map_slot_bytes(&reporter->places, key, sizeof key) = reporter;
    finding.place = place_of_operand(instruction, operand);
    VEC_PUSH(reporter->arena, &reporter->findings, finding);
}

static void warn(struct reporter *reporter, const struct witness *witness, enum diag_code code,
                 const struct buf *message, const char *help) {
    const struct use *use = witness->use;
    report_add(reporter, use->instruction, use->operand,
               (struct finding){SEVERITY_WARNING, code, .message = buf_text(message), .help = help,
                                .call_line = use->call ? use->call->place.line : 0});
}

static bool is_lowered(const struct reporter *reporter) {
    return reporter->options->input == FINDINGS_LOWERED;
}

/* A function's variable is mangled as "_ZZ" function "E" length name, and maybe "_" number. */
static const char *name_in_function(struct arena *arena, const char *symbol) {
    for (const char *at = symbol; text_after(symbol, "_ZZ") && (at = strchr(at, 'E'));) {
        char *name = nullptr;
        size_t length = isdigit((unsigned char)*++at) ? strtoul(at, &name, 10) : 0;
        if (length && strnlen(name, length) == length &&
            !name[length + strspn(name + length, "_0123456789")])
            return arena_strndup(arena, name, length);
    }
    return nullptr;
}

/* Compilers name a kernel's parameters NAME_param_N, and put its local arrays in one depot. */
static const char *name_of(const struct reporter *reporter, const struct origin *origin) {
    const char *name = origin->variable->name;
    if (!reporter->options->source_name)
        return name;
    const char *number = strstr(name, "_param_");
    if (number && origin->variable->space == ISA_SPACE_PARAM)
        return arena_printf(reporter->arena, "(parameter %s)", strrchr(number, '_') + 1);
    if (text_after(name, "__local_depot"))
        return "(local arrays)";
    const char *inner = name_in_function(reporter->arena, name);
    return inner ? inner : reporter->options->source_name(reporter->arena, name);
}

static void put_index(struct buf *out, const int64_t index[static 3],
                      const uint32_t extents[static 3]) {
    if (extents[1] == 1 && extents[2] == 1)
        buf_printf(out, "%" PRId64, index[0]);
    else
        buf_printf(out, "(%" PRId64 ", %" PRId64 ", %" PRId64 ")", index[0], index[1], index[2]);
}

static void put_execution(struct buf *out, const struct reporter *reporter,
                          const struct witness *witness) {
    const struct known_launch *shape = &reporter->shape;
    buf_puts(out, "thread ");
    put_index(out, witness->thread, shape->block);
    if (shape->grid[0] > 1 || shape->grid[1] > 1 || shape->grid[2] > 1) {
        buf_puts(out, " of block ");
        put_index(out, witness->block, shape->grid);
    }
    for (size_t i = witness->loop_count; i-- > 0;) {
        if (i + 1 == witness->loop_count)
            buf_puts(out, i ? ", in iterations " : ", in iteration ");
        buf_printf(out, "%" PRId64 "%s", witness->iterations[i], i == 1 ? " and " : i ? ", " : "");
    }
    /* A C++ compiler may have unrolled it. */
    if (witness->loop_count && reporter->options->source_name)
        buf_printf(out, " of the compiled loop%s", witness->loop_count > 1 ? "s" : "");
    buf_puts(out, witness->loop_count ? "," : "");
}

static void put_address(struct buf *out, const struct reporter *reporter,
                        const struct witness *witness, bool by_residue) {
    struct estimate address = witness->subject;
    const char *name = address.origin ? name_of(reporter, address.origin) : nullptr;
    struct range offset = judge_offset(witness->use, address);
    uint64_t modulus = low_bits(witness->use->alignment - 1, address.known) + 1;
    if (offset.low == offset.high && !address.is_moved)
        buf_printf(out, name ? "%s%+" PRId64 : "%s%" PRId64, name ? name : "address ", offset.low);
    else if (by_residue)
        buf_printf(out, "%s%s%" PRIu64 " past a multiple of %" PRIu64, name ? name : "an address ",
                   name ? " at " : "", address.residue & (modulus - 1), modulus);
    else if (!address.is_moved && (offset.high < 0 || offset.low > 0))
        buf_printf(out, "%s%+" PRId64 " or %s", name, offset.low > 0 ? offset.low : offset.high,
                   offset.low > 0 ? "beyond" : "before");
    else
        buf_puts(out, name);
}

static const char *verb_of(const struct use *use) {
    static const char *const verbs[] = {[ISA_NO_ACCESS] = "prefetches",
                                        [ISA_READ] = "reads",
                                        [ISA_WRITE] = "writes",
                                        [ISA_READ_WRITE] = "updates"};
    return verbs[use->spec->address.access];
}

static void put_access(struct buf *out, const struct reporter *reporter,
                       const struct witness *witness, bool by_residue) {
    put_execution(out, reporter, witness);
    buf_printf(out, " %s ", verb_of(witness->use));
    put_address(out, reporter, witness, by_residue);
}

static const char *space_name(enum isa_space space) {
    static const char *const names[] = {
        [ISA_SPACE_GENERIC] = "generic", [ISA_SPACE_GLOBAL] = "global",
        [ISA_SPACE_SHARED] = "shared",   [ISA_SPACE_LOCAL] = "local",
        [ISA_SPACE_CONST] = "const",     [ISA_SPACE_PARAM] = "param",
        [ISA_SPACE_TENSOR] = "tensor"};
    return names[space];
}

static const char *conversion_help(const struct reporter *reporter, enum isa_space space) {
    const char *name = space_name(space);
    if (is_lowered(reporter))
        return "pass the pointer itself, or its shared_address()";
    if (reporter->options->source_name)
        return arena_printf(reporter->arena,
                            "convert it with __cvta_generic_to_%s(); a cast does not",
                            space == ISA_SPACE_CONST ? "constant" : name);
    return arena_printf(reporter->arena, "convert it with cvta.to.%s; cvt does not", name);
}

void report_space(struct reporter *reporter, const struct witness *witness) {
    struct arena *arena = reporter->arena;
    const struct use *use = witness->use;
    const char *opcode = use->instruction->opcode->text;
    enum isa_space space = witness->subject.origin->space;
    const char *own = space_name(space), *help = nullptr;
    struct buf out = {.arena = arena};
    put_access(&out, reporter, witness, false);
    switch (judge_space_fault(use, witness->subject)) {
    case SPACE_FITS:
    case SPACE_OTHER:
        buf_printf(&out, ", which is in %s memory, but operand `%s` of `%s` is in %s memory", own,
                   use->spec->name, opcode, space_name(judge_wanted_space(use)));
        help =
            arena_printf(arena, "pass an address in %s memory, or use an instruction for %s memory",
                         space_name(judge_wanted_space(use)), own);
        break;
    case SPACE_GENERIC_GIVEN:
        buf_printf(&out, " through a generic pointer, but `%s` takes a %s address", opcode, own);
        help = conversion_help(reporter, space);
        break;
    case SPACE_WINDOW_GIVEN:
        buf_printf(&out, " through a %s address, but `%s` takes a generic pointer", own, opcode);
        help = arena_printf(
            arena, "add .%s to the instruction, or pass a generic pointer (cvta.%s)", own, own);
        break;
    case SPACE_NOT_ATOMIC:
        buf_printf(&out, ", which is in local memory, where `%s` does not work", opcode);
        help =
            "no other thread sees it, so use a plain load and store, or move it to shared memory";
        break;
    case SPACE_CUT:
        buf_puts(&out, " through a pointer that was cut to 32 bits");
        help = "keep the pointer in 64 bits all the way";
        break;
    case SPACE_CONVERTED_TWICE:
        buf_puts(&out, " through an address that cvta converted to the form that it already had");
        help = "convert it only once";
        break;
    }
    warn(reporter, witness, DIAG_ADDRESS_SPACE, &out, help);
}

/* Says so where the witness's lane counts only for the oldest target. */
static const char *with_lane_advice(const struct reporter *reporter, const struct witness *witness,
                                    const char *help) {
    const uint32_t *block = reporter->shape.block;
    const int64_t *thread = witness->thread;
    int64_t lane = (thread[0] + block[0] * (thread[1] + block[1] * thread[2])) % 32;
    unsigned lanes = witness->use->spec->address.lanes;
    return !lanes || lane < lanes
               ? help
               : arena_printf(reporter->arena,
                              "sm_75 needs a valid address in every lane; give lanes %u to 31 "
                              "those of the lanes before them",
                              lanes);
}

void report_alignment(struct reporter *reporter, const struct witness *witness,
                      const struct witness *other) {
    const struct use *use = witness->use;
    struct buf out = {.arena = reporter->arena};
    if (use->is_second_row) {
        put_execution(&out, reporter, witness);
        buf_printf(&out, " %s a matrix whose rows lie ", verb_of(use));
        if (estimate_is_exact(witness->subject))
            buf_printf(&out, "%" PRId64 " bytes apart, which is ", witness->subject.low);
        buf_printf(&out, "not a multiple of %u bytes", use->alignment);
        warn(reporter, witness, DIAG_MISALIGNED, &out, "pad the stride to a multiple of 16 bytes");
        return;
    }
    put_access(&out, reporter, witness, true);
    buf_printf(&out, ", which needs %u-byte alignment", use->alignment);
    if (other) {
        buf_puts(&out, "; ");
        put_access(&out, reporter, other, true);
        buf_puts(&out, ", and they cannot both be aligned");
    }
    const char *help =
        arena_printf(reporter->arena,
                     "make the start, the stride between threads or rows, and the offset multiples "
                     "of %u bytes%s",
                     use->alignment,
                     use->spec->address.bytes == use->alignment && !use->spec->address.lanes
                         ? ", or use a narrower access"
                         : "");
    const struct origin *origin = witness->subject.origin;
    if (origin && origin->position % use->alignment && !witness->subject.is_moved) {
        const char *name = name_of(reporter, origin);
        buf_printf(&out, "; %s starts at byte %" PRIu64 " of shared memory", name,
                   origin->position);
        help = arena_printf(reporter->arena, "declare %s with an alignment of %u", name,
                            use->alignment);
    }
    warn(reporter, witness, DIAG_MISALIGNED, &out, with_lane_advice(reporter, witness, help));
}

void report_bounds(struct reporter *reporter, const struct witness *witness) {
    const struct use *use = witness->use;
    const struct origin *origin = witness->subject.origin;
    struct buf out = {.arena = reporter->arena}, help = out;
    put_execution(&out, reporter, witness);
    buf_printf(&out, " %s ", verb_of(use));
    if (witness->bytes > 1)
        buf_printf(&out, "%" PRId64 " bytes at ", witness->bytes);
    put_address(&out, reporter, witness, false);
    if (judge_offset(use, witness->subject).high < 0) {
        buf_puts(&out, ", before its start");
        buf_puts(&help, "guard the access, or correct the index or the offset");
    } else {
        buf_printf(&out, ", past the end of its %" PRIu64 " bytes", origin->bytes);
        buf_printf(&help, "guard the access, correct the index or the offset, or enlarge %s",
                   origin->variable->bytes ? name_of(reporter, origin) : "`run.shared_bytes`");
    }
    if (!reporter->shape.block_is_known && witness->thread[0])
        buf_printf(&help, "; if a block has no thread %" PRId64 " along x, give its shape in `%s`",
                   witness->thread[0], is_lowered(reporter) ? "block" : "run.block");
    warn(reporter, witness, DIAG_OUT_OF_BOUNDS, &out,
         with_lane_advice(reporter, witness, buf_text(&help)));
}

void report_size(struct reporter *reporter, const struct witness *witness) {
    const struct use *use = witness->use;
    const struct isa_instruction *form = use->instruction->opcode->form;
    struct diags *said = diags_new(reporter->arena);
    struct buf out = {.arena = reporter->arena};
    isa_check_constant(form, use->spec, witness->subject.low, place_of(nullptr), said);
    if (!estimate_is_exact(witness->subject))
        buf_printf(&out, "operand `%s` of `%s` must be a multiple of %u, not one plus %" PRIu64,
                   use->spec->name, form->opcode, 1U << judge_size_bits(use),
                   low_bits(witness->subject.residue, judge_size_bits(use)));
    else if (said->list.count)
        buf_puts(&out, said->list.items[0]->message);
    else
        buf_printf(&out, "operand `%s` of `%s` must be at most %" PRId64 ", not %" PRId64,
                   use->spec->name, form->opcode, use->most, witness->subject.low);
    buf_puts(&out, ", as it is for ");
    put_execution(&out, reporter, witness);
    out.length -= witness->loop_count > 0; /* the comma after its iterations */
    warn(reporter, witness, DIAG_BAD_SIZE, &out,
         use->most ? "limit it to the size of the copy"
                   : "round it up to such a size, and make room for that much");
}
