#include "server/compiler/shims.h"

#include "core/base/text.h"

/* The headers that have no file of their own. */
static const struct alias {
    const char *file;
    const char *names;
} aliases[] = {
    {"stdint.h", "cstdint"},
    {"inttypes.h", "cinttypes"},
    {"limits.h", "climits"},
    {"float.h", "cfloat"},
    {"math.h", "cmath"},
    {"cuda/std/cstdint", "cccl/cuda/std/cstdint"}, /* as CUTLASS spells it */
    {"thrust/swap.h", "thrust/extrema.h"},
    {"stdlib.h", "cstdlib stdio.h cstdio string.h cstring time.h ctime sys/types.h"},
    {"ptxd/nothing.h", "assert.h cassert stdbool.h cstdbool stdalign.h stdarg.h cstdarg iso646.h "
                       "ciso646 initializer_list new"},
    {"ptxd/host.h", "iostream ostream istream iosfwd fstream sstream iomanip string string_view "
                    "vector deque list queue stack map set unordered_map unordered_set random "
                    "chrono thread mutex exception stdexcept typeinfo ctype.h cctype errno.h "
                    "cerrno unistd.h fcntl.h getopt.h sys/time.h sys/stat.h omp.h pthread.h "
                    "signal.h fenv.h cfenv filesystem cuda_profiler_api.h "
                    "thrust/device_vector.h thrust/host_vector.h"},
};

static const struct compiler_header *find_file(const char *name) {
    for (const struct compiler_header *file = shim_files; file->name; file++) {
        if (!strcmp(file->name, name))
            return file;
    }
    return nullptr;
}

const struct compiler_header *shim_find(const char *name) {
    for (size_t i = 0; i < COUNT_OF(aliases); i++) {
        if (text_is_among(name, strlen(name), aliases[i].names))
            return find_file(aliases[i].file);
    }
    return find_file(name);
}

bool shim_is_light(const struct compiler_header *shim) {
    return !strstr(shim->text, "cuda/std/") && !strstr(shim->text, "<cub/");
}

header_vec shims_all(struct arena *arena) {
    header_vec all = {};
    for (const struct compiler_header *file = shim_files; file->name; file++)
        VEC_PUSH(arena, &all, *file);
    for (size_t i = 0; i < COUNT_OF(aliases); i++) {
        const char *forward = arena_printf(arena, "#include <%s>\n", aliases[i].file);
        char *names = arena_printf(arena, "%s", aliases[i].names);
        while (names)
            VEC_PUSH(arena, &all, (struct compiler_header){strsep(&names, " "), forward});
    }
    return all;
}
