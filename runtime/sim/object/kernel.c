/* The metadata is MessagePack in an ELF note. It is read in one pass, with no tree. */
#include "object/kernel.h"

#include <limits.h>
#include <stdlib.h>

enum { NOTE_AMDGPU_METADATA = 32 };

typedef enum { ITEM_NUMBER, ITEM_STRING, ITEM_ARRAY, ITEM_MAP } item_kind;

typedef struct {
    item_kind kind;
    uint64_t value; /* the number, or how many entries follow */
    sim_reader text;
} item;

static uint64_t read_big_endian(sim_reader *reader, unsigned bytes) {
    uint64_t value = 0;
    for (unsigned i = 0; i < bytes; ++i) {
        value = value << 8 | sim_read_number(reader, 1);
    }
    return value;
}

static item read_text(sim_reader *reader, uint64_t bytes) {
    return (item){.kind = ITEM_STRING, .text = sim_read_part(reader, bytes)};
}

static item read_item(sim_reader *reader) {
    const unsigned tag = (unsigned)sim_read_number(reader, 1);
    if (tag < 0x80 || tag >= 0xe0) {
        return (item){.value = tag};
    }
    if (tag < 0xa0) {
        return (item){.kind = tag < 0x90 ? ITEM_MAP : ITEM_ARRAY, .value = tag & 15};
    }
    if (tag < 0xc0) {
        return read_text(reader, tag & 31);
    }
    if (tag <= 0xc3) { /* nil, false and true */
        return (item){.value = tag == 0xc3};
    }
    if (tag <= 0xc6) {
        return read_text(reader, read_big_endian(reader, 1U << (tag - 0xc4)));
    }
    if (tag >= 0xca && tag <= 0xd3) {
        return (item){.value = read_big_endian(reader, 1U << (tag & 3))};
    }
    if (tag >= 0xd9 && tag <= 0xdb) {
        return read_text(reader, read_big_endian(reader, 1U << (tag - 0xd9)));
    }
    if (tag >= 0xdc) {
        return (item){.kind = tag < 0xde ? ITEM_ARRAY : ITEM_MAP,
                      .value = read_big_endian(reader, 2U << (tag & 1))};
    }
    return read_text(reader, UINT64_MAX); /* an extension, which metadata never has */
}

static void skip_value(sim_reader *reader) {
    for (uint64_t left = 1; left > 0 && !reader->failed; --left) {
        const item next = read_item(reader);
        left += next.kind == ITEM_MAP ? 2 * next.value : next.kind == ITEM_ARRAY ? next.value : 0;
    }
}

/* A number, or the length of an array or map. */
static uint32_t expect(sim_reader *reader, item_kind kind) {
    const item next = read_item(reader);
    if (next.kind != kind || next.value > (kind == ITEM_NUMBER ? UINT32_MAX : reader->bytes)) {
        *reader = (sim_reader){.failed = true};
        return 0;
    }
    return (uint32_t)next.value;
}

static void read_name(sim_reader *reader, char **name) {
    const sim_reader text = read_item(reader).text;
    free(*name);
    *name = text.bytes ? strndup((const char *)text.data, text.bytes) : NULL;
}

static void read_argument(sim_reader *reader, sim_argument *argument) {
    for (uint32_t keys = expect(reader, ITEM_MAP); keys > 0; --keys) {
        const sim_reader key = read_item(reader).text;
        if (sim_reader_equals(key, ".offset")) {
            argument->offset = expect(reader, ITEM_NUMBER);
        } else if (sim_reader_equals(key, ".size")) {
            argument->bytes = expect(reader, ITEM_NUMBER);
        } else if (sim_reader_equals(key, ".value_kind")) {
            argument->kind = read_item(reader).text;
        } else {
            skip_value(reader);
        }
    }
}

static void read_arguments(sim_reader *reader, sim_kernel *kernel) {
    const size_t count = expect(reader, ITEM_ARRAY);
    free(kernel->arguments);
    kernel->arguments = calloc(count + 1, sizeof *kernel->arguments);
    kernel->argument_count = kernel->arguments ? count : 0;
    reader->failed |= !kernel->arguments;
    for (size_t i = 0; i < kernel->argument_count; ++i) {
        read_argument(reader, &kernel->arguments[i]);
    }
}

static uint32_t *number_field(sim_kernel *kernel, sim_reader key) {
    const struct {
        const char *key;
        uint32_t *field;
    } fields[] = {
        {".kernarg_segment_size", &kernel->argument_bytes},
        {".max_flat_workgroup_size", &kernel->max_threads},
        {".sgpr_count", &kernel->sgprs},
        {".vgpr_count", &kernel->vgprs},
        {".agpr_count", &kernel->agprs},
        {".sgpr_spill_count", &kernel->sgpr_spills},
        {".vgpr_spill_count", &kernel->vgpr_spills},
    };
    for (size_t i = 0; i < SIM_COUNT(fields); ++i) {
        if (sim_reader_equals(key, fields[i].key)) {
            return fields[i].field;
        }
    }
    return NULL;
}

static void read_kernel(sim_reader *reader, sim_kernel *kernel) {
    for (uint32_t keys = expect(reader, ITEM_MAP); keys > 0; --keys) {
        const sim_reader key = read_item(reader).text;
        uint32_t *number = number_field(kernel, key);
        if (number) {
            *number = expect(reader, ITEM_NUMBER);
        } else if (sim_reader_equals(key, ".name")) {
            read_name(reader, &kernel->name);
        } else if (sim_reader_equals(key, ".symbol")) {
            read_name(reader, &kernel->symbol);
        } else if (sim_reader_equals(key, ".args")) {
            read_arguments(reader, kernel);
        } else if (sim_reader_equals(key, ".uses_dynamic_stack")) {
            kernel->dynamic_stack = expect(reader, ITEM_NUMBER);
        } else if (sim_reader_equals(key, ".reqd_workgroup_size")) {
            reader->failed |= expect(reader, ITEM_ARRAY) != 3;
            for (unsigned axis = 0; axis < 3; ++axis) {
                kernel->required_threads[axis] = expect(reader, ITEM_NUMBER);
            }
        } else {
            skip_value(reader);
        }
    }
    reader->failed |= !kernel->name || !kernel->symbol;
}

static bool read_metadata(sim_reader reader, sim_kernel **kernels, size_t *count) {
    for (uint32_t keys = expect(&reader, ITEM_MAP); keys > 0; --keys) {
        if (!sim_reader_equals(read_item(&reader).text, "amdhsa.kernels")) {
            skip_value(&reader);
            continue;
        }
        for (uint32_t left = expect(&reader, ITEM_ARRAY); left > 0 && !reader.failed; --left) {
            sim_kernel *grown = realloc(*kernels, (*count + 1) * sizeof *grown);
            if (!grown) {
                return false;
            }
            *kernels = grown;
            grown[*count] = (sim_kernel){0};
            read_kernel(&reader, &grown[(*count)++]);
        }
    }
    return !reader.failed;
}

static sim_reader read_padded(sim_reader *notes, uint64_t bytes) {
    const sim_reader part = sim_read_part(notes, bytes);
    sim_read_part(notes, notes->bytes ? -bytes % 4 : 0);
    return part;
}

static bool read_notes(const sim_elf *elf, sim_kernel **kernels, size_t *count, sim_error *error) {
    for (unsigned i = 0; i < elf->header.e_shnum; ++i) {
        const Elf64_Shdr section = sim_elf_section(elf, i);
        sim_reader notes = sim_elf_contents(elf, &section);
        Elf64_Nhdr note;
        while (section.sh_type == SHT_NOTE && sim_read_into(&notes, &note, sizeof note)) {
            read_padded(&notes, note.n_namesz);
            const sim_reader contents = read_padded(&notes, note.n_descsz);
            if (note.n_type == NOTE_AMDGPU_METADATA && !read_metadata(contents, kernels, count)) {
                return sim_fail(error, hipErrorInvalidImage,
                                "the code object's kernel metadata is corrupt");
            }
        }
    }
    return true;
}

static int compare_symbols(const void *left, const void *right) {
    return strcmp(((const sim_kernel *)left)->symbol, ((const sim_kernel *)right)->symbol);
}

static int compare_with_symbol(const void *name, const void *kernel) {
    return strcmp(name, ((const sim_kernel *)kernel)->symbol);
}

static int compare_entries(const void *left, const void *right) {
    const sim_kernel *a = left;
    const sim_kernel *b = right;
    return (a->entry > b->entry) - (a->entry < b->entry);
}

/* A library can hold tens of thousands of kernels, so the symbols are walked only once. */
static void read_descriptors(const sim_elf *elf, sim_kernel *kernels, size_t count) {
    qsort(kernels, count, sizeof *kernels, compare_symbols);
    for (sim_symbols each = {.elf = elf}; sim_symbols_next(&each);) {
        sim_kernel *kernel =
            bsearch(each.name, kernels, count, sizeof *kernels, compare_with_symbol);
        if (!kernel) {
            continue;
        }
        sim_reader reader = sim_elf_at(elf, each.symbol.st_value, false);
        if (sim_read_into(&reader, &kernel->descriptor, sizeof kernel->descriptor)) {
            kernel->entry = each.symbol.st_value + (uint64_t)kernel->descriptor.entry_offset;
            kernel->code = sim_elf_at(elf, kernel->entry, true);
        }
    }
    qsort(kernels, count, sizeof *kernels, compare_entries);
}

bool sim_kernels_read(const sim_elf *elf, sim_kernel **kernels, size_t *count, sim_error *error) {
    if (!read_notes(elf, kernels, count, error)) {
        return false;
    }
    if (*count) {
        read_descriptors(elf, *kernels, *count);
    }
    for (size_t i = *count; i-- > 0;) {
        sim_kernel *kernel = &(*kernels)[i];
        if (!kernel->code.bytes || kernel->entry % 4) {
            return sim_fail(error, hipErrorInvalidImage,
                            "the descriptor %s of kernel %s is missing or corrupt", kernel->symbol,
                            kernel->name);
        }
        const uint64_t gap = i + 1 < *count ? kernel[1].entry - kernel->entry : UINT64_MAX;
        if (gap < kernel->code.bytes) {
            kernel->code.bytes = gap ? gap : kernel[1].code.bytes;
        }
    }
    return true;
}

void sim_kernels_free(sim_kernel *kernels, size_t count) {
    for (size_t i = 0; i < count; ++i) {
        free(kernels[i].name);
        free(kernels[i].symbol);
        free(kernels[i].arguments);
    }
    free(kernels);
}

bool sim_argument_is_hidden(const sim_argument *argument) {
    return sim_reader_equals(sim_read_range(argument->kind, 0, strlen("hidden_")), "hidden_");
}

unsigned sim_kernel_lanes(const sim_kernel *kernel, const sim_arch *arch) {
    return sim_is_rdna(arch) && kernel->descriptor.properties >> 10 & 1 ? 32 : 64;
}

bool sim_kernel_spans_cus(const sim_kernel *kernel, const sim_arch *arch) {
    return sim_is_rdna(arch) && kernel->descriptor.rsrc1 >> 29 & 1;
}

unsigned sim_kernel_registers(const sim_kernel *kernel, const sim_arch *arch) {
    const bool in_eights = arch->unified_registers || sim_kernel_lanes(kernel, arch) == 32;
    return ((kernel->descriptor.rsrc1 & 63) + 1) * (in_eights ? 8 : 4);
}

sim_occupancy sim_kernel_occupancy(const sim_kernel *kernel, const sim_arch *arch, unsigned threads,
                                   uint64_t lds_bytes) {
    enum { SGPRS_PER_SIMD = 800, BARRIERS = 16, RDNA_LDS_STEP = 1024 };
    const bool rdna = sim_is_rdna(arch);
    const unsigned lanes = sim_kernel_lanes(kernel, arch);
    const unsigned waves = threads > lanes ? (threads - 1) / lanes + 1 : 1;
    const unsigned sgprs = ((kernel->descriptor.rsrc1 >> 6 & 15) + 1) * 8;
    const unsigned steps =
        (sim_kernel_registers(kernel, arch) * (lanes / arch->lanes) - 1) / arch->register_step + 1;
    const uint64_t lds =
        rdna ? (lds_bytes + RDNA_LDS_STEP - 1) / RDNA_LDS_STEP * RDNA_LDS_STEP : lds_bytes;
    /* Each half of a WGP has the LDS and the barriers of a CDNA CU. In CU mode they fill apart. */
    const unsigned joined = sim_kernel_spans_cus(kernel, arch) ? 2 : 1;
    const unsigned parts = rdna ? 2 / joined : 1;
    const unsigned simds = SIM_SIMDS / parts;
    const sim_occupancy bounds[] = {
        {simds * arch->waves_per_simd / waves, "wave slots"},
        /* Ahead of registers, since compilers claim all of those that LDS leaves idle. */
        {lds ? (unsigned)((uint64_t)joined * arch->lds_bytes / lds) : UINT_MAX, "LDS"},
        {simds * (arch->registers / arch->register_step / steps) / waves, "vector registers"},
        {rdna ? UINT_MAX : simds * (SGPRS_PER_SIMD / sgprs) / waves, "scalar registers"},
        {waves > 1 ? joined * BARRIERS : UINT_MAX, "barriers"},
    };
    sim_occupancy least = bounds[0];
    for (size_t i = 1; i < SIM_COUNT(bounds); ++i) {
        least = bounds[i].groups < least.groups ? bounds[i] : least;
    }
    least.groups *= parts;
    return least;
}

unsigned sim_kernel_groups_per_cu(const sim_kernel *kernel, const sim_arch *arch, unsigned threads,
                                  uint64_t lds_bytes) {
    return sim_kernel_occupancy(kernel, arch, threads, lds_bytes).groups;
}
