/* Finds races in shared memory, with vector clocks (Flanagan and Freund's FastTrack).
 *
 * A clock has an entry for each warp of the cluster, and a few for asynchronous copies. So between
 * warps a whole warp is ordered as soon as one of its lanes is; within a warp each pair of lanes is
 * told apart. Wherever something is left out, a race may be missed, but none is made up. */
#pragma once

#include "core/sim/code.h"

/* A time of one agent: a count of its ticks, above the agent's number. */
typedef uint64_t epoch;

enum { AGENT_BITS = 10, COPY_AGENTS = 32 };

#define EPOCH_TICK ((epoch)1 << AGENT_BITS)

/* Added to a warp's number: an access of a copy that is in flight, which nothing comes after. */
#define EPOCH_IN_FLIGHT (UINT64_MAX << AGENT_BITS)

struct warp;
struct cluster;

struct knowledge {
    epoch now;
    epoch *clock;        /* an agent's accesses before its entry come before the warp's */
    epoch (*met)[LANES]; /* the same, for one lane about another */
    epoch *owed;         /* what a wait for its own copies would add to `clock` */
    bool has_fenced;
};

struct touch {
    epoch epoch;
    lanes lanes;
    uint32_t op : 31;
    uint32_t is_agreed : 1; /* several threads wrote the same value, so any of them may read it */
};

/* The latest write, the latest reads, and those of another warp before them. */
struct cell {
    struct touch write;
    struct touch reads[2];
};

/* A cell stands for as many bytes as the narrowest access so far. */
struct shadow {
    struct cell *cells;
    unsigned grain_bits;
    epoch copy_times[COPY_AGENTS];
};

epoch *clock_new(const struct machine *machine);
void clock_join(const struct machine *machine, epoch *into, const epoch *from);

/* What the warp has done or seen comes before whoever later joins `into`. */
void clock_release(const struct machine *machine, struct warp *warp, epoch *into);

/* Lanes of the running warp have synchronised. */
void clock_meet(struct machine *machine, lanes group);

void shadow_init(const struct machine *machine, struct cluster *cluster);

/* Puts everything that earlier blocks did in this cluster's memory before its warps. */
void shadow_restart(const struct machine *machine, struct cluster *cluster);

/* These pass over bytes that are not in shared memory, and raise a fault for a race. `stamp` is the
 * epoch to remember the access by, or 0 for the warp's own. */
void race_read_lanes(struct machine *machine, const struct operation *op, lanes mask,
                     unsigned char *const bytes[static LANES], size_t size, epoch stamp);
void race_read(struct machine *machine, const struct operation *op, unsigned lane,
               const unsigned char *bytes, size_t size, epoch stamp);

/* A read that is not remembered. */
void race_poll(struct machine *machine, const struct operation *op, unsigned lane,
               const unsigned char *bytes, size_t size);

/* The widest store, and room for a whole slot to be written at its end. */
struct lane_value {
    unsigned char bytes[32 + sizeof(uint64_t)];
};

/* These also do the writing, wherever the bytes are. */
void race_write_lanes(struct machine *machine, const struct operation *op, lanes mask,
                      unsigned char *const bytes[static LANES], const struct lane_value *values,
                      size_t size);
void race_write(struct machine *machine, const struct operation *op, unsigned lane,
                unsigned char *bytes, const void *value, size_t size, epoch stamp);

/* The accesses to these bytes that were in flight happen at `stamp` instead. */
void race_land(struct cluster *cluster, unsigned lane, const unsigned char *bytes, size_t size,
               epoch stamp);

bool race_is_shared(const struct cluster *cluster, const unsigned char *bytes);
epoch race_in_flight(const struct warp *warp);
