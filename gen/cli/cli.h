/* The command line, parsed, and the commands. */
#ifndef CLI_CLI_H
#define CLI_CLI_H

#include "device/device.h"
#include "emit/library.h"

/* A flag that was not given is NULL or 0. */
typedef struct Invocation {
    Arena *arena;
    Diagnostics *diag;
    Claims *claims;
    const char *program;   /* argv[0] */
    const char **operands; /* the words after the command that are not flags */
    size_t operand_count;
    const char *output;    /* -o */
    const char *arch;      /* --arch, a list */
    const char *operation; /* --op */
    Shape *shapes;         /* --shape, which may repeat */
    size_t shape_count;
    int64_t *tokens; /* --tokens, which may repeat too */
    size_t token_count;
    int jobs; /* -j; the number of processors by default */
    DeviceChoice device;
    const char *json;
    const char *templates;
    const char *compiler;
    const char *depfile;
    bool check;
    bool vendor;
    bool python;
    const char *type;   /* --type, a list */
    const char *layout; /* --layout, a list */
    const char *kind;   /* --kind */
    int parallel_size;  /* --tp */
    Range token_range;  /* import's --tokens */
    bool partial;       /* --partial */
    const char *kernel; /* --kernel */
    const char *with;   /* --with, words */
    bool whole;         /* --whole */
    bool plain;         /* --plain */
    bool each;          /* --each */
    int draws, seed;
    bool back_to_back;
    const char *junit, *html;
    const char *baseline;
    const double *slack; /* in percent */
    int shard, shards;
    int timeout; /* in seconds */
    const char *journal;
    bool restart;
    int rounds;
    bool rounds_given;
    bool timed;       /* --time */
    const char *only; /* --only, a list */
    int seconds;
} Invocation;

/* Reads the config that the first operand names, narrows it to --arch and --op, and plans it.
 * NULL after errors, which have been reported and mean STATUS_BAD_INPUT. */
const LibraryPlan *cli_plan(const Invocation *invocation);
/* The same without the config's tuning file. */
const LibraryPlan *cli_plan_untuned(const Invocation *invocation);
/* As cli_plan(), but only an outline: see plan_outline(). */
const LibraryPlan *cli_outline(const Invocation *invocation);

/* The targets that --arch names, as TargetBits; all of them without it. Reports unknown ones. */
unsigned cli_arch_bits(const Invocation *invocation);
const char *cli_lower_case(Arena *arena, const char *text);

/* -o, or "out". */
const char *cli_output_folder(const Invocation *invocation);

/* What --check, --vendor and --depfile ask of `command`. False after an error. */
bool cli_emit_options(const Invocation *invocation, const char *command, EmitOptions *options);

void cli_note_subnormals(const Invocation *invocation, const LibraryPlan *plan);
/* Names each operation's first tile that the config asks for, and that auto would pass over. */
void cli_note_tight_tiles(const Invocation *invocation, const LibraryPlan *plan);

/* Parses the command line and runs its command. */
Status cli_main(int argc, char **argv);

Status cli_generate(const Invocation *invocation);
Status cli_build(const Invocation *invocation);
Status cli_verify(const Invocation *invocation);
Status cli_merge(const Invocation *invocation);
Status cli_run(const Invocation *invocation);
Status cli_bench(const Invocation *invocation);
Status cli_tune(const Invocation *invocation);
Status cli_survey(const Invocation *invocation);
Status cli_explain(const Invocation *invocation);
Status cli_import(const Invocation *invocation);
Status cli_inspect(const Invocation *invocation);
Status cli_list(const Invocation *invocation);

#endif
