extern "C" __global__ void scale(float factor, float *values) {
    values[blockIdx.x * blockDim.x + threadIdx.x] *= factor;
}
