/* A hash table from strings to pointers, in an arena. Keys are not copied. */
#ifndef BASE_MAP_H
#define BASE_MAP_H

#include "base/arena.h"

/* Starts as {0}. */
typedef struct Map {
    struct MapSlot *slots;
    size_t count;
    size_t capacity;
} Map;

/* NULL if the key is absent. */
const void *map_get(const Map *map, const char *key);
/* Adds a key, unless it is there already: then returns its value, which stays. `value` must not
 * be NULL. */
const void *map_add(Map *map, Arena *arena, const char *key, const void *value);
/* Keys that are added to the copy stay out of the original. */
Map map_copy(const Map *map, Arena *arena);

#endif
