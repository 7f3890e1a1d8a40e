/* What generate and build share. */
#include "base/files.h"
#include "base/quote.h"
#include "cli/destination.h"

#include <string.h>
#include <unistd.h>

/* Only what decides the output. */
static const char *vendor_command(const Invocation *invocation, const char *command) {
    const char *config = invocation->operands[0];
    Text text = {0};
    quote_shell_flag(&text, "ckgen", command);
    quote_shell_word(&text, config[0] == '-' ? files_join(invocation->arena, ".", config) : config);
    quote_shell_word(&text, "--vendor");
    quote_shell_flag(&text, "-o", cli_output_folder(invocation));
    quote_shell_flag(&text, "--arch", invocation->arch);
    quote_shell_flag(&text, "--op", invocation->operation);
    quote_shell_flag(&text, "--templates", invocation->templates);
    quote_shell_flag(&text, "--compiler", invocation->compiler);
    return text_finish(&text, invocation->arena);
}

/* The depfile's folder is made if it is missing. */
static bool check_depfile(const Invocation *invocation) {
    Arena *arena = invocation->arena;
    if (invocation->check) {
        diag_error(invocation->diag, NOWHERE, "--check writes nothing, so it takes no --depfile");
        return false;
    }
    const char *path = invocation->depfile;
    while (access(files_folder_of(arena, path), F_OK) != 0 && strchr(path, '/')) {
        path = files_folder_of(arena, path);
    }
    return cli_check_destination(invocation, path);
}

bool cli_emit_options(const Invocation *invocation, const char *command, EmitOptions *options) {
    const char *program = files_own_program(invocation->arena, invocation->program);
    *options = (EmitOptions){
        .check = invocation->check,
        .vendor_command = invocation->vendor ? vendor_command(invocation, command) : NULL,
        .depfile = invocation->depfile,
        .program = access(program, F_OK) == 0 ? program : NULL,
    };
    return !invocation->depfile || check_depfile(invocation);
}
