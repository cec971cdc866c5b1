#include "tests/support/gpu.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "tests/support/process.h"

/* The source without its other kernels, which compiles several times faster. */
static const char *source_for(const char *entry) {
    const char *all = read_file("tests/gpu/kernels.cu");
    assert_non_null(all);
    const char *kept = "";
    for (const char *begin = all, *end; *begin; begin = end) {
        end = strstr(begin, "\n}\n");
        end = end ? end + strlen("\n}\n") : begin + strlen(begin);
        const char *part = arena_strndup(scratch(), begin, (size_t)(end - begin));
        if (begin == all || strstr(part, format("KERNEL %s(", entry)))
            kept = format("%s%s", kept, part);
    }
    return kept;
}

json_t *gpu_request(const char *entry, const char *run) {
    return with(cuda_request(source_for(entry)),
                format("{'target': 'native', 'run': {'entry': '%s', %s}}", entry, run));
}

struct response *assert_gpu_works(const struct daemon *daemon) {
    struct response *response = compile(
        daemon,
        gpu_request("add", "'block': [4], 'args': [{'dtype': 'int32', 'shape': [4], 'fill': 'iota',"
                           " 'expect': [5, 6, 7, 8]}, 5]"));
    assert_accepted(response);
    return response;
}

static void link_library(const char *folder, const char *name) {
    const char *library = getenv("PTXD_STAND_IN");
    char *path = realpath(library ? library : "build/stand-in.so", nullptr);
    assert_non_null(path);
    /* NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): the assertion does not return */
    assert_int_equal(symlink(path, format("%s/%s", folder, name)), 0);
    free(path);
}

struct stand_in *stand_in_new(const int *sms) {
    struct stand_in *stand_in = ARENA_NEW(scratch(), struct stand_in);
    stand_in->root = make_folder();
    const char *folder = stand_in->folder = format("%s/driver", stand_in->root);
    write_file(stand_in->root, MACHINE_SECRET, "");
    write_file(folder, "machine", "");
    link_library(folder, "libcuda.so.1");
    link_library(folder, "libnvidia-ml.so.1");
    int fd = open(format("%s/machine", folder), O_RDWR);
    assert_int_equal(ftruncate(fd, sizeof(struct machine)), 0);
    struct machine *machine = stand_in->machine =
        mmap(nullptr, sizeof *machine, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    close(fd);
    machine->version = 13000;
    for (; sms[machine->gpu_count]; machine->gpu_count++)
        machine->gpus[machine->gpu_count].sm = sms[machine->gpu_count];
    setenv("LD_LIBRARY_PATH", folder, true);
    setenv("PTXD_GPU_LOCK_DIR", format("%s/" MACHINE_LOCKS, folder), true);
    setenv("TVM_TEST_LOCK_DIR", format("%s/tvm", folder), true);
    unsetenv("CUDA_VISIBLE_DEVICES");
    return stand_in;
}

void stand_in_free(struct stand_in *stand_in) {
    remove_tree(stand_in->root);
    if (stand_in->machine->violations)
        fail_msg("%u rules were broken, the first being: %s", stand_in->machine->violations,
                 stand_in->machine->violation);
    munmap(stand_in->machine, sizeof *stand_in->machine);
}

struct daemon *stand_in_daemon(const char *flag) {
    struct daemon *daemon = daemon_start(
        (struct daemon_options){.flags = FLAGS("--workers=1", "--pch-mb=0", "--gpus=all", flag)});
    WAIT_UNTIL(!strstr(get(daemon, "/info")->body, "\"starting\""));
    return daemon;
}
