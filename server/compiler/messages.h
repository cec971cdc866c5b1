/* Turns the entries of a log into messages about the user's own text. */
#pragma once

#include "server/compiler/attempt.h"
#include "server/compiler/survey.h"

/* Adds one for each entry that is the user's concern. A failed attempt gets at least one error. */
void messages_from_attempt(const struct unit *unit, const struct survey *survey,
                           const struct attempt *attempt, struct compiler_result *result);

/* A message of code `compiler` at `place`, or on the whole source if that has no file. */
struct compiler_message message_at(struct unit_place place, enum severity severity,
                                   const char *text);
