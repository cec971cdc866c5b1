/* Who may use a GPU, among all the processes of a machine. No call blocks.
 *
 * The front holds the locks, not the runner, so that they outlast a runner that is being killed
 * while its kernel still runs. */
#pragma once

/* Start with gpu_lock_for(). Each descriptor is -1 unless it is locked. */
struct gpu_lock {
    const char *uuid;
    int turn; /* UUID.turn: held while waiting, so that two busy daemons alternate */
    int own;  /* UUID.lock */
    int tvm;  /* Apache TVM's lock on all GPUs, held shared */
};

enum lock_result { LOCK_TAKEN, LOCK_BUSY, LOCK_BROKEN };

void gpu_locks_init(const char *folder);
struct gpu_lock gpu_lock_for(const char *uuid);

/* After LOCK_BUSY, try again soon or release it. LOCK_BROKEN sets errno. */
enum lock_result gpu_lock_try(struct gpu_lock *lock);

/* Gives up the lock, or the wait for it. */
void gpu_lock_release(struct gpu_lock *lock);
