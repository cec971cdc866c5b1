/* The pages that are made from built-in files. */
#pragma once

#include "server/front/reply.h"

struct reply *documents_openapi();
struct reply *documents_playground();
