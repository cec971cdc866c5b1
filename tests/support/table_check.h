/* Finds mistakes in a table, so that the code that reads the table need not expect any. */
#pragma once

#include "core/isa/grammar.h"

/* One line for each mistake, starting with the instruction's name. */
string_vec table_mistakes(struct arena *arena, const struct isa_grammar *grammar);
