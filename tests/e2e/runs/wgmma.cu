// wgmma against plain loops, in each of the canonical layouts of shared memory.
#include <cuda_fp16.h>
#define KERNEL extern "C" __global__ void

__device__ int a_at(int row, int k) { return (row * 7 + k * 3) % 11 - 5; }
__device__ int b_at(int k, int column) { return (k * 5 + column * 2) % 13 - 6; }

// Writes 64 lines of depth 16, and returns their descriptor.
__device__ __noinline__ unsigned long long lay_out(char *tile, bool is_a, int mode, bool transposed) {
    int width = mode ? 256 >> mode : 16, run = width / 2;
    int leading = transposed && mode ? 16 * width : 128, stride = mode ? 8 * width : 256;
    for (int i = threadIdx.x; i < 64 * 16; i += 128) {
        int line = i / 16, k = i % 16;
        int at = !transposed ? line % 8 * width + line / 8 * stride + (mode ? k * 2 : k % 8 * 2 + k / 8 * leading)
                 : mode      ? line % run * 2 + line / run * leading + k % 8 * width + k / 8 * stride
                             : line % 8 * 2 + line / 8 * stride + k % 8 * 16 + k / 8 * leading;
        *(half *)(tile + (at ^ (at >> 7) % (width / 16) * 16)) = is_a ? a_at(line, k) : b_at(k, line);
    }
    return (__cvta_generic_to_shared(tile) & 0x3ffff) >> 4 | leading >> 4 << 16 | (long long)stride >> 4 << 32 |
           (unsigned long long)mode << 62;
}

#define SUMS "{%0,%1,%2,%3,%4,%5,%6,%7}"
#define D "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3]), "+f"(d[4]), "+f"(d[5]), "+f"(d[6]), "+f"(d[7])
#define MULTIPLY(operands, ...) \
    asm volatile("wgmma.fence.sync.aligned; wgmma.mma_async.sync.aligned.m64n16k16.f32.f16.f16 " SUMS ", " operands \
                 "; wgmma.commit_group.sync.aligned;" : D : __VA_ARGS__ : "memory")
#define WAIT() asm volatile("wgmma.wait_group.sync.aligned 0;" : D : : "memory")

__device__ int row_of(int i) { return threadIdx.x / 32 * 16 + threadIdx.x % 32 / 4 + i / 2 % 2 * 8; }
__device__ int column_of(int i) { return threadIdx.x % 4 * 2 + i % 2 + i / 4 * 8; }

__device__ void check(const float (&d)[8], int times) {
    for (int i = 0; i < 8; i++) {
        int sum = 0;
        for (int k = 0; k < 16; k++) sum += a_at(row_of(i), k) * b_at(k, column_of(i));
        assert(d[i] == times * sum);
    }
}

// run layouts: 'block': [128]
KERNEL layouts() {
    __shared__ alignas(1024) char a[8192], b[8192];
    float d[8] = {1};
    half own[8];
    for (int i = 0; i < 8; i++) own[i] = a_at(row_of(i), column_of(i));
    unsigned *words = (unsigned *)own;
    for (int mode = 0; mode < 4; mode++) {
        auto left = lay_out(a, true, mode, false), right = lay_out(b, false, mode, true);
        __syncthreads();
        MULTIPLY("%8, %9, 0, 1, 1, 0, 1", "l"(left), "l"(right));
        MULTIPLY("{%8,%9,%10,%11}, %12, 1, -1, -1, 1", "r"(words[0]), "r"(words[1]), "r"(words[2]), "r"(words[3]), "l"(right));
        WAIT();
        check(d, 2);
        left = lay_out(a, true, mode, true), right = lay_out(b, false, mode, false);
        __syncthreads();
        MULTIPLY("%8, %9, 0, 1, -1, 1, 0", "l"(left), "l"(right));
        WAIT();
        check(d, -1);
    }
}

// run too_soon: 'block': [128]
KERNEL too_soon() {
    __shared__ alignas(1024) char tile[8192];
    float d[8];
    auto both = lay_out(tile, true, 0, false);
    __syncthreads();
    MULTIPLY("%8, %8, 0, 1, 1, 0, 0", "l"(both));
    __syncthreads();
    tile[threadIdx.x] = 7; // too_soon: race: before the `wgmma` that thread
    WAIT();
}
