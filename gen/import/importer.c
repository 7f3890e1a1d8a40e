#include "import/importer.h"

#include "hw/targets.h"

#include <string.h>
#include <strings.h>

unsigned import_targets(const Importer *importer) {
    return importer->request->targets ? importer->request->targets
           : importer->named_targets  ? importer->named_targets
                                      : (unsigned)target_find("gfx942")->bit;
}

void import_add_comment(Text *config, const char *text) {
    text_add(config, "; ");
    for (; *text; ++text) {
        text_add_char(config, (char)((unsigned char)*text < ' ' ? '?' : *text));
    }
    text_add_char(config, '\n');
}

/* NULL if it has been said before. Users' words are in it, so its length is bounded. */
PRINTF_LIKE(2, 0)
static const char *say_once(Importer *importer, const char *format, va_list arguments) {
    char text[500];
    vsnprintf(text, sizeof text, format, arguments);
    if (map_get(&importer->said, text)) {
        return NULL;
    }
    const char *kept = arena_copy(importer->arena, text, strlen(text));
    map_add(&importer->said, importer->arena, kept, kept);
    return kept;
}

static void lose(Importer *importer, Location at, const char *text) {
    if (text && ++importer->loss_count <= DIAG_MAX_PRINTED_ERRORS) {
        diag_note(importer->diag, at, "not carried over: %s", text);
        import_add_comment(&importer->losses, arena_format(importer->arena, "  %s", text));
    }
}

void import_remark(Importer *importer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *text = say_once(importer, format, arguments);
    va_end(arguments);
    if (text) {
        import_add_comment(&importer->remarks, text);
    }
}

void import_lose(Importer *importer, Location at, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    lose(importer, at, say_once(importer, format, arguments));
    va_end(arguments);
}

bool import_refuse(Importer *importer, Location at, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *text = say_once(importer, format, arguments);
    va_end(arguments);
    importer->refused = true;
    if (importer->request->partial) {
        lose(importer, at, text);
    } else if (text) {
        diag_error(importer->diag, at, "cannot carry over %s", text);
    }
    return false;
}

bool import_among(const char *word, const char *list) {
    const size_t size = strlen(word);
    for (; *list; list += strspn(list, " ")) {
        const size_t length = strcspn(list, " ");
        if (length == size && strncasecmp(list, word, size) == 0) {
            return true;
        }
        list += length;
    }
    return false;
}
