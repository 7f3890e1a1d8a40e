/* The ops that a chain can name: the built-in ones, and those of a config's [op.NAME] sections. */
#ifndef CONFIG_EPILOGUE_OPS_H
#define CONFIG_EPILOGUE_OPS_H

#include "base/map.h"
#include "config/epilogue.h"

typedef struct EpilogueOp {
    Step step; /* Its inputs have their plain names, and its constants no values. */
    const char *gated_names[2]; /* These stand for x and y, unless they are NULL. */
    const char *constant_names[MAX_STEP_CONSTANTS];
    bool ascending; /* no constant may be less than the one before it */
    bool sound;     /* If not, its section has an error, which has been reported. */
} EpilogueOp;

typedef struct EpilogueOps {
    Map builtins, own;  /* These hold EpilogueOps, by name. */
    const char **names; /* The built-in ones come first. */
    size_t count;
} EpilogueOps;

EpilogueOps epilogue_builtin_ops(Arena *arena);
/* A config's own op hides a built-in one, so that new built-in ops break no config. */
const EpilogueOp *epilogue_op_named(const EpilogueOps *ops, const char *name);

/* Parses the op's expression, if it has one, and adds it. */
void epilogue_add_op(Arena *arena, EpilogueOp op, Phrase expression, EpilogueOps *ops,
                     Diagnostics *diag);

/* Adds the op that an [op.NAME] section defines, and reports its errors. */
void epilogue_read_op(Arena *arena, const IniSection *section, Phrase name, EpilogueOps *ops,
                      Diagnostics *diag);

/* "bias | clamp(-6, 6)". NULL after an error. */
const Epilogue *epilogue_parse(Arena *arena, Phrase chain, const EpilogueOps *ops,
                               Diagnostics *diag);

#endif
