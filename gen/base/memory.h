/* The heap, for what outgrows or outlives an arena. */
#ifndef BASE_MEMORY_H
#define BASE_MEMORY_H

#include <stddef.h>

/* Says so, and ends the program with status 3. */
_Noreturn void memory_exhausted(void);

/* realloc() that does not fail. */
void *memory_resize(void *memory, size_t size) __attribute__((returns_nonnull));

#endif
