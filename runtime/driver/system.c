/* Strings and shared libraries. */
#define _GNU_SOURCE 1
#include "driver/system.h"

#include <dlfcn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *ckrt_environment(const char *name) {
    const char *value = secure_getenv(name);
    return value != NULL && value[0] != '\0' ? value : NULL;
}

bool ckrt_path(char path[CKRT_PATH_BYTES], const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(path, CKRT_PATH_BYTES, format, arguments);
    va_end(arguments);
    return length >= 0 && length < CKRT_PATH_BYTES;
}

const char *ckrt_base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash != NULL ? slash + 1 : path;
}

void ckrt_append(char *text, size_t size, const char *format, ...) {
    size_t used = strlen(text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + used, size - used, format, arguments);
    va_end(arguments);
}

ckrt_function ckrt_find_function(void *library, const char *name) {
    /* POSIX allows this conversion, but ISO C has no cast for it. */
    union {
        void *object;
        ckrt_function function;
    } address = {.object = dlsym(library, name)};
    return address.function;
}

const char *ckrt_bind(void *library, const ckrt_import *imports, size_t count, void *calls) {
    for (size_t i = 0; i < count; ++i) {
        ckrt_function function = ckrt_find_function(library, imports[i].name);
        if (function == NULL) {
            return imports[i].name;
        }
        memcpy((char *)calls + imports[i].offset, (const void *)&function, sizeof function);
    }
    return NULL;
}

const char *ckrt_library_file(void *library, const char *function) {
    Dl_info info;
    void *address = dlsym(library, function);
    return address != NULL && dladdr(address, &info) != 0 && info.dli_fname != NULL ? info.dli_fname
                                                                                    : "";
}
