/* CK's settings, as the values of our keys. */
#ifndef IMPORT_LINES_H
#define IMPORT_LINES_H

#include "base/map.h"
#include "config/keys.h"
#include "import/ck_json.h"

typedef struct Alternative {
    const char *text;
    /* The CK setting and value that it came from; NULL if it came from several. */
    const CkSetting *setting;
    const CkValue *value;
    bool lacks_mma; /* None of `mma` suits this type, which has a section of its own. */
} Alternative;

/* What one key lists, without repeats. */
typedef struct Line {
    Alternative *alternatives;
    size_t count;
    Map known;
} Line;

typedef struct Lines {
    Line words[WORD_COUNT];
    bool c_by_type;
} Lines;

/* Adds one that is ours already, such as a flag's. */
void lines_add(Importer *importer, Lines *lines, int word, const char *text);

/* The key that lists A's types. */
int lines_type_word(const Lines *lines);

/* CK's C for that type of A, where it is not our default; otherwise NULL. */
const char *lines_c_type(const char *type);

/* Sets the problem keys that are not set yet, and `shapes`. Where only some of A's types need
 * a c_type, it sets `c_by_type` instead. */
void lines_of_problem(Importer *importer, const CkConfig *ck, Lines *lines);

/* Sets the kernel keys, for these TargetBits. It comes after lines_of_problem(). */
void lines_of_kernel(Importer *importer, const CkConfig *ck, unsigned targets, Lines *lines);

#endif
