// Each shape and type of wmma against plain loops, and kernels that count on a fragment's layout.
#include <mma.h>
using namespace nvcuda::wmma;
#define KERNEL extern "C" __global__ void

__device__ int a_at(int row, int k) { return (row * 7 + k * 3) % 11 - 5; }
__device__ int b_at(int k, int column) { return (k * 5 + column * 2) % 13 - 6; }

template <bool ROWS> struct pick { typedef row_major type; };
template <> struct pick<false> { typedef col_major type; };

template <int M, int N, int K, class T, class Stored, class C, class D, bool A_ROWS, bool B_ROWS>
__device__ __noinline__ void check(void *memory) {
    constexpr int PITCH = 48;
    Stored *a = (Stored *)memory, *b = a + 32 * PITCH;
    C *c = (C *)(b + 32 * PITCH);
    D *d = (D *)(c + 32 * PITCH);
    int i = threadIdx.x;
#pragma unroll 1
    for (int j = 0; j < 32; j++) {
        a[i * PITCH + j] = A_ROWS ? a_at(i, j) : a_at(j, i);
        b[i * PITCH + j] = B_ROWS ? b_at(i, j) : b_at(j, i);
        c[i * PITCH + j] = i - 3 * j;
    }
    __syncwarp();
    fragment<matrix_a, M, N, K, T, typename pick<A_ROWS>::type> left;
    fragment<matrix_b, M, N, K, T, typename pick<B_ROWS>::type> right;
    fragment<accumulator, M, N, K, C> addend;
    fragment<accumulator, M, N, K, D> sum;
    load_matrix_sync(left, a, PITCH), load_matrix_sync(right, b, PITCH);
    load_matrix_sync(addend, c, PITCH, mem_row_major);
    mma_sync(sum, left, right, addend);
    for (int j = 0; j < sum.num_elements; j++) sum.x[j] *= D(2);
    store_matrix_sync(d, sum, PITCH, mem_col_major);
    __syncwarp();
#pragma unroll 1
    for (int j = 0; i < M && j < N; j++) {
        int wanted = i - 3 * j;
        for (int k = 0; k < K; k++) wanted += a_at(i, k) * b_at(k, j);
        assert(int(d[j * PITCH + i]) == 2 * wanted);
    }
    __syncwarp();
}

// run multiply: 'block': [32], 'args': [{'dtype': 'int32', 'shape': [8192]}]
KERNEL multiply(int *global) {
    __shared__ alignas(32) int shared[8192];
    check<16, 16, 16, half, half, float, float, true, false>(global);
    check<32, 8, 16, half, half, half, half, false, true>(shared);
    check<8, 32, 16, half, half, half, float, true, true>(shared);
    check<16, 16, 16, nv_bfloat16, nv_bfloat16, float, float, false, false>(shared);
    check<8, 32, 16, signed char, signed char, int, int, false, true>(global);
    check<16, 16, 8, precision::tf32, float, float, float, true, true>(shared);
}

// run peek: 'block': [32], 'args': [{'dtype': 'float32', 'shape': [256], 'fill': 'iota'}]
KERNEL peek(float *x) {
    fragment<accumulator, 16, 16, 16, float> own;
    load_matrix_sync(own, x, 16, mem_row_major); // peek: sim-unsupported: depends on which thread holds which element
    x[threadIdx.x] = own.x[1] - own.x[0];
}

// run recast: 'block': [32], 'args': [{'dtype': 'float32', 'shape': [256], 'fill': 'iota'}]
KERNEL recast(float *x) {
    fragment<accumulator, 16, 16, 16, float> wide;
    fragment<accumulator, 16, 16, 16, half> narrow;
    load_matrix_sync(wide, x, 16, mem_row_major); // recast: sim-unsupported: depends on which thread
    for (int i = 0; i < 8; i++) narrow.x[i] = wide.x[i];
    store_matrix_sync((half *)x, narrow, 16, mem_row_major);
}

// run past_matrix: 'block': [32], 'args': [{'dtype': 'float32', 'shape': [256]}, 20]
KERNEL past_matrix(float *x, int pitch) {
    fragment<accumulator, 16, 16, 16, float> own;
    fill_fragment(own, 1);
    store_matrix_sync(x, own, pitch, mem_row_major); // past_matrix: out-of-bounds: writes 64 bytes at offset 1040
}
