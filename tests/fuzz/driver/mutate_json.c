/* Replaces, adds and drops one member or item, or mutates the text inside one string. */
#include <jansson.h>
#include <stdio.h>
#include <string.h>

#include "core/base/arena.h"
#include "tests/fuzz/driver/mutate.h"

enum { STOCK_SIZE = 4096, LONGEST_KEY = 32, LONGEST_STRING = 1 << 14 };

/* A value and where it stands. */
struct site {
    json_t *parent;
    const char *key; /* nullptr in a list */
    size_t index;
    json_t *value;
};

/* `label` is the key of the member that the value is, or is somewhere in a list under. */
static struct piece {
    char label[LONGEST_KEY];
    bool is_item;
    json_t *value;
} stock[STOCK_SIZE];

struct choice {
    size_t seen;
    struct site site;
    const char *label;
};

/* Each value under `parent` is as likely to end up in `choice` as any other. */
static void choose(json_t *parent, const char *label, struct choice *choice) {
    struct site site = {.parent = parent};
    json_object_foreach (parent, site.key, site.value) {
        if (!mutate_pick(++choice->seen))
            *choice = (struct choice){choice->seen, site, site.key};
        choose(site.value, site.key, choice);
    }
    json_array_foreach (parent, site.index, site.value) {
        if (!mutate_pick(++choice->seen))
            *choice = (struct choice){choice->seen, site, label};
        if (site.index < 64)
            choose(site.value, label, choice);
    }
}

static void add_to_stock(const struct choice *choice) {
    struct piece *piece = &stock[mutate_pick(STOCK_SIZE)];
    json_decref(piece->value);
    (void)snprintf(piece->label, sizeof piece->label, "%s", choice->label);
    piece->is_item = !choice->site.key;
    piece->value = json_deep_copy(choice->site.value);
}

/* One that stood in a like place, if there is such a one. */
static const struct piece *pick_piece(const struct choice *choice) {
    size_t first = mutate_pick(STOCK_SIZE);
    for (size_t i = 0; i < STOCK_SIZE; i++) {
        const struct piece *piece = &stock[(first + i) % STOCK_SIZE];
        if (piece->is_item == !choice->site.key && !strcmp(piece->label, choice->label))
            return piece;
    }
    return &stock[first];
}

/* nullptr if the mutation is no longer UTF-8 or a number. */
static json_t *mutated(const struct choice *choice) {
    json_t *value = choice->site.value;
    if (!mutate_pick(8))
        return json_deep_copy(stock[mutate_pick(STOCK_SIZE)].value);
    if (json_is_number(value) && mutate_pick(4))
        return json_loads(mutate_number(), JSON_DECODE_ANY, nullptr);
    size_t length = json_string_length(value);
    if (!length || length > LONGEST_STRING || !mutate_pick(length < 40 ? 2 : 16))
        return json_deep_copy(pick_piece(choice)->value);
    static char text[LONGEST_STRING];
    memcpy(text, json_string_value(value), length);
    return json_stringn(text, mutate_text(text, length, sizeof text));
}

/* Jansson takes a nullptr value for an error, and changes nothing. */
static void change(const struct choice *choice) {
    struct site site = choice->site;
    size_t kind = mutate_pick(8);
    if (kind == 0 && site.key) {
        json_object_del(site.parent, site.key);
    } else if (kind == 0) {
        json_array_remove(site.parent, site.index);
    } else if (kind == 1 && site.key) {
        const struct piece *piece = &stock[mutate_pick(STOCK_SIZE)];
        json_object_set_new(site.parent, piece->label, json_deep_copy(piece->value));
    } else if (site.key) {
        json_object_set_new(site.parent, site.key, mutated(choice));
    } else if (kind <= 2) {
        json_array_insert_new(site.parent, site.index, json_deep_copy(pick_piece(choice)->value));
    } else {
        json_array_set_new(site.parent, site.index, mutated(choice));
    }
}

size_t mutate_json(char *data, size_t size, size_t most) {
    json_t *tree = mutate_pick(16) ? json_loadb(data, size, 0, nullptr) : nullptr;
    struct choice choice = {};
    choose(tree, "", &choice);
    if (choice.seen) {
        add_to_stock(&choice);
        change(&choice);
    }
    bool is_changed = choice.seen && json_dumpb(tree, nullptr, 0, JSON_COMPACT) <= most;
    size = is_changed ? json_dumpb(tree, data, most, JSON_COMPACT) : mutate_text(data, size, most);
    json_decref(tree);
    return size;
}
