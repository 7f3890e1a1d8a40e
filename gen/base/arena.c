#include "base/arena.h"

#include "base/memory.h"

#include <stdalign.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
enum { GUARD_BYTES = 16 };
#else
#define ASAN_POISON_MEMORY_REGION(address, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(address, size) ((void)0)
enum { GUARD_BYTES = 0 };
#endif

enum { FIRST_BLOCK_BYTES = 4096, LARGEST_BLOCK_BYTES = 1 << 20, FIRST_CAPACITY = 4 };

typedef struct ArenaBlock {
    struct ArenaBlock *previous;
    size_t used_bytes;
    size_t capacity_bytes;
    alignas(max_align_t) unsigned char bytes[];
} ArenaBlock;

static ArenaBlock *add_block(Arena *arena, size_t needed_bytes) {
    size_t capacity = arena->block ? 2 * arena->block->capacity_bytes : FIRST_BLOCK_BYTES;
    if (capacity > LARGEST_BLOCK_BYTES) {
        capacity = LARGEST_BLOCK_BYTES;
    }
    if (capacity < needed_bytes) {
        capacity = needed_bytes;
    }
    ArenaBlock *block = memory_resize(NULL, sizeof *block + capacity);
    block->previous = arena->block;
    block->used_bytes = 0;
    block->capacity_bytes = capacity;
    ASAN_POISON_MEMORY_REGION(block->bytes, capacity);
    arena->block = block;
    return block;
}

void *arena_alloc(Arena *arena, size_t count, size_t size) {
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 4) {
        memory_exhausted();
    }
    const size_t align = alignof(max_align_t);
    const size_t taken = (bytes + GUARD_BYTES + align - 1) / align * align;
    ArenaBlock *block = arena->block;
    if (!block || block->capacity_bytes - block->used_bytes < taken) {
        block = add_block(arena, taken);
    }
    void *memory = block->bytes + block->used_bytes;
    block->used_bytes += taken;
    ASAN_UNPOISON_MEMORY_REGION(memory, bytes);
    return memset(memory, 0, bytes);
}

void *arena_grow(Arena *arena, void *items, size_t count, size_t size) {
    if (!items) {
        return arena_alloc(arena, FIRST_CAPACITY, size);
    }
    if (count >= FIRST_CAPACITY && (count & (count - 1)) == 0) {
        return memcpy(arena_alloc(arena, 2 * count, size), items, count * size);
    }
    memset((char *)items + count * size, 0, size);
    return items;
}

char *arena_copy(Arena *arena, const char *text, size_t size) {
    char *copy = arena_alloc(arena, size + 1, 1);
    return size ? memcpy(copy, text, size) : copy;
}

char *arena_format(Arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = arena_vformat(arena, format, arguments);
    va_end(arguments);
    return text;
}

char *arena_vformat(Arena *arena, const char *format, va_list arguments) {
    char small[256];
    va_list again;
    va_copy(again, arguments);
    const int size = vsnprintf(small, sizeof small, format, again);
    va_end(again);
    if (size < 0) {
        memory_exhausted();
    }
    if ((size_t)size < sizeof small) {
        return arena_copy(arena, small, (size_t)size);
    }
    char *text = arena_alloc(arena, (size_t)size + 1, 1);
    vsnprintf(text, (size_t)size + 1, format, arguments);
    return text;
}

static void free_blocks(ArenaBlock *block) {
    while (block) {
        ArenaBlock *previous = block->previous;
        free(block);
        block = previous;
    }
}

void arena_reset(Arena *arena) {
    ArenaBlock *block = arena->block;
    if (block) {
        free_blocks(block->previous);
        block->previous = NULL;
        block->used_bytes = 0;
        ASAN_POISON_MEMORY_REGION(block->bytes, block->capacity_bytes);
    }
}

void arena_free(Arena *arena) {
    free_blocks(arena->block);
    arena->block = NULL;
}
