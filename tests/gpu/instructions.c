/* The simulator against the GPU, one instruction at a time. Each thread has a cell of memory for
 * each register, which is loaded before the instruction and stored after it, and one for the carry.
 * An address points at its cell. */
#include <openssl/evp.h>
#include <stdlib.h>

#include "core/base/buf.h"
#include "core/base/text.h"
#include "tests/gpu/check.h"
#include "tests/gpu/numbers.h"
#include "tests/support/generate.h"
#include "tests/support/run.h"
#include "tests/support/trials.h"

enum { BLOCK = 256, THREADS = 1024, WARP = 32, CELL_WORDS = 2, SHOWN_THREADS = 3 };

struct cell {
    uint64_t words[CELL_WORDS];
};

struct experiment {
    struct arena *arena;
    struct trial_line line;
    enum number_range range;
    struct cell (*before)[THREADS];
    size_t bytes;
};

/* The result of any other depends on more than its operands, or is not for one thread to see. */
static bool is_compared(const struct trial *trial, struct trial_line line) {
    static const char chapters[] =
        "Integer Floating Half Comparison Logic Data Conversion Atomics Warp Video";
    static const char entries[] =
        "applypriority createpolicy discard isspacep ldmatrix stmatrix prefetch prefetchu "
        "multimem.ld_reduce multimem.red multimem.st red.async st.async st.bulk";
    if (trial->special || text_after(trial->opcode, "wmma"))
        return false;
    const char *title = trial->match.form->chapter->title;
    bool compared = text_is_among(title, strcspn(title, " "), chapters) &&
                    !text_is_among(trial->entry->name, strlen(trial->entry->name), entries) &&
                    !strstr(trial->opcode, "cache_hint");
    VEC_EACH (each, &line.registers) {
        enum isa_space space = (*each)->address.space;
        compared &= (*each)->shape == ISA_VALUE
                        ? space == ISA_SPACE_NONE
                        : (space == ISA_SPACE_GLOBAL || space == ISA_SPACE_GENERIC) &&
                              (*each)->address.bytes <= sizeof(struct cell);
    }
    return compared;
}

/* What an address points at has the type of the instruction's data. */
static struct isa_type type_in(const struct experiment *e, size_t index) {
    const struct isa_operand *const *registers = e->line.registers.items;
    if (index == e->line.registers.count)
        return (struct isa_type){"pred", ISA_PREDICATE, 1};
    return registers[registers[index]->shape == ISA_VALUE ? index : index ? 0 : 1]->type;
}

static struct cell draw_cell(const struct experiment *e, size_t index, uint64_t *state) {
    const struct isa_operand *operand = index < e->line.registers.count
                                            ? e->line.registers.items[index]
                                            : &(struct isa_operand){.name = ""};
    struct isa_type type = type_in(e, index);
    struct cell cell = {};
    if (strcmp(operand->name, "membermask") == 0)
        return (struct cell){{UINT32_MAX}};
    if (operand->values)
        return (struct cell){{(uint64_t)pick_constant(operand, state)}};
    unsigned bits = operand->shape == ISA_ADDRESS ? 8 * operand->address.bytes : type.bits;
    for (unsigned at = 0; at < bits; at += type.bits < 64 ? type.bits : 64)
        cell.words[at / 64] |= number_draw(type, e->range, state) << at % 64;
    return cell;
}

/* The lanes of every eighth warp have the same operands, so that some votes are unanimous. */
static void draw_operands(struct experiment *e, uint64_t seed) {
    e->bytes = (e->line.registers.count + 1) * sizeof *e->before;
    e->before = arena_alloc(e->arena, e->bytes, 1);
    for (size_t i = 0; i <= e->line.registers.count; i++)
        for (size_t t = 0; t < THREADS; t++)
            e->before[i][t] =
                t / WARP % 8 == 7 && t % WARP ? e->before[i][t - 1] : draw_cell(e, i, &seed);
}

static void write_moves(struct buf *out, const struct experiment *e, bool stores) {
    for (size_t i = 0; i < e->line.registers.count; i++) {
        const struct isa_operand *operand = e->line.registers.items[i];
        unsigned bits = operand->type.bits;
        size_t at = i * sizeof *e->before;
        if (operand->shape == ISA_ADDRESS)
            buf_printf(out, "add.u64 r64_%zu, cells, %zu;\n", i, at);
        else if (operand->role == (stores ? ISA_READ : ISA_WRITE))
            continue;
        else if (bits == 1 && stores)
            buf_printf(out, "selp.u32 word, 1, 0, r1_%zu; st.u32 [cells+%zu], word;\n", i, at);
        else if (bits == 1)
            buf_printf(out, "ld.u32 word, [cells+%zu]; setp.ne.u32 r1_%zu, word, 0;\n", at, i);
        else if (stores)
            buf_printf(out, "st.b%u [cells+%zu], r%u_%zu;\n", bits, at, bits, i);
        else
            buf_printf(out, "ld.b%u r%u_%zu, [cells+%zu];\n", bits, bits, i, at);
    }
}

static json_t *request_for(const struct experiment *e, enum target target, const char *device) {
    size_t carry = e->bytes - sizeof *e->before;
    struct buf out = {.arena = e->arena};
    buf_puts(&out, trial_module_start(e->arena, target, "(.param .u64 all)"));
    buf_printf(
        &out,
        "\n.reg .u64 cells; .reg .u32 word, block; ld.param.u64 cells, [all];\n"
        "mov.u32 word, %%tid.x; mov.u32 block, %%ctaid.x; mad.lo.u32 word, block, %d, word;\n"
        "mad.wide.u32 cells, word, %zu, cells;\n",
        BLOCK, sizeof(struct cell));
    write_moves(&out, e, false);
    buf_printf(&out,
               "ld.u32 word, [cells+%zu]; add.cc.u32 word, word, -1;\n%s;\n"
               "addc.u32 word, 0, 0; st.u32 [cells+%zu], word;\n",
               carry, e->line.text, carry);
    write_moves(&out, e, true);
    buf_puts(&out, "}\n");
    return json_pack("{ss ss s{ss s[i] s[i] s[{ss so ss}]}}", "target", "native", "ptx",
                     buf_text(&out), "run", "device", device, "grid", THREADS / BLOCK, "block",
                     BLOCK, "args", "dtype", "uint64", "base64", base64_json(e->before, e->bytes),
                     "return", "base64");
}

/* The cells afterwards. nullptr if the simulator lacks the instruction. */
static void *run_experiment(const struct experiment *e, enum target target, const char *device) {
    json_t *request = request_for(e, target, device);
    struct response *response = compile(ptxd, request);
    json_decref(request);
    if (strstr(response->body, "\"sim-unsupported\""))
        return nullptr;
    if (response->status != 200)
        fail_msg("%s on the %s: %s", e->line.text, device, dump(at(response->json, "diagnostics")));
    const char *text = text_at(response->json, "run/outputs/0/base64");
    unsigned char *bytes = arena_alloc(e->arena, strlen(text), 1);
    assert_true(EVP_DecodeBlock(bytes, (const unsigned char *)text, (int)strlen(text)) > 0);
    return bytes;
}

static void show_thread(const struct experiment *e, size_t t, struct cell (*real)[THREADS],
                        struct cell (*simulated)[THREADS]) {
    printf("  thread %zu:", t);
    for (size_t i = 0; i <= e->line.registers.count; i++) {
        const struct cell *cells[] = {&e->before[i][t], &real[i][t], &simulated[i][t]};
        bool is_carry = i == e->line.registers.count;
        bool differs = memcmp(cells[1], cells[2], sizeof(struct cell)) != 0;
        printf(" %s", is_carry ? "carry" : e->line.registers.items[i]->name);
        for (size_t which = 0; which < (differs ? 3 : 1); which++) {
            printf("%s%llx", (const char *[]){"=", " gpu:", " sim:"}[which],
                   (unsigned long long)cells[which]->words[0]);
            if (cells[which]->words[1])
                printf(",%llx", (unsigned long long)cells[which]->words[1]);
        }
    }
    putchar('\n');
}

static bool results_agree(const struct experiment *e, struct cell (*real)[THREADS],
                          struct cell (*simulated)[THREADS]) {
    size_t wrong = 0;
    for (size_t t = 0; t < THREADS; t++) {
        bool agree = true;
        for (size_t i = 0; i <= e->line.registers.count; i++)
            for (size_t word = 0; word < CELL_WORDS; word++)
                agree &= numbers_agree(type_in(e, i), e->range, real[i][t].words[word],
                                       simulated[i][t].words[word]);
        if (!agree && wrong++ < SHOWN_THREADS)
            show_thread(e, t, real, simulated);
    }
    if (wrong)
        printf("%s differs in %zu of %d threads, such as those\n", e->line.text, wrong, THREADS);
    return !wrong;
}

static enum number_range range_for(const char *opcode) {
    if (text_after(opcode, "mma"))
        return NUMBERS_WHOLE;
    return strstr(opcode, ".approx") || strstr(opcode, ".full") ? NUMBERS_MODERATE : NUMBERS_ANY;
}

/* One for each opcode that the target has, whatever the order of its modifiers. */
static trial_vec compared_trials(enum target target) {
    trial_vec all = make_trials(scratch(), 0, false);
    trial_vec chosen = {};
    struct map seen = {.arena = scratch()};
    VEC_EACH (trial, &all) {
        struct trial_line line = trial_line(scratch(), trial);
        if (!(trial->signature->targets & TARGET_BIT(target)) || !is_compared(trial, line))
            continue;
        struct isa_words words = isa_match_words(&trial->match);
        if (map_add(&seen, format("%s %zu", isa_spell(scratch(), trial->entry, &words),
                                  line.registers.count)))
            VEC_PUSH(scratch(), &chosen, *trial);
    }
    return chosen;
}

static void the_simulator_agrees_with_the_gpu(void **) {
    enum target target;
    assert_true(target_find(text_at(get(ptxd, "/info")->json, "gpus/0/target"), &target));
    trial_vec trials = compared_trials(target);
    size_t count = generate_seed_count(trials.count);
    size_t compared = 0;
    size_t failed = 0;
    for (size_t i = 0; i < count && i < trials.count; i++) {
        const struct trial *trial = &trials.items[i * trials.count / count];
        struct experiment e = {arena_new(SIZE_MAX), .range = range_for(trial->opcode)};
        e.line = trial_line(e.arena, trial);
        draw_operands(&e, trial->seed);
        void *simulated = run_experiment(&e, target, "sim");
        compared += simulated != nullptr;
        failed += simulated &&
                  !results_agree(&e, run_experiment(&e, target, checked_device()), simulated);
        arena_free(e.arena);
    }
    printf("instructions: %zu of %zu agree in %d threads each; the simulator lacks %zu more\n",
           compared - failed, compared, THREADS, count - compared);
    assert_int_equal(failed, 0);
    assert_true(compared > count / 2);
}

int check_instructions() {
    const struct CMUnitTest checks[] = {cmocka_unit_test(the_simulator_agrees_with_the_gpu)};
    return cmocka_run_group_tests(checks, nullptr, nullptr);
}
