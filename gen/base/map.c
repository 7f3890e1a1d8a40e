#include "base/map.h"

#include "base/hash.h"

#include <stdint.h>
#include <string.h>

enum { FIRST_CAPACITY = 16 };

typedef struct MapSlot {
    const char *key;
    const void *value;
} MapSlot;

/* FNV-1a, folded so that the low bits depend on all the others. */
static size_t hash_key(const char *key) {
    const uint64_t hash = hash_bytes(HASH_START, key, strlen(key));
    return (size_t)(hash ^ hash >> 32);
}

static MapSlot *find_slot(const Map *map, const char *key) {
    for (size_t i = hash_key(key);; ++i) {
        MapSlot *slot = &map->slots[i & (map->capacity - 1)];
        if (!slot->key || strcmp(slot->key, key) == 0) {
            return slot;
        }
    }
}

static void grow(Map *map, Arena *arena) {
    const Map old = *map;
    map->capacity = old.capacity ? 2 * old.capacity : FIRST_CAPACITY;
    map->slots = ARENA_NEW(arena, MapSlot, map->capacity);
    for (size_t i = 0; i < old.capacity; ++i) {
        if (old.slots[i].key) {
            *find_slot(map, old.slots[i].key) = old.slots[i];
        }
    }
}

const void *map_get(const Map *map, const char *key) {
    return map->count ? find_slot(map, key)->value : NULL;
}

const void *map_add(Map *map, Arena *arena, const char *key, const void *value) {
    if (2 * map->count >= map->capacity) {
        grow(map, arena);
    }
    MapSlot *slot = find_slot(map, key);
    if (slot->key) {
        return slot->value;
    }
    *slot = (MapSlot){.key = key, .value = value};
    ++map->count;
    return NULL;
}

Map map_copy(const Map *map, Arena *arena) {
    Map copy = *map;
    copy.slots = ARENA_NEW(arena, struct MapSlot, map->capacity);
    for (size_t i = 0; i < map->capacity; ++i) {
        copy.slots[i] = map->slots[i];
    }
    return copy;
}
