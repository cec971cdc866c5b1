/* Device memory, arrays, textures, surfaces and tensor maps. A device address is no host address,
 * so code that mixes the two up fails. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "tests/gpu/stand_in/stand_in.h"

enum { MOST_ALLOCATIONS = 64, MOST_OBJECTS = 16, ADDRESS_SHIFT = 40, ALIGN = 256, JUNK = 0xcd };
enum { CUBE_FACES = 6, UNCLEARED_WORDS = 64 };

/* Each is aligned as cuMemAlloc promises, and no better. */
static struct allocation {
    unsigned char *bytes;
    size_t size;
    bool is_host;
} allocations[MOST_ALLOCATIONS];

static CUarray objects[MOST_OBJECTS];

/* The first words of what has been freed. */
static int uncleared[UNCLEARED_WORDS];
static size_t uncleared_count;

static struct allocation *allocation_of(CUdeviceptr address) {
    size_t index = (address >> ADDRESS_SHIFT) - 1;
    return index < MOST_ALLOCATIONS && allocations[index].bytes ? &allocations[index] : nullptr;
}

static CUdeviceptr address_of(const struct allocation *allocation) {
    return ((CUdeviceptr)(allocation - allocations + 1) << ADDRESS_SHIFT) + ALIGN;
}

CUdeviceptr memory_new(size_t bytes) {
    struct allocation *unused = nullptr;
    size_t total = bytes;
    for (struct allocation *each = allocations; each < allocations + MOST_ALLOCATIONS; each++) {
        unused = each->bytes ? unused : each;
        total += each->size;
    }
    if (!unused || total > MEMORY_BYTES)
        return 0;
    *unused = (struct allocation){
        .size = bytes,
        .bytes = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)};
    memset(unused->bytes, JUNK, bytes < L2_BYTES ? bytes : L2_BYTES);
    return address_of(unused);
}

static void remember(const unsigned char *bytes, size_t size) {
    int middle = 0;
    if (size >= 2 * sizeof middle)
        memcpy(&middle, bytes + size / 2 / sizeof middle * sizeof middle, sizeof middle);
    if (middle)
        uncleared[uncleared_count++ % UNCLEARED_WORDS] = middle;
}

void memory_delete(CUdeviceptr address) {
    struct allocation *allocation = allocation_of(address);
    remember(allocation->bytes, allocation->size);
    munmap(allocation->bytes, allocation->size);
    *allocation = (struct allocation){};
}

void *memory_at(CUdeviceptr address, size_t bytes) {
    const struct allocation *allocation = allocation_of(address);
    size_t offset = allocation ? address - address_of(allocation) : 0;
    return allocation && offset <= allocation->size && bytes <= allocation->size - offset
               ? allocation->bytes + offset
               : nullptr;
}

unsigned memory_count(int word) {
    unsigned count = 0;
    for (struct allocation *each = allocations; each < allocations + MOST_ALLOCATIONS; each++)
        for (size_t i = 0; i < each->size / sizeof word && i < L2_BYTES; i++)
            count += ((const int *)each->bytes)[i] == word;
    for (size_t i = 0; i < UNCLEARED_WORDS; i++)
        count += uncleared[i] == word;
    return count;
}

CUresult cuMemAlloc(CUdeviceptr *dptr, size_t bytesize) {
    ENTER();
    REQUIRE(bytesize > 0);
    *dptr = memory_new(bytesize);
    return *dptr ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult cuMemFree(CUdeviceptr dptr) {
    ENTER();
    REQUIRE(allocation_of(dptr) && address_of(allocation_of(dptr)) == dptr);
    REQUIRE(stream_is_idle());
    memory_delete(dptr);
    return CUDA_SUCCESS;
}

CUresult cuMemHostAlloc(void **pp, size_t bytesize, unsigned Flags) {
    ENTER();
    struct allocation *allocation = allocation_of(memory_new(bytesize));
    allocation->is_host = Flags & CU_MEMHOSTALLOC_DEVICEMAP;
    *pp = allocation->bytes;
    return CUDA_SUCCESS;
}

CUresult cuMemHostGetDevicePointer(CUdeviceptr *pdptr, void *p, unsigned Flags) {
    ENTER();
    REQUIRE(Flags == 0);
    for (struct allocation *each = allocations; each < allocations + MOST_ALLOCATIONS; each++) {
        *pdptr = address_of(each);
        if (each->is_host && each->bytes == p)
            return CUDA_SUCCESS;
    }
    return violate("the memory came from cuMemHostAlloc with CU_MEMHOSTALLOC_DEVICEMAP");
}

CUresult cuMemcpyHtoD(CUdeviceptr dstDevice, const void *srcHost, size_t ByteCount) {
    ENTER();
    REQUIRE(memory_at(dstDevice, ByteCount));
    if (stream_drain() == CUDA_SUCCESS)
        memcpy(memory_at(dstDevice, ByteCount), srcHost, ByteCount);
    return sticky_error;
}

CUresult cuMemcpyDtoH(void *dstHost, CUdeviceptr srcDevice, size_t ByteCount) {
    ENTER();
    REQUIRE(memory_at(srcDevice, ByteCount));
    if (stream_drain() == CUDA_SUCCESS)
        memcpy(dstHost, memory_at(srcDevice, ByteCount), ByteCount);
    return sticky_error;
}

static void run_copy(const struct work *work) {
    memcpy(memory_at(work->to, work->bytes), memory_at(work->from, work->bytes), work->bytes);
    cache_is_warm = true;
}

CUresult cuMemcpyDtoD(CUdeviceptr dstDevice, CUdeviceptr srcDevice, size_t ByteCount) {
    ENTER();
    REQUIRE(memory_at(dstDevice, ByteCount) && memory_at(srcDevice, ByteCount));
    REQUIRE(dstDevice + ByteCount <= srcDevice || srcDevice + ByteCount <= dstDevice);
    return stream_queue(&(struct work){run_copy, dstDevice, srcDevice, .bytes = ByteCount});
}

static void run_set(const struct work *work) {
    const struct allocation *allocation = allocation_of(work->to);
    /* Touching each page of a large one would be most of what a runner's start costs here. */
    if (work->bytes == allocation->size && !work->value)
        madvise(allocation->bytes, allocation->size, MADV_DONTNEED);
    else
        memset(memory_at(work->to, work->bytes), work->value, work->bytes);
    cache_is_warm &= work->bytes < L2_BYTES;
}

CUresult cuMemsetD8(CUdeviceptr dstDevice, unsigned char uc, size_t N) {
    ENTER();
    REQUIRE(memory_at(dstDevice, N));
    return stream_queue(&(struct work){run_set, dstDevice, .bytes = N, .value = uc});
}

static size_t format_bytes(CUarray_format format) {
    switch (format) {
    case CU_AD_FORMAT_UNSIGNED_INT8:
    case CU_AD_FORMAT_SIGNED_INT8: return 1;
    case CU_AD_FORMAT_UNSIGNED_INT16:
    case CU_AD_FORMAT_SIGNED_INT16:
    case CU_AD_FORMAT_HALF: return 2;
    case CU_AD_FORMAT_UNSIGNED_INT32:
    case CU_AD_FORMAT_SIGNED_INT32:
    case CU_AD_FORMAT_FLOAT: return 4;
    default: return 0;
    }
}

CUresult cuArray3DCreate(CUarray *pHandle, const CUDA_ARRAY3D_DESCRIPTOR *pAllocateArray) {
    ENTER();
    CUDA_ARRAY3D_DESCRIPTOR array = *pAllocateArray;
    bool layered = array.Flags & CUDA_ARRAY3D_LAYERED;
    REQUIRE(array.Width > 0 && format_bytes(array.Format) > 0);
    REQUIRE(array.NumChannels == 1 || array.NumChannels == 2 || array.NumChannels == 4);
    REQUIRE(layered ? array.Depth > 0 : array.Height > 0 || array.Depth == 0);
    if (array.Flags & CUDA_ARRAY3D_CUBEMAP)
        REQUIRE(array.Width == array.Height &&
                (layered ? array.Depth % CUBE_FACES == 0 : array.Depth == CUBE_FACES));
    struct CUarray_st made = {array, array.Width * array.NumChannels * format_bytes(array.Format),
                              array.Height ? array.Height : 1,
                              .layers = array.Depth ? array.Depth : 1};
    *pHandle = malloc(sizeof made + made.row_bytes * made.rows * made.layers);
    made.texels = (unsigned char *)(*pHandle + 1);
    **pHandle = made;
    return CUDA_SUCCESS;
}

CUresult cuArrayDestroy(CUarray hArray) {
    ENTER();
    REQUIRE(hArray->objects == 0 && stream_is_idle());
    remember(hArray->texels, hArray->row_bytes * hArray->rows * hArray->layers);
    free(hArray);
    return CUDA_SUCCESS;
}

/* Only between an array and the host. */
CUresult cuMemcpy3D(const CUDA_MEMCPY3D *pCopy) {
    ENTER();
    const CUDA_MEMCPY3D *copy = pCopy;
    bool up = copy->dstMemoryType == CU_MEMORYTYPE_ARRAY;
    CUarray array = up ? copy->dstArray : copy->srcArray;
    size_t pitch = up ? copy->srcPitch : copy->dstPitch;
    size_t height = up ? copy->srcHeight : copy->dstHeight;
    REQUIRE(array && (up ? copy->srcMemoryType : copy->dstMemoryType) == CU_MEMORYTYPE_HOST);
    REQUIRE(up || copy->srcMemoryType == CU_MEMORYTYPE_ARRAY);
    REQUIRE(!copy->srcLOD && !copy->dstLOD && !copy->reserved0 && !copy->reserved1);
    REQUIRE(pitch >= copy->WidthInBytes && height >= copy->Height);
    REQUIRE(copy->WidthInBytes <= array->row_bytes && copy->Height <= array->rows &&
            copy->Depth <= array->layers);
    stream_drain();
    for (size_t z = 0; z < copy->Depth; z++) {
        for (size_t y = 0; y < copy->Height; y++) {
            unsigned char *row = array->texels + (z * array->rows + y) * array->row_bytes;
            size_t offset = (z * height + y) * pitch;
            memcpy(up ? row : (unsigned char *)copy->dstHost + offset,
                   up ? (const unsigned char *)copy->srcHost + offset : row, copy->WidthInBytes);
        }
    }
    return sticky_error;
}

CUarray image_array(unsigned long long object) {
    return object - 1 < MOST_OBJECTS ? objects[object - 1] : nullptr;
}

static CUresult create_object(unsigned long long *object, const CUDA_RESOURCE_DESC *resource) {
    ENTER();
    REQUIRE(resource->resType == CU_RESOURCE_TYPE_ARRAY && resource->flags == 0);
    for (*object = 1; image_array(*object);)
        ++*object;
    REQUIRE(*object <= MOST_OBJECTS);
    objects[*object - 1] = resource->res.array.hArray;
    resource->res.array.hArray->objects++;
    return CUDA_SUCCESS;
}

static CUresult destroy_object(unsigned long long object) {
    ENTER();
    REQUIRE(image_array(object) && stream_is_idle());
    objects[object - 1]->objects--;
    objects[object - 1] = nullptr;
    return CUDA_SUCCESS;
}

CUresult cuTexObjectCreate(CUtexObject *pTexObject, const CUDA_RESOURCE_DESC *pResDesc,
                           const CUDA_TEXTURE_DESC *pTexDesc,
                           const CUDA_RESOURCE_VIEW_DESC *pResViewDesc) {
    REQUIRE(!pResViewDesc);
    for (size_t axis = 0; axis < 3; axis++)
        REQUIRE(pTexDesc->flags & CU_TRSF_NORMALIZED_COORDINATES ||
                pTexDesc->addressMode[axis] == CU_TR_ADDRESS_MODE_CLAMP);
    REQUIRE(pTexDesc->filterMode == CU_TR_FILTER_MODE_POINT ||
            !(pTexDesc->flags & CU_TRSF_READ_AS_INTEGER));
    return create_object(pTexObject, pResDesc);
}

CUresult cuSurfObjectCreate(CUsurfObject *pSurfObject, const CUDA_RESOURCE_DESC *pResDesc) {
    REQUIRE(pResDesc->res.array.hArray->descriptor.Flags & CUDA_ARRAY3D_SURFACE_LDST);
    return create_object(pSurfObject, pResDesc);
}

CUresult cuTexObjectDestroy(CUtexObject texObject) {
    return destroy_object(texObject);
}

CUresult cuSurfObjectDestroy(CUsurfObject surfObject) {
    return destroy_object(surfObject);
}

CUresult cuTensorMapEncodeTiled(CUtensorMap *tensorMap, CUtensorMapDataType tensorDataType,
                                cuuint32_t tensorRank, void *globalAddress,
                                const cuuint64_t *globalDim, const cuuint64_t *globalStrides,
                                const cuuint32_t *boxDim, const cuuint32_t *elementStrides,
                                CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                                CUtensorMapL2promotion l2Promotion,
                                CUtensorMapFloatOOBfill oobFill) {
    static const unsigned sizes[] = {1, 2, 4, 4, 8, 8, 2, 4, 8, 2};
    ENTER();
    if (gpu->sm < 90)
        return CUDA_ERROR_NOT_SUPPORTED;
    REQUIRE((uintptr_t)tensorMap % 64 == 0 && (uintptr_t)globalAddress % 16 == 0);
    REQUIRE(tensorDataType <= CU_TENSOR_MAP_DATA_TYPE_BFLOAT16 && tensorRank - 1 < 5);
    REQUIRE(interleave == CU_TENSOR_MAP_INTERLEAVE_NONE &&
            l2Promotion <= CU_TENSOR_MAP_L2_PROMOTION_L2_256B);
    REQUIRE(oobFill == CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE ||
            tensorDataType >= CU_TENSOR_MAP_DATA_TYPE_FLOAT16);
    cuuint64_t span = sizes[tensorDataType];
    REQUIRE(boxDim[0] * span % 16 == 0 && (!swizzle || boxDim[0] * span <= 16U << swizzle));
    for (cuuint32_t i = 0; i < tensorRank; i++) {
        REQUIRE(globalDim[i] - 1 < 1ULL << 32 && boxDim[i] - 1 < 256 && elementStrides[i] - 1 < 8);
        if (i)
            REQUIRE(globalStrides[i - 1] % 16 == 0 && globalStrides[i - 1] >= span &&
                    globalStrides[i - 1] < 1ULL << 40);
        span = (i ? globalStrides[i - 1] : span) * globalDim[i];
    }
    REQUIRE(memory_at((CUdeviceptr)globalAddress, span));
    struct tiled_map map = {(CUdeviceptr)globalAddress,
                            tensorRank > 1 ? globalStrides[0] : 0,
                            {boxDim[0], tensorRank > 1 ? boxDim[1] : 1}};
    memcpy(tensorMap, &map, sizeof map);
    return CUDA_SUCCESS;
}
