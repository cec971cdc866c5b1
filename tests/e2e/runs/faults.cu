// What a GPU hides, or reports with no place. The comment on a line is the fault that is wanted there.
#define WINDOW(pointer) (unsigned)__cvta_generic_to_shared(pointer)
#define KERNEL extern "C" __global__ void

// run past_shared: 'block': [32], 'args': [{'dtype': 'int32', 'data': [1]}]
KERNEL past_shared(int *x) {
    __shared__ int first[32], second[32];
    second[threadIdx.x] = 1;
    first[threadIdx.x + *x] = 2; // past_shared: out-of-bounds: thread 31 of block 0 writes 4 bytes at offset 128 of `first`, which has 128
    __syncthreads();
    *x = first[*x] + second[*x];
}

// run before_buffer: 'grid': [1, 2], 'args': [{'dtype': 'int32', 'data': [1]}]
KERNEL before_buffer(int *x) {
    atomicAdd(x - blockIdx.y * *x, 0); // before_buffer: out-of-bounds: block (0, 1) updates 4 bytes at offset -4 of argument 0
}

// run past_local: 'args': [{'dtype': 'int32', 'data': [9]}]
KERNEL past_local(int *x) {
    volatile int own[8];
    own[*x] = 1; // past_local: out-of-bounds: offset 36 of the function's local memory
}

// run null: 'args': [null]
KERNEL null(int *x) {
    x[2] = 1; // null: out-of-bounds: address 0x8, where there is nothing
}

// run no_dynamic: 'args': [{'dtype': 'int32', 'data': [0]}]
KERNEL no_dynamic(int *x) {
    extern __shared__ int pool[];
    pool[*x] = 1; // no_dynamic: out-of-bounds: the dynamic shared memory, which has 0
}

__device__ __noinline__ float4 fetch(const float *x) {
    return *(const float4 *)x; // skewed: misaligned: reads 16 bytes at offset 4 of argument 0
}

// run skewed: 'args': [{'dtype': 'float32', 'shape': [8]}, 1]
KERNEL skewed(float *x, int i) {
    float4 four = fetch(x + i);
    *x = four.x + four.y + four.z + four.w;
}

// run wrong_space: 'args': [{'dtype': 'int32', 'data': [1]}]
KERNEL wrong_space(int *x) {
    __shared__ int own;
    asm volatile("st.global.b32 [%0], 1;" ::"l"(*x ? &own : x)); // wrong_space: address-space: a generic one of shared memory
}

// run in_step: 'block': [32], 'args': [{'dtype': 'int32', 'shape': [32]}]
KERNEL in_step(int *x) {
    __shared__ int tile[32];
    tile[threadIdx.x] = x[threadIdx.x];
    __syncwarp(0xffffu << (threadIdx.x & 16));
    x[threadIdx.x] = tile[threadIdx.x ^ 16]; // in_step: race: thread 0 of block 0 reads offset 64 of `tile`, which thread 16 of block 0 wrote at line 55 of /cuda
}

// run overwritten: 'block': [64], 'args': [{'dtype': 'int32', 'shape': [64]}, 3]
KERNEL overwritten(int *x, int rounds) {
    __shared__ int tile[64];
#pragma unroll 1
    for (int i = 0; i < rounds; i++) {
        tile[threadIdx.x] = x[threadIdx.x]; // overwritten: race: read at
        __syncthreads();
        x[threadIdx.x] += tile[threadIdx.x ^ 1];
    }
}

// run disagreeing: 'block': [64], 'args': [{'dtype': 'int32', 'shape': [1]}]
KERNEL disagreeing(int *x) {
    __shared__ int one;
    one = threadIdx.x / 32; // disagreeing: race: thread 32 of block 0 writes
    __syncthreads();
    *x = one;
}

// run early_total: 'block': [64], 'args': [{'dtype': 'int32', 'shape': [64]}]
KERNEL early_total(int *x) {
    __shared__ int total;
    if (!threadIdx.x) total = 0;
    __syncthreads();
    atomicAdd(&total, threadIdx.x);
    x[threadIdx.x] = total; // early_total: race: `total`
}

// run unwaited: 'block': [32], 'args': [{'dtype': 'int32', 'shape': [64]}]
KERNEL unwaited(int *x) {
    __shared__ int tile[64];
    for (int i = threadIdx.x; i < 64; i += 32)
        asm volatile("cp.async.ca.shared.global [%0], [%1], 4; cp.async.commit_group;" ::"r"(WINDOW(tile + i)), "l"(x + i) : "memory");
    asm volatile("cp.async.wait_group 1;" ::: "memory");
    __syncthreads();
    x[threadIdx.x] = tile[31 - threadIdx.x];
    __syncthreads();
    x[threadIdx.x] += tile[32 + threadIdx.x]; // unwaited: race: was waited for
}

__device__ void fetch_in_bulk(int *tile, int *x, unsigned long long *ready, int expected) {
    asm volatile("mbarrier.init.shared.b64 [%0], 1; mbarrier.arrive.expect_tx.shared.b64 _, [%0], %3;"
                 "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%1], [%2], 64, [%0];"
                 ::"r"(WINDOW(ready)), "r"(WINDOW(tile)), "l"(x), "r"(expected) : "memory");
}

// run unwaited_bulk: 'args': [{'dtype': 'int32', 'shape': [16]}]
KERNEL unwaited_bulk(int *x) {
    __shared__ alignas(16) int tile[16];
    __shared__ unsigned long long ready;
    fetch_in_bulk(tile, x, &ready, 64);
    __syncthreads();
    *x = tile[3]; // unwaited_bulk: race: has not waited for the copy
}

// run short_of_bytes: 'args': [{'dtype': 'int32', 'shape': [16]}]
KERNEL short_of_bytes(int *x) {
    __shared__ alignas(16) int tile[16];
    __shared__ unsigned long long ready;
    fetch_in_bulk(tile, x, &ready, 80);
    asm volatile("{.reg .pred p; AGAIN: mbarrier.try_wait.parity.shared.b64 p, [%0], 0; @!p bra AGAIN;}" ::"r"(WINDOW(&ready))); // short_of_bytes: deadlock: 0 of 1 arrivals and 16 bytes
}

// run absent_lanes: 'block': [32], 'args': [{'dtype': 'int32', 'shape': [32]}]
KERNEL absent_lanes(int *x) {
    if (threadIdx.x < 16)
        x[threadIdx.x] = __shfl_down_sync(~0u, threadIdx.x, 1); // absent_lanes: deadlock: thread 16 of block 0 waits at barrier 0
    __syncthreads();
}

// run asserting: 'block': [4], 'args': [2]
KERNEL asserting(int n) {
    assert(threadIdx.x != n); // asserting: fault: thread 2 of block 0 fails the assertion `threadIdx.x != n`
}

__device__ __noinline__ int endless(int n) {
    return n ? endless(n + 1) * n + clock() : 0; // overflowing: fault: overflows its stack
}

// run overflowing: 'args': [{'dtype': 'int32', 'data': [1]}]
KERNEL overflowing(int *x) {
    *x = endless(*x);
}

// run unknown: 'args': [{'dtype': 'int32', 'data': [1]}]
KERNEL unknown(int *x) {
    asm("vadd.s32.s32.s32 %0, %0, %0;" : "+r"(*x)); // unknown: sim-unsupported: `vadd.s32.s32.s32`
}

// run early_flag: 'block': [64], 'args': [{'dtype': 'int32', 'shape': [64]}]
KERNEL early_flag(int *x) {
    __shared__ int flag;
    if (!threadIdx.x) flag = *x;
    asm volatile("" ::: "memory");
    x[threadIdx.x] = flag > 3 ? flag : 7; // early_flag: race: `flag`
}

// run after_free: 'args': [4]
KERNEL after_free(int size) {
    volatile int *own = (int *)malloc(size);
    free((void *)own);
    *own = 1; // after_free: out-of-bounds: offset 0 of a block that was freed
}

__device__ __noinline__ int descend(int depth, volatile int *outer) {
    volatile int own[4096];
    own[depth & 63] = depth;
    return depth < 0 ? 0 : descend(depth + 1, own) * own[*outer & 63] + 1; // all_recurse: fault: overflows its stack
}

// run all_recurse: 'block': [1024], 'args': [{'dtype': 'int32', 'shape': [1]}]
KERNEL all_recurse(int *x) {
    *x = descend(*x, x);
}
