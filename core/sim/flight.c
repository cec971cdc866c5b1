/* Shared memory that an asynchronous instruction is using, until its thread waits for its group. */
#include "core/sim/machine.h"

void flight_begin(struct machine *machine, enum series series, unsigned lane,
                  const unsigned char *bytes, uint32_t size) {
    struct flights *flights = &machine->warp->flights[series];
    VEC_PUSH(machine->arena, &flights->open,
             (struct flight){bytes, size, lane, flights->groups[lane]});
}

void flights_commit(struct machine *machine, enum series series, lanes mask) {
    LANE_EACH (lane, mask)
        machine->warp->flights[series].groups[lane]++;
}

void flights_land(struct machine *machine, enum series series, lanes mask, int64_t spared,
                  epoch stamp) {
    struct flights *flights = &machine->warp->flights[series];
    size_t kept = 0;
    VEC_EACH (flight, &flights->open) {
        if (mask & LANE_BIT(flight->lane) &&
            (int64_t)(flights->groups[flight->lane] - flight->group) > spared)
            race_land(machine->warp->block->cluster, flight->lane, flight->bytes, flight->size,
                      stamp);
        else
            flights->open.items[kept++] = *flight;
    }
    flights->open.count = kept;
}
