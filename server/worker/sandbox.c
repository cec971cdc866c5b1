/* Landlock decides which files a worker may open, and seccomp which calls it may make. Both are
 * needed: source can #include any path, and NVRTC is too large to trust with hostile input. */
#include "server/worker/sandbox.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <linux/landlock.h>
#include <seccomp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { STACK_BYTES = 64 << 20, LARGEST_FILE_BYTES = 3 << 29 };

#define SCRATCH_RIGHTS                                                                            \
    (LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_WRITE_FILE | LANDLOCK_ACCESS_FS_MAKE_REG | \
     LANDLOCK_ACCESS_FS_REMOVE_FILE)

static const int ALLOWED_CALLS[] = {
    SCMP_SYS(read),
    SCMP_SYS(pread64),
    SCMP_SYS(write),
    SCMP_SYS(writev),
    SCMP_SYS(close),
    SCMP_SYS(lseek),
    SCMP_SYS(stat),
    SCMP_SYS(lstat),
    SCMP_SYS(fstat),
    SCMP_SYS(newfstatat),
    SCMP_SYS(getdents64),
    SCMP_SYS(getcwd),
    SCMP_SYS(brk),
    SCMP_SYS(mmap),
    SCMP_SYS(munmap),
    SCMP_SYS(mremap),
    SCMP_SYS(mprotect),
    SCMP_SYS(madvise),
    SCMP_SYS(futex),
    SCMP_SYS(sched_yield),
    SCMP_SYS(getpid),
    SCMP_SYS(gettid),
    SCMP_SYS(clock_gettime),
    SCMP_SYS(gettimeofday),
    SCMP_SYS(time),
    SCMP_SYS(getrusage),
    SCMP_SYS(sysinfo),
    SCMP_SYS(getrandom),
    SCMP_SYS(sigaltstack),
    SCMP_SYS(rt_sigaction),
    SCMP_SYS(rt_sigprocmask),
    SCMP_SYS(rt_sigreturn),
    SCMP_SYS(exit),
    SCMP_SYS(exit_group),
    SCMP_SYS(restart_syscall),
    SCMP_SYS(access),
    SCMP_SYS(readlink),
    SCMP_SYS(wait4),
};

/* What it takes for a program to start. */
static const int STARTING_CALLS[] = {
    SCMP_SYS(execve),
    SCMP_SYS(arch_prctl),
    SCMP_SYS(set_tid_address),
    SCMP_SYS(set_robust_list),
    SCMP_SYS(sched_get_priority_max),
    SCMP_SYS(sched_get_priority_min),
    SCMP_SYS(readlinkat),
};

static bool limit(unsigned resource, rlim_t most) {
    struct rlimit present;
    if (getrlimit(resource, &present) != 0)
        return false;
    rlim_t value = most < present.rlim_max ? most : present.rlim_max;
    return setrlimit(resource, &(struct rlimit){value, value}) == 0;
}

static rlim_t mapped_bytes() {
    char line[128] = "";
    FILE *file = fopen("/proc/self/statm", "re");
    bool known = file && fgets(line, sizeof line, file);
    if (file)
        (void)fclose(file);
    return known ? strtoul(line, nullptr, 10) * (rlim_t)getpagesize() : 0;
}

bool sandbox_limit(uint32_t memory_mb) {
    rlim_t mapped = mapped_bytes();
    return mapped && limit(RLIMIT_AS, mapped + ((rlim_t)memory_mb << 20)) &&
           limit(RLIMIT_STACK, STACK_BYTES) && limit(RLIMIT_FSIZE, LARGEST_FILE_BYTES) &&
           limit(RLIMIT_CORE, 0);
}

int sandbox_ruleset(uint64_t rights) {
    struct landlock_ruleset_attr handled = {.handled_access_fs = rights};
    return (int)syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0);
}

bool sandbox_enforce(int ruleset) {
    if (ruleset < 0)
        return false;
    bool restricted = syscall(SYS_landlock_restrict_self, ruleset, 0) == 0;
    close(ruleset);
    return restricted;
}

bool sandbox_allow_path(int ruleset, const char *path, uint64_t rights) {
    struct landlock_path_beneath_attr rule = {rights, open(path, O_PATH | O_CLOEXEC)};
    if (rule.parent_fd < 0)
        return false;
    struct stat file;
    if (fstat(rule.parent_fd, &file) == 0 && !S_ISDIR(file.st_mode))
        rule.allowed_access &= ~LANDLOCK_ACCESS_FS_READ_DIR;
    bool added = syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0) == 0;
    close(rule.parent_fd);
    return added;
}

static bool restrict_files(const struct sandbox *sandbox) {
    int ruleset = sandbox_ruleset(SANDBOX_FILE_RIGHTS);
    /* A rule that can't be added, as for a folder that has been removed, only leaves less open. */
    VEC_EACH (folder, &sandbox->readable)
        sandbox_allow_path(ruleset, *folder,
                           LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR);
    VEC_EACH (program, &sandbox->programs)
        sandbox_allow_path(ruleset, *program,
                           LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_EXECUTE);
    if (sandbox->unlisted_folder)
        sandbox_allow_path(ruleset, sandbox->unlisted_folder, LANDLOCK_ACCESS_FS_READ_FILE);
    if (sandbox->scratch_folder)
        sandbox_allow_path(ruleset, sandbox->scratch_folder, SCRATCH_RIGHTS);
    return sandbox_enforce(ruleset);
}

static bool allow_call_if(scmp_filter_ctx filter, int call, struct scmp_arg_cmp condition) {
    return seccomp_rule_add_array(filter, SCMP_ACT_ALLOW, call, 1, &condition) == 0;
}

static bool restrict_calls(const struct sandbox *sandbox) {
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(EPERM));
    if (!filter)
        return false;
    bool ok = true;
    for (size_t i = 0; i < COUNT_OF(ALLOWED_CALLS); i++)
        ok &= seccomp_rule_add(filter, SCMP_ACT_ALLOW, ALLOWED_CALLS[i], 0) == 0;
    /* Landlock's first version lets O_TRUNC empty a file that is opened only for reading. */
    ok &= allow_call_if(filter, SCMP_SYS(openat),
                        SCMP_A2(SCMP_CMP_MASKED_EQ, O_ACCMODE | O_CREAT | O_TRUNC, O_RDONLY));
    for (size_t i = 0; sandbox->programs.count && i < COUNT_OF(STARTING_CALLS); i++)
        ok &= seccomp_rule_add(filter, SCMP_ACT_ALLOW, STARTING_CALLS[i], 0) == 0;
    if (sandbox->scratch_folder) {
        ok &= seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(unlink), 0) == 0;
        ok &= allow_call_if(filter, SCMP_SYS(openat),
                            SCMP_A2(SCMP_CMP_MASKED_EQ, O_ACCMODE, O_WRONLY));
        ok &=
            allow_call_if(filter, SCMP_SYS(openat), SCMP_A2(SCMP_CMP_MASKED_EQ, O_ACCMODE, O_RDWR));
    }
    /* For fdopen(), whose failure NVRTC 13.5 does not survive. */
    ok &= allow_call_if(filter, SCMP_SYS(fcntl), SCMP_A1(SCMP_CMP_EQ, F_GETFL, 0));
    /* NVRTC adjusts its own stack limit, and abort() signals its own process. */
    ok &= allow_call_if(filter, SCMP_SYS(prlimit64), SCMP_A0(SCMP_CMP_EQ, 0, 0));
    ok &= allow_call_if(filter, SCMP_SYS(tgkill), SCMP_A0(SCMP_CMP_EQ, (scmp_datum_t)getpid(), 0));
    ok = ok && seccomp_load(filter) == 0;
    seccomp_release(filter);
    return ok;
}

/* A daemon that runs as root would otherwise have workers that can raise their own limits. */
bool sandbox_drop_capabilities() {
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {};
    return syscall(SYS_capset, &header, none) == 0;
}

bool sandbox_enter(const struct sandbox *sandbox) {
    bool ok = prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0;
    ok &= restrict_files(sandbox);
    ok &= sandbox_drop_capabilities();
    ok &= restrict_calls(sandbox);
    return ok;
}
