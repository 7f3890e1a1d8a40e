#include "device/pointers.h"

#include "base/memory.h"
#include "device/format.h"

#include <stdlib.h>

ckrt_status pointers_upload(Device *device, const Tensor *tensor, int64_t batches,
                            void *const *copies, int count, void **arrays) {
    const size_t bytes = (size_t)(count * batches) * sizeof(uintptr_t);
    uintptr_t *pointers = memory_resize(NULL, bytes);
    for (int64_t i = 0; i < count * batches; ++i) {
        const int64_t start = tensor_plane_start(tensor, tensor_plane(tensor, i % batches));
        pointers[i] = (uintptr_t)copies[i / batches] + (uintptr_t)format_bytes(tensor->type, start);
    }
    ckrt_status status = device_allocate(device, bytes, arrays);
    if (status == CKRT_OK) {
        status = DEVICE_CALL(device, upload, *arrays, pointers, bytes);
    }
    free(pointers);
    return status;
}
