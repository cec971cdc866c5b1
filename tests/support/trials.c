#include "tests/support/trials.h"

#include <string.h>

#include "core/base/buf.h"
#include "core/isa/signature.h"
#include "tests/support/generate.h"

enum { ATTEMPTS = 20000, EXTRA_TRIALS_OF_A_FORM = 8 };

struct maker {
    struct arena *arena;
    uint64_t random;
    trial_vec trials;
};

/* Small values are the ones that suit every target and every other operand. */
int64_t pick_constant(const struct isa_operand *operand, uint64_t *state) {
    const char *values = operand->values ? operand->values : "1";
    struct isa_range range = {};
    isa_next_range(&values, &range);
    while (random_below(state, 2) && isa_next_range(&values, &range))
        continue;
    return range.first + (range.first < range.last && random_below(state, 2) ? range.step : 0);
}

/* Looks for a valid choice of modifiers, with `wanted` among them unless it is nullptr. */
static bool pick_modifiers(struct maker *maker, const struct isa_form *form,
                           const struct isa_choice *wanted, struct isa_match *match) {
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        size_t eighths_written = 1 + random_below(&maker->random, 7);
        struct isa_words words = {.count = 0};
        size_t wanted_group = 0;
        VEC_EACH (group, &form->groups) {
            const struct isa_choice *choice =
                &group->choices.items[random_below(&maker->random, group->choices.count)];
            VEC_EACH (each, &group->choices) {
                if (each == wanted) {
                    choice = wanted;
                    wanted_group = (size_t)(group - form->groups.items);
                }
            }
            if (choice == wanted || !group->optional ||
                random_below(&maker->random, 8) < eighths_written)
                words.items[words.count++] = choice->word;
        }
        if (isa_match_form(form, &words, MATCH_EXACT, match) &&
            (!wanted || match->chosen[wanted_group] == wanted))
            return true;
    }
    return false;
}

/* Swaps modifiers wherever the table says that it changes nothing. */
static struct isa_words shuffled(struct maker *maker, const struct isa_match *match) {
    struct isa_words words = isa_match_words(match);
    for (size_t swaps = words.count * random_below(&maker->random, 2); swaps > 0; swaps--) {
        struct isa_words swapped = words;
        size_t a = random_below(&maker->random, words.count);
        size_t b = random_below(&maker->random, words.count);
        swapped.items[a] = words.items[b];
        swapped.items[b] = words.items[a];
        struct isa_match again;
        if (isa_match_form(match->form, &swapped, MATCH_EXACT, &again) &&
            memcmp(again.chosen, match->chosen, sizeof again.chosen) == 0)
            words = swapped;
    }
    return words;
}

static enum target pick_target(struct maker *maker, target_set targets) {
    for (;;) {
        enum target target = (enum target)random_below(&maker->random, TARGET_COUNT);
        if (TARGET_BIT(target) & targets)
            return target;
    }
}

/* Bit 0 of `variant` asks for offsets, and bit 1 for a guard. */
static void add_trial(struct maker *maker, struct trial trial, size_t variant) {
    trial.with_offset = variant & 1;
    trial.with_guard = variant & 2;
    trial.target = pick_target(maker, trial.signature->targets &
                                          (trial.special ? trial.special->targets : TARGETS_ALL));
    trial.seed = random_below(&maker->random, SIZE_MAX);
    VEC_PUSH(maker->arena, &maker->trials, trial);
}

/* A modifier that fits nowhere gets no trial, and is later reported as untested. */
static void add_trials(struct maker *maker, const struct isa_entry *entry,
                       const struct isa_form *form, const struct isa_choice *wanted,
                       size_t variants) {
    struct trial trial = {.entry = entry};
    if (!pick_modifiers(maker, form, wanted, &trial.match))
        return;
    isa_signature_vec signatures = {};
    isa_add_signatures(maker->arena, &trial.match, &signatures);
    size_t first_variant = random_below(&maker->random, 4);
    size_t first_signature = random_below(&maker->random, signatures.count);
    for (size_t i = 0; i < variants; i++) {
        struct isa_words words = shuffled(maker, &trial.match);
        trial.opcode = isa_spell(maker->arena, entry, &words);
        trial.signature = &signatures.items[(first_signature + i) % signatures.count];
        add_trial(maker, trial, first_variant + i);
    }
}

static void add_trials_of_form(struct maker *maker, const struct isa_entry *entry,
                               const struct isa_form *form) {
    VEC_EACH (group, &form->groups)
        VEC_EACH (choice, &group->choices)
            add_trials(maker, entry, form, choice, 4);
    for (int i = 0; i < EXTRA_TRIALS_OF_A_FORM; i++)
        add_trials(maker, entry, form, nullptr, i == 0 ? 4 : 1);
}

static void add_trial_of_special(struct maker *maker, const struct isa_special *special) {
    const char *type = special->type.name;
    if (special->least_bits < special->type.bits && random_below(&maker->random, 2))
        type = isa_find_sized_type(special->type.class, special->least_bits)->type.name;
    const struct isa_instruction *mov = isa_resolve(arena_printf(maker->arena, "mov.%s", type),
                                                    place_of(nullptr), diags_new(maker->arena));
    struct trial trial = {.opcode = mov->opcode, .signature = mov->signatures, .special = special};
    add_trial(maker, trial, random_below(&maker->random, 4));
}

trial_vec make_trials(struct arena *arena, uint64_t seed, bool sample) {
    struct maker maker = {.arena = arena, .random = seed};
    VEC_EACH (entry, &isa_grammar()->entries) {
        VEC_EACH (form, &(*entry)->forms) {
            if (sample)
                add_trials(&maker, *entry, form, nullptr, 1);
            else
                add_trials_of_form(&maker, *entry, form);
        }
    }
    VEC_EACH (special, &isa_grammar()->specials)
        add_trial_of_special(&maker, special);
    return maker.trials;
}

struct writer {
    struct buf out;
    const struct trial *trial;
    struct trial_line line;
};

static void write_register(struct writer *w, const struct isa_operand *operand, unsigned bits) {
    buf_printf(&w->out, "r%u_%zu", bits, w->line.registers.count);
    VEC_PUSH(w->out.arena, &w->line.registers, operand);
}

static void write_value(struct writer *w, const struct isa_operand *value) {
    uint64_t random = w->trial->seed;
    if (value->flags & ISA_SINK_ONLY)
        buf_putc(&w->out, '_');
    else if (value->flags & ISA_IMMEDIATE)
        buf_printf(&w->out, "%lld", (long long)pick_constant(value, &random));
    else if (w->trial->special && value->role == ISA_READ)
        buf_puts(&w->out, w->trial->special->name);
    else
        write_register(w, value, value->type.bits);
}

static void write_list(struct writer *w, const struct isa_operand *list, size_t count,
                       enum isa_shape outer) {
    for (const struct isa_operand *operand = list; operand < list + count; operand++) {
        enum isa_space space = operand->address.space;
        bool narrow = space == ISA_SPACE_SHARED || space == ISA_SPACE_SHARED_CLUSTER ||
                      space == ISA_SPACE_TENSOR;
        bool bracketed = operand->shape == ISA_BRACKET ||
                         (operand->shape == ISA_ADDRESS && outer != ISA_BRACKET);
        buf_puts(&w->out, operand == list ? "" : outer == ISA_PAIR ? "|" : ", ");
        buf_puts(&w->out, bracketed ? "[" : operand->shape == ISA_VECTOR ? "{" : "");
        if (operand->shape == ISA_VALUE)
            write_value(w, operand);
        else if (operand->shape == ISA_ADDRESS)
            write_register(w, operand, narrow ? 32 : 64);
        else
            write_list(w, operand->members, operand->member_count, operand->shape);
        buf_puts(&w->out, bracketed ? "]" : operand->shape == ISA_VECTOR ? "}" : "");
    }
}

struct trial_line trial_line(struct arena *arena, const struct trial *trial) {
    struct writer w = {{.arena = arena}, .trial = trial};
    buf_printf(&w.out, "%s ", trial->opcode);
    write_list(&w, trial->signature->operands, trial->signature->operand_count, ISA_VALUE);
    w.line.text = buf_text(&w.out);
    return w.line;
}

const char *trial_module_start(struct arena *arena, enum target target, const char *head) {
    struct buf out = {.arena = arena};
    buf_printf(&out, ".version 9.0\n.target %s\n.address_size 64\n", target_info(target)->name);
    buf_printf(&out, ".visible .entry k%s { .reg .pred r1_<160>;", head);
    for (int bits = 8; bits <= 128; bits *= 2)
        buf_printf(&out, " .reg .b%d r%d_<160>;", bits, bits);
    return buf_text(&out);
}
