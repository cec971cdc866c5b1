/* A builder sees one recipe in its life, so its file holds nothing that the recipe does not. It
 * writes into its own folder, and the front moves the file to where compilers can read it. */
#include "server/worker/build.h"

#include "server/worker/shelf.h"
#include "server/worker/worker.h"

void build_task(void *context) {
    struct task *task = context;
    enum pch_verdict verdict = PCH_FAILED;
    if (!task->out_of_memory) {
        struct build_order order = {};
        struct pch_recipe recipe = {};
        task_decode(task, build_order_codec, task->order, &order);
        task_decode(task, pch_recipe_codec, task->payload, &recipe);
        verdict = pch_make(task->arena, task->setup->toolchain, &recipe, order.pch_path);
    }
    struct built built = {verdict == PCH_MADE, verdict == PCH_FAILED};
    task->result = wire_encode_in(task->arena, built_codec, &built);
}
