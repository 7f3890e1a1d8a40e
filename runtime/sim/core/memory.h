/* Device memory: lazily mapped blocks whose device address is their host address. */
#ifndef SIM_CORE_MEMORY_H
#define SIM_CORE_MEMORY_H

#include "core/error.h"
#include "core/history.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

/* Shadow state is kept for each granule of this many bytes. */
enum { SIM_GRANULE_BYTES = 16 };

typedef enum {
    SIM_BLOCK_DEVICE,    /* from hipMalloc; starts out unwritten */
    SIM_BLOCK_HOST,      /* the host writes it unseen, so all of it counts as written */
    SIM_BLOCK_MODULE,    /* a loaded code object */
    SIM_BLOCK_ARGUMENTS, /* a launch's arguments and dispatch packet */
} sim_block_kind;

typedef struct {
    uint8_t *data;
    uint64_t bytes;
    sim_block_kind kind;
    _Atomic uint16_t *written; /* a bit for each byte, a word for each granule */
    sim_history history;       /* the first; the list only grows */
    pthread_mutex_t entering;  /* guards the list, and each history's uses */
    pthread_mutex_t storing;   /* makes a store and its checks one step */
    atomic_bool just_written;  /* by the last launch that was timed */
    atomic_uint references;
    size_t mapped_bytes;
} sim_block;

/* Blocks in order of address. */
typedef struct {
    sim_block **blocks;
    size_t count;
} sim_block_list;

/* Every call on it is thread-safe. */
typedef struct {
    pthread_mutex_t lock;
    sim_block_list list;
    uint64_t used_bytes;
    _Atomic uint64_t stamps_used; /* by check/races.c */
} sim_memory;

/* A block costs nothing until it is touched, and reads as zero. NULL on failure. */
sim_block *sim_memory_allocate(sim_memory *memory, uint64_t bytes, sim_block_kind kind,
                               sim_error *error);
/* Takes the block out of the address space. It lives on while references to it are held. */
void sim_memory_free(sim_memory *memory, sim_block *block);
/* The block that holds `address`, or NULL. The caller drops it. */
sim_block *sim_memory_hold(sim_memory *memory, uint64_t address);
void sim_block_drop(sim_block *block);
/* An empty one, at the end of the block's list. NULL where the host is out of memory. */
sim_history *sim_block_add_history(sim_block *block);

/* Holds every block, so that a launch needs no lock. */
bool sim_memory_snapshot(sim_memory *memory, sim_block_list *list, sim_error *error);
void sim_block_list_drop(sim_block_list *list);
/* The block that holds `address`, else one that it narrowly misses, else NULL. */
sim_block *sim_block_list_near(const sim_block_list *list, uint64_t address);
/* The place of a block that is in the list. */
size_t sim_block_list_index(const sim_block_list *list, const sim_block *block);

static inline uint64_t sim_block_address(const sim_block *block) {
    return (uint64_t)(uintptr_t)block->data;
}

static inline bool sim_block_holds(const sim_block *block, uint64_t address, uint64_t bytes) {
    const uint64_t offset = address - sim_block_address(block);
    return offset <= block->bytes && bytes <= block->bytes - offset;
}

void sim_block_mark_written(sim_block *block, uint64_t offset, uint64_t bytes);
/* Sets bytes and marks them written. Zeroing whole pages leaves them unmapped. */
void sim_block_fill(sim_block *block, uint64_t offset, uint8_t value, uint64_t bytes);
/* Copies bytes together with whether each was written. */
void sim_block_copy(sim_block *to, uint64_t to_offset, const sim_block *from, uint64_t from_offset,
                    uint64_t bytes);

static inline bool sim_block_is_written(const sim_block *block, uint64_t offset) {
    if (block->kind != SIM_BLOCK_DEVICE) {
        return true;
    }
    const unsigned bits =
        atomic_load_explicit(&block->written[offset / SIM_GRANULE_BYTES], memory_order_relaxed);
    return bits >> offset % SIM_GRANULE_BYTES & 1;
}

/* A tile's rows miss the host's caches in the data and in each shadow. This lets them all miss at
 * once. */
static inline void sim_block_prefetch(const sim_block *block, uint64_t offset, bool to_write) {
    const uint64_t granule = offset / SIM_GRANULE_BYTES;
    __builtin_prefetch(block->data + offset);
    __builtin_prefetch(
        (const void *)&(to_write ? block->history.writes : block->history.reads)[granule]);
    __builtin_prefetch((const void *)&block->written[granule]);
}

static inline void sim_block_mark_granule(sim_block *block, uint64_t granule, uint16_t mask) {
    _Atomic uint16_t *word = &block->written[granule];
    if (mask == UINT16_MAX) {
        atomic_store_explicit(word, mask, memory_order_relaxed);
    } else if (~atomic_load_explicit(word, memory_order_relaxed) & mask) {
        atomic_fetch_or_explicit(word, mask, memory_order_relaxed);
    }
}

/* The bits of `offset`'s granule that the first `bytes` bytes from there cover. */
static inline uint16_t sim_granule_mask(uint64_t offset, unsigned bytes) {
    return (uint16_t)(((1U << bytes) - 1) << offset % SIM_GRANULE_BYTES);
}

#endif
