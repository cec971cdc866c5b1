#include "tests/support/workspace.h"

#include <stdlib.h>
#include <string.h>

static const char *folder;

int workspace_setup(void **state) {
    const struct daemon *daemon = *state;
    const char *ptxc = ptxc_path();
    folder = make_folder();
    setenv("PATH", format("%.*s:%s", (int)(strrchr(ptxc, '/') - ptxc), ptxc, getenv("PATH")), true);
    setenv("PTXD_URL", url_of(daemon->port), true);
    const char *const inherited[] = {"PTXD_TOKEN", "GITHUB_WORKSPACE", "MAKEFLAGS", "MAKELEVEL"};
    for (size_t i = 0; i < COUNT_OF(inherited); i++)
        unsetenv(inherited[i]);
    return 0;
}

int workspace_teardown(void **) {
    remove_tree(folder);
    return 0;
}

const char *workspace() {
    return folder;
}

void put(const char *name, const char *text) {
    write_file(folder, name, text);
}

const char *contents(const char *name) {
    return read_file(format("%s/%s", folder, name));
}

struct process *expect(int status, const char *line) {
    return assert_exit(shell(folder, line), status);
}

void assert_stores(const char *arguments, int value) {
    assert_contains(expect(0, format("ptxc -ptx -o - %s", arguments))->out, format(", %d;", value));
}
