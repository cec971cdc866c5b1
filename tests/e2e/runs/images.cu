// Textures and surfaces, with results worked out from the programming guide's formulas.
#define KERNEL extern "C" __global__ void
typedef cudaTextureObject_t texture_t;
typedef cudaSurfaceObject_t surface_t;

// run filter: 'args': [{'dtype': 'float16', 'shape': [2, 2], 'data': [0, 4, 16, 64], 'texture': {'filter': 'linear'}}, {'dtype': 'float32', 'expect': [0, 1, 21, 64, 0.015625]}]
KERNEL filter(texture_t image, float *out) {
    const float places[][2] = {{-3, 0.5f}, {0.75f, 0.5f}, {1, 1}, {9, 9}, {0.504f, 0}};
    for (int i = 0; i < 5; i++) out[i] = tex2D<float>(image, places[i][0], places[i][1]);
}

// run edges: 'block': [6], 'args': [{'dtype': 'int8', 'data': [-1, 2, 3], 'texture': {'normalized': true, 'address': 'wrap'}}, {'dtype': 'int8', 'data': [-1, 2, 3], 'texture': {'normalized': true, 'address': 'mirror'}}, {'dtype': 'int8', 'data': [-1, 2, 3], 'texture': {'normalized': true, 'address': 'border'}}, {'dtype': 'int32', 'expect': [2, 3, -1, 2, 3, -1, 2, -1, -1, 2, 3, 3, 0, 0, -1, 2, 3, 0]}]
KERNEL edges(texture_t wrap, texture_t mirror, texture_t border, int *out) {
    float x = (threadIdx.x - 1.5f) / 3;
    out[threadIdx.x] = tex1D<int>(wrap, x), out[6 + threadIdx.x] = tex1D<int>(mirror, x), out[12 + threadIdx.x] = tex1D<int>(border, x);
}

// run layers: 'args': [{'dtype': 'float32', 'shape': [3, 4, 5, 2], 'fill': 'iota', 'texture': {'layered': true, 'channels': 2}}, {'dtype': 'float32', 'shape': [3, 4, 5], 'fill': 'iota', 'texture': {}}, {'dtype': 'float32', 'expect': [96, 97, 48]}]
KERNEL layers(texture_t layered, texture_t solid, float *out) {
    *(float2 *)out = tex2DLayered<float2>(layered, 3, 1, 2);
    out[2] = tex3D<float>(solid, 3, 1, 2);
}

// run surface: 'block': [3], 'args': [{'dtype': 'int32', 'shape': [2, 2], 'data': [1, 2, 0, 0], 'expect': [1, 2, 21, 20], 'surface': {}}]
KERNEL surface(surface_t image) {
    int x = threadIdx.x * 4;
    int next = surf2Dread<int>(image, x + 4, 0, cudaBoundaryModeClamp), past = surf2Dread<int>(image, 2 * x, 0, cudaBoundaryModeZero);
    surf2Dwrite(10 * next + past, image, x, 1, cudaBoundaryModeZero);
}

// run past_surface: 'args': [{'dtype': 'int32', 'shape': [2, 2], 'surface': {}}]
KERNEL past_surface(surface_t image) {
    surf2Dwrite(1, image, 4, 2); // past_surface: out-of-bounds: (4, 2, 0), which is outside the surface of argument 0
}

// run no_texture: 'args': [{'dtype': 'float32', 'shape': [1]}]
KERNEL no_texture(float *x) {
    *x = tex1D<float>((texture_t)x, 0); // no_texture: fault: a handle that is no texture
}
