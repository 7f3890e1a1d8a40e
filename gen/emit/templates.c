#include "emit/templates.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>

Templates *emit_open_templates(const char *folder, Diagnostics *diag) {
    if (folder) {
        DIR *listing = opendir(folder);
        if (!listing) {
            diag_error(diag, NOWHERE, "cannot read the templates in '%s': %s", folder,
                       strerror(errno));
            return NULL;
        }
        closedir(listing);
    }
    return templates_open(emit_builtin_templates, emit_builtin_templates_count, folder, diag);
}
