/* Code objects. The bundle's layout is from clang's "Clang Offload Bundler" page. */
#define _GNU_SOURCE 1
#include "driver/object.h"

#include "driver/bytes.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>

#define BUNDLE_MAGIC "__CLANG_OFFLOAD_BUNDLE__"
#define TOOLKIT_NOTE "Cuda compilation tools, release "

static bool span_starts_with(ckrt_bytes span, const char *magic) {
    return span.size >= strlen(magic) && memcmp(span.data, magic, strlen(magic)) == 0;
}

/* After the magic comes a count of entries, and for each an offset, a size and a name. The host's
 * entry is empty. */
static ckrt_bytes unbundle(ckrt_bytes bundle) {
    struct {
        uint64_t offset, size, name_size;
    } entry;
    uint64_t count = 0;
    uint64_t at = strlen(BUNDLE_MAGIC);
    ckrt_bytes_read(bundle, at, &count, sizeof count);
    at += sizeof count;
    for (; count > 0 && ckrt_bytes_read(bundle, at, &entry, sizeof entry); --count) {
        at += sizeof entry;
        if (!ckrt_bytes_hold(bundle, at, entry.name_size) ||
            !ckrt_bytes_hold(bundle, entry.offset, entry.size)) {
            break;
        }
        ckrt_bytes name = {bundle.data + at, entry.name_size};
        if (span_starts_with(name, "hip") && entry.size > 0) {
            return (ckrt_bytes){bundle.data + entry.offset, entry.size};
        }
        at += entry.name_size;
    }
    return (ckrt_bytes){0};
}

static bool is_whole_elf(ckrt_bytes file) {
    Elf64_Ehdr header;
    if (!span_starts_with(file, ELFMAG) || !ckrt_bytes_read(file, 0, &header, sizeof header) ||
        header.e_ident[EI_CLASS] != ELFCLASS64 ||
        !ckrt_bytes_hold(file, header.e_phoff, (uint64_t)header.e_phnum * header.e_phentsize)) {
        return false;
    }
    return ckrt_bytes_hold(file, header.e_shoff, (uint64_t)header.e_shnum * header.e_shentsize);
}

ckrt_status ckrt_object_take(ckrt_object *object, const void *bytes, size_t size) {
    ckrt_bytes file = {bytes, size};
    if (span_starts_with(file, BUNDLE_MAGIC)) {
        file = unbundle(file);
    }
    if (!is_whole_elf(file)) {
        return ckrt_fail(CKRT_COMPILE_FAILED, "the code object (%zu bytes) is not a whole ELF file",
                         size);
    }
    object->bytes = malloc(file.size);
    if (object->bytes == NULL) {
        return ckrt_fail(CKRT_NO_MEMORY, "out of memory");
    }
    memcpy(object->bytes, file.data, file.size);
    object->size = file.size;
    return CKRT_OK;
}

/* The driver must be of the toolkit's major release or later (NVIDIA's "CUDA Compatibility").
 * Cubins of CUDA 13 have ABI version 8, as do CUDA 12.8's for Blackwell, and a note names their
 * toolkit. */
static int cubin_needs(const ckrt_object *object, unsigned abi_version) {
    if (abi_version < 8) {
        return 0;
    }
    const char *note = memmem(object->bytes, object->size, TOOLKIT_NOTE, strlen(TOOLKIT_NOTE));
    const ckrt_bytes file = {object->bytes, object->size};
    char digits[3] = "13"; /* unless the note has others */
    if (note != NULL) {
        ckrt_bytes_read(file, (uint64_t)(note - (const char *)object->bytes) + strlen(TOOLKIT_NOTE),
                        digits, 2);
    }
    return CKRT_RELEASE((int)strtol(digits, NULL, 10), 0);
}

/* ABI version 3 is code object version 5, which ROCR-Runtime loads from its tag rocm-5.2.0. Version
 * 6 needs ROCm 6.3 (llvm/llvm-project, pull request 130963). */
int ckrt_object_needs(const ckrt_object *object) {
    enum { MACHINE_CUDA = 190, MACHINE_AMDGPU = 224 };
    Elf64_Ehdr header = {0};
    ckrt_bytes_read((ckrt_bytes){object->bytes, object->size}, 0, &header, sizeof header);
    const unsigned abi_version = header.e_ident[EI_ABIVERSION];
    if (header.e_machine == MACHINE_CUDA) {
        return cubin_needs(object, abi_version);
    }
    if (header.e_machine != MACHINE_AMDGPU || abi_version < 3) {
        return 0;
    }
    return abi_version == 3 ? CKRT_RELEASE(5, 2) : CKRT_RELEASE(6, 3);
}

/* Unlike a cubin, PTX needs a driver that is as new as its toolkit's minor release. */
int ckrt_ptx_needs(const char *ptx) {
    const char *note = strstr(ptx, TOOLKIT_NOTE);
    char *end = NULL;
    const long major = note != NULL ? strtol(note + strlen(TOOLKIT_NOTE), &end, 10) : 0;
    return major != 0 && *end == '.' ? (int)CKRT_RELEASE(major, strtol(end + 1, NULL, 10)) : 0;
}

const char *ckrt_object_log(const ckrt_object *object) {
    return object->log != NULL ? object->log : "";
}

void ckrt_object_free(ckrt_object *object) {
    free(object->bytes);
    free(object->ptx);
    free(object->log);
    *object = (ckrt_object){0};
}
