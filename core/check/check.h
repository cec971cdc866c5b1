/* From a program as written to the kernel tree: names, types, instructions and launch shapes. */
#pragma once

#include "core/syntax/ast.h"
#include "core/tree/tree.h"

/* Reports every fault. The tree is whole even then, with OP_ERROR for what was wrong, so that
 * later passes can find their own faults for the same answer. A module past a limit of size
 * gives no kernels. */
kernel_vec check_module(const ast_module *module, target_set targets, struct diags *diags);
