/* A block is one mapping: a gap, the data, a gap, then the shadows. The gaps keep a stray access
 * from landing in a neighbour, where it would pass as valid. */
#define _DEFAULT_SOURCE
#include "core/memory.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { GAP_BYTES = 16 << 20, PAGE_BYTES = 65536 /* the largest in common use */ };
static const uint64_t max_block_bytes = 1ULL << 44;

static uint64_t whole_pages(uint64_t bytes) {
    return (bytes + PAGE_BYTES - 1) / PAGE_BYTES * PAGE_BYTES;
}

static uint64_t granules_of(const sim_block *block) {
    return whole_pages(block->bytes + SIM_GRANULE_BYTES) / SIM_GRANULE_BYTES;
}

static uint64_t cell_bytes_of(const sim_block *block) {
    return 2 * granules_of(block) * sizeof *block->history.reads;
}

static void *map_lazily(size_t bytes) {
    void *mapping = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapping == MAP_FAILED) {
        return NULL;
    }
    /* A huge page would turn one touched row of a wide matrix into 2 MiB. */
    madvise(mapping, bytes, MADV_NOHUGEPAGE);
    return mapping;
}

static bool map_block(sim_block *block) {
    const uint64_t granules = granules_of(block);
    const uint64_t data_bytes = granules * SIM_GRANULE_BYTES;
    block->mapped_bytes =
        2ULL * GAP_BYTES + data_bytes + cell_bytes_of(block) + granules * sizeof *block->written;
    uint8_t *mapping = map_lazily(block->mapped_bytes);
    if (!mapping) {
        return false;
    }
    block->data = mapping + GAP_BYTES;
    block->history.reads = (void *)(block->data + data_bytes + GAP_BYTES);
    block->history.writes = block->history.reads + granules;
    block->written = (void *)(block->history.writes + granules);
    return true;
}

sim_history *sim_block_add_history(sim_block *block) {
    sim_history *added = calloc(1, sizeof *added);
    if (!added || !(added->reads = map_lazily(cell_bytes_of(block)))) {
        free(added);
        return NULL;
    }
    added->writes = added->reads + granules_of(block);
    sim_history *last = &block->history;
    while (last->next) {
        last = last->next;
    }
    return last->next = added;
}

static void free_histories(sim_block *block) {
    free(block->history.uses);
    for (sim_history *first = block->history.next, *next; first; first = next) {
        next = first->next;
        munmap((void *)first->reads, cell_bytes_of(block));
        free(first->uses);
        free(first);
    }
}

/* How many blocks start at or before `address`. */
static size_t count_before(const sim_block_list *list, uint64_t address) {
    size_t low = 0;
    size_t high = list->count;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (sim_block_address(list->blocks[middle]) <= address) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static bool insert(sim_block_list *list, sim_block *block) {
    sim_block **blocks = realloc(list->blocks, (list->count + 1) * sizeof(sim_block *));
    if (!blocks) {
        return false;
    }
    list->blocks = blocks;
    const size_t at = count_before(list, sim_block_address(block));
    memmove(blocks + at + 1, blocks + at, (list->count - at) * sizeof(sim_block *));
    blocks[at] = block;
    ++list->count;
    return true;
}

sim_block *sim_memory_allocate(sim_memory *memory, uint64_t bytes, sim_block_kind kind,
                               sim_error *error) {
    sim_block *block = calloc(1, sizeof *block);
    if (block) {
        block->bytes = bytes;
        block->kind = kind;
        atomic_init(&block->references, 1);
    }
    if (!block || bytes > max_block_bytes || !map_block(block)) {
        free(block);
        sim_fail(error, hipErrorOutOfMemory, "the host cannot map %" PRIu64 " bytes", bytes);
        return NULL;
    }
    pthread_mutex_init(&block->storing, NULL);
    pthread_mutex_init(&block->entering, NULL);
    pthread_mutex_lock(&memory->lock);
    const bool inserted = insert(&memory->list, block);
    memory->used_bytes += inserted ? bytes : 0;
    pthread_mutex_unlock(&memory->lock);
    if (!inserted) {
        sim_block_drop(block);
        sim_fail_memory(error);
        return NULL;
    }
    return block;
}

void sim_block_drop(sim_block *block) {
    if (block && atomic_fetch_sub(&block->references, 1) == 1) {
        pthread_mutex_destroy(&block->storing);
        pthread_mutex_destroy(&block->entering);
        free_histories(block);
        munmap(block->data - GAP_BYTES, block->mapped_bytes);
        free(block);
    }
}

void sim_memory_free(sim_memory *memory, sim_block *block) {
    sim_block_list *list = &memory->list;
    pthread_mutex_lock(&memory->lock);
    const size_t after = count_before(list, sim_block_address(block));
    const bool listed = after > 0 && list->blocks[after - 1] == block;
    if (listed) {
        memmove(list->blocks + after - 1, list->blocks + after,
                (list->count - after) * sizeof(sim_block *));
        --list->count;
        memory->used_bytes -= block->bytes;
    }
    pthread_mutex_unlock(&memory->lock);
    if (listed) {
        sim_block_drop(block);
    }
}

sim_block *sim_block_list_near(const sim_block_list *list, uint64_t address) {
    const size_t before = count_before(list, address + GAP_BYTES);
    sim_block *block = before ? list->blocks[before - 1] : NULL;
    return block && address < sim_block_address(block) + block->bytes + GAP_BYTES ? block : NULL;
}

size_t sim_block_list_index(const sim_block_list *list, const sim_block *block) {
    return count_before(list, sim_block_address(block)) - 1;
}

sim_block *sim_memory_hold(sim_memory *memory, uint64_t address) {
    pthread_mutex_lock(&memory->lock);
    sim_block *block = sim_block_list_near(&memory->list, address);
    if (block && sim_block_holds(block, address, 1)) {
        atomic_fetch_add(&block->references, 1);
    } else {
        block = NULL;
    }
    pthread_mutex_unlock(&memory->lock);
    return block;
}

bool sim_memory_snapshot(sim_memory *memory, sim_block_list *list, sim_error *error) {
    pthread_mutex_lock(&memory->lock);
    list->blocks = calloc(memory->list.count + 1, sizeof(sim_block *));
    list->count = list->blocks ? memory->list.count : 0;
    for (size_t i = 0; i < list->count; ++i) {
        list->blocks[i] = memory->list.blocks[i];
        atomic_fetch_add(&list->blocks[i]->references, 1);
    }
    pthread_mutex_unlock(&memory->lock);
    return list->blocks || sim_fail_memory(error);
}

void sim_block_list_drop(sim_block_list *list) {
    for (size_t i = 0; i < list->count; ++i) {
        sim_block_drop(list->blocks[i]);
    }
    free(list->blocks);
    *list = (sim_block_list){0};
}

void sim_block_mark_written(sim_block *block, uint64_t offset, uint64_t bytes) {
    const uint64_t end = offset + bytes;
    while (offset < end) {
        const uint64_t room = SIM_GRANULE_BYTES - offset % SIM_GRANULE_BYTES;
        const unsigned step = (unsigned)(end - offset < room ? end - offset : room);
        sim_block_mark_granule(block, offset / SIM_GRANULE_BYTES, sim_granule_mask(offset, step));
        offset += step;
    }
}

void sim_block_fill(sim_block *block, uint64_t offset, uint8_t value, uint64_t bytes) {
    const uint64_t address = sim_block_address(block) + offset;
    const uint64_t head = whole_pages(address) - address;
    const uint64_t body = bytes > head ? (bytes - head) / PAGE_BYTES * PAGE_BYTES : 0;
    uint8_t *data = block->data + offset;
    if (value == 0 && body && madvise(data + head, body, MADV_DONTNEED) == 0) {
        memset(data, 0, head);
        memset(data + head + body, 0, bytes - head - body);
    } else {
        memset(data, value, bytes);
    }
    sim_block_mark_written(block, offset, bytes);
}

void sim_block_copy(sim_block *to, uint64_t to_offset, const sim_block *from, uint64_t from_offset,
                    uint64_t bytes) {
    memmove(to->data + to_offset, from->data + from_offset, bytes);
    uint64_t run_start = 0;
    for (uint64_t i = 0; i < bytes; ++i) {
        if (sim_block_is_written(from, from_offset + i)) {
            continue;
        }
        sim_block_mark_written(to, to_offset + run_start, i - run_start);
        run_start = i + 1;
        if (sim_block_is_written(to, to_offset + i)) {
            atomic_fetch_and(&to->written[(to_offset + i) / SIM_GRANULE_BYTES],
                             (uint16_t)~sim_granule_mask(to_offset + i, 1));
        }
    }
    sim_block_mark_written(to, to_offset + run_start, bytes - run_start);
}
