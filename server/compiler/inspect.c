/* A finding becomes an entry of the log, so it reaches the user's line as ptxas's errors do. */
#include "server/compiler/inspect.h"

#include "core/base/text.h"
#include "server/compiler/functions.h"

/* How ptxas words the faults that the checker finds too. The first row that fits counts. */
static const struct {
    enum diag_code code;
    const char *words;
} rewordings[] = {
    {DIAG_NEEDS_TARGET, ".target"},
    {DIAG_NEEDS_TARGET, "for architecture"},
    {DIAG_ADDRESS_SPACE, "32-bit address"},
    {DIAG_ADDRESS_SPACE, "State space"},
    {DIAG_BAD_SIZE, "Argument"},
    {DIAG_BAD_SIZE, "value"},
};

finding_vec inspect_module(const struct compiler_job *job, const struct ptx_module *module,
                           bool is_cuda, bool assembled) {
    return findings_check(
        module,
        &(struct findings_options){.input = assembled ? FINDINGS_ASSEMBLED : FINDINGS_UNASSEMBLED,
                                   .targets = TARGET_BIT(job->target),
                                   .launch = job->launch,
                                   .source_name = is_cuda ? functions_readable_name : nullptr});
}

/* What ptxas has said of one kind of fault on one line. */
struct remark {
    bool is_error;
    bool is_replaced; /* by a finding */
};

static void **remark_slot(struct map *remarks, enum diag_code code, uint32_t line) {
    const uint32_t key[] = {code, line};
    return map_slot_bytes(remarks, key, sizeof key);
}

/* nullptr if the checker finds no such fault. */
static struct remark *file_remark(struct map *remarks, const struct log_entry *entry) {
    for (size_t i = 0; entry->from_assembler && i < COUNT_OF(rewordings); i++) {
        if (!strstr(entry->text, rewordings[i].words))
            continue;
        void **slot = remark_slot(remarks, rewordings[i].code, entry->ptx_line);
        struct remark *remark = *slot = *slot ? *slot : ARENA_NEW(remarks->arena, struct remark);
        remark->is_error |= entry->severity == SEVERITY_ERROR;
        return remark;
    }
    return nullptr;
}

static void replace_remark(struct map *remarks, uint32_t line, struct log_entry *own) {
    struct remark *remark = *remark_slot(remarks, own->finding->code, line);
    if (!remark)
        return;
    remark->is_replaced = true;
    if (remark->is_error)
        own->severity = SEVERITY_ERROR;
}

void inspect_merge(struct arena *arena, const finding_vec *findings, log_entries *entries) {
    struct map remarks = {.arena = arena};
    struct remark **remark_of = ARENA_ARRAY(arena, struct remark *, entries->count);
    for (size_t i = 0; i < entries->count; i++)
        remark_of[i] = file_remark(&remarks, &entries->items[i]);
    log_entries merged = {};
    VEC_EACH (finding, findings) {
        struct log_entry own = {finding->severity, finding->message, .from_assembler = true,
                                .ptx_line = finding->place.line, .finding = finding};
        replace_remark(&remarks, own.ptx_line, &own);
        if (finding->code == DIAG_ADDRESS_SPACE) /* ptxas may give this one no line */
            replace_remark(&remarks, 0, &own);
        VEC_PUSH(arena, &merged, own);
    }
    for (size_t i = 0; i < entries->count; i++) {
        if (!remark_of[i] || !remark_of[i]->is_replaced)
            VEC_PUSH(arena, &merged, entries->items[i]);
    }
    *entries = merged;
}

bool inspect_found_error(const finding_vec *findings) {
    bool found = false;
    VEC_EACH (finding, findings)
        found |= finding->severity == SEVERITY_ERROR;
    return found;
}
