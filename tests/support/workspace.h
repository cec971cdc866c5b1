/* A user's folder and shell, in which `ptxc` is the client under test.
 *
 *     put("k.cu", STORES("1"));
 *     assert_contains(expect(0, "ptxc -ptx k.cu -o -")->out, ".entry k");
 */
#pragma once

#include "tests/support/client.h"
#include "tests/support/process.h"

#define STORES(value) "extern \"C\" __global__ void k(int *p) { *p = " value "; }\n"

/* cmocka fixtures for one test: an empty folder, and PTXD_URL set to the daemon in *state. */
int workspace_setup(void **state);
int workspace_teardown(void **state);
#define WORKSPACE_TEST(name) \
    cmocka_unit_test_setup_teardown(name, workspace_setup, workspace_teardown)

const char *workspace();
void put(const char *name, const char *text);

/* nullptr if there is no such file. */
const char *contents(const char *name);

/* Runs a line of sh, which must exit with `status`. */
struct process *expect(int status, const char *line);

/* `ptxc -ptx ARGUMENTS` must give a kernel that has the constant `value`. */
void assert_stores(const char *arguments, int value);
