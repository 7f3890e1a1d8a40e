#include "import/spell.h"

#include "config/keys.h"
#include "hw/targets.h"

#include <string.h>

enum { LINE_COLUMNS = 100 };

void spell_library(Text *out, const char *name, unsigned targets) {
    text_format(out, "[library]\nname = %s\narch =", name);
    for (size_t t = 0; t < target_count(); ++t) {
        if (targets & target_get(t)->bit) {
            text_format(out, "%s %s", out->bytes[out->size - 1] == '=' ? "" : ",",
                        target_get(t)->name);
        }
    }
    text_add_char(out, '\n');
}

void spell_item(Text *out, int word, const char *item, size_t index, size_t count) {
    size_t column = 0;
    while (column < out->size && out->bytes[out->size - column - 1] != '\n') {
        ++column;
    }
    if (index == 0) {
        text_format(out, "%s = ", key_info(word)->name);
    } else {
        text_add(out, column + strlen(item) + strlen(", ,") > LINE_COLUMNS ? ",\n    " : ", ");
    }
    text_format(out, "%s%s", item, index + 1 == count ? "\n" : "");
}
