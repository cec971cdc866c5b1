/* Traces each kernel, and asks of each of its uses whether it has each fault. */
#include "core/findings/findings.h"

#include <string.h>

#include "core/findings/judge.h"
#include "core/findings/report.h"

/* How far from an access to look for another that contradicts it. */
enum { MOST_NEIGHBOURS = 16 };

struct checker {
    struct reporter *reporter;
    struct trace trace;
    struct searcher searcher;
};

static bool is_due(const struct checker *checker, enum diag_code code, const struct use *use) {
    return report_is_due(checker->reporter, code, use->instruction, use->operand);
}

static bool find(struct checker *checker, enum diag_code code, struct question question,
                 struct witness *witness) {
    return is_due(checker, code, question.use) &&
           search_witness(&checker->searcher, &question, witness);
}

static bool contradicts(struct checker *checker, const struct witness *suspect,
                        const struct use *use, struct witness *other) {
    struct estimate address = suspect->subject;
    if (use->spec->shape != ISA_ADDRESS)
        return false;
    unsigned bits = trailing_zeros(MIN(suspect->use->alignment, use->alignment));
    struct question question = {use, judge_residue, address.origin, MIN(bits, address.known),
                                address.residue};
    return low_bits(address.residue, question.bits) &&
           search_witness(&checker->searcher, &question, other);
}

/* Wherever the memory starts, two offsets with different low bits cannot both be aligned. */
static void check_relative_alignment(struct checker *checker, const struct use *use) {
    const struct origin *origin = search_overview(&checker->searcher, use).origin;
    unsigned bits = trailing_zeros(use->alignment);
    struct witness suspect, other;
    if (!origin || origin->align_bits >= bits ||
        !find(checker, DIAG_MISALIGNED, (struct question){use, judge_residue, origin, bits, 0},
              &suspect))
        return;
    size_t index = (size_t)(use - checker->trace.uses.items);
    size_t end = MIN(index + MOST_NEIGHBOURS, checker->trace.uses.count);
    bool found = contradicts(checker, &suspect, use, &other);
    for (size_t i = index - MIN(index, MOST_NEIGHBOURS); i < end && !found; i++)
        found = i != index && contradicts(checker, &suspect, &checker->trace.uses.items[i], &other);
    if (found)
        report_alignment(checker->reporter, &suspect, &other);
}

/* An address in the wrong space has no alignment or bounds to speak of. */
static void check_address(struct checker *checker, const struct use *use) {
    struct witness witness;
    if (find(checker, DIAG_ADDRESS_SPACE, (struct question){use, .judge = judge_space}, &witness))
        report_space(checker->reporter, &witness);
    if (!is_due(checker, DIAG_ADDRESS_SPACE, use))
        return;
    if (find(checker, DIAG_MISALIGNED, (struct question){use, .judge = judge_alignment}, &witness))
        report_alignment(checker->reporter, &witness, nullptr);
    else
        check_relative_alignment(checker, use);
    if (use->spec->address.access != ISA_NO_ACCESS &&
        find(checker, DIAG_OUT_OF_BOUNDS, (struct question){use, .judge = judge_bounds}, &witness))
        report_bounds(checker->reporter, &witness);
}

static void check_kernel(struct reporter *reporter, struct trace trace) {
    struct checker checker = {reporter, trace, searcher_new(reporter->arena, &trace)};
    reporter->shape = trace.shape;
    VEC_EACH (use, &trace.uses) {
        struct witness witness;
        if (use->spec->shape == ISA_ADDRESS)
            check_address(&checker, use);
        else if (find(&checker, DIAG_BAD_SIZE, (struct question){use, .judge = judge_size},
                      &witness))
            report_size(reporter, &witness);
    }
}

finding_vec findings_check(const struct ptx_module *module,
                           const struct findings_options *options) {
    struct reporter reporter = {module->arena, options, .places.arena = module->arena};
    if (module->unread)
        return reporter.findings;
    VEC_EACH (function, &module->functions) {
        if (options->input != FINDINGS_LOWERED)
            report_broken_rules(&reporter, module, *function);
    }
    struct tracer *tracer = tracer_new(module, options);
    VEC_EACH (function, &module->functions) {
        if ((*function)->is_entry)
            check_kernel(&reporter, trace_kernel(tracer, *function));
    }
    return reporter.findings;
}

static bool has_like(const struct diags *diags, const struct diag *diag) {
    VEC_EACH (each, &diags->list) {
        if ((*each)->code == diag->code && (*each)->line == diag->line &&
            (*each)->column == diag->column && strcmp((*each)->pointer, diag->pointer) == 0)
            return true;
    }
    return false;
}

void findings_report(const finding_vec *findings, struct diags *diags) {
    VEC_EACH (finding, findings) {
        struct diag diag = {finding->severity,
                            finding->code,
                            finding->message,
                            finding->help,
                            path_pointer(diags->arena, finding->place.path),
                            finding->place.line,
                            finding->place.column};
        if (!has_like(diags, &diag))
            diag_add(diags, diag);
    }
}
