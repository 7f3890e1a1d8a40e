/* The tables of commands and of flags, from which parsing and --help both work. */
#ifndef CLI_COMMANDS_H
#define CLI_COMMANDS_H

#include "cli/cli.h"

typedef enum FlagBit {
    FLAG_OUTPUT = 1 << 0,
    FLAG_RESULT = 1 << 1,
    FLAG_ARCH = 1 << 2,
    FLAG_OP = 1 << 3,
    FLAG_SHAPE = 1 << 4,
    FLAG_JOBS = 1 << 5,
    FLAG_DEVICE = 1 << 6,
    FLAG_JSON = 1 << 7,
    FLAG_TEMPLATES = 1 << 8,
    FLAG_COMPILER = 1 << 9,
    FLAG_DEPFILE = 1 << 10,
    FLAG_CHECK = 1 << 11,
    FLAG_VENDOR = 1 << 12,
    FLAG_IMPORTED = 1 << 13, /* the flags of import */
    FLAG_KERNEL = 1 << 14,
    FLAG_WITH = 1 << 15,
    FLAG_WHOLE = 1 << 16,
    FLAG_BENCH = 1 << 17,
    FLAG_TUNE = 1 << 18,
    FLAG_HTML = 1 << 19,
    FLAG_REPORTS = 1 << 20, /* the other flags that verify and merge share */
    FLAG_SWEEP = 1 << 21,   /* those of verify's workers and shards */
    FLAG_SURVEY = 1 << 22,
    FLAG_PYTHON = 1 << 23,
} FlagBit;

typedef struct Flag {
    FlagBit bit;
    const char *name;
    const char *long_name; /* another spelling, or NULL */
    const char *value;     /* what --help calls it; NULL for a switch, which takes none */
    const char *help;
    /* Parses the value, and reports a bad one. Without it, the flag sets the member of Invocation
     * at `place`: a bool for a switch, and otherwise a string. */
    void (*take)(Invocation *invocation, const char *value);
    size_t place;
    const char *joint; /* stands between repeated values; with NULL, the last one counts */
} Flag;

typedef struct Command {
    const char *name;
    const char *operands; /* as --help shows them */
    size_t least_operands, most_operands;
    unsigned flags; /* FlagBits */
    Status (*run)(const Invocation *invocation);
    const char *help;
    const FileKind *json, *html; /* what those flags write, if the command takes them */
} Command;

/* Each ends with a row that has no name. The first command is the one that needs no word. */
extern const Flag cli_flags[];
extern const Command cli_commands[];

void cli_take_flag(Invocation *invocation, const Flag *flag, const char *value);

/* For the whole program if `command` is NULL. */
void cli_print_help(const Command *command, FILE *stream);
void cli_print_man_page(FILE *stream);

#endif
