/* The plan of one kernel. Its text, its conditions and its launch all come from here. */
#ifndef PLAN_PLAN_H
#define PLAN_PLAN_H

#include "hw/instructions.h"
#include "hw/reads.h"
#include "layout/swizzle.h"
#include "problem/problem.h"

enum { CACHE_LINE_BYTES = 128 };

/* How much room a plan has to leave in the registers. */
typedef enum Room {
    ROOM_AMPLE, /* There is room for what a compiler keeps besides the live values. */
    ROOM_TIGHT, /* The live values fit, which is enough for a tile that the config names. */
    ROOM_NONE,  /* It may spill, which only a fallback does of which none fits. */
} Room;

/* The kernel keys, each with a value. Everything else in a plan follows from these.
 * Here and below, an array of two is indexed by CKRT_M and CKRT_N, or equally by the operand that
 * has that dimension: CKRT_A and CKRT_B. */
typedef struct Choices {
    int tile[CKRT_DIMS];
    int waves[2];
    int k_waves;
    Instruction mma;
    bool pad[CKRT_DIMS];
    int vector[3];
    Scheduler scheduler;
    int stages;
    bool packed_in_lds;
    bool transpose_c;
    Store store;
    Grid grid;
    int split_k; /* 0 leaves the count to each launch */
    Reduction reduction;
    Raster raster;
    int cluster[2];
    bool fallback;
    Room room;
} Choices;

/* How a tile is shared out. An atom is the part of C that one wave gives to one call of mma(). */
typedef struct Tiling {
    int waves;           /* So many multiply a tile, with all shares of K together. */
    int pingpong_groups; /* So many groups of those waves alternate between tiles. */
    /* Before a gate, a tile has a half from each half of N, and so has each wave. */
    int halves;
    int atom[2];
    int atoms[2];  /* Each wave has so many, in all halves together. */
    int stride[2]; /* A wave's atoms in one half lie so far apart. */
    /* Lanes and elements map one atom, and each wave's digits place its first atom. */
    Layout accumulators;
    /* A wave's share of a K tile is multiplied in k-blocks, each by `parts` instructions along K
     * for each atom. */
    int k_block_size, k_blocks, parts;
    bool permutes_k; /* A lane takes one vector of K from each k-block: see readers.c. */
} Tiling;

typedef enum Route {
    ROUTE_REGISTERS, /* It is loaded, transposed and converted as needed, and written to LDS. */
    ROUTE_ELEMENTS,  /* A fallback does that with no load in flight while it multiplies. */
    ROUTE_ASYNC,     /* Each lane's 16 bytes go straight to LDS. */
    ROUTE_TMA,       /* TMA fills LDS. */
    ROUTE_GATHERED,  /* The producer's threads fill it as TMA would, with rows from anywhere. */
    ROUTE_PACKED,    /* It goes straight to the registers that the instruction reads. */
} Route;

/* How a K tile of an input travels to LDS. Its lines are its contiguous rows in global memory. */
typedef struct Copy {
    int lines, line_bytes;
    /* One per-thread access has `depth` loads from neighbouring lines. `line_threads`
     * threads share a line, and each takes `line_accesses` of it. */
    int load_bytes, depth, accesses, line_threads, line_accesses, pass_lines;
    bool overhangs;  /* The last pass has more lines than are left. */
    int write_bytes; /* One LDS write has so many. */
    /* Through a tensor map: `sharers` workgroups copy `box_lines` each, to all of them. A line is
     * cut into panels as wide as the swizzle, and each panel lies whole before the next. */
    int sharers, box_lines, panels;
    bool stops_at_edge; /* No box reaches beyond the last line, for which there is a second map. */
} Copy;

/* How a lane gets a fragment: its share of one k-block, for the rows of one atom. In these digits a
 * row is a row of LDS, or a column of a packed B, and a column is a byte. */
typedef struct Reader {
    ReadKind kind;
    int bytes; /* One read has so many. */
    Digits lane, reads;
} Reader;

enum { PAIRED_STAGES = 2 };

/* How an input reaches the instruction. Its rows are those of A, or the columns of B. */
typedef struct Side {
    Route route;
    bool mn_major;     /* It is MN-major in global memory. */
    bool lds_mn_major; /* It is MN-major in LDS too. */
    bool realigned;    /* It is read from a copy in the workspace, which NAME_realign makes. */
    bool buffer;       /* It has a buffer view with 32-bit offsets, and not 64-bit pointers. */
    /* A K tile has only half a cache line of each row. So a line of its copy and of LDS has a pair
     * of K tiles, and each iteration loads half of the lines. */
    bool paired;
    /* A packed B lies in LDS as it does in memory. A line of its copy is a chunk of 16 rows. TMA
     * instead puts all rows of a chunk together, which then make a line. */
    bool panels;
    const ElementType *lds_type; /* LDS and fragments hold the MMA type, or a narrower one. */
    int halves, rows;            /* Each half has so many rows. */
    int k_bits;                  /* A row holds so many for each k. */
    Copy copy;
    Reader reader;
    Swizzle swizzle;
    int lds_start, half_bytes;
    /* Its stages lie so far apart. The sides share them, except that one which is paired has
     * PAIRED_STAGES of its own, behind the other's. */
    int stages, stage_bytes;
} Side;

typedef enum ScaleOperandKind {
    OPERAND_POSITIONS,
    OPERAND_BLOCK_SCALES,
    OPERAND_GROUP_SCALES,
    OPERAND_MX_SCALES
} ScaleOperandKind;

/* Where each lane loads its own scales, every wave fetches a whole cache line for each of its rows
 * in each K tile. So scales may pass through LDS. Once in so many `k_tiles`, the workgroup writes a
 * window of them to one half of a buffer there, and loads the next. Zero points lie behind. */
typedef struct ScaleBuffer {
    int chunks;   /* A row has so many in a window. This is 0 where each lane loads its own. */
    int accesses; /* Each thread moves so many chunks. */
    int k_tiles, lds_start;
} ScaleBuffer;

/* Small values that go with a side's rows and change along K. Each lane loads its own. */
typedef struct ScaleOperand {
    ScaleOperandKind kind;
    int side;
    Layout map; /* It gives the rows of an atom, and the k in a k-block, that a lane needs. */
    int block_k, block_rows; /* One value covers so much. A block_k of 0 is all of K. */
    int loads;               /* Each value is loaded so often in a K tile. */
    bool zeros;              /* Each value has a zero point beside it. */
    ScaleBuffer buffer;
    /* Beside wgmma, SCALE_SHARERS lanes that need the same scales may each load other
     * values along K, for so many K tiles at once, and pass them round. Otherwise this is 0. */
    int shared_k_tiles;
} ScaleOperand;

enum { SCALE_SHARERS = 4 };

/* Counts the values of a row that each of those lanes loads at once. */
static inline int plan_shared_loads(const ScaleOperand *scales) {
    return (scales->loads + SCALE_SHARERS - 1) / SCALE_SHARERS;
}

typedef enum Loop {
    LOOP_MULTISTAGE,  /* Every wave copies and multiplies. */
    LOOP_SPECIALISED, /* A producer warp fills the stages through TMA. */
} Loop;

/* plan/store/store.h has a method for each. */
typedef enum StorePath {
    STORE_PATH_DIRECT,   /* Results leave from each lane's registers. */
    STORE_PATH_CSHUFFLE, /* Accumulators change lanes in LDS, before the epilogue. */
    STORE_PATH_TMA,      /* Results go to LDS, and TMA takes them from there. */
    STORE_PATH_SECTORS, /* Results go to LDS, and leave in whole sectors wherever C's rows start. */
    STORE_PATH_WHOLE,   /* The whole tile goes to LDS, where any wave can finish any of it. */
} StorePath;

/* The epilogue store. A wave's share of a tile leaves in subtiles. Of each, a lane finishes a few
 * vectors, which are neighbouring elements of C, and fetches their inputs together. */
typedef struct Output {
    StorePath path;
    int outer, inner;       /* These are C's dimensions. */
    int accumulator_vector; /* The instruction leaves a lane so many neighbours, to 16 bytes. */
    int subtiles, vectors;  /* These count the subtiles, and a lane's vectors in each. */
    int vector, access;     /* A vector and one access cover so much of a tile's row. */
    bool places_late;       /* Each vector's place is worked out afresh, or ptxas would keep all. */
    /* Each `store_warps` of waves has `cshuffle_tiles` CShuffle tiles of its own. */
    int cshuffle_tile[2], cshuffle_tiles, store_warps, lds_start, lds_bytes;
    Swizzle swizzle;
    int strip;            /* For TMA, a subtile has so much of an atom's long side. */
    int deferred;         /* So many of those subtiles wait in registers for the next tile. */
    bool preloads_matrix; /* The epilogue's matrix is copied to the CShuffle tiles beforehand. */
    /* A slot of partials has rows `slot_pitch` apart, or else squares of 8x8 accumulators. */
    int slot_pitch;
    bool slot_squares;
} Output;

enum { MAX_SCALE_OPERANDS = 3 };

typedef struct Memory {
    Side sides[2];
    ScaleOperand scale_operands[MAX_SCALE_OPERANDS];
    int scale_operand_count;
    bool promotes; /* Products gather apart for a while, and then join the accumulators. */
    Output output;
    int positions_start; /* They lie here in a warp-specialised stage. */
    int stage_bytes;
    /* Before it may copy, a workgroup prefetches so many K tiles to the L2, so far apart. */
    int warm_k_tiles, warm_cycles;
    int wave_partials_start; /* The waves along K leave their accumulators here. */
    int barriers_start;
    int lds_bytes;
} Memory;

typedef struct Registers {
    int estimate;         /* A lane that multiplies is expected to take so many. */
    int most;             /* It may take so many, with all that a compiler keeps besides. */
    int limit;            /* The compiler is held to this. */
    int waves_per_simd;   /* AMD's compiler takes that limit from this. */
    int least_resident;   /* NVIDIA's takes it from this count of workgroups on a CU. */
    bool uses_agprs;      /* The accumulators lie in AMD's AGPRs. */
    int producer_limit;   /* Unless this is 0, the producers shrink to it and give the rest away. */
    int partials_at_once; /* So many of a split tile's are in flight while they are added up. */
} Registers;

typedef struct Plan {
    const Target *target;
    const Problem *problem;
    Choices choices;
    Loop loop;
    Tiling tiling;
    Memory memory;
    Registers registers;
    ckrt_kernel entry; /* This is its row of the dispatch table. */
} Plan;

/* Returns the operand that the instruction takes first. */
static inline int plan_first(const Choices *choices) {
    return choices->transpose_c ? CKRT_B : CKRT_A;
}

static inline bool plan_shares_tiles(const Choices *choices) {
    return choices->grid == GRID_SPLITK || choices->grid == GRID_STREAMK;
}

static inline bool plan_reduces_in_cluster(const Choices *choices) {
    return plan_shares_tiles(choices) && choices->reduction == REDUCTION_CLUSTER;
}

/* Whether a workgroup takes tile after tile. */
static inline bool plan_repeats(const Choices *choices) {
    return choices->grid == GRID_PERSISTENT || choices->grid == GRID_STREAMK;
}

static inline bool plan_is_sparse(const Problem *problem, int operand) {
    return problem->sparse == (operand == CKRT_A ? SPARSE_A : SPARSE_B);
}

static inline bool plan_is_packed(const Problem *problem, int operand) {
    return operand == CKRT_B && problem->packed && !plan_is_sparse(problem, operand);
}

static inline bool plan_is_reordered(const Problem *problem, int operand) {
    return operand == CKRT_A && problem->extras.k_index;
}

/* Whether a kernel's rows of an input lie anywhere. */
static inline bool plan_is_gathered(const Problem *problem, int operand) {
    return operand == CKRT_A && problem->grouped && !plan_is_reordered(problem, operand);
}

/* Whether an input is MN-major in global memory. */
static inline bool plan_is_mn_major(const Problem *problem, int operand) {
    return !plan_is_sparse(problem, operand) && !plan_is_packed(problem, operand) &&
           !plan_is_reordered(problem, operand) &&
           (problem->layout >> operand & 1) == (operand == CKRT_A);
}

/* Whether groups along K leave an input's vectors out of line, on a target that minds. */
static inline bool plan_starts_anywhere(const Target *target, const Problem *problem, int operand) {
    return problem->grouped_k && !plan_is_mn_major(problem, operand) && !target->unaligned_access;
}

/* Returns C's contiguous dimension. */
static inline int plan_inner(const Problem *problem) {
    return problem->layout & LAYOUT_C_COLUMNS ? CKRT_M : CKRT_N;
}

/* Returns the type in which an input waits to be multiplied. */
const ElementType *plan_lds_type(const Problem *problem, int operand);

/* Whether an input only becomes the MMA type in registers. */
static inline bool plan_widens(const Problem *problem) {
    return plan_lds_type(problem, CKRT_A) != problem->mma_types[CKRT_A] ||
           plan_lds_type(problem, CKRT_B) != problem->mma_types[CKRT_B];
}

/* Whether wgmma takes B from registers, in which it has been widened. */
static inline bool plan_feeds_registers(const Plan *plan) {
    return plan->loop == LOOP_SPECIALISED &&
           plan->problem->types[CKRT_B] != plan->problem->mma_types[CKRT_B];
}

static inline bool plan_flushes(const Plan *plan) {
    return problem_meets_flushing(plan->problem, plan->target) && plan->problem->may_flush;
}

static inline bool plan_prescales(const Plan *plan) {
    return problem_prescales(plan->problem, plan->target);
}

/* Returns the K after which a chunked problem's partials join the accumulators, or else 0. */
static inline int64_t plan_chunk_k(const Plan *plan) {
    const int tile_k = plan->choices.tile[CKRT_K];
    return plan->problem->chunked ? plan->problem->exact_k / tile_k * tile_k : 0;
}

const char *plan_route_name(Route route);

bool plan_has_step(const Problem *problem, StepKind kind);

/* Whether a workgroup finds its next tile while it multiplies the present one. */
static inline bool plan_looks_ahead(const Plan *plan) {
    return plan->loop == LOOP_SPECIALISED && plan_repeats(&plan->choices) &&
           plan->tiling.pingpong_groups == 1 && !plan->problem->grouped;
}

/* Whether a kernel counts the blocks that its groups use, and shares out only those. Among unused
 * ones, some workgroups would get two tiles for another's none. */
static inline bool plan_counts_blocks(const Plan *plan) {
    return plan->loop == LOOP_SPECIALISED && plan->choices.grid == GRID_PERSISTENT &&
           plan->problem->grouped;
}

/* Whether the producer is a whole warpgroup, which gathers the rows of A. */
static inline bool plan_producer_gathers(const Plan *plan) {
    return plan->memory.sides[CKRT_A].route == ROUTE_GATHERED;
}

static inline bool plan_realigns(const Plan *plan) {
    return plan->memory.sides[CKRT_A].realigned || plan->memory.sides[CKRT_B].realigned;
}

/* Each wave multiplies so much of a K tile. */
static inline int plan_wave_k(const Plan *plan) {
    return plan->choices.tile[CKRT_K] / plan->choices.k_waves;
}

static inline int plan_consumers(const Plan *plan) {
    return plan->tiling.waves * plan->tiling.pingpong_groups;
}

/* Counts the accesses by which each thread moves a K tile of one half of a side to LDS. */
static inline int plan_accesses(const Side *side) {
    return side->route == ROUTE_PACKED     ? 0
           : side->route == ROUTE_ELEMENTS ? 1
                                           : side->copy.accesses;
}

/* The reduction that the kernel really has, if it shares tiles. */
Reduction plan_reduction(const Plan *plan);

/* Counts the vectors that each thread of NAME_sum finishes. */
int plan_sum_runs(const Plan *plan);

/* One access moves so many bytes of C, or of a tensor that lies along C's contiguous rows. */
int plan_output_access_bytes(const Plan *plan, int operand);

/* Whether an operand's accesses stay as wide as they are, wherever its rows start. */
bool plan_takes_any_alignment(const Target *target, const Problem *problem, int operand);

/* Whether the kernel reaches an operand through a tensor map. */
bool plan_is_mapped(const Plan *plan, int operand);

/* Whether a problem that the kernel accepts may end inside a vector of so many elements. */
bool plan_may_end_inside(const Plan *plan, int d, int run);

/* Returns the value that a kernel key ended up with, as a config would spell it, or NULL for a key
 * that does not apply to this kernel. */
const char *plan_spell(Arena *arena, const Plan *plan, KeyId key);
/* Returns all of those, as the kernel keys that ask for this kernel. */
Spec plan_keys(const Plan *plan);

/* Work runs across a tile group of this many blocks, and then along it. */
enum { TILE_GROUP = 8 };

/* Counts the XCDs among which the kernel deals its work out. */
int plan_xcds(const Plan *plan);

/* A tile of C, counted in tiles. It may lie outside C where a cluster overhangs. Groups each start
 * a new block, and `m` counts through all of them. */
typedef struct TileIndex {
    uint32_t m, n, batch;
} TileIndex;

/* One item of a workgroup's work: the K tiles of one split of a tile. */
typedef struct Work {
    TileIndex tile;
    uint32_t first_k_tile, end_k_tile;
    uint32_t part, parts; /* These are the split's number, and the tile's count of splits. */
    /* A split tile has this number among the split ones, and its partials start at this slot. */
    uint32_t shared, first_slot;
} Work;

/* Finds a workgroup's `item`, counted from 0. Returns false once it has no more. This mirrors
 * the kernel's own arithmetic, so that chosen tiles of a launch can be run. */
bool plan_work_at(const Plan *plan, const ckrt_geometry *geometry, uint32_t workgroup,
                  uint32_t item, Work *work);

#endif
