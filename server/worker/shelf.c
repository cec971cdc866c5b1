#include "server/worker/shelf.h"

#include <string.h>
#include <unistd.h>

#include "server/worker/compile_unit.h"

void pch_recipe_codec(struct wire *wire, void *message) {
    struct pch_recipe *recipe = message;
    wire_headers(wire, &recipe->files);
    wire_texts(wire, &recipe->flags);
    wire_optional_text(wire, &recipe->libraries);
    wire_texts(wire, &recipe->aside);
}

struct item {
    struct slice recipe; /* empty if there is none */
    struct digest key;
    const char *path; /* nullptr unless the file is there */
};

static struct item look_for(const struct shelf *shelf, const struct pch_recipe *recipe) {
    struct item item = {};
    if (!recipe->files.count)
        return item;
    item.recipe = wire_encode_in(shelf->arena, pch_recipe_codec, recipe);
    item.key = digest_of(&item.recipe, 1);
    char name[DIGEST_HEX_SIZE];
    digest_hex(&item.key, name);
    const char *path = arena_printf(shelf->arena, PCH_READY_PATH, shelf->pch_dir, name,
                                    recipe->aside.count ? PCH_PROOF_ENDING : PCH_HEAD_ENDING);
    item.path = access(path, R_OK) == 0 ? path : nullptr;
    return item;
}

/* A job's several compiles count as one. */
static void add_note(struct shelf *shelf, struct pch_note note) {
    struct pch_report *report = &shelf->report;
    for (uint32_t i = 0; i < report->count; i++) {
        if (report->notes[i].kind == note.kind &&
            !memcmp(report->notes[i].key.bytes, note.key.bytes, DIGEST_BYTES))
            return;
    }
    if (report->count < COUNT_OF(report->notes))
        report->notes[report->count++] = note;
}

static const char *find(struct pch_shelf *for_compiler, const struct pch_recipes *recipes,
                        bool *is_exact) {
    struct shelf *shelf = (struct shelf *)for_compiler;
    struct item proof = look_for(shelf, &recipes->proof);
    struct item shared = look_for(shelf, &recipes->shared);
    bool may_share = shared.path && (proof.path || !proof.recipe.size);
    struct item chosen = may_share ? shared : look_for(shelf, &recipes->exact);
    if (!chosen.path) {
        add_note(shelf, (struct pch_note){PCH_MISSED, shared.key, proof.recipe, shared.recipe,
                                          chosen.recipe, recipes->may_be_rare});
        return nullptr;
    }
    if (may_share && proof.path)
        add_note(shelf, (struct pch_note){PCH_USED, .key = proof.key});
    add_note(shelf, (struct pch_note){PCH_USED, .key = chosen.key});
    shelf->found_last = chosen.key;
    *is_exact = !may_share;
    return chosen.path;
}

static void reject(struct pch_shelf *for_compiler) {
    struct shelf *shelf = (struct shelf *)for_compiler;
    add_note(shelf, (struct pch_note){PCH_UNUSABLE, .key = shelf->found_last});
}

struct shelf *shelf_new(struct arena *arena, const char *pch_dir) {
    struct shelf shelf = {{find, reject}, arena, .pch_dir = pch_dir};
    return arena_copy(arena, &shelf, sizeof shelf);
}
