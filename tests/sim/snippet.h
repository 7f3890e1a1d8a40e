/* Runs a few lines of assembly in cksim. */
#ifndef TESTS_SIM_SNIPPET_H
#define TESTS_SIM_SNIPPET_H

#include "../witness/support.h"
#include "base/text.h"

enum { SNIPPET_BUFFER_BYTES = 32768, SNIPPET_LDS_BYTES = 4096, SNIPPET_SCRATCH_BYTES = 16 };

/* Gathers kernels, so that one run of the assembler serves them all. Starts as {.arch = ...}. */
typedef struct Snippets {
    const char *arch;
    bool cu_mode;   /* on RDNA, in place of WGP mode */
    bool old_dwarf; /* line tables of version 4, not 5 */
    Text code, metadata;
    unsigned count;
    hipModule_t module;
} Snippets;

bool is_rdna(const char *arch);

/* Adds a kernel, and returns its number. In `body`, a semicolon ends a line. It starts with:
 *   s2 the workgroup, s3 the wave, v0 the thread, v1 four times that, v2 zero,
 *   s[4:5] the input, s[8:11] a descriptor of it, and s[6:7] the output. */
unsigned snippets_add(Snippets *snippets, const char *body);
/* Makes cksim that arch, and loads the kernels. Skips the test if there is no assembler. */
void snippets_load(Snippets *snippets, Fixture *fixture);
void snippets_free(Snippets *snippets);
hipFunction_t snippets_function(const Snippets *snippets, unsigned kernel);

typedef struct SnippetRun {
    unsigned groups, waves; /* 0 means one */
    const void *input;      /* SNIPPET_BUFFER_BYTES; NULL for zeros */
    void *output;           /* as many, or NULL. On the device it starts out unwritten */
    bool managed;           /* the input lies in managed memory */
} SnippetRun;

/* Returns cksim's report, or NULL after a clean run. */
const char *snippets_run(const Snippets *snippets, unsigned kernel, SnippetRun run);

/* A kernel in two versions. Where its body has {right|wrong}, the first must run clean and the
 * second must get a report that holds `report`. With no report, it has one version: a clean one. */
typedef struct Pair {
    const char *arch; /* with " in CU mode" after it, if that is wanted */
    const char *body;
    const char *report;
    unsigned groups, waves;
} Pair;

/* One version of such a body. */
const char *version_of(Fixture *fixture, const char *body, bool wrong);

/* Both by default and with every check on. */
void expect_pairs(Fixture *fixture, const Pair *pairs, size_t count);
/* The same for a strict check: by default, the wrong version runs clean too. */
void expect_strict_pairs(Fixture *fixture, const Pair *pairs, size_t count);

/* Takes cksim's counters, and returns one. */
uint64_t take_counter(const char *name);

#endif
