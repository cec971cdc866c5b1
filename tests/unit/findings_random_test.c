/* Holds the address checker to a plain execution of random programs with arbitrary jumps: whatever
 * it reports must happen, in the thread that it names, whatever the program reads. */
#include <stdlib.h>
#include <string.h>

#include "core/base/buf.h"
#include "core/findings/findings.h"
#include "core/ptx/parse.h"
#include "tests/support/scratch.h"

enum {
    PROGRAMS = 3000,
    LENGTH = 24,
    REGISTERS = 4,
    THREADS = 8,
    BYTES = 64,
    INPUTS = 3,
    MOST_STEPS = 3000,
    FIRST_LINE = 2,
};

// clang-format off
enum kind { ADD, SUB, MUL, AND, OR, XOR, SHL, SHR, SAR, MIN, DIV, REM, MOV, INPUT, STORE, JUMP, RETURN };
static const char *const opcodes[] = {"add.s32", "sub.s32", "mul.lo.s32", "and.b32", "or.b32", "xor.b32",
                                      "shl.b32", "shr.u32", "shr.s32", "min.s32", "div.s32", "rem.u32"};
enum test { ALWAYS, LT, LO, GE, EQ, NE, HI, TEST_COUNT };
static const char *const tests[] = {"", "lt.s32", "lo.u32", "ge.s32", "eq.s32", "ne.s32", "hi.u32"};
// clang-format on

/* if (r[tested] test bound) r[to] = r[from] kind (r[other] or number) */
struct step {
    enum kind kind;
    enum test test;
    int tested, bound, to, from, other, number;
};

static uint64_t seed = 1;

static int pick(int count) {
    seed = seed * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (int)((seed >> 33) % (uint64_t)count);
}

static struct step random_step(int at) {
    static const enum kind common[] = {ADD, ADD, ADD, MOV, STORE, STORE, JUMP, JUMP};
    struct step step = {.kind =
                            pick(3) ? common[pick(COUNT_OF(common))] : (enum kind)pick(RETURN + 1)};
    bool leaves = step.kind >= JUMP;
    step.test = leaves || !pick(8) ? (enum test)pick(TEST_COUNT) : ALWAYS;
    step.tested = pick(REGISTERS);
    step.bound = pick(24) - 2;
    step.to = pick(REGISTERS);
    step.from = pick(3) ? step.to : pick(REGISTERS);
    step.other = step.kind < DIV && !pick(4) ? pick(REGISTERS) : -1;
    step.number = step.kind >= SHL ? 1 + pick(4) : pick(8) - 2;
    if (step.kind == JUMP)
        step.number = abs(at + pick(11) - 4) % LENGTH;
    return step;
}

static void write_step(struct buf *out, const struct step *step, int at) {
    buf_printf(out, "L%d: ", at);
    if (step->kind == STORE)
        buf_printf(out, "mad.lo.s32 a, r%d, %d, base; ", step->from, step->number);
    if (step->test)
        buf_printf(out, "setp.%s p, r%d, %d; @p ", tests[step->test], step->tested, step->bound);
    if (step->kind < MOV)
        buf_printf(out, step->other < 0 ? "%s r%d, r%d, %d;\n" : "%s r%d, r%d, r%d;\n",
                   opcodes[step->kind], step->to, step->from,
                   step->other < 0 ? step->number : step->other);
    else if (step->kind <= INPUT)
        buf_printf(out, step->kind == MOV ? "mov.b32 r%d, %d;\n" : "mov.b32 r%d, %%clock; // %d\n",
                   step->to, step->number);
    else if (step->kind == JUMP)
        buf_printf(out, "bra L%d;\n", step->number);
    else
        buf_puts(out, step->kind == STORE ? "st.shared.b16 [a], 0;\n" : "ret;\n");
}

static bool passes(enum test test, int32_t a, int32_t b) {
    const bool results[] = {
        true, (a < b), (uint32_t)a<(uint32_t)b, a >= b, a == b, a != b, (uint32_t)a>(uint32_t) b};
    return results[test];
}

static uint32_t compute(enum kind kind, uint32_t a, uint32_t b) {
    switch (kind) {
    case ADD: return a + b;
    case SUB: return a - b;
    case MUL: return a * b;
    case AND: return a & b;
    case OR: return a | b;
    case XOR: return a ^ b;
    case SHL: return b > 31 ? 0 : a << b;
    case SHR: return b > 31 ? 0 : a >> b;
    case SAR: return (uint32_t)((int32_t)a >> (b > 31 ? 31 : b));
    case MIN: return (int32_t)a < (int32_t)b ? a : b;
    case DIV: return (uint32_t)((int32_t)a / (int32_t)b);
    case REM: return a % b;
    case INPUT: return (uint32_t)(pick(40) - 8);
    default: return b;
    }
}

enum ending { ENDS_CLEAN, ENDS_FAULTY, NEVER_ENDS };

/* Whether the thread has that fault at step `watched`. */
static enum ending execute(const struct step *program, int thread, int watched,
                           enum diag_code code) {
    uint32_t r[REGISTERS] = {(uint32_t)thread, 0, 1, (uint32_t)thread};
    for (int at = 0, steps = 0; at < LENGTH; at++) {
        const struct step *step = &program[at];
        if (++steps == MOST_STEPS)
            return NEVER_ENDS;
        if (!passes(step->test, (int32_t)r[step->tested], step->bound))
            continue;
        uint32_t offset = r[step->from] * (uint32_t)step->number;
        if (at == watched && (code == DIAG_MISALIGNED ? offset % 2 : offset > BYTES - 2))
            return ENDS_FAULTY;
        if (step->kind >= JUMP)
            at = step->kind == JUMP ? step->number - 1 : LENGTH;
        else if (step->kind != STORE)
            r[step->to] = compute(step->kind, r[step->from],
                                  step->other < 0 ? (uint32_t)step->number : r[step->other]);
    }
    return ENDS_CLEAN;
}

/* Returns how many findings were confirmed. */
static size_t try_program(struct arena *arena) {
    struct step program[LENGTH];
    struct buf text = {.arena = arena};
    buf_printf(&text,
               ".version 8.0 .target sm_80 .address_size 64 .entry k() .reqntid %d { .reg .pred p;"
               " .reg .b32 r<4>, a, base; .shared .align 4 .b8 s[%d]; mov.u32 base, s;"
               " mov.u32 r0, %%tid.x; mov.u32 r1, 0; mov.u32 r2, 1; mov.u32 r3, %%laneid;\n",
               THREADS, BYTES);
    for (int at = 0; at < LENGTH; at++) {
        program[at] = random_step(at);
        write_step(&text, &program[at], at);
    }
    buf_puts(&text, "}");
    finding_vec findings = findings_check(
        ptx_parse(arena, buf_text(&text), nullptr),
        &(struct findings_options){FINDINGS_ASSEMBLED, .targets = TARGET_BIT(TARGET_80)});
    size_t confirmed = 0;
    VEC_EACH (finding, &findings) {
        int thread = (int)strtol(finding->message + strlen("thread "), nullptr, 10);
        enum ending ending = NEVER_ENDS;
        for (int input = 0; input < INPUTS && ending; input++)
            ending = execute(program, thread, (int)finding->place.line - FIRST_LINE, finding->code);
        if (ending == ENDS_CLEAN)
            fail_msg("a false alarm at line %u: %s\n%s", finding->place.line, finding->message,
                     buf_text(&text) + strcspn(buf_text(&text), "\n"));
        confirmed += ending == ENDS_FAULTY;
    }
    return confirmed;
}

static void every_finding_happens(void **) {
    size_t confirmed = 0;
    for (int i = 0; i < PROGRAMS; i++) {
        struct arena *arena = arena_new(SIZE_MAX);
        confirmed += try_program(arena);
        arena_free(arena);
    }
    assert_in_range(confirmed, PROGRAMS / 3, SIZE_MAX);
}

int main() {
    const struct CMUnitTest all[] = {cmocka_unit_test(every_finding_happens)};
    return cmocka_run_group_tests(all, nullptr, nullptr);
}
