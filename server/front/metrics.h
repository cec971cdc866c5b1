/* Counters, and the page that shows them in Prometheus's text format. */
#pragma once

#include "server/front/http/record.h"
#include "server/front/reply.h"

void metrics_count_call(const struct call_record *record);
void metrics_count_compile(enum fate fate, bool ok);

struct reply *metrics_page();
