/* Times two ways of doing a thing, turn and turn about, and prints their medians and ratio. */
#pragma once

#include "tests/support/client.h"

/* One way. `sample` returns the milliseconds that round number `round` took. */
struct side {
    double (*sample)(const struct side *side, int round);
    const struct daemon *daemon;
    const char *path;
    json_t *request;
    double per; /* the time is divided by this, unless it is 0 */
};

/* In a request's `cuda`, the word VARIANT becomes the round's number, so that each is a new kernel.
 */

/* A POST over a connection that is kept open, from its first byte to the answer's last. */
struct side over_http(const struct daemon *daemon, const char *path, json_t *request);

/* The baseline: the request's `cuda` for its `target`, by warm NVRTC in this process. */
struct side in_process(json_t *request);

/* The milliseconds from a program's start in `folder` to its end. It must succeed. */
double measure_process(const char *folder, const char *program, json_t *arguments);

struct row {
    const char *name;
    const char *goal;
    int rounds;
    struct side ptxd;
    struct side baseline; /* may be left out */
};

/* Rows whose names do not contain `filter` are passed over. */
void measure_begin(const char *filter);
bool measure_wants(const char *name);
void measure(struct row row);
void measure_note(const char *name, const char *figure, const char *goal);

/* Sorts the samples. A fraction of 0.5 gives their median, and 1 the largest. */
double measure_quantile(double *samples, size_t count, double fraction);

/* Gives the median of each side, and prints nothing. */
void measure_sides(const struct side *sides, size_t count, int rounds, double *medians);
