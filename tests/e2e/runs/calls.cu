// Calls, every state space, structs by value, and the math library.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

struct Pair { char tag; double weight; int *out; };
struct Shape { __device__ virtual int sides() const = 0; };
struct Triangle : Shape { __device__ int sides() const override { return 3; } };
struct Square : Shape { __device__ int sides() const override { return 4; } };

__constant__ short primes[] = {2, 3, 5, -7};
__device__ int counter = 40;
__device__ int *counter_at = &counter;

__device__ __noinline__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
__device__ __noinline__ Pair doubled(Pair pair) { return {char(pair.tag + 1), pair.weight * 2, pair.out}; }
__device__ __noinline__ int sides_of(const Shape *shape) { return shape->sides(); }
__device__ __noinline__ void bump(int *where) { ++*where; }
__device__ __noinline__ int ask(int value) { return __shfl_xor_sync(~0u, value, 1); }

// run calls: 'block': [8, 4], 'args': [{'struct': 24, 'fields': [{'offset': 0, 'arg': {'dtype': 'int8', 'value': -3}}, {'offset': 8, 'arg': {'dtype': 'float64', 'value': 1.25}}, {'offset': 16, 'arg': {'dtype': 'int32', 'expect': [32]}}]}]
extern "C" __global__ void calls(const __grid_constant__ Pair pair) {
    __shared__ int tile[32];
    int lane = threadIdx.y * 8 + threadIdx.x, own[4] = {};
    int a = 0, b = 1;
    for (int i = 0; i < lane % 12; i++) b += a, a = b - a;
    assert(fibonacci(lane % 12) == a);
    assert(doubled(pair).tag == -2 && doubled(pair).weight == 2.5);
    Triangle triangle;
    Square square;
    assert(sides_of(lane & 1 ? (Shape *)&triangle : &square) == 4 - lane % 2);
    tile[lane] = 0;
    int *where = lane & 1 ? &tile[lane] : &own[lane % 4];
    bump(where);
    assert(tile[lane] + own[lane % 4] == 1 && __isShared(where) == lane % 2);
    assert(primes[lane % 4] == (lane % 4 == 3 ? -7 : 2 + lane % 4 + lane % 4 / 2) && *counter_at == 40);
    assert((lane & 2 ? ask(lane) : ask(-lane) * -1) == (lane ^ 1));
    atomicAdd(pair.out, 1);
}

// run library: 'args': [0.75, {'dtype': 'float64', 'rtol': 1e-6, 'expect': [2.117000016612675, -0.2876820724517809, 0.6816387600233341, 0.48713928962874675, 0.7111556336535151, 0.6351489523872873, 0.8660254037844386, 0.6435011087932844, 0.20328095143129538, -0.9243023786324636]}]
extern "C" __global__ void library(float x, double *out) {
    double y = x;
    double results[] = {expf(x), logf(x), sinf(x), powf(x, 2.5f), erff(x), tanh(y), sqrt(y), atan(y), lgamma(y), cos(y + 2)};
    for (int i = 0; i < 10; i++) out[i] = results[i];
}

// run halves: 'args': [{'dtype': 'float16', 'value': 1.5}, {'dtype': 'float32', 'expect': [3.75, 2.25, 1.5, 1, 448, 0.3330078125, 0.333984375]}]
extern "C" __global__ void halves(half x, float *out) {
    half2 pair = __hfma2(__half2half2(x), __half2half2(x), __halves2half2(x, 0));
    out[0] = __low2float(pair);
    out[1] = __high2float(pair);
    out[2] = __hmax(x, __hneg(x));
    out[3] = __hadd_sat(x, x);
    out[4] = float(__nv_fp8_e4m3(float(x) * 1000));
    out[5] = __float2half_rd(0.5f / float(x)) - half(0.000244140625f);
    out[6] = __float2bfloat16(0.5f / float(x));
}

// run heap: 'block': [40]
extern "C" __global__ void heap() {
    for (int round = 0; round < 100; round++) {
        volatile int *own = new int[2000 + threadIdx.x];
        own[1999 + threadIdx.x] = threadIdx.x;
        __syncthreads();
        assert(own[1999 + threadIdx.x] == threadIdx.x);
        delete[] own;
    }
}
