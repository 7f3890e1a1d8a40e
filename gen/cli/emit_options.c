/* What generate and build share. */
#include "base/files.h"
#include "base/quote.h"
#include "cli/cli.h"

#include <unistd.h>

/* Only what decides the output. */
static const char *vendor_command(const Invocation *invocation, const char *command) {
    const char *config = invocation->operands[0];
    Text text = {0};
    quote_shell_flag(&text, "ckgen", command);
    quote_shell_word(&text, config[0] == '-' ? files_join(invocation->arena, ".", config) : config);
    quote_shell_word(&text, "--vendor");
    if (invocation->python) {
        quote_shell_word(&text, "--python");
    }
    quote_shell_flag(&text, "-o", cli_output_folder(invocation));
    quote_shell_flag(&text, "--arch", invocation->arch);
    quote_shell_flag(&text, "--op", invocation->operation);
    quote_shell_flag(&text, "--templates", invocation->templates);
    quote_shell_flag(&text, "--compiler", invocation->compiler);
    return text_finish(&text, invocation->arena);
}

bool cli_emit_options(const Invocation *invocation, const char *command, EmitOptions *options) {
    const char *program = files_own_program(invocation->arena, invocation->program);
    *options = (EmitOptions){
        .claims = invocation->claims,
        .check = invocation->check,
        .vendor_command = invocation->vendor ? vendor_command(invocation, command) : NULL,
        .python = invocation->python,
        .depfile = invocation->depfile,
        .program = access(program, F_OK) == 0 ? program : NULL,
    };
    if (invocation->check && invocation->depfile) {
        diag_error(invocation->diag, NOWHERE, "--check writes nothing, so it takes no --depfile");
        return false;
    }
    if (invocation->python && !invocation->vendor) {
        diag_error(invocation->diag, NOWHERE,
                   "--python needs --vendor; without both, ckgen.load() reads the folder");
        return false;
    }
    return true;
}
