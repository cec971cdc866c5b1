/* What is known of one request, for its line in the log and for the metrics. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { RECORD_ID_SIZE = 64 + 1 };

struct call_record {
    char id[RECORD_ID_SIZE];
    const char *method;
    const char *route; /* an endpoint's path, never the client's text */
    uint32_t client;
    unsigned status; /* 0 if the client left before there was a reply */
    size_t bytes_in;
    size_t bytes_out;
    uint32_t cubins;
    uint32_t cached;
    double ms;
};

/* Sets the method and the id, which is the client's own if that is a plain word. */
void record_open(struct call_record *record, const char *method, const char *offered_id);

void record_log(const struct call_record *record);
