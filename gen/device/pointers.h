/* The device arrays of pointers that a call with batch_pointers takes. */
#ifndef DEVICE_POINTERS_H
#define DEVICE_POINTERS_H

#include "device/device.h"
#include "device/tensor.h"

/* Makes an array for each of `count` copies of a tensor, one after another. Each has a pointer for
 * each of `batches`. Whatever the status, device_release() must follow. */
ckrt_status pointers_upload(Device *device, const Tensor *tensor, int64_t batches,
                            void *const *copies, int count, void **arrays);

#endif
