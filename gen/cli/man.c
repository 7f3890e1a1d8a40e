/* The manual page, in roff, from the tables of commands, flags and keys. */
#include "cli/commands.h"

#include "base/version.h"

static void print_text(const char *text, FILE *stream) {
    fputs("\\&", stream);
    for (; *text; ++text) {
        if (*text == '-' || *text == '\\') {
            fputs(*text == '-' ? "\\-" : "\\e", stream);
        } else {
            fputc(*text, stream);
        }
    }
}

/* A term in bold, then what follows it in italics, and below them a paragraph. */
static void print_entry(const char *term, const char *rest, const char *text, FILE *stream) {
    fputs(".TP\n\\fB", stream);
    print_text(term, stream);
    fputs("\\fI ", stream);
    print_text(rest ? rest : "", stream);
    fputs("\\fR\n", stream);
    print_text(text, stream);
    fputc('\n', stream);
}

static void print_command(const Command *command, FILE *stream) {
    print_entry(command->name, command->operands, command->help, stream);
    fputs(".RS\n", stream);
    for (const Flag *flag = cli_flags; flag->name; ++flag) {
        if (command->flags & flag->bit) {
            print_entry(flag->name, flag->value, flag->help, stream);
        }
    }
    fputs(".RE\n", stream);
}

static void print_keys(FILE *stream) {
    Arena arena = {0};
    fputs(".SH CONFIG\nAn INI file. The section [library] has the keys name and arch. Each section "
          "[gemm.NAME] becomes a C function, and takes the keys below, as does [defaults]. A comma "
          "lists alternatives.\n.B ckgen list keys\nshows which values this version supports.\n",
          stream);
    for (int word = 0; word < WORD_COUNT; ++word) {
        print_entry(key_info(word)->name, arena_format(&arena, "= %s", key_values(&arena, word)),
                    key_info(word)->help, stream);
    }
    arena_free(&arena);
}

static void print_rows(const char *heading, const char *const (*rows)[2], FILE *stream) {
    fprintf(stream, ".SH %s\n", heading);
    for (; (*rows)[0]; ++rows) {
        print_entry((*rows)[0], NULL, (*rows)[1], stream);
    }
}

void cli_print_man_page(FILE *stream) {
    static const char *const statuses[][2] = {{"0", "done"},
                                              {"1", "a wrong result or a failed check"},
                                              {"2", "a bad command, config or input"},
                                              {"3", "a compiler or device is missing or failed"},
                                              {NULL}};
    static const char *const variables[][2] = {
        {"CKGEN_COMPILER", "the GPU compiler, unless --compiler names one"},
        {"ROCM_PATH, CUDA_PATH", "where compilers and drivers are looked for"},
        {"CKGEN_SIM", "the path of libcksim.so"},
        {"XDG_CACHE_HOME", "compiled kernels are kept in its folder ckgen"},
        {NULL}};
    fputs(".TH CKGEN 1 \"\" \"ckgen " CKGEN_VERSION "\"\n"
          ".SH NAME\nckgen \\- generate GEMM kernels for AMD and NVIDIA GPUs\n"
          ".SH SYNOPSIS\n.B ckgen\n.RI [ COMMAND \"] \" CONFIG \" [\" FLAGS ]\n"
          ".SH DESCRIPTION\nFrom a config, ckgen writes HIP and CUDA kernels, and a C library that "
          "picks and launches them. With no command, it generates.\n"
          ".SH COMMANDS\n",
          stream);
    for (const Command *command = cli_commands; command->name; ++command) {
        print_command(command, stream);
    }
    print_keys(stream);
    print_rows("EXIT STATUS", statuses, stream);
    print_rows("ENVIRONMENT", variables, stream);
    fputs(".SH SEE ALSO\nThe manual, in share/doc/ckgen.\n", stream);
}
