#include "device/npy.h"

#include "device/format.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const char magic[] = "\x93NUMPY";
static const char malformed[] = "its header is malformed";
enum { MAGIC_BYTES = sizeof magic - 1, HEADER_ALIGNMENT = 64, MOST_WORD_BYTES = 32 };

/* The header is a Python dictionary with three keys. */
typedef struct Header {
    const char *at, *end;
    char descr[MOST_WORD_BYTES];
    bool has_descr, has_order, has_shape;
    bool fortran_order;
} Header;

static bool take(Header *header, const char *word) {
    while (header->at < header->end && *header->at && strchr(" \t\r\n", *header->at)) {
        ++header->at;
    }
    const size_t size = strlen(word);
    if ((size_t)(header->end - header->at) < size || memcmp(header->at, word, size) != 0) {
        return false;
    }
    header->at += size;
    return true;
}

static bool take_string(Header *header, char word[MOST_WORD_BYTES]) {
    if (!take(header, "'") && !take(header, "\"")) {
        return false;
    }
    const char quote = header->at[-1];
    for (size_t size = 0; size < MOST_WORD_BYTES && header->at < header->end; ++size) {
        word[size] = *header->at++;
        if (word[size] == quote) {
            word[size] = '\0';
            return true;
        }
        if (word[size] < ' ' || word[size] > '~') {
            return false;
        }
    }
    return false;
}

static bool take_extent(Header *header, int64_t *extent) {
    const char *start = header->at;
    for (*extent = 0; header->at < header->end && *header->at >= '0' && *header->at <= '9';) {
        if (__builtin_mul_overflow(*extent, 10, extent) ||
            __builtin_add_overflow(*extent, *header->at++ - '0', extent)) {
            return false;
        }
    }
    const bool found = header->at > start;
    take(header, "L"); /* as Python 2 wrote it */
    return found;
}

static bool take_shape(Header *header, NpyArray *array) {
    if (!take(header, "(")) {
        return false;
    }
    for (array->rank = 0; !take(header, ")");) {
        if (array->rank == NPY_MAX_RANK || !take_extent(header, &array->shape[array->rank])) {
            return false;
        }
        ++array->rank;
        if (!take(header, ",")) {
            return take(header, ")");
        }
    }
    return true;
}

static const char *take_entry(Header *header, NpyArray *array) {
    char key[MOST_WORD_BYTES];
    if (!take_string(header, key) || !take(header, ":")) {
        return malformed;
    }
    bool sound = false;
    if (strcmp(key, "descr") == 0) {
        if (take(header, "[")) {
            return "it holds records, not numbers";
        }
        sound = header->has_descr = take_string(header, header->descr);
    } else if (strcmp(key, "fortran_order") == 0) {
        header->fortran_order = take(header, "True");
        sound = header->has_order = header->fortran_order || take(header, "False");
    } else if (strcmp(key, "shape") == 0) {
        sound = header->has_shape = take_shape(header, array);
    }
    return sound ? NULL : malformed;
}

static const char *take_dictionary(Header *header, NpyArray *array) {
    if (!take(header, "{")) {
        return malformed;
    }
    for (bool more = !take(header, "}"); more;) {
        const char *error = take_entry(header, array);
        if (error) {
            return error;
        }
        const bool comma = take(header, ",");
        more = !take(header, "}");
        if (more && !comma) {
            return malformed;
        }
    }
    return header->has_descr && header->has_order && header->has_shape ? NULL : malformed;
}

static const char *read_dtype(Arena *arena, const char *descr, NpyArray *array) {
    static const char *const real[] = {"b1", "i1", "i2", "i4", "i8", "u1", "u2",
                                       "u4", "u8", "f2", "f4", "f8", "f16"};
    const char *code = descr + (descr[0] && strchr("<>|=", descr[0]));
    for (size_t i = 0; i < COUNT_OF(real); ++i) {
        if (strcmp(code, real[i]) == 0) {
            array->big_endian = descr[0] == '>';
            array->kind = code[0];
            array->item_bytes = (int)strtol(code + 1, NULL, 10);
            return NULL;
        }
    }
    return arena_format(arena, "its dtype '%s' is no real number; save it with astype('float32')",
                        descr);
}

static const char *place_data(Arena *arena, bool fortran_order, size_t size, NpyArray *array) {
    int64_t count = 1;
    int64_t bytes = 0;
    bool overflow = false;
    for (int i = 0; i < array->rank; ++i) {
        const int axis = fortran_order ? i : array->rank - 1 - i;
        array->strides[axis] = count;
        overflow |= __builtin_mul_overflow(count, array->shape[axis], &count);
    }
    if (overflow || __builtin_mul_overflow(count, array->item_bytes, &bytes)) {
        return "its shape is too large for any file";
    }
    if ((uint64_t)bytes != size) {
        return arena_format(arena, "its shape %s needs %" PRId64 " bytes of data, but it has %zu",
                            npy_spell_shape(arena, array->shape, array->rank), bytes, size);
    }
    return NULL;
}

static uint64_t read_word(const unsigned char *bytes, int size, bool big_endian) {
    uint64_t word = 0;
    for (int i = 0; i < size; ++i) {
        word = word << 8 | bytes[big_endian ? i : size - 1 - i];
    }
    return word;
}

const char *npy_parse(Arena *arena, const void *bytes, size_t size, NpyArray *array) {
    const unsigned char *file = bytes;
    *array = (NpyArray){0};
    if (size >= 2 && memcmp(file, "PK", 2) == 0) {
        return "it is an archive, such as .npz; save one array with numpy.save()";
    }
    if (size < MAGIC_BYTES + 2 || memcmp(file, magic, MAGIC_BYTES) != 0) {
        return "it is not a NumPy .npy file";
    }
    const int version = file[MAGIC_BYTES];
    if (version < 1 || version > 3) {
        return arena_format(arena, "it has .npy version %d, and only 1 to 3 are known", version);
    }
    const int length_bytes = version == 1 ? 2 : 4;
    const size_t start = MAGIC_BYTES + 2 + (size_t)length_bytes;
    const size_t length = size < start ? 0 : read_word(file + MAGIC_BYTES + 2, length_bytes, false);
    if (size < start || length > size - start) {
        return "it ends inside its header";
    }
    Header header = {.at = (const char *)file + start, .end = (const char *)file + start + length};
    array->data = file + start + length;
    const char *error = take_dictionary(&header, array);
    if (!error) {
        error = read_dtype(arena, header.descr, array);
    }
    return error ? error : place_data(arena, header.fortran_order, size - start - length, array);
}

/* The file does not say which long double its 16 bytes hold, so NumPy too takes the host's. */
static double read_long_double(const unsigned char *bytes, bool big_endian) {
    union {
        unsigned char bytes[16];
        long double value;
    } item;
    for (size_t i = 0; i < sizeof item.bytes; ++i) {
        item.bytes[i] = bytes[big_endian ? sizeof item.bytes - 1 - i : i];
    }
    return (double)item.value;
}

double npy_value(const NpyArray *array, int64_t position) {
    const int size = array->item_bytes;
    const unsigned char *bytes = array->data + position * size;
    if (size == 16) {
        return read_long_double(bytes, array->big_endian);
    }
    const uint64_t word = read_word(bytes, size, array->big_endian);
    const uint64_t sign = UINT64_C(1) << (8 * size - 1);
    switch (array->kind) {
    case 'f':
        return format_decode(type_get(size == 2   ? TYPE_F16
                                      : size == 4 ? TYPE_F32
                                                  : TYPE_F64),
                             word);
    case 'i':
        return (double)(int64_t)((word ^ sign) - sign);
    case 'b':
        return word != 0;
    default:
        return (double)word;
    }
}

const char *npy_spell_shape(Arena *arena, const int64_t *shape, int rank) {
    Text text = {0};
    text_add(&text, "(");
    for (int i = 0; i < rank; ++i) {
        text_format(&text, "%s%" PRId64, i ? ", " : "", shape[i]);
    }
    text_add(&text, rank == 1 ? ",)" : ")");
    return text_finish(&text, arena);
}

void npy_write_header(Arena *arena, const ElementType *type, const int64_t *shape, int rank,
                      Text *out) {
    const char *dictionary = arena_format(
        arena, "{'descr': '<%c%d', 'fortran_order': False, 'shape': %s, }",
        type->exponent_bits ? 'f' : 'i', type->bits / 8, npy_spell_shape(arena, shape, rank));
    const size_t start = MAGIC_BYTES + 4;
    const size_t length =
        ((start + strlen(dictionary)) / HEADER_ALIGNMENT + 1) * HEADER_ALIGNMENT - start;
    const unsigned char version_and_length[] = {1, 0, (unsigned char)length,
                                                (unsigned char)(length >> 8)};
    text_add(out, magic);
    text_append(out, (const char *)version_and_length, sizeof version_and_length);
    text_format(out, "%-*s\n", (int)length - 1, dictionary);
}
