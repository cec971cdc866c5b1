// Right code that waits for other lanes, warps and blocks, or shares memory without a barrier.

// run lock: 'block': [256], 'args': [{'dtype': 'int32', 'expect': [256]}]
extern "C" __global__ void lock(int *out) {
    __shared__ int held, count;
    if (!threadIdx.x) held = count = 0;
    __syncthreads();
    while (atomicCAS(&held, 0, 1)) {}
    __threadfence_block();
    count++;
    __threadfence_block();
    atomicExch(&held, 0);
    __syncthreads();
    *out = count;
}

// run relay: 'block': [96], 'args': [{'dtype': 'int32', 'expect': [4560]}]
extern "C" __global__ void relay(int *out) {
    __shared__ volatile int turn;
    __shared__ int sum;
    if (!threadIdx.x) turn = 95, sum = 0;
    __syncthreads();
    while (turn != threadIdx.x) {}
    __threadfence_block();
    *out = sum += threadIdx.x;
    __threadfence_block();
    turn = threadIdx.x - 1;
}

// run grid_barrier: 'grid': [40], 'block': [64], 'args': [{'dtype': 'int32', 'shape': [41], 'expect': 40}]
extern "C" __global__ void grid_barrier(int *counts) {
    if (!threadIdx.x) {
        atomicAdd(counts, 1);
        while (atomicAdd(counts, 0) < gridDim.x) {}
    }
    __syncthreads();
    counts[1 + blockIdx.x] = *(volatile int *)counts;
}

// run agreeing: 'grid': [2], 'block': [128], 'args': [{'dtype': 'float32', 'shape': [128], 'expect': 136}]
extern "C" __global__ void agreeing(float *out) {
    __shared__ int scale, found[2];
    __shared__ float most;
    __shared__ unsigned char bytes[128];
    scale = gridDim.x;
    bytes[threadIdx.x] = 5;
    if (!threadIdx.x) most = 0;
    __syncthreads();
    if (threadIdx.x % 3) found[blockIdx.x] = 2;
    for (int old = __float_as_int(most), seen = ~old; seen != old;)
        seen = old, old = atomicCAS((int *)&most, old, __float_as_int(fmaxf(__int_as_float(old), threadIdx.x)));
    __syncthreads();
    out[threadIdx.x] = most + scale + found[blockIdx.x] + bytes[127 - threadIdx.x];
}

// run within_warps: 'block': [48], 'args': [{'dtype': 'int32', 'expect': [48]}]
extern "C" __global__ void within_warps(int *done) {
    __shared__ int tile[48];
    int lane = threadIdx.x % 32;
    unsigned half = 0xffffu << (lane & 16);
    tile[threadIdx.x] = threadIdx.x;
    __syncwarp(half);
    assert(tile[threadIdx.x ^ 15] == (threadIdx.x ^ 15));
    int got;
    if (lane & 1) got = __shfl_xor_sync(half, lane * 2, 1), printf("");
    else got = __shfl_xor_sync(half, lane * 3, 1);
    assert(got == (lane ^ 1) * (lane & 1 ? 3 : 2));
    assert(__shfl_up_sync(half, lane, 2, 8) == (lane % 8 < 2 ? lane : lane - 2));
    assert(__shfl_down_sync(half, lane, 3, 8) == (lane % 8 > 4 ? lane : lane + 3));
    assert(__shfl_sync(half, lane, 9, 4) == (lane & ~3) + 1);
    assert(__ballot_sync(half, lane & 1) == (0xaaaaaaaa & half));
    assert(__any_sync(half, lane % 16 == 3) && !__all_sync(half, lane % 16) && __uni_sync(half, lane < 16));
    assert(__match_any_sync(half, lane / 4) == 15u << (lane & ~3));
    assert(__reduce_min_sync(half, 3 - lane % 16) == -12 && __reduce_add_sync(half, 2u) == 32);
    assert(__syncthreads_count(lane < 3) == 6 && __syncthreads_or(threadIdx.x == 47));
    for (int i = 0; i < lane; i++) atomicAdd(done, 0x10000), atomicSub(done, 0x10000);
    assert(__activemask() == (threadIdx.x < 32 ? ~0u : 0xffff));
    atomicAdd(done, 1);
}

// run producer: 'block': [96], 'args': [{'dtype': 'int32', 'shape': [32], 'expect': 45}]
extern "C" __global__ void producer(int *out) {
    __shared__ int slot[32];
    if (threadIdx.x >= 64) return;
    for (int i = 0; i < 10; i++) {
        if (threadIdx.x >= 32) {
            if (i) asm volatile("bar.sync 2, 64;" ::: "memory");
            slot[threadIdx.x - 32] = i;
            asm volatile("bar.arrive 1, 64;" ::: "memory");
        } else {
            asm volatile("bar.sync 1, 64;" ::: "memory");
            out[threadIdx.x] += slot[31 - threadIdx.x];
            asm volatile("bar.arrive 2, 64;" ::: "memory");
        }
    }
    __syncthreads();
}

// run tree: 'block': [256], 'args': [{'dtype': 'int32', 'shape': [256], 'fill': 1}]
extern "C" __global__ void tree(int *in) {
    __shared__ int sums[256];
    int own = threadIdx.x;
    sums[own] = in[own];
    __syncthreads();
    for (int half = 128; half > 32; half /= 2) {
        if (own < half) sums[own] += sums[own + half];
        __syncthreads();
    }
    if (own < 32)
        for (int half = 32, sum = sums[own]; half; half /= 2) {
            sum += sums[own + half];
            __syncwarp();
            sums[own] = sum;
            __syncwarp();
        }
    if (!own) assert(sums[0] == 256);
}

// run uncached_poll: 'grid': [4], 'args': [{'dtype': 'int32', 'expect': [4]}]
extern "C" __global__ void uncached_poll(int *arrived) {
    atomicAdd(arrived, 1);
    while (__ldcv(arrived) < gridDim.x) {}
}

// run fenced_poll: 'grid': [4], 'args': [{'dtype': 'int32', 'expect': [4]}]
extern "C" __global__ void fenced_poll(int *arrived) {
    atomicAdd(arrived, 1);
    while (*arrived < gridDim.x) __threadfence();
}
