#include "core/number/op.h"

#include <string.h>

enum op op_find_function(const char *name) {
    for (enum op op = 0; op < OP_COUNT; op++) {
        if (op_info(op)->precedence == PRECEDENCE_PRIMARY &&
            strcmp(op_info(op)->spelling, name) == 0)
            return op;
    }
    return OP_ERROR;
}
