/* core/run/descriptors.c has already held each description to the driver's rules. */
#include "server/gpu/descriptors.h"

#include <string.h>

static CUtensorMapDataType tensor_type(enum dtype type) {
    static const CUtensorMapDataType types[DTYPE_COUNT] = {
        [DTYPE_BOOL] = CU_TENSOR_MAP_DATA_TYPE_UINT8,
        [DTYPE_INT8] = CU_TENSOR_MAP_DATA_TYPE_UINT8,
        [DTYPE_UINT8] = CU_TENSOR_MAP_DATA_TYPE_UINT8,
        [DTYPE_INT16] = CU_TENSOR_MAP_DATA_TYPE_UINT16,
        [DTYPE_UINT16] = CU_TENSOR_MAP_DATA_TYPE_UINT16,
        [DTYPE_INT32] = CU_TENSOR_MAP_DATA_TYPE_INT32,
        [DTYPE_UINT32] = CU_TENSOR_MAP_DATA_TYPE_UINT32,
        [DTYPE_INT64] = CU_TENSOR_MAP_DATA_TYPE_INT64,
        [DTYPE_UINT64] = CU_TENSOR_MAP_DATA_TYPE_UINT64,
        [DTYPE_FLOAT16] = CU_TENSOR_MAP_DATA_TYPE_FLOAT16,
        [DTYPE_BFLOAT16] = CU_TENSOR_MAP_DATA_TYPE_BFLOAT16,
        [DTYPE_FLOAT32] = CU_TENSOR_MAP_DATA_TYPE_FLOAT32,
        [DTYPE_FLOAT64] = CU_TENSOR_MAP_DATA_TYPE_FLOAT64};
    return types[type];
}

static CUtensorMapSwizzle swizzle_of(uint32_t bytes) {
    return bytes == 128  ? CU_TENSOR_MAP_SWIZZLE_128B
           : bytes == 64 ? CU_TENSOR_MAP_SWIZZLE_64B
           : bytes == 32 ? CU_TENSOR_MAP_SWIZZLE_32B
                         : CU_TENSOR_MAP_SWIZZLE_NONE;
}

/* The driver counts dimensions from the innermost, and takes no stride for that one. */
void tensormap_encode(const struct launch_buffer *buffer, CUdeviceptr address, void *param) {
    cuuint64_t extents[TENSORMAP_RANK] = {};
    cuuint64_t strides[TENSORMAP_RANK] = {};
    cuuint32_t box[TENSORMAP_RANK] = {};
    const cuuint32_t steps[TENSORMAP_RANK] = {1, 1, 1, 1, 1};
    for (uint32_t i = 0; i < buffer->rank && i < TENSORMAP_RANK; i++) {
        extents[i] = buffer->shape[buffer->rank - 1 - i];
        strides[i] = extents[i] * (i ? strides[i - 1] : dtype_bytes(buffer->type));
        box[i] = buffer->tensormap.box[buffer->rank - 1 - i];
    }
    CUtensorMap map = {};
    void *pointer;
    memcpy(&pointer, &address, sizeof pointer);
    DRIVER(TensorMapEncodeTiled(
        &map, tensor_type(buffer->type), buffer->rank, pointer, extents, strides, box, steps,
        CU_TENSOR_MAP_INTERLEAVE_NONE, swizzle_of(buffer->tensormap.swizzle),
        CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
        buffer->tensormap.fills_nan ? CU_TENSOR_MAP_FLOAT_OOB_FILL_NAN_REQUEST_ZERO_FMA
                                    : CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE));
    memcpy(param, &map, TENSORMAP_BYTES);
}

static CUarray create_array(const struct launch_buffer *buffer) {
    static const CUarray_format formats[DTYPE_COUNT] = {
        [DTYPE_INT8] = CU_AD_FORMAT_SIGNED_INT8,   [DTYPE_UINT8] = CU_AD_FORMAT_UNSIGNED_INT8,
        [DTYPE_INT16] = CU_AD_FORMAT_SIGNED_INT16, [DTYPE_UINT16] = CU_AD_FORMAT_UNSIGNED_INT16,
        [DTYPE_INT32] = CU_AD_FORMAT_SIGNED_INT32, [DTYPE_UINT32] = CU_AD_FORMAT_UNSIGNED_INT32,
        [DTYPE_FLOAT16] = CU_AD_FORMAT_HALF,       [DTYPE_FLOAT32] = CU_AD_FORMAT_FLOAT};
    const struct image *image = &buffer->image;
    CUDA_ARRAY3D_DESCRIPTOR descriptor = {
        .Width = image->width,
        .Height = image->height,
        .Depth = image->depth,
        .Format = formats[buffer->type],
        .NumChannels = image->channels,
        .Flags = (image->layered ? CUDA_ARRAY3D_LAYERED : 0U) |
                 (image->cubemap ? CUDA_ARRAY3D_CUBEMAP : 0U) |
                 (buffer->passing == PASS_SURFACE ? CUDA_ARRAY3D_SURFACE_LDST : 0U)};
    CUarray array = nullptr;
    DRIVER(Array3DCreate(&array, &descriptor));
    return array;
}

static void describe_sampling(const struct launch_buffer *buffer, CUDA_TEXTURE_DESC *sampling) {
    static const CUaddress_mode modes[] = {[IMAGE_CLAMP] = CU_TR_ADDRESS_MODE_CLAMP,
                                           [IMAGE_WRAP] = CU_TR_ADDRESS_MODE_WRAP,
                                           [IMAGE_MIRROR] = CU_TR_ADDRESS_MODE_MIRROR,
                                           [IMAGE_BORDER] = CU_TR_ADDRESS_MODE_BORDER};
    const struct image *image = &buffer->image;
    memset(sampling, 0, sizeof *sampling);
    for (size_t axis = 0; axis < COUNT_OF(sampling->addressMode); axis++)
        sampling->addressMode[axis] = modes[image->address];
    sampling->filterMode = image->linear ? CU_TR_FILTER_MODE_LINEAR : CU_TR_FILTER_MODE_POINT;
    sampling->flags = (image->normalized ? CU_TRSF_NORMALIZED_COORDINATES : 0U) |
                      (dtype_is_float(buffer->type) ? 0U : CU_TRSF_READ_AS_INTEGER);
}

struct device_image image_create(const struct launch_buffer *buffer) {
    struct device_image image = {.array = create_array(buffer)};
    CUDA_RESOURCE_DESC resource = {}; /* with designators, most of its union would not be zero */
    resource.resType = CU_RESOURCE_TYPE_ARRAY;
    resource.res.array.hArray = image.array;
    if (buffer->passing == PASS_SURFACE) {
        DRIVER(SurfObjectCreate(&image.object, &resource));
    } else {
        CUDA_TEXTURE_DESC sampling;
        describe_sampling(buffer, &sampling);
        DRIVER(TexObjectCreate(&image.object, &resource, &sampling, nullptr));
    }
    return image;
}

static CUDA_MEMCPY3D whole_copy(const struct launch_buffer *buffer) {
    const struct image *image = &buffer->image;
    return (CUDA_MEMCPY3D){.WidthInBytes =
                               (size_t)image->width * image->channels * dtype_bytes(buffer->type),
                           .Height = image->height ? image->height : 1,
                           .Depth = image->depth ? image->depth : 1};
}

void image_upload(const struct launch_buffer *buffer, struct device_image image,
                  const void *contents) {
    CUDA_MEMCPY3D copy = whole_copy(buffer);
    copy.srcMemoryType = CU_MEMORYTYPE_HOST;
    copy.srcHost = contents;
    copy.srcPitch = copy.WidthInBytes;
    copy.srcHeight = copy.Height;
    copy.dstMemoryType = CU_MEMORYTYPE_ARRAY;
    copy.dstArray = image.array;
    DRIVER(Memcpy3D(&copy));
}

void image_download(const struct launch_buffer *buffer, struct device_image image, void *contents) {
    CUDA_MEMCPY3D copy = whole_copy(buffer);
    copy.srcMemoryType = CU_MEMORYTYPE_ARRAY;
    copy.srcArray = image.array;
    copy.dstMemoryType = CU_MEMORYTYPE_HOST;
    copy.dstHost = contents;
    copy.dstPitch = copy.WidthInBytes;
    copy.dstHeight = copy.Height;
    DRIVER(Memcpy3D(&copy));
}

void image_destroy(const struct launch_buffer *buffer, struct device_image image) {
    if (buffer->passing == PASS_SURFACE)
        DRIVER(SurfObjectDestroy(image.object));
    else
        DRIVER(TexObjectDestroy(image.object));
    DRIVER(ArrayDestroy(image.array));
}
