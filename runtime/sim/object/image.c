/* The bundles' formats are in clang's "Clang Offload Bundler" document. */
#include "object/image.h"

#include "object/elf_file.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

static const char bundle_magic[] = "__CLANG_OFFLOAD_BUNDLE__";
static const uint64_t max_image_bytes = 1ULL << 32;

typedef struct {
    sim_image_visitor *visit;
    void *context;
    sim_error *error;
} search;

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

static bool starts_with(sim_reader image, const char *magic) {
    return sim_reader_equals(probe(image, 0, strlen(magic)), magic);
}

/* `end` gets the bundle's size. The host's entry is empty. */
static bool search_bundle(const search *self, sim_reader image, uint64_t *end) {
    *end = sizeof bundle_magic - 1 + 8;
    sim_reader reader = probe(image, *end - 8, 8);
    uint64_t at = *end;
    for (uint64_t entries = sim_read_number(&reader, 8); entries > 0; --entries) {
        reader = probe(image, at, 24);
        const uint64_t offset = sim_read_number(&reader, 8);
        const uint64_t bytes = sim_read_number(&reader, 8);
        const uint64_t name_bytes = sim_read_number(&reader, 8);
        const sim_reader entry = probe(image, offset, bytes);
        if (name_bytes == 0 || name_bytes > max_image_bytes || entry.failed) {
            return truncated(self->error);
        }
        if (bytes && !starts_with(probe(image, at + 24, name_bytes), "host-") &&
            !self->visit(self->context, entry, self->error)) {
            return false;
        }
        at += 24 + name_bytes;
        *end = reach(*end, offset, bytes);
    }
    return !reader.failed || truncated(self->error);
}

/* LLVM's library needs both of these itself, so they are there wherever cksim can run. */
static bool expand(sim_reader packed, bool is_zstd, uint8_t *out, uint64_t bytes,
                   sim_error *error) {
    void *library = dlopen(is_zstd ? "libzstd.so.1" : "libz.so.1", RTLD_LAZY | RTLD_LOCAL);
    void *symbol = library ? dlsym(library, is_zstd ? "ZSTD_decompress" : "uncompress") : NULL;
    if (!symbol) {
        return sim_fail(error, hipErrorNotInitialized, "cannot expand the offload bundle: %s",
                        dlerror());
    }
    unsigned long made = bytes;
    if (is_zstd) {
        size_t (*zstd)(void *, size_t, const void *, size_t) = NULL;
        memcpy(&zstd, &symbol, sizeof symbol);
        made = zstd(out, bytes, packed.data, packed.bytes);
    } else {
        int (*zlib)(void *, unsigned long *, const void *, unsigned long) = NULL;
        memcpy(&zlib, &symbol, sizeof symbol);
        made = zlib(out, &made, packed.data, packed.bytes) == 0 ? made : 0;
    }
    dlclose(library);
    return made == bytes ||
           sim_fail(error, hipErrorInvalidImage, "the compressed offload bundle is corrupt");
}

static bool search_compressed(const search *self, sim_reader image, uint64_t *end) {
    sim_reader header = probe(image, 4, 28);
    const unsigned version = (unsigned)sim_read_number(&header, 2);
    const bool is_zstd = sim_read_number(&header, 2) == 1;
    if (!header.failed && version != 2 && version != 3) {
        return sim_fail(self->error, hipErrorInvalidImage,
                        "the compressed offload bundle has version %u; cksim reads 2 and 3",
                        version);
    }
    const uint64_t size_bytes = version == 2 ? 4 : 8;
    const uint64_t start = 16 + 2 * size_bytes;
    *end = sim_read_number(&header, size_bytes);
    const uint64_t bytes = sim_read_number(&header, size_bytes);
    const sim_reader packed = probe(image, start, *end - start);
    if (packed.failed || bytes > max_image_bytes) {
        return truncated(self->error);
    }
    uint8_t *plain = malloc(bytes + 1);
    uint64_t plain_end = 0;
    const bool found =
        plain ? expand(packed, is_zstd, plain, bytes, self->error) &&
                    search_bundle(self, (sim_reader){.data = plain, .bytes = bytes}, &plain_end)
              : sim_fail_memory(self->error);
    free(plain);
    return found;
}

static bool search_either_bundle(const search *self, sim_reader image, uint64_t *end) {
    if (starts_with(image, "CCOB")) {
        return search_compressed(self, image, end);
    }
    return starts_with(image, bundle_magic)
               ? search_bundle(self, image, end)
               : sim_fail(self->error, hipErrorInvalidImage,
                          "the image is neither an ELF code object nor an offload bundle");
}

/* The linker lays the bundles of a program's sources end to end, with zeros between. */
static bool search_elf(const search *self, sim_reader file) {
    sim_elf host = {.file = file};
    sim_reader header = file;
    sim_read_into(&header, &host.header, sizeof host.header);
    sim_reader bundles = sim_elf_contents_by_name(&host, ".hip_fatbin");
    if (!bundles.bytes) {
        return self->visit(self->context, file, self->error);
    }
    while (bundles.bytes) {
        uint64_t end = 1;
        if (*bundles.data && !search_either_bundle(self, bundles, &end)) {
            return false;
        }
        sim_read_part(&bundles, end);
    }
    return true;
}

bool sim_image_visit(const void *image, uint64_t bytes, sim_image_visitor *visit, void *context,
                     sim_error *error) {
    const search self = {visit, context, error};
    const sim_reader whole = {.data = image,
                              .bytes = bytes < max_image_bytes ? bytes : max_image_bytes};
    sim_reader elf = {0};
    uint64_t end = 0;
    return starts_with(whole, ELFMAG) ? measure_elf(whole, &elf, error) && search_elf(&self, elf)
                                      : search_either_bundle(&self, whole, &end);
}
