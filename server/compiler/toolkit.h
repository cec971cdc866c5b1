/* The CUDA toolkit in this process. NVRTC is loaded on demand because merely linking it would cost
 * every process of the daemon 25 MB. */
#pragma once

#include <nvrtc.h>

#include "server/compiler/compiler.h"

#define NVRTC_FUNCTIONS(X) \
    X(AddNameExpression)   \
    X(CompileProgram)      \
    X(CreateProgram)       \
    X(DestroyProgram)      \
    X(GetCUBIN)            \
    X(GetCUBINSize)        \
    X(GetErrorString)      \
    X(GetLoweredName)      \
    X(GetPCHCreateStatus)  \
    X(GetPTX)              \
    X(GetPTXSize)          \
    X(GetProgramLog)       \
    X(GetProgramLogSize)   \
    X(SetPCHHeapSize)      \
    X(Version)

#define NVRTC_MEMBER(name) typeof(nvrtc##name) *(name);
struct nvrtc {
    NVRTC_FUNCTIONS(NVRTC_MEMBER)
};

/* Both are set by toolkit_load(). The second is the C++ ABI's __cxa_demangle(). */
extern struct nvrtc nvrtc;
extern char *(*toolkit_demangle)(const char *symbol, char *buffer, size_t *size, int *status);

/* The toolkit's headers, by a path that is the same on every machine: a cubin holds the paths of
 * its files when it has line information or an assert. */
#define TOOLKIT_INCLUDE "/proc/self/cwd/"

#define TOOLKIT_JIT_LINK "lib/libnvJitLink.so.13"

/* On failure, returns nullptr and says why in *error. */
struct compiler_toolchain *toolkit_load(struct arena *arena, const char **error);
