#include "cli/commands.h"

#include <string.h>

enum { FLAG_COLUMNS = 22 };

static void print_flag(const char *name, const char *value, const char *help, FILE *stream) {
    fprintf(stream, "  %s %-*s %s\n", name, FLAG_COLUMNS - (int)strlen(name), value, help);
}

static void print_usage(const Command *command, FILE *stream) {
    fprintf(stream, command == cli_commands ? "ckgen [%s]%s%s" : "ckgen %s%s%s", command->name,
            *command->operands ? " " : "", command->operands);
}

static void print_command_help(const Command *command, FILE *stream) {
    fputs("usage: ", stream);
    print_usage(command, stream);
    fprintf(stream, " [FLAGS]\n\n%s\n\n", command->help);
    for (const Flag *flag = cli_flags; flag->name; ++flag) {
        if (command->flags & flag->bit) {
            print_flag(flag->name, flag->value ? flag->value : "", flag->help, stream);
        }
    }
    print_flag("-h,", "--help", "show this", stream);
}

void cli_print_help(const Command *command, FILE *stream) {
    if (command) {
        print_command_help(command, stream);
        return;
    }
    fputs("ckgen generates GEMM kernels for AMD and NVIDIA GPUs from an INI config.\n\n", stream);
    for (command = cli_commands; command->name; ++command) {
        fputs("  ", stream);
        print_usage(command, stream);
        fprintf(stream, "\n      %s\n", command->help);
    }
    fputs("\n`ckgen COMMAND --help` lists a command's flags, and `ckgen --version` the version.\n"
          "Exit status: 0 done; 1 a wrong result or a failed check; 2 a bad command, config or\n"
          "input; 3 a compiler or device is missing or failed.\n",
          stream);
}
