#include "cli/commands.h"

#include "emit/kinds.h"

enum {
    PLANS = FLAG_ARCH | FLAG_OP,
    WRITES = FLAG_OUTPUT | FLAG_DEPFILE | FLAG_CHECK | FLAG_VENDOR,
    COMPILES = PLANS | FLAG_JOBS | FLAG_TEMPLATES | FLAG_COMPILER,
    LAUNCHES = COMPILES | FLAG_DEVICE,
    REPORTS = FLAG_JSON | FLAG_HTML | FLAG_REPORTS,
};

const Command cli_commands[] = {
    {"generate", "CONFIG", 1, 1, PLANS | WRITES | FLAG_TEMPLATES, cli_generate,
     .help = "Write kernel sources, NAME.h, NAME.c and manifest.json. Needs no GPU compiler."},
    {"build", "CONFIG", 1, 1, COMPILES | WRITES | FLAG_PYTHON, cli_build,
     .help = "Also compile the kernels, replace those that come out badly, and embed them."},
    {"verify", "CONFIG", 1, 1,
     LAUNCHES | REPORTS | FLAG_SHAPE | FLAG_KERNEL | FLAG_WITH | FLAG_WHOLE | FLAG_SWEEP,
     cli_verify,
     .help = "Run every kernel, on a GPU or in cksim, and compare with an f64 reference.",
     .json = &kind_verify_report, .html = &kind_verify_page},
    {"merge", "REPORT...", 1, SIZE_MAX, REPORTS, cli_merge,
     .help = "Join the JSON reports of a sweep's shards; fail if one is missing or foreign.",
     .json = &kind_verify_report, .html = &kind_verify_page},
    {"run", "CONFIG a=A.npy b=B.npy", 1, SIZE_MAX, LAUNCHES | FLAG_RESULT, cli_run,
     .help = "Run one operation on your own arrays."},
    {"explain", "CONFIG", 1, 1, PLANS | FLAG_SHAPE | FLAG_HTML, cli_explain,
     .help = "Say what was chosen and why, and what was ruled out.", .html = &kind_plan_page},
    {"bench", "CONFIG", 1, 1, LAUNCHES | FLAG_SHAPE | FLAG_WITH | FLAG_JSON | FLAG_BENCH, cli_bench,
     .help = "Time the operations on a GPU.", .json = &kind_bench_report},
    {"import", "FILE...", 1, SIZE_MAX, FLAG_IMPORTED, cli_import,
     .help =
         "Make a config from a model's config.json, AITER's CSV, a hipBLASLt log or CK's JSON."},
    {"inspect", "FILE...", 1, SIZE_MAX, FLAG_ARCH | FLAG_KERNEL | FLAG_JSON, cli_inspect,
     .help = "Show the registers, LDS, occupancy and main loop of any AMD code object.",
     .json = &kind_inspect_report},
    {"tune", "CONFIG", 1, 1, LAUNCHES | FLAG_SHAPE | FLAG_WITH | FLAG_TUNE, cli_tune,
     .help = "Search for each shape's fastest kernel, and write a tuning file."},
    {"survey", "", 0, 0,
     FLAG_ARCH | FLAG_JOBS | FLAG_TEMPLATES | FLAG_COMPILER | FLAG_DEVICE | FLAG_SURVEY, cli_survey,
     .help = "Probe the GPU, verify and time a spread of kernels, and write one file to share."},
    {"list", "archs|types|instructions [NAME]|keys", 1, 2, FLAG_ARCH, cli_list,
     .help = "Show what is supported, or the lane maps of the instruction NAME."},
    {0},
};
