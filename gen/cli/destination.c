#include "cli/destination.h"

#include "base/files.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool check_written(const Invocation *invocation, const char *path, int error) {
    if (error) {
        diag_error(invocation->diag, NOWHERE, "cannot write %s: %s", path, strerror(error));
    }
    return !error;
}

static bool check_no_operand(const Invocation *invocation, const struct stat *output) {
    for (size_t i = 0; S_ISREG(output->st_mode) && i < invocation->operand_count; ++i) {
        struct stat input;
        if (stat(invocation->operands[i], &input) == 0 && output->st_dev == input.st_dev &&
            output->st_ino == input.st_ino) {
            diag_error(invocation->diag, NOWHERE, "cannot write %s, which is an input",
                       invocation->operands[i]);
            return false;
        }
    }
    return true;
}

bool cli_check_destination(const Invocation *invocation, const char *path) {
    struct stat status;
    if (!path) {
        return true;
    }
    if (stat(path, &status) == 0) {
        return check_written(invocation, path, S_ISDIR(status.st_mode) ? EISDIR : 0) &&
               check_no_operand(invocation, &status);
    }
    const char *folder = files_folder_of(invocation->arena, path);
    return check_written(invocation, path, access(folder, W_OK) == 0 ? 0 : errno);
}

/* An empty file holds nothing to lose, and /dev/stdout may lead to a log. */
static bool holds_no_report(const char *path, char opening) {
    char start[128] = "";
    FILE *file = files_is_replaceable(path) ? fopen(path, "rb") : NULL;
    if (!file) {
        return false;
    }
    const size_t size = fread(start, 1, sizeof start - 1, file);
    fclose(file);
    const size_t blanks = strspn(start, "\xef\xbb\xbf \t\r\n");
    return blanks < size && (start[blanks] != opening || strstr(start, "\"ckgen-tuning\""));
}

static bool check_report_file(const Invocation *invocation, const char *flag, const char *path,
                              char opening) {
    if (!cli_check_destination(invocation, path)) {
        return false;
    }
    if (path && holds_no_report(path, opening)) {
        diag_error(invocation->diag, NOWHERE, "%s would replace %s, which is no such report", flag,
                   path);
        diag_note(invocation->diag, NOWHERE, "name another file after %s, or remove that one",
                  flag);
        return false;
    }
    return true;
}

bool cli_check_report_files(const Invocation *invocation) {
    return check_report_file(invocation, "--json", invocation->json, '{') &&
           check_report_file(invocation, "--junit", invocation->junit, '<') &&
           check_report_file(invocation, "--html", invocation->html, '<');
}

Status cli_deliver(const Invocation *invocation, const char *path, Text *contents, Status status) {
    const int error = files_write_atomic(path, text_string(contents), contents->size);
    text_free(contents);
    return check_written(invocation, path, error) || status != STATUS_DONE ? status
                                                                           : STATUS_BAD_INPUT;
}
