#include "import/losses.h"

void import_add_comment(Text *config, const char *text) {
    text_add(config, "; ");
    for (; *text; ++text) {
        text_add_char(config, (char)((unsigned char)*text < ' ' ? '?' : *text));
    }
    text_add_char(config, '\n');
}

void import_lose(Importer *importer, Location at, const char *format, ...) {
    if (++importer->loss_count > DIAG_MAX_PRINTED_ERRORS) {
        return;
    }
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_vformat(importer->arena, format, arguments);
    va_end(arguments);
    diag_note(importer->diag, at, "not carried over: %s", text);
    import_add_comment(&importer->losses, arena_format(importer->arena, "  %s", text));
}
