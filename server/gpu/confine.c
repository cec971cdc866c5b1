#include "server/gpu/confine.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <libgen.h>
#include <limits.h>
#include <linux/landlock.h>
#include <sched.h>
#include <seccomp.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "server/worker/sandbox.h"

#define READ_RIGHTS (LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR)

/* cuInit names its threads by writing under /proc/self/task, and fails with error 304 if it can't.
 * /dev/dxg is the GPU under WSL, and those after it are Tegra's. */
static const char *const WRITABLE[] = {"/proc/self/task", "/dev/null",    "/dev/zero",
                                       "/dev/nvidia*",    "/dev/dri",     "/dev/dxg",
                                       "/dev/nvgpu*",     "/dev/nvhost*", "/dev/nvmap"};

static const char *const READABLE[] = {"/usr",  "/lib*", "/etc/ld.so.cache", "/etc/nvidia",
                                       "/proc", "/sys",  "/dev/*random",     "/dev/shm"};

static const int DENIED_CALLS[] = {
    /* Other programs and processes. */
    SCMP_SYS(execve), SCMP_SYS(execveat), SCMP_SYS(fork), SCMP_SYS(vfork), SCMP_SYS(ptrace),
    SCMP_SYS(process_vm_readv), SCMP_SYS(process_vm_writev), SCMP_SYS(pidfd_open),
    SCMP_SYS(pidfd_getfd), SCMP_SYS(pidfd_send_signal), SCMP_SYS(tkill), SCMP_SYS(rt_sigqueueinfo),
    SCMP_SYS(rt_tgsigqueueinfo),
    /* Services, whether on the network or behind a Unix socket. */
    SCMP_SYS(connect),
    /* Changes to files that Landlock's first version does not see. */
    SCMP_SYS(truncate), SCMP_SYS(chmod), SCMP_SYS(fchmod), SCMP_SYS(fchmodat), SCMP_SYS(chown),
    SCMP_SYS(lchown), SCMP_SYS(fchown), SCMP_SYS(fchownat), SCMP_SYS(setxattr), SCMP_SYS(lsetxattr),
    SCMP_SYS(fsetxattr), SCMP_SYS(openat2),
    /* Parts of Linux that go around a filter, or are a common way into the kernel. */
    SCMP_SYS(io_uring_setup), SCMP_SYS(bpf), SCMP_SYS(perf_event_open), SCMP_SYS(userfaultfd),
    SCMP_SYS(unshare), SCMP_SYS(setns), SCMP_SYS(mount), SCMP_SYS(keyctl), SCMP_SYS(add_key),
    SCMP_SYS(request_key)};

static void allow_matches(int ruleset, const char *const *patterns, size_t count, uint64_t rights) {
    for (size_t i = 0; i < count; i++) {
        glob_t found = {};
        (void)glob(patterns[i], GLOB_NOSORT, nullptr, &found);
        for (size_t match = 0; match < found.gl_pathc; match++)
            sandbox_allow_path(ruleset, found.gl_pathv[match], rights);
        globfree(&found);
    }
}

static bool restrict_writes() {
    /* A rule names an inode, and /proc makes new ones for what nobody holds open. */
    bool pinned = open("/proc/self/task", O_PATH | O_CLOEXEC) >= 0;
    int ruleset = sandbox_ruleset(SANDBOX_FILE_RIGHTS & ~READ_RIGHTS);
    allow_matches(ruleset, WRITABLE, COUNT_OF(WRITABLE), LANDLOCK_ACCESS_FS_WRITE_FILE);
    sandbox_allow_path(ruleset, "/dev/shm",
                       LANDLOCK_ACCESS_FS_WRITE_FILE | LANDLOCK_ACCESS_FS_MAKE_REG |
                           LANDLOCK_ACCESS_FS_REMOVE_FILE);
    return pinned && sandbox_enforce(ruleset);
}

bool confine_before_driver() {
    bool ok = prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0;
    ok &= setrlimit(RLIMIT_CORE, &(struct rlimit){}) == 0;
    ok &= restrict_writes();
    ok &= sandbox_drop_capabilities();
    return ok;
}

static bool restrict_reads(const char *library) {
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s", library);
    int ruleset = sandbox_ruleset(READ_RIGHTS);
    allow_matches(ruleset, READABLE, COUNT_OF(READABLE), READ_RIGHTS);
    allow_matches(ruleset, WRITABLE, COUNT_OF(WRITABLE), READ_RIGHTS);
    sandbox_allow_path(ruleset, dirname(path), READ_RIGHTS);
    return sandbox_enforce(ruleset);
}

static bool deny_if(scmp_filter_ctx filter, int call, struct scmp_arg_cmp condition) {
    return seccomp_rule_add_array(filter, SCMP_ACT_ERRNO(EPERM), call, 1, &condition) == 0;
}

static bool restrict_calls() {
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    if (!filter)
        return false;
    bool ok = seccomp_attr_set(filter, SCMP_FLTATR_CTL_TSYNC, 1) == 0;
    for (size_t i = 0; i < COUNT_OF(DENIED_CALLS); i++)
        ok &= seccomp_rule_add(filter, SCMP_ACT_ERRNO(EPERM), DENIED_CALLS[i], 0) == 0;
    struct scmp_arg_cmp another_process = SCMP_A0(SCMP_CMP_NE, (scmp_datum_t)getpid(), 0);
    ok &= deny_if(filter, SCMP_SYS(kill), another_process);
    ok &= deny_if(filter, SCMP_SYS(tgkill), another_process);
    ok &= deny_if(filter, SCMP_SYS(prlimit64), SCMP_A0(SCMP_CMP_NE, 0, 0));
    ok &= deny_if(filter, SCMP_SYS(socket), SCMP_A0(SCMP_CMP_NE, AF_UNIX, 0));
    /* Threads only. A filter can't see clone3's flags, and without it libc falls back on clone. */
    ok &= deny_if(filter, SCMP_SYS(clone), SCMP_A0(SCMP_CMP_MASKED_EQ, CLONE_THREAD, 0));
    ok &= seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS), SCMP_SYS(clone3), 0) == 0;
    /* O_TRUNC empties even a file that is opened only for reading. */
    ok &=
        deny_if(filter, SCMP_SYS(open), SCMP_A1(SCMP_CMP_MASKED_EQ, O_ACCMODE | O_TRUNC, O_TRUNC));
    ok &= deny_if(filter, SCMP_SYS(openat),
                  SCMP_A2(SCMP_CMP_MASKED_EQ, O_ACCMODE | O_TRUNC, O_TRUNC));
    ok = ok && seccomp_load(filter) == 0;
    seccomp_release(filter);
    return ok;
}

bool confine_after_driver(const char *library) {
    bool ok = restrict_reads(library);
    ok &= restrict_calls();
    return ok;
}
