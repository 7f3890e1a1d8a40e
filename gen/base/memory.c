#include "base/memory.h"

#include "base/status.h"

#include <stdio.h>
#include <stdlib.h>

void memory_exhausted(void) {
    fputs("ckgen: error: out of memory\n", stderr);
    exit(STATUS_NO_TOOL);
}

void *memory_resize(void *memory, size_t size) {
    void *resized = realloc(memory, size ? size : 1);
    if (!resized) {
        memory_exhausted();
    }
    return resized;
}
