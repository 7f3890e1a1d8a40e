/* The plan of one kernel. Its text, its conditions and its launch all come from here. */
#ifndef PLAN_PLAN_H
#define PLAN_PLAN_H

#include "hw/instructions.h"
#include "plan/problem.h"

enum { CHUNK_BYTES = 16 }; /* the widest access, and the unit that a swizzle moves */

/* The kernel keys, each with a value. Everything else in a plan follows from these.
 * Here and below, an array of two is indexed by CKRT_M and CKRT_N, or equally by the operand that
 * has that dimension: CKRT_A and CKRT_B. */
typedef struct Choices {
    int tile[CKRT_DIMS];
    int waves[2];
    Instruction mma;
    bool pad[CKRT_DIMS];
    int vector[3];
    Scheduler scheduler;
    int stages;
    bool transpose_c;
    Store store;
    Grid grid;
    Raster raster;
    int cluster[2];
    bool fallback;
} Choices;

/* How a tile is shared out. An atom is the part of C that one wave gives to one call of mma(). */
typedef struct Tiling {
    int waves; /* that multiply */
    int atom[2];
    int atoms[2];  /* for each wave */
    int stride[2]; /* between a wave's atoms */
    Digits wave;   /* where a wave's first atom lies in the tile */
    LaneMap sums;  /* where a lane's sums lie in an atom */
    /* A step along K is multiplied in slices, each by `parts` instructions an atom. */
    int slice_bytes, slices, parts;
} Tiling;

/* Chunk c of row r lies at chunk c ^ (r / rows % chunks). */
typedef struct Swizzle {
    int row_bytes, rows, chunks;
} Swizzle;

/* How an input travels to LDS. */
typedef struct Copy {
    int lds_start;
    /* Through registers: `row_threads` threads share a row, and each takes `row_pieces` of it. */
    int piece_bytes, pieces, row_threads, row_pieces, pass_rows;
    bool overhangs; /* the last pass has more rows than are left */
    /* Through a tensor map: `sharers` workgroups copy `box_rows` each, to all of them. */
    int sharers, box_rows;
} Copy;

typedef enum Loop {
    LOOP_STAGED, /* every wave copies, through its registers, and multiplies */
    LOOP_RING,   /* a producer fills a ring of stages through the copy engine */
} Loop;

typedef struct Memory {
    bool buffers; /* 32-bit offsets through a descriptor; otherwise 64-bit pointers */
    Copy copies[2];
    Swizzle swizzle;
    int row_bytes; /* of a step in LDS; several panels, where swizzle.row_bytes is less */
    int stage_bytes;
    /* With store = cshuffle, each wave's own pieces of LDS for C. */
    int patches, patch_n, patches_start;
    Swizzle patch_swizzle;
    int barriers_start;
    int lds_bytes;
} Memory;

typedef struct Registers {
    int estimate;       /* for a lane that multiplies */
    int limit;          /* that the compiler is held to */
    int waves_per_simd; /* from which the compiler takes that limit */
    bool sums_apart;    /* the sums live in AMD's accumulation registers */
    int producer_limit; /* if not 0, the producers shrink to this, and give the rest away */
} Registers;

typedef struct Span {
    int first, end;
} Span;

/* A stretch of the staged loop, whose memory instructions hide behind its multiplies. Multiplies
 * and reads of fragments are each numbered through a whole step. */
typedef struct Phase {
    bool after_barrier;
    Span multiplies;
    Span reads;  /* in the last phase, from the next step */
    bool copies; /* in place of reads: the next step enters LDS, and the one after it is sent for */
} Phase;

typedef struct Schedule {
    int first_reads; /* of a step, that are made before its turn */
    Phase *phases;
    size_t count;
} Schedule;

typedef struct Plan {
    const Target *target;
    const Problem *problem;
    Choices choices;
    Loop loop;
    Tiling tiling;
    Memory memory;
    Registers registers;
    Schedule schedule;
    ckrt_kernel entry; /* its row of the dispatch table: name, tile, conditions, launch */
} Plan;

/* The value that a kernel key ended up with, as a config would spell it; NULL for a key that does
 * not apply to this kernel. */
const char *plan_spell(Arena *arena, const Plan *plan, KeyId key);

/* The values of a key that can be planned, in words; NULL if all can. */
const char *plan_supported_values(KeyId key);

/* Work runs across a band of this many blocks, and then along it. */
enum { RASTER_BAND = 8 };

/* Among which the kernel deals its work out. */
int plan_dies(const Plan *plan);

/* A tile of C, counted in tiles. It may lie outside C where a cluster overhangs. Groups each start
 * a new block, and `m` counts through all of them. */
typedef struct TileIndex {
    uint32_t m, n, batch;
} TileIndex;

/* What a workgroup does in one turn: the steps along K of one part of a tile. */
typedef struct Work {
    TileIndex tile;
    uint32_t first_step, end_step;
    uint32_t part, parts;
    /* If parts > 1: the tile's number among the shared ones, and the slot of its part 0. */
    uint32_t shared, first_slot;
} Work;

/* A workgroup's turn number `turn`, from 0. False once it has no more. This mirrors the kernel's
 * own arithmetic, so that chosen tiles of a launch can be run. */
bool plan_work_at(const Plan *plan, const ckrt_geometry *geometry, uint32_t workgroup,
                  uint32_t turn, Work *work);

#endif
