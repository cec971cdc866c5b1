/* The likely fix for a compiler's message. */
#pragma once

#include "server/compiler/survey.h"

/* nullptr if there is none. */
const char *help_for(const struct unit *unit, const struct survey *survey, const char *message);
