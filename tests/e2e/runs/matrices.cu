// Each shape of mma against plain loops, with fragments laid out as the PTX ISA draws them.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

__device__ int a_at(int row, int k) { return (row * 7 + k * 3) % 11 - 5; }
__device__ int b_at(int k, int column) { return (k * 5 + column * 2) % 7 - 3; }

__device__ int wanted(int element, int depth) {
    int row = threadIdx.x / 4 + element / 2 * 8, column = threadIdx.x % 4 * 2 + element % 2, sum = 100;
    for (int k = 0; k < depth; k++) sum += a_at(row, k) * b_at(k, column);
    return sum;
}

template <class T> __device__ void fragments(unsigned a[4], unsigned b[2]) {
    constexpr int N = 4 / sizeof(T);
    int group = threadIdx.x / 4, first = threadIdx.x % 4 * N;
    T of_a[4][N], of_b[2][N];
    for (int i = 0; i < N; i++) {
        of_a[0][i] = T(a_at(group, first + i)), of_a[1][i] = T(a_at(group + 8, first + i));
        of_a[2][i] = T(a_at(group, first + i + 4 * N)), of_a[3][i] = T(a_at(group + 8, first + i + 4 * N));
        of_b[0][i] = T(b_at(first + i, group)), of_b[1][i] = T(b_at(first + i + 4 * N, group));
    }
    memcpy(a, of_a, sizeof of_a), memcpy(b, of_b, sizeof of_b);
}

#define CHECK(T, SUM, letter, opcode, depth, operands) { \
    SUM d[4] = {100, 100, 100, 100}; \
    fragments<T>(a, b); \
    asm("mma.sync.aligned." opcode " {%0,%1,%2,%3}, " operands ", {%0,%1,%2,%3};" \
        : letter(d[0]), letter(d[1]), letter(d[2]), letter(d[3]) \
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1])); \
    for (int i = 0; i < 4; i++) assert(d[i] == wanted(i, depth)); }
#define WHOLE "{%4,%5,%6,%7}, {%8,%9}"
#define HALF "{%4,%5}, {%8}"

// run multiply: 'block': [32], 'args': [{'dtype': 'int32', 'expect': [32]}]
extern "C" __global__ void multiply(int *done) {
    unsigned a[4], b[2];
    CHECK(half, float, "+f", "m16n8k16.row.col.f32.f16.f16.f32", 16, WHOLE)
    CHECK(half, float, "+f", "m16n8k8.row.col.f32.f16.f16.f32", 8, HALF)
    CHECK(nv_bfloat16, float, "+f", "m16n8k16.row.col.f32.bf16.bf16.f32", 16, WHOLE)
    CHECK(float, float, "+f", "m16n8k8.row.col.f32.tf32.tf32.f32", 8, WHOLE)
    CHECK(float, float, "+f", "m16n8k4.row.col.f32.tf32.tf32.f32", 4, HALF)
    CHECK(__nv_fp8_e4m3, float, "+f", "m16n8k32.row.col.f32.e4m3.e4m3.f32", 32, WHOLE)
    CHECK(signed char, int, "+r", "m16n8k32.row.col.s32.s8.s8.s32", 32, WHOLE)
    int small[2] = {100, 100};
    asm("mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%0,%1}, {%2}, {%3}, {%0,%1};"
        : "+r"(small[0]), "+r"(small[1]) : "r"(a[0]), "r"(b[0]));
    assert(small[0] == wanted(0, 16) && small[1] == wanted(1, 16));
    unsigned pairs[2] = {0x56405640, 0x56405640};
    fragments<half>(a, b);
    asm("mma.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 {%0,%1}, {%2,%3,%4,%5}, {%6,%7}, {%0,%1};"
        : "+r"(pairs[0]), "+r"(pairs[1]) : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
    for (int i = 0; i < 4; i++) assert(int(__ushort_as_half(pairs[i / 2] >> i % 2 * 16)) == wanted(i, 16));
    atomicAdd(done, 1);
}

// run move: 'block': [32], 'args': [{'dtype': 'int32', 'expect': [32]}]
extern "C" __global__ void move(int *done) {
    __shared__ alignas(16) unsigned short tile[8][8];
    unsigned lane = threadIdx.x, pair = lane * 2 | (lane * 2 + 1) << 16, loaded, moved;
    asm volatile("stmatrix.sync.aligned.m8n8.x1.trans.b16 [%0], {%1};" ::"l"(tile[lane % 8]), "r"(pair) : "memory");
    __syncwarp();
    assert(tile[lane % 8][lane / 8] == lane / 8 * 8 + lane % 8);
    asm volatile("ldmatrix.sync.aligned.m8n8.x1.b16 {%0}, [%1];" : "=r"(loaded) : "l"(tile[lane % 8]) : "memory");
    asm("movmatrix.sync.aligned.m8n8.trans.b16 %0, %1;" : "=r"(moved) : "r"(loaded));
    assert(moved == pair);
    atomicAdd(done, 1);
}
