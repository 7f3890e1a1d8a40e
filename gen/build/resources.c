/* The note and its keys are from LLVM's AMDGPUUsage, "Code Object V3 and Above Metadata". */
#include "build/resources.h"

#include "jit/elf.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* A MessagePack unsigned integer: one byte under 0x80, or 0xcc + log2(size) and big-endian bytes.
 */
static bool read_unsigned(ckrt_bytes bytes, int *value) {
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
static bool read_key(ckrt_bytes notes, const char *key, int *value) {
    const size_t length = strlen(key);
    bool found = false;
    for (size_t end = 1 + length; end <= notes.size; ++end) {
        const unsigned char *letters = notes.data + end - length;
        int figure = 0;
        if (letters[-1] == 0xa0 + length && memcmp(letters, key, length) == 0 &&
            read_unsigned((ckrt_bytes){notes.data + end, notes.size - end}, &figure)) {
            *value = figure > *value ? figure : *value;
            found = true;
        }
    }
    return found;
}

static bool read_metadata(const ckrt_object *object, Resources *resources) {
    ckrt_bytes notes;
    return ckrt_elf_find_notes((ckrt_bytes){object->bytes, object->size}, &notes) &&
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

/* The descriptor's fields are from AMDGPUUsage, "Code Object V3 Kernel Descriptor". */
static bool read_descriptor(const ckrt_object *object, const char *kernel, Footprint *footprint) {
    enum { DESCRIPTOR_BYTES = 64, RSRC1 = 48 };
    const size_t length = strlen(kernel);
    ckrt_elf_symbol symbol;
    for (size_t cursor = 0;
         ckrt_elf_next_symbol((ckrt_bytes){object->bytes, object->size}, &cursor, &symbol);) {
        if (strncmp(symbol.name, kernel, length) == 0 && strcmp(symbol.name + length, ".kd") == 0 &&
            symbol.bytes.size == DESCRIPTOR_BYTES) {
            const unsigned char *bytes = symbol.bytes.data;
            const int granules = (bytes[RSRC1] & 0x3f) + 1;
            const int scalar_granules = ((bytes[RSRC1] | bytes[RSRC1 + 1] << 8) >> 6 & 0xf) + 1;
            /* CDNA1's granule is four registers of each of its two kinds. */
            *footprint = (Footprint){.registers = 8 * granules,
                                     .scalar_registers = 8 * scalar_granules,
                                     .lds_bytes = bytes[0] | bytes[1] << 8 | bytes[2] << 16};
            return true;
        }
    }
    return false;
}

static bool read_entry_function(const char *log, const char *kernel, Footprint *footprint) {
    static const char used[] = ": Used ";
    Text heading = {0};
    text_format(&heading, "entry function '%s'", kernel);
    const char *entry = strstr(log, text_string(&heading));
    const char *line = entry ? strstr(entry, used) : NULL;
    text_free(&heading);
    *footprint = (Footprint){.registers = line ? (int)strtol(line + strlen(used), NULL, 10) : 0};
    return footprint->registers > 0;
}

bool build_read_footprint(ckrt_api api, const ckrt_object *object, const char *kernel,
                          Footprint *footprint) {
    return api == CKRT_API_CUDA ? read_entry_function(ckrt_object_log(object), kernel, footprint)
                                : read_descriptor(object, kernel, footprint);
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
