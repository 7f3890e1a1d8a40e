/* Each conversion is rebuilt from its checked parts, so a kernel's format never reaches the host's
 * printf as it is. */
#include "exec/hostcall.h"

#include "isa/bits.h"
#include "isa/floats.h"

#include <stdlib.h>

enum { MAX_WIDTH = 1 << 16 };

typedef struct {
    char flags[8];
    int width, precision; /* -1: none */
    unsigned bits;        /* of an integer */
    char letter;
} conversion;

static const char *read_padded_string(sim_reader *message) {
    const char *text = sim_read_string(message);
    sim_read_part(message, -(strlen(text) + 1) % 8);
    return text;
}

static int read_count(const char **format, sim_reader *arguments) {
    char *end = NULL;
    const bool given = **format == '*';
    const long count = given ? (int32_t)sim_read_number(arguments, 8) : strtol(*format, &end, 10);
    *format = given ? *format + 1 : end;
    return (int)sim_clamp(count, -MAX_WIDTH, MAX_WIDTH);
}

static conversion read_conversion(const char **format, sim_reader *arguments) {
    conversion read = {.precision = -1};
    const size_t flags = strspn(*format, "-+ #0");
    memcpy(read.flags, *format, SIM_MIN(flags, sizeof read.flags - 1));
    *format += flags;
    read.width = read_count(format, arguments);
    if (**format == '.') {
        ++*format;
        read.precision = read_count(format, arguments);
    }
    const size_t length = strspn(*format, "hljzt");
    read.bits = !length ? 32 : **format != 'h' ? 64 : length == 1 ? 16 : 8;
    read.letter = (*format)[length];
    *format += length + (read.letter != '\0');
    return read;
}

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
static int print_conversion(FILE *stream, const conversion *how, sim_reader *arguments) {
    const char letter = how->letter;
    if (letter == '%') {
        return fputc('%', stream) == EOF ? -1 : 1;
    }
    if (!letter || !strchr("diouxXaAeEfFgGcps", letter)) {
        return -1;
    }
    const bool is_integer = strchr("diouxX", letter) != NULL;
    char format[24];
    snprintf(format, sizeof format, "%%%s*.*%s%c", how->flags, is_integer ? "ll" : "", letter);
    if (letter == 's') {
        return fprintf(stream, format, how->width, how->precision, read_padded_string(arguments));
    }
    const uint64_t word = sim_read_number(arguments, 8);
    if (letter == 'c') {
        return fprintf(stream, format, how->width, -1, (int)(uint8_t)word);
    }
    if (letter == 'p') {
        return fprintf(stream, format, how->width, -1, (void *)(uintptr_t)word);
    }
    if (!is_integer) {
        return fprintf(stream, format, how->width, how->precision, sim_f64_value(word));
    }
    return fprintf(stream, format, how->width, how->precision,
                   letter == 'd' || letter == 'i' ? (long long)sim_sign_extend(word, how->bits)
                                                  : (long long)(word & sim_low_bits(how->bits)));
}
#pragma GCC diagnostic pop

int sim_print_message(FILE *stream, sim_reader message) {
    int64_t total = 0;
    for (const char *format = read_padded_string(&message); *format;) {
        const size_t plain = strcspn(format, "%");
        total += (int64_t)fwrite(format, 1, plain, stream);
        format += plain;
        if (*format) {
            ++format;
            const conversion how = read_conversion(&format, &message);
            const int printed = print_conversion(stream, &how, &message);
            if (printed < 0 || message.failed) {
                return -1;
            }
            total += printed;
        }
    }
    return (int)SIM_MIN(total, INT32_MAX);
}
