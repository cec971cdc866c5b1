/* Asks the assembler, through nvJitLink, which trials a target has. One assembly settles many: the
 * lines that the product accepts must pass together, and the log must name each of the others. */
#include <nvJitLink.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/buf.h"
#include "tests/certify/certify.h"

enum { FIRST_TRIAL_LINE = 5 };

static const char *module_text(struct arena *arena, struct batch batch) {
    struct buf out = {.arena = arena};
    buf_puts(&out, trial_module_start(arena, batch.target, "() .reqntid 128"));
    for (size_t i = 0; i < batch.count; i++)
        buf_printf(&out, "\n%s;", trial_line(arena, batch.trials[i]).text);
    buf_puts(&out, "\n}\n");
    return buf_text(&out);
}

/* nullptr if the batch assembles, and otherwise the log. */
static const char *assemble(struct arena *arena, struct batch batch) {
    const char *ptx = module_text(arena, batch);
    const char *options[] = {arena_printf(arena, "-arch=%s", target_info(batch.target)->name),
                             "-no-cache"};
    nvJitLinkHandle linker;
    if (nvJitLinkCreate(&linker, COUNT_OF(options), options) != NVJITLINK_SUCCESS)
        abort();
    char *log = nullptr;
    if (nvJitLinkAddData(linker, NVJITLINK_INPUT_PTX, ptx, strlen(ptx) + 1, "trials") !=
            NVJITLINK_SUCCESS ||
        nvJitLinkComplete(linker) != NVJITLINK_SUCCESS) {
        size_t size = 0;
        nvJitLinkGetErrorLogSize(linker, &size);
        log = arena_alloc(arena, size + 1, 1);
        nvJitLinkGetErrorLog(linker, log);
    }
    nvJitLinkDestroy(&linker);
    return log;
}

static void expect_accepted(struct arena *arena, struct batch batch) {
    if (batch.count == 0)
        return;
    if (!assemble(arena, batch)) {
        for (size_t i = 0; i < batch.count; i++)
            __atomic_fetch_or(&batch.trials[i]->verdict->assembled, TARGET_BIT(batch.target),
                              __ATOMIC_RELAXED);
    } else if (batch.count > 1) {
        expect_accepted(arena, batch_half(batch, 0));
        expect_accepted(arena, batch_half(batch, 1));
    }
}

/* Lines that the log does not name go round again, since some errors hide later ones. */
static void expect_refused(struct arena *arena, struct batch batch) {
    const char *log = batch.count ? assemble(arena, batch) : nullptr;
    struct batch unnamed = {ARENA_ARRAY(arena, struct trial *, batch.count), 0, batch.target};
    for (size_t i = 0; i < batch.count; i++)
        if (!log || !strstr(log, arena_printf(arena, "line %zu; error", FIRST_TRIAL_LINE + i)))
            unnamed.trials[unnamed.count++] = batch.trials[i];
    if (unnamed.count < batch.count)
        expect_refused(arena, unnamed);
    else
        expect_accepted(arena, unnamed);
}

void assemble_batch(struct arena *arena, struct batch batch) {
    for (int accepted = 0; accepted <= 1; accepted++) {
        struct batch part = {ARENA_ARRAY(arena, struct trial *, batch.count), 0, batch.target};
        for (size_t i = 0; i < batch.count; i++)
            if (((batch.trials[i]->verdict->checked >> batch.target) & 1) == (target_set)accepted)
                part.trials[part.count++] = batch.trials[i];
        (accepted ? expect_accepted : expect_refused)(arena, part);
    }
}
