#include "cli/commands.h"

enum {
    PLANS = FLAG_ARCH | FLAG_OP,
    COMPILES = PLANS | FLAG_JOBS | FLAG_TEMPLATES | FLAG_COMPILER,
    LAUNCHES = COMPILES | FLAG_DEVICE,
};

const Command cli_commands[] = {
    {"generate", "CONFIG", 1, 1, PLANS | FLAG_OUTPUT | FLAG_TEMPLATES, cli_generate,
     "Write kernel sources, NAME.h, NAME.c and manifest.json. Needs no GPU compiler."},
    {"list", "archs|instructions|keys", 1, 1, FLAG_ARCH, cli_list, "Show what is supported."},
    {0},
};
