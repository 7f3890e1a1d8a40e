#include "base/suggest.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

enum { LONGEST_WORD = 64 };

static bool same_letter(char a, char b) {
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

static size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

/* Insertions, deletions, replacements and swaps of neighbours, each costing one. */
static size_t edit_distance(const char *a, size_t a_size, const char *b, size_t b_size) {
    size_t rows[3][LONGEST_WORD + 1] = {{0}};
    for (size_t j = 0; j <= b_size; ++j) {
        rows[0][j] = j;
    }
    for (size_t i = 1; i <= a_size; ++i) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i + 2) % 3];
        const size_t *two_above = rows[(i + 1) % 3];
        row[0] = i;
        for (size_t j = 1; j <= b_size; ++j) {
            row[j] = smaller(smaller(row[j - 1], above[j]) + 1,
                             above[j - 1] + !same_letter(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
                same_letter(a[i - 2], b[j - 1])) {
                row[j] = smaller(row[j], two_above[j - 2] + 1);
            }
        }
    }
    return rows[a_size % 3][b_size];
}

void suggest_consider(Suggestion *suggestion, const char *candidate) {
    const size_t word_size = strlen(suggestion->word);
    const size_t size = strlen(candidate);
    if (word_size > LONGEST_WORD || size > LONGEST_WORD) {
        return;
    }
    const size_t distance = edit_distance(suggestion->word, word_size, candidate, size);
    const size_t longer = word_size > size ? word_size : size;
    const bool near = distance <= (longer + 2) / 3 && distance < smaller(word_size, size);
    if (near && (!suggestion->nearest || distance < suggestion->distance)) {
        suggestion->nearest = candidate;
        suggestion->distance = distance;
    }
}

const char *suggest_nearest(const char *word, const char *const *candidates, size_t count) {
    Suggestion suggestion = {.word = word};
    for (size_t i = 0; i < count; ++i) {
        suggest_consider(&suggestion, candidates[i]);
    }
    return suggestion.nearest;
}
