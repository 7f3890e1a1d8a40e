/* Memory that is freed all at once. Running out of it is the one error that ends the program
 * (status 3), so no caller checks for NULL. */
#ifndef BASE_ARENA_H
#define BASE_ARENA_H

#include <stdarg.h>
#include <stddef.h>

#define PRINTF_LIKE(format_index, first_index) \
    __attribute__((format(printf, format_index, first_index)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Starts as {0}. Not for two threads at once. */
typedef struct Arena {
    struct ArenaBlock *block;
} Arena;

/* Zeroed, and aligned for any type. */
void *arena_alloc(Arena *arena, size_t count, size_t size) __attribute__((returns_nonnull));
#define ARENA_NEW(arena, Type, count) ((Type *)arena_alloc(arena, count, sizeof(Type)))

/* Returns `items`, or a copy of it, with a zeroed item at index `count`. `items` is NULL or came
 * from this function; the capacity follows from `count`. */
void *arena_grow(Arena *arena, void *items, size_t count, size_t size)
    __attribute__((returns_nonnull));
/* Appends to an array that starts as NULL: ARENA_PUSH(arena, items, count, value). */
#define ARENA_PUSH(arena, items, count, ...)                                \
    ((items) = (__typeof__(items))arena_grow(arena, (void *)(items), count, \
                                             sizeof(__typeof__(*(items)))), \
     (items)[(count)++] = (__VA_ARGS__))

char *arena_copy(Arena *arena, const char *text, size_t size);
char *arena_format(Arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);
char *arena_vformat(Arena *arena, const char *format, va_list arguments) PRINTF_LIKE(2, 0);

/* Forgets every allocation, but keeps memory for the next ones. */
void arena_reset(Arena *arena);
void arena_free(Arena *arena);

#endif
