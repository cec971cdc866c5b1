#include "core/base/target.h"

#include <string.h>

#define TARGET_ROW(name, sm, suffix, shared_kib) \
    {"sm_" #name, sm, suffix, (size_t)(shared_kib) * 1024},
static const struct target_info targets[] = {TARGETS(TARGET_ROW)};

const unsigned most_threads[3] = {1024, 1024, 64};
const unsigned most_blocks[3] = {INT32_MAX, 65535, 65535};

const struct target_info *target_info(enum target target) {
    return &targets[target];
}

bool target_find(const char *name, enum target *target) {
    TARGET_EACH (each, TARGETS_ALL) {
        if (strcmp(targets[each].name, name) == 0) {
            *target = each;
            return true;
        }
    }
    return false;
}
