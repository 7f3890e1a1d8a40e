#include "object/image.h"

#include <elf.h>
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

static const char bundle_magic[] = "__CLANG_OFFLOAD_BUNDLE__";
static const uint64_t max_image_bytes = 1ULL << 32;

/* The operating system refuses to write from a bad address, where reading it would crash. */
static bool is_readable(const uint8_t *data, uint64_t bytes) {
    enum { SMALLEST_PAGE_BYTES = 4096 };
    int ends[2];
    if (pipe(ends) != 0) {
        return true;
    }
    bool readable = true;
    for (uint64_t at = 0; readable && at < bytes;
         at += SMALLEST_PAGE_BYTES - ((uintptr_t)data + at) % SMALLEST_PAGE_BYTES) {
        char byte = 0;
        readable =
            write(ends[1], data + at, 1) == 1 ? read(ends[0], &byte, 1) == 1 : errno != EFAULT;
    }
    close(ends[0]);
    close(ends[1]);
    return readable;
}

static sim_reader probe(sim_reader image, uint64_t offset, uint64_t bytes) {
    const sim_reader part = sim_read_range(image, offset, bytes);
    return part.failed || is_readable(part.data, bytes) ? part : (sim_reader){.failed = true};
}

static bool truncated(sim_error *error) {
    return sim_fail(error, hipErrorInvalidImage,
                    "the code object is truncated or corrupt: its headers point past its end");
}

static uint64_t reach(uint64_t end, uint64_t offset, uint64_t bytes) {
    const uint64_t own =
        offset > max_image_bytes || bytes > max_image_bytes ? UINT64_MAX : offset + bytes;
    return own > end ? own : end;
}

/* An ELF file ends with the last of its sections and their table. */
static bool measure_elf(sim_reader image, sim_reader *elf, sim_error *error) {
    Elf64_Ehdr header;
    sim_reader reader = probe(image, 0, sizeof header);
    if (!sim_read_into(&reader, &header, sizeof header)) {
        return truncated(error);
    }
    const uint64_t table_bytes = header.e_shnum * sizeof(Elf64_Shdr);
    uint64_t end = reach(sizeof header, header.e_shoff, table_bytes);
    reader = probe(image, header.e_shoff, table_bytes);
    for (Elf64_Shdr section; reader.bytes && sim_read_into(&reader, &section, sizeof section);) {
        end = section.sh_type == SHT_NOBITS ? end : reach(end, section.sh_offset, section.sh_size);
    }
    *elf = probe(image, 0, end);
    return !elf->failed || truncated(error);
}

/* An entry's name reads "hipv4-amdgcn-amd-amdhsa--gfx942:xnack-". */
static bool search_bundle(sim_reader image, const sim_arch *arch, sim_reader *elf,
                          sim_error *error) {
    uint64_t at = sizeof bundle_magic - 1;
    sim_reader reader = probe(image, at, 8);
    uint64_t entries = sim_read_number(&reader, 8);
    sim_fail(error, hipErrorNoBinaryForGpu, "the offload bundle has no code for %s; it holds:",
             arch ? arch->name : "any of " SIM_ARCH_NAMES);
    for (at += 8; entries > 0 && !reader.failed; --entries) {
        reader = probe(image, at, 24);
        const uint64_t offset = sim_read_number(&reader, 8);
        const uint64_t bytes = sim_read_number(&reader, 8);
        const uint64_t name_bytes = sim_read_number(&reader, 8);
        char name[256] = "";
        reader = probe(image, at + 24, name_bytes);
        if (name_bytes == 0 || name_bytes >= sizeof name ||
            !sim_read_into(&reader, name, name_bytes)) {
            return truncated(error);
        }
        at += 24 + name_bytes;
        const char *target = strstr(name, "gfx");
        const sim_arch *found = target ? sim_arch_by_name(target) : NULL;
        if (found && (!arch || found == arch)) {
            *error = (sim_error){0};
            *elf = probe(image, offset, bytes);
            return !elf->failed || truncated(error);
        }
        sim_error_add(error, " %s", target ? target : name);
    }
    return reader.failed && truncated(error);
}

bool sim_image_find_elf(const void *image, uint64_t bytes, const sim_arch *arch, sim_reader *elf,
                        sim_error *error) {
    const sim_reader whole = {.data = image,
                              .bytes = bytes < max_image_bytes ? bytes : max_image_bytes};
    const sim_reader magic = probe(whole, 0, SELFMAG);
    if (sim_reader_equals(magic, ELFMAG)) {
        return measure_elf(whole, elf, error);
    }
    if (sim_reader_equals(magic, "CCOB")) {
        return sim_fail(error, hipErrorInvalidImage,
                        "the offload bundle is compressed; build it with --no-offload-compress");
    }
    if (sim_reader_equals(magic, "__CL") &&
        sim_reader_equals(probe(whole, 0, sizeof bundle_magic - 1), bundle_magic)) {
        return search_bundle(whole, arch, elf, error);
    }
    return sim_fail(error, hipErrorInvalidImage,
                    "the image is neither an ELF code object nor an offload bundle");
}
