/* Flags may stand anywhere. Whether one takes a value does not depend on the command, so the words
 * can be sorted before the command is known. */
#include "cli/commands.h"

#include "base/suggest.h"
#include "base/version.h"
#include "cli/destination.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

typedef struct GivenFlag {
    const char *name;
    const char *value;
} GivenFlag;

typedef struct Arguments {
    GivenFlag *flags;
    size_t flag_count;
    bool help, version, man;
} Arguments;

static const Flag *find_flag(const char *name, unsigned allowed) {
    for (const Flag *flag = cli_flags; flag->name; ++flag) {
        if ((flag->bit & allowed) && (strcmp(flag->name, name) == 0 ||
                                      (flag->long_name && strcmp(flag->long_name, name) == 0))) {
            return flag;
        }
    }
    return NULL;
}

static const Command *find_command(const char *name) {
    for (const Command *command = cli_commands; command->name; ++command) {
        if (strcmp(command->name, name) == 0) {
            return command;
        }
    }
    return NULL;
}

/* --name=value, -nvalue, -n=value, or a name alone. */
static GivenFlag split_flag(Arena *arena, const char *word) {
    const size_t size = strcspn(word, "=");
    if (word[1] != '-' && size > 2 && find_flag(arena_copy(arena, word, 2), ~0U) &&
        !find_flag(arena_format(arena, "-%.*s", (int)size, word), ~0U)) {
        return (GivenFlag){.name = arena_copy(arena, word, 2), .value = word + 2};
    }
    return (GivenFlag){.name = arena_copy(arena, word, size),
                       .value = word[size] ? word + size + 1 : NULL};
}

static Arguments sort_words(Invocation *invocation, int argc, char **argv) {
    Arguments arguments = {0};
    bool only_operands = false;
    for (int i = 1; i < argc; ++i) {
        const char *word = argv[i];
        if (only_operands || word[0] != '-' || !word[1]) {
            ARENA_PUSH(invocation->arena, invocation->operands, invocation->operand_count, word);
        } else if (strcmp(word, "--") == 0) {
            only_operands = true;
        } else if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0) {
            arguments.help = true;
        } else if (strcmp(word, "--version") == 0) {
            arguments.version = true;
        } else if (strcmp(word, "--man") == 0) {
            arguments.man = true;
        } else {
            GivenFlag flag = split_flag(invocation->arena, word);
            const Flag *known = find_flag(flag.name, ~0U);
            if (!flag.value && (!known || known->value) && i + 1 < argc &&
                strncmp(argv[i + 1], "--", 2) != 0) {
                flag.value = argv[++i];
            }
            ARENA_PUSH(invocation->arena, arguments.flags, arguments.flag_count, flag);
        }
    }
    return arguments;
}

static void report_unknown_flag(const Invocation *invocation, const Command *command,
                                const char *name) {
    Suggestion suggestion = {.word = name};
    for (const Flag *flag = cli_flags; flag->name; ++flag) {
        if (flag->bit & command->flags) {
            suggest_consider(&suggestion, flag->long_name ? flag->long_name : flag->name);
        }
    }
    if (find_flag(name, ~0U)) {
        diag_error(invocation->diag, NOWHERE, "%s does not apply to %s", name, command->name);
    } else if (suggestion.nearest) {
        diag_error(invocation->diag, NOWHERE, "unknown flag %s; did you mean %s?", name,
                   suggestion.nearest);
    } else {
        diag_error(invocation->diag, NOWHERE, "unknown flag %s", name);
    }
}

static void take_flags(Invocation *invocation, const Command *command, const Arguments *arguments) {
    for (size_t i = 0; i < arguments->flag_count; ++i) {
        const GivenFlag *given = &arguments->flags[i];
        const Flag *flag = find_flag(given->name, command->flags);
        if (!flag) {
            report_unknown_flag(invocation, command, given->name);
        } else if (!flag->value && given->value) {
            diag_error(invocation->diag, NOWHERE, "%s takes no value", given->name);
        } else if (flag->value && (!given->value || !*given->value)) {
            diag_error(invocation->diag, NOWHERE, "%s needs a value: %s %s", given->name,
                       given->name, flag->value);
        } else {
            cli_take_flag(invocation, flag, given->value);
        }
    }
}

static bool take_word(Invocation *invocation, const char *word) {
    if (invocation->operand_count == 0 || strcmp(invocation->operands[0], word) != 0) {
        return false;
    }
    ++invocation->operands;
    --invocation->operand_count;
    return true;
}

/* NULL where the first word is no command. */
static const Command *take_command(Invocation *invocation) {
    const Command *command =
        invocation->operand_count ? find_command(invocation->operands[0]) : NULL;
    return command && take_word(invocation, command->name) ? command : NULL;
}

/* A first word that is neither a command nor a file is a mistake for one or the other. */
static bool report_unknown_command(const Invocation *invocation) {
    const char *word = invocation->operand_count ? invocation->operands[0] : ".";
    if (strpbrk(word, "./") || access(word, F_OK) == 0) {
        return false;
    }
    Suggestion suggestion = {.word = word};
    for (const Command *command = cli_commands; command->name; ++command) {
        suggest_consider(&suggestion, command->name);
    }
    diag_error(invocation->diag, NOWHERE, "'%s' is neither a command nor a file", word);
    if (suggestion.nearest) {
        diag_note(invocation->diag, NOWHERE, "did you mean `ckgen %s`?", suggestion.nearest);
    } else {
        diag_note(invocation->diag, NOWHERE, "`ckgen --help` lists the commands");
    }
    return true;
}

static Status run_command(Invocation *invocation, const Command *command,
                          const Arguments *arguments) {
    Diagnostics *diag = invocation->diag;
    take_flags(invocation, command, arguments);
    if (!diag->errors && invocation->operand_count < command->least_operands) {
        diag_error(diag, NOWHERE, "%s needs %s", command->name, command->operands);
    } else if (!diag->errors && invocation->operand_count > command->most_operands) {
        diag_error(diag, NOWHERE, "%s takes %s, so '%s' is one word too many", command->name,
                   *command->operands ? command->operands : "only flags",
                   invocation->operands[command->most_operands]);
    }
    if (diag->errors) {
        diag_note(diag, NOWHERE, "see `ckgen %s --help`", command->name);
        return STATUS_BAD_INPUT;
    }
    return cli_claim_files(invocation, command) ? command->run(invocation) : STATUS_BAD_INPUT;
}

static Status dispatch(Invocation *invocation, int argc, char **argv) {
    if (argc < 2) {
        cli_print_help(NULL, stderr);
        return STATUS_BAD_INPUT;
    }
    const Arguments arguments = sort_words(invocation, argc, argv);
    const bool help = take_word(invocation, "help") || arguments.help;
    const Command *command = take_command(invocation);
    if (arguments.version) {
        puts("ckgen " CKGEN_VERSION);
        return STATUS_DONE;
    }
    if (arguments.man) {
        cli_print_man_page(stdout);
        return STATUS_DONE;
    }
    if (!command && report_unknown_command(invocation)) {
        return STATUS_BAD_INPUT;
    }
    if (help) {
        cli_print_help(command, stdout);
        return STATUS_DONE;
    }
    return run_command(invocation, command ? command : cli_commands, &arguments);
}

Status cli_main(int argc, char **argv) {
    Arena arena = {0};
    Diagnostics diag = {.stream = stderr};
    Claims claims = {.arena = &arena, .diag = &diag};
    const long processors = sysconf(_SC_NPROCESSORS_ONLN);
    Invocation invocation = {.arena = &arena,
                             .diag = &diag,
                             .claims = &claims,
                             .program = argc > 0 ? argv[0] : "ckgen",
                             .jobs = processors > 0 ? (int)processors : 1};
    Status status = dispatch(&invocation, argc, argv);
    if ((fflush(stdout) != 0 || ferror(stdout)) && status == STATUS_DONE) {
        diag_error(&diag, NOWHERE, "cannot write to standard output: %s", strerror(errno));
        status = STATUS_BAD_INPUT;
    }
    arena_free(&arena);
    return status;
}
