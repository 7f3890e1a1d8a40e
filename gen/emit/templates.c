#include "emit/templates.h"

Templates *emit_open_templates(const char *folder, Diagnostics *diag) {
    Templates *templates =
        templates_open(emit_builtin_templates, emit_builtin_templates_count, folder, diag);
    if (folder && !templates_check_folder(templates)) {
        templates_close(templates);
        return NULL;
    }
    return templates;
}
