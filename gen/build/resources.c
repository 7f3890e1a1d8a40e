/* The note and its keys are from LLVM's AMDGPUUsage, "Code Object V3 and Above Metadata". */
#include "build/resources.h"

#include <elf.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

typedef struct Bytes {
    const unsigned char *data;
    size_t size;
} Bytes;

static bool slice(Bytes whole, uint64_t offset, uint64_t size, Bytes *part) {
    if (offset > whole.size || size > whole.size - offset) {
        return false;
    }
    *part = (Bytes){whole.data + offset, size};
    return true;
}

static bool read_at(Bytes whole, uint64_t offset, void *into, size_t size) {
    Bytes part;
    return slice(whole, offset, size, &part) && memcpy(into, part.data, size) != NULL;
}

static bool find_notes(Bytes file, Bytes *notes) {
    Elf64_Ehdr header;
    Elf64_Shdr section;
    if (!read_at(file, 0, &header, sizeof header)) {
        return false;
    }
    for (uint64_t i = 0; i < header.e_shnum; ++i) {
        if (read_at(file, header.e_shoff + i * sizeof section, &section, sizeof section) &&
            section.sh_type == SHT_NOTE && (section.sh_flags & SHF_ALLOC) != 0) {
            return slice(file, section.sh_offset, section.sh_size, notes);
        }
    }
    return false;
}

/* A MessagePack unsigned integer: one byte under 0x80, or 0xcc + log2(size) and big-endian bytes.
 */
static bool read_unsigned(Bytes bytes, int *value) {
    if (bytes.size > 0 && bytes.data[0] < 0x80) {
        *value = bytes.data[0];
        return true;
    }
    if (bytes.size == 0 || bytes.data[0] < 0xcc || bytes.data[0] > 0xce) {
        return false;
    }
    size_t size = (size_t)1 << (bytes.data[0] - 0xcc);
    uint32_t number = 0;
    for (size_t i = 1; i <= size && i < bytes.size; ++i) {
        number = number << 8 | bytes.data[i];
    }
    *value = number < INT_MAX ? (int)number : INT_MAX;
    return size < bytes.size;
}

/* The largest value, since an object may also hold NAME_sum. A key is 0xa0 + its length, and then
 * its letters. */
static bool read_key(Bytes notes, const char *key, int *value) {
    const size_t length = strlen(key);
    bool found = false;
    for (size_t end = 1 + length; end <= notes.size; ++end) {
        const unsigned char *letters = notes.data + end - length;
        int figure = 0;
        if (letters[-1] == 0xa0 + length && memcmp(letters, key, length) == 0 &&
            read_unsigned((Bytes){notes.data + end, notes.size - end}, &figure)) {
            *value = figure > *value ? figure : *value;
            found = true;
        }
    }
    return found;
}

static bool read_metadata(const ckrt_object *object, Resources *resources) {
    Bytes notes;
    return find_notes((Bytes){object->bytes, object->size}, &notes) &&
           read_key(notes, ".vgpr_count", &resources->registers) &&
           read_key(notes, ".sgpr_count", &resources->scalar_registers) &&
           read_key(notes, ".vgpr_spill_count", &resources->spilled_registers) &&
           read_key(notes, ".sgpr_spill_count", &resources->spilled_scalar_registers) &&
           read_key(notes, ".private_segment_fixed_size", &resources->scratch_bytes);
}

/* The largest number that stands before these words; there is one for each function. */
static bool read_figure(const char *log, const char *words, int *value) {
    bool found = false;
    for (const char *end = log; (end = strstr(end, words)) != NULL; ++end) {
        const char *start = end;
        while (start > log && start[-1] >= '0' && start[-1] <= '9') {
            --start;
        }
        int figure = start < end ? (int)strtol(start, NULL, 10) : 0;
        *value = figure > *value ? figure : *value;
        found = found || start < end;
    }
    return found;
}

static bool read_ptxas_log(const char *log, Resources *resources) {
    int spilled_bytes = 0;
    bool found = read_figure(log, " registers", &resources->registers) &&
                 read_figure(log, " bytes stack frame", &resources->scratch_bytes) &&
                 read_figure(log, " bytes spill stores", &spilled_bytes);
    resources->spilled_registers = (spilled_bytes + 3) / 4;
    return found;
}

bool build_read_resources(ckrt_api api, const ckrt_object *object, Resources *resources) {
    *resources = (Resources){0};
    return api == CKRT_API_CUDA ? read_ptxas_log(ckrt_object_log(object), resources)
                                : read_metadata(object, resources);
}

static bool is_routine(const char *line, size_t length) {
    static const char *const routine[] = {" bytes gmem",
                                          ": Compiling entry function",
                                          ": Function properties",
                                          " bytes stack frame",
                                          ": Used ",
                                          ": Compile time"};
    for (size_t i = 0; i < COUNT_OF(routine); ++i) {
        const char *found = strstr(line, routine[i]);
        if (found != NULL && found < line + length) {
            return true;
        }
    }
    return length == 0;
}

void build_read_remarks(const char *log, Text *remarks) {
    while (*log != '\0') {
        size_t length = strcspn(log, "\n");
        if (!is_routine(log, length)) {
            text_append(remarks, log, length);
            text_add(remarks, "\n");
        }
        log += length + (log[length] == '\n');
    }
}
