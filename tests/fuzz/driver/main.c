/* What libFuzzer calls. $FUZZ_TARGET names the target. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "tests/fuzz/driver/mutate.h"
#include "tests/fuzz/require.h"
#include "tests/fuzz/target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);

static unsigned random_state;

static const struct fuzz_target *chosen_target() {
    static const struct fuzz_target *target;
    const char *name = target ? nullptr : getenv("FUZZ_TARGET");
    for (size_t i = 0; name && fuzz_targets[i]; i++) {
        if (!strcmp(fuzz_targets[i]->name, name))
            target = fuzz_targets[i];
    }
    REQUIRE(target);
    return target;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_run(chosen_target(), (struct slice){data, size});
    return 0;
}

size_t mutate_pick(size_t end) {
    return (size_t)rand_r(&random_state) % end;
}

size_t mutate_bytes(char *data, size_t size, size_t most) {
    return LLVMFuzzerMutate((uint8_t *)data, size, most);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed) {
    static size_t (*const mutators[])(char *, size_t, size_t) = {
        [FORM_BYTES] = mutate_bytes, [FORM_TEXT] = mutate_text, [FORM_JSON] = mutate_json};
    random_state = seed;
    return mutators[chosen_target()->form]((char *)data, size, most);
}
