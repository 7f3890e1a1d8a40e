/* The dispatch table, and the calls that generated code makes on it. The planner fills these same
 * structs, so what `explain` prints and `verify` runs is the dispatch that ships. */
#ifndef CKRT_TABLE_H
#define CKRT_TABLE_H

#include "ckrt.h"

#ifdef __cplusplus
extern "C" {
#endif

#ifdef __GNUC__
#define CKRT_PRINTF_LIKE(format_index, first_index) \
    __attribute__((format(printf, format_index, first_index)))
#define CKRT_RARE __attribute__((cold))
#else
#define CKRT_PRINTF_LIKE(format_index, first_index)
#define CKRT_RARE
#endif

/* Changes whenever a struct below does, since compiled tables then need compiling again. */
#define CKRT_TABLE_LAYOUT 4

enum { CKRT_MAX_OPERANDS = 22, CKRT_MAX_SCALARS = 16, CKRT_MAX_ARGUMENT_BYTES = 1536 };
enum { CKRT_A, CKRT_B, CKRT_C }; /* every operation's first operands */

typedef enum ckrt_dim { CKRT_M, CKRT_N, CKRT_K, CKRT_DIMS } ckrt_dim;

/* Every operand is a number of contiguous rows of elements. Its form says how many, and what a call
 * may say of them. */
typedef enum ckrt_form {
    CKRT_FORM_MATRIX,    /* the call gives `ld` */
    CKRT_FORM_SCALES,    /* the call gives `ld` and `step`, in any order of size */
    CKRT_FORM_PACKED,    /* always dense */
    CKRT_FORM_VECTOR,    /* dense rows of one element; `inner` is unused */
    CKRT_FORM_SINGLE,    /* one element; `outer` is unused too */
    CKRT_FORM_PER_GROUP, /* one element for each group */
} ckrt_form;

/* From an extent to a count: ceil(extent / per) * times. Zero stands for one. */
typedef struct ckrt_ratio {
    uint32_t per, times;
} ckrt_ratio;

/* A tensor of an operation: rows along `outer`, `ld` elements apart, of elements along `inner`. */
typedef struct ckrt_operand {
    const char *name;    /* of its field in the generated call: "a" */
    const char *ld_name; /* "lda" */
    ckrt_dim outer, inner;
    uint32_t element_bits;
    bool written;
    ckrt_form form;
    ckrt_ratio outer_ratio, inner_ratio;
    bool optional;   /* may be NULL */
    bool strided;    /* has a stride from one batch or group to the next */
    bool by_pointer; /* in place of that, it is a device array with a pointer to each */
    uint32_t index;  /* if not 0, the optional operand that picks its places along M */
    uint32_t leader; /* if not 0, the earlier operand whose ld, step and stride it shares */
    /* One row has to get the same kernels as many, so a valid ld counts even then. */
    bool keeps_ld;
    /* It counts even where C is empty, as a total does, which is then zero. */
    bool outlasts_c;
} ckrt_operand;

/* What a kernel asks of an operand, unless that is empty. */
typedef struct ckrt_access {
    uint32_t align_bytes; /* of its address, its stride, and the ld of a matrix */
    uint32_t min_ld;      /* A vector may run on from one row into the next, but no further. */
    int64_t max_ld;       /* also of its step; 0: no limit */
    /* The box that one copy moves through a tensor map, in elements; its swizzle, 0 for none. */
    uint32_t box_outer, box_inner, swizzle_bytes;
    /* If not 0, a panel of so many rows has each 16 bytes of them together. The map's axes are then
     * those bytes, the panels, the steps of 16 bytes along a row, and the batch. */
    uint32_t panel_rows;
    uint32_t tile_rows; /* For an edge map, a tile has so many rows of each gated half. */
    /* A copy can end at any row. The map has two more axes in place of the batch, such that
     * (column, CKRT_RAGGED_ROWS - end + row, end, CKRT_RAGGED_ROWS) is that column and row, by an
     * address that wraps round 64 bits, and lies outside the map unless the row is before `end`. */
    bool ragged;
    /* If not 0, the size of an element of A or B, of which an earlier launch makes a copy in the
     * workspace. The kernel reads that copy. */
    uint32_t realigned_bytes;
    bool absent; /* an optional operand has to be NULL */
} ckrt_access;

/* The rows of a realigned copy lie the least multiple of so many bytes apart, and its batches
 * follow each other. */
enum { CKRT_REALIGN_BYTES = 128 };
enum { CKRT_RAGGED_ROWS = 1 << 30 };

typedef enum ckrt_field_kind {
    CKRT_FIELD_TENSOR_MAP, /* of operand `index`: 128 bytes, zeros where the operand is empty.
                            * Its last axis is the batch, or 1 long for stride 0. */
    CKRT_FIELD_EDGE_MAP,   /* the same, with a box of just the rows that the last tile's whole
                            * boxes leave; zeros where they leave none */
    CKRT_FIELD_POINTER,    /* to operand `index` */
    CKRT_FIELD_LD,         /* of operand `index`: int64_t */
    CKRT_FIELD_EXTENT,     /* along dimension `index`: int64_t */
    CKRT_FIELD_BLOCKS,     /* ckrt_geometry.blocks[index]: uint32_t */
    CKRT_FIELD_WORKGROUPS, /* ckrt_geometry.workgroups: uint32_t */
    CKRT_FIELD_STRIDE,     /* of operand `index`, from one batch or group to the next: int64_t */
    CKRT_FIELD_STEP,       /* of operand `index`, between the elements of a row: int64_t */
    CKRT_FIELD_F32,        /* scalar number `index`, as a float */
    CKRT_FIELD_F64,        /* the same as a double */
    CKRT_FIELD_BATCH,      /* the count of batches or groups: uint32_t */
    CKRT_FIELD_SPLITS,     /* ckrt_geometry.splits: uint32_t */
    CKRT_FIELD_WHOLE,      /* ckrt_geometry.whole: uint32_t */
    CKRT_FIELD_COUNTERS,   /* a pointer into the workspace, or to a bank of the library's */
    CKRT_FIELD_PARTIALS,   /* a pointer into the workspace, aligned to 256 bytes */
    CKRT_FIELD_COPY,       /* a pointer to the realigned copy of operand `index` */
    CKRT_FIELD_TOTALS,     /* a pointer to the tiles' partial totals, aligned to 256 bytes */
    CKRT_FIELD_UNITS,      /* the count that sizes this launch, in its ckrt_unit: uint64_t */
    CKRT_FIELD_THREADS,    /* the threads of this launch's whole grid: uint64_t */
} ckrt_field_kind;

/* A kernel has one parameter, a struct passed by value. This is one of its fields. */
typedef struct ckrt_field {
    ckrt_field_kind kind;
    uint32_t index;
    uint32_t offset_bytes;
} ckrt_field;

/* A kernel's modelled cost, in cycles. It only ranks kernels against each other. */
typedef struct ckrt_cost {
    uint32_t k_tile_busy;    /* A K tile keeps a CU busy for so long. */
    uint32_t k_tile_latency; /* It takes so long however idle the CU is. */
    uint32_t tile_busy;      /* These are the same two for starting a tile and storing it. */
    uint32_t tile_latency;
    uint32_t partial_busy;      /* Writing or reading one partial of a split tile takes so long. */
    uint32_t partial_sum;       /* Each partial adds so much to its tile's reduction. */
    uint32_t reduction_latency; /* A split-K reduction adds so much to a launch. */
    uint32_t round;             /* Each round of workgroups takes so long to start and end. */
    uint32_t launch;            /* Any launch takes so long besides. */
    /* A launch that leaves the next one no room to get ready takes so much longer, and so much
     * again for each workgroup of a cluster. */
    uint32_t crowding, cluster_crowding;
    /* Idle CUs leave power and bandwidth to the others, and so give back so many 65536ths. */
    uint32_t idle_gain;
    uint32_t unhidden; /* Of the CUs' time and the memory's, so many 65536ths of the shorter add. */
    /* Unless K is a multiple of line_k, a power of two or 0, a K tile is busy so much longer. */
    uint32_t k_tile_straddling, line_k;
    /* All CUs share the L2, of which a K tile keeps one CU's share busy for `k_tile_l2`.
     * Workgroups past the edge of M drift away from the rest, so that fewer requests are served
     * together. That adds up to `k_tile_ragged`, which it reaches with `ragged_rows` rows outside.
     */
    uint32_t k_tile_l2, k_tile_ragged, ragged_rows;
    /* 65536 elements of A, of B and of C keep one CU's share of the memory busy for so long. */
    uint32_t memory[3];
    uint32_t refetch[2]; /* Each further block that reads those of A or of B adds so much. */
    /* Stream-K shares that start at different K find none of each other's lines in the L2. A K tile
     * then keeps one CU's share of what lies behind it busy for so long. */
    uint32_t k_tile_unshared;
} ckrt_cost;

/* How blocks are handed to workgroups. A tile is shared if several each take a split of its K. */
typedef enum ckrt_grid {
    CKRT_GRID_TILED,      /* a cluster for each block */
    CKRT_GRID_PERSISTENT, /* no more clusters than the device holds, taking block after block */
    CKRT_GRID_SPLITK,     /* ckrt_geometry.splits clusters for each block */
    /* As persistent for the first ckrt_geometry.whole blocks. The K tiles of the rest are laid end
     * to end, and each of the first ckrt_geometry.splits clusters takes an even share of them. */
    CKRT_GRID_STREAMK,
} ckrt_grid;

/* How the partials of a shared tile are reduced. A slot holds one tile of accumulators. */
typedef enum ckrt_reduction {
    CKRT_REDUCE_SEPARATE,  /* a slot for each partial; a later launch adds them */
    CKRT_REDUCE_ORDERED,   /* a slot for each partial, and counters that start and end at zero */
    CKRT_REDUCE_UNORDERED, /* a slot for each tile, and counters; all start at zero */
    /* The splits of a tile run as one cluster, and reduce in its LDS; the launch sizes the cluster.
     */
    CKRT_REDUCE_CLUSTER,
} ckrt_reduction;

enum { CKRT_MAX_CLUSTER = 8 }; /* workgroups */

typedef struct ckrt_split {
    ckrt_reduction reduction;
    uint32_t splits;        /* of CKRT_GRID_SPLITK; 0 leaves them to each launch */
    uint32_t slot_bytes;    /* a multiple of 256 */
    uint32_t tile_counters; /* each a uint32_t */
} ckrt_split;

/* What the grid of a launch is sized by. A launch with none of its units is left out. */
typedef enum ckrt_unit {
    CKRT_UNIT_WORKGROUP,     /* ckrt_geometry.workgroups */
    CKRT_UNIT_CU,            /* the device's */
    CKRT_UNIT_SHARED_TILE,   /* ckrt_shared_tiles() */
    CKRT_UNIT_ZEROED_VECTOR, /* from CKRT_FIELD_COUNTERS on, those that have to start at zero */
    /* These are for totals, and are launched even where C is empty. */
    CKRT_UNIT_MATRIX,       /* of C: one for each batch, or one for all groups of rows */
    CKRT_UNIT_ROW_BLOCK,    /* ckrt_geometry.blocks[CKRT_M] for each of those */
    CKRT_UNIT_COLUMN_BLOCK, /* ckrt_geometry.blocks[CKRT_N] for each batch or group */
    CKRT_UNITS,
} ckrt_unit;

enum { CKRT_VECTOR_BYTES = 16 };

/* One function of a kernel's code object, and how it is launched. */
typedef struct ckrt_launch_row {
    const char *suffix; /* its symbol is the kernel's name followed by this; NULL adds nothing */
    uint32_t threads;
    uint32_t dynamic_lds_bytes;
    ckrt_unit unit;
    ckrt_ratio workgroups; /* from the count of units */
    uint32_t most_per_cu;  /* workgroups; 0: no limit */
    bool clusters_splits;  /* the splits of a block run as one cluster */
    /* With no fields of its own, it takes the kernel's argument. */
    const ckrt_field *fields;
    uint32_t field_count;
    uint32_t argument_bytes;
} ckrt_launch_row;

/* A cluster lies within one group of CUs, so large ones leave some CUs idle. Of every `cus`, those
 * of each size can fill `filled[size]`, or all where that is 0. */
typedef struct ckrt_cluster_fill {
    uint32_t cus;
    uint32_t filled[CKRT_MAX_CLUSTER + 1];
} ckrt_cluster_fill;

typedef struct ckrt_kernel {
    const char *name;
    const char *source;   /* NULL where its code object is embedded */
    uint64_t source_hash; /* the first eight bytes of the source's SHA-256 */

    uint32_t threads; /* of a workgroup that takes a tile */
    uint32_t tile[CKRT_DIMS];
    uint32_t cluster[2]; /* workgroups along M and N that run together; part of the code object */
    ckrt_cluster_fill cluster_fill;
    uint32_t resident; /* workgroups that one CU holds */
    ckrt_grid grid;
    ckrt_split split;
    uint32_t total_bytes; /* Each tile leaves so many of partial totals in the workspace. */
    bool overlaps;        /* may start early, and waits by itself for the kernel before it */
    bool fallback;        /* runs only where no other kernel can */

    uint32_t multiple[CKRT_DIMS]; /* each extent must be a multiple of this */
    int64_t max_extent;           /* 0: no limit */
    int64_t max_k; /* past which an integer accumulator could overflow; 0: no limit */
    ckrt_access access[CKRT_MAX_OPERANDS];

    const ckrt_field *fields;
    uint32_t field_count;
    uint32_t argument_bytes;

    const ckrt_launch_row *launches; /* what a call enqueues, in order */
    uint32_t launch_count;

    ckrt_cost cost;
} ckrt_kernel;

/* What the library can do to A or B before a call. */
typedef enum ckrt_preparing {
    CKRT_PREPARE_NOTHING,
    CKRT_PREPARE_PACK,
    CKRT_PREPARE_COMPRESS,
    CKRT_PREPARE_QUANTIZE_ROWS,
    CKRT_PREPARE_QUANTIZE_BLOCKS,
    CKRT_PREPARE_QUANTIZE_TENSOR,
} ckrt_preparing;

/* A type that can be quantised to or pruned. Of a wider float, ckrt only needs to know that its top
 * bit is the sign. */
typedef enum ckrt_element {
    CKRT_ELEMENT_OTHER,
    CKRT_ELEMENT_I4,
    CKRT_ELEMENT_FP4,
    CKRT_ELEMENT_E2M3,
    CKRT_ELEMENT_E3M2,
    CKRT_ELEMENT_I8,
    CKRT_ELEMENT_E4M3,
    CKRT_ELEMENT_E5M2,
    CKRT_ELEMENT_E4M3FNUZ,
    CKRT_ELEMENT_E5M2FNUZ,
} ckrt_element;

/* A type of scale that is narrower than f32. */
typedef struct ckrt_scale_type {
    uint32_t mantissa_bits, bias;
    uint32_t largest_code; /* of a finite value; 0 for f32 */
    uint32_t nan_code;
} ckrt_scale_type;

typedef struct ckrt_preparation {
    ckrt_preparing kind;
    ckrt_element element;
    bool across_k;    /* the source is MN-major */
    uint32_t partner; /* the operand that is made with it: its positions, or its scales */
    uint32_t helper;  /* 1 + the index of the target's kernel that does it; 0 if there is none */
    ckrt_scale_type scale_type;
} ckrt_preparation;

/* The kernel that tuning found fastest for some sizes, on a device of so many CUs. */
typedef struct ckrt_pick {
    int64_t first_m, last_m, n, k, batch;
    uint32_t cus;
    uint32_t kernel; /* an index into the target's */
    uint32_t splits; /* as in ckrt_problem */
} ckrt_pick;

enum { CKRT_PRODUCTS = 2, CKRT_MAX_EXPERTS = 2048, CKRT_MAX_TOP_K = 32 };

typedef enum ckrt_layer_helper {
    CKRT_LAYER_SORTER,
    CKRT_LAYER_COMBINER,
    CKRT_LAYER_ROUTER,
    CKRT_LAYER_HELPERS,
} ckrt_layer_helper;

/* A layer of experts. The operation that has it is its first product, and the next its second. */
typedef struct ckrt_layer {
    const char *name; /* NULL where there is none */
    uint32_t experts, shared_experts, top_k;
    uint32_t c_scale; /* if not 0, the first product quantises, and writes its scales here */
    uint32_t helpers[CKRT_LAYER_HELPERS]; /* as in ckrt_preparation */
} ckrt_layer;

typedef struct ckrt_operation {
    const char *name;
    const ckrt_operand *operands;
    uint32_t operand_count;
    /* Indices into the target's kernels, which operations share. With none, the operation does
     * not exist on this target. */
    const uint32_t *kernels;
    uint32_t kernel_count;

    uint32_t scalar_count;
    int64_t fixed[CKRT_DIMS];    /* 0 where the call gives the extent */
    bool grouped;                /* the batch counts groups, which share out the M rows */
    bool grouped_k;              /* it counts groups that share out K, each with its own C */
    bool batch_pointers;         /* some operands are `by_pointer` */
    bool gated;                  /* C has N / 2 columns, and N is even */
    bool interleaved;            /* its gates are the even columns, and not the first half */
    uint32_t k_index;            /* if not 0, the operand by which every kernel reorders A */
    ckrt_fp8_form fp8_form;      /* that a call must name, unless this is CKRT_FP8_UNSAID */
    ckrt_preparation prepare[2]; /* for CKRT_A and CKRT_B */
    const ckrt_pick *picks;      /* in order of cus, batch, n, k and M */
    uint32_t pick_count;
    /* The names of the scalars that may be 0 only if the call sets the field `scalars_flag`. */
    const char *needed_scalars[CKRT_MAX_SCALARS];
    const char *scalars_flag;
    ckrt_layer layer;
} ckrt_operation;

typedef struct ckrt_target {
    const char *arch;
    ckrt_api api;
    const ckrt_kernel *kernels;
    uint32_t kernel_count;
    const ckrt_operation *operations; /* ckrt_table.operation_count of them */
    uint32_t cdna_generation;         /* 0 where the hardware needs no wait states */
} ckrt_target;

typedef struct ckrt_library ckrt_library;

/* Takes the kernels that are not embedded from the disk cache, or compiles their sources. Nothing
 * in ckrt calls it by name, so a program holds a compiler driver only if one of its tables does. */
ckrt_status ckrt_jit(ckrt_library *library, const ckrt_options *options);

typedef struct ckrt_table {
    uint32_t layout; /* CKRT_TABLE_LAYOUT */
    const char *name;
    const ckrt_target *targets;
    uint32_t target_count;
    uint32_t operation_count;
    /* ckrt_jit, or NULL where every kernel is embedded. */
    ckrt_status (*jit)(ckrt_library *library, const ckrt_options *options);
} ckrt_table;

/* A compiled kernel. One whose hash is not its kernel's is stale, and never loaded. */
typedef struct ckrt_code {
    const char *arch;
    const char *kernel;
    uint64_t source_hash;
    const void *bytes;
    size_t size;
    const char *ptx; /* for NVIDIA chips of later generations than the arch; or NULL */
} ckrt_code;

typedef struct ckrt_code_list {
    const ckrt_code *objects;
    size_t count;
} ckrt_code_list;

/* Element i of contiguous row o of batch b is number b * stride + o * ld + i * step. */
typedef struct ckrt_tensor {
    const void *data; /* or the array of an operand that is `by_pointer` */
    int64_t ld;       /* 0: dense */
    int64_t stride;   /* a call with several batches gives one, or CKRT_BROADCAST */
    int64_t step;     /* 0: dense */
} ckrt_tensor;

/* One call of an operation. */
typedef struct ckrt_problem {
    int64_t extent[CKRT_DIMS]; /* 0 stands for an extent that the operation fixes */
    void *workspace;
    size_t workspace_bytes;
    int64_t batch; /* the count of groups or batches; 0 stands for 1 strided batch */
    ckrt_fp8_form fp8_form;
    /* If not 0, the split count of a kernel that leaves it to each launch. For tests and tuning. */
    uint32_t splits;
    uint32_t pointer_alignment; /* in bytes, of the pointers in the arrays; see docs/calls.md */
    uint32_t cus;     /* if not 0, a library shares the work out as if its device had so many CUs */
    bool scalars_set; /* the scalars are meant, even those that are 0 */
    bool cut_short;   /* a test runs only some workgroups, which would leave counters dirty */
    /* These two come last, since a launch copies only as much of them as it needs. */
    ckrt_tensor tensors[CKRT_MAX_OPERANDS];
    double scalars[CKRT_MAX_SCALARS];
} ckrt_problem;

/* One call of a layer. docs/calls.md describes the fields. */
typedef struct ckrt_layer_problem {
    int64_t tokens;
    ckrt_tensor x, ids, ids64, weights, shared_weights, add, out; /* each with its ld */
    const int32_t *expert_map;
    int64_t global_experts;
    void *workspace;
    size_t workspace_bytes;
    /* Of these, only the tensors with a stride, the scalars, `fp8_form` and `cus` are read. */
    ckrt_problem products[CKRT_PRODUCTS];
} ckrt_layer_problem;

/* All of a problem that decides a launch's shape. */
typedef struct ckrt_size {
    int64_t extent[CKRT_DIMS];
    int64_t batch; /* 0 stands for 1 */
    bool grouped, grouped_k;
    uint32_t splits; /* as in ckrt_problem */
} ckrt_size;

/* The contiguous rows of an operand in one batch, and the elements in each. */
typedef struct ckrt_lines {
    int64_t outer, inner;
} ckrt_lines;

/* How a kernel covers a problem. A block is the tiles of one cluster. */
typedef struct ckrt_geometry {
    uint32_t blocks[2]; /* along M and N */
    uint32_t workgroups;
    uint32_t count;  /* of blocks, in all batches */
    uint32_t whole;  /* the first blocks, whose tiles are not shared */
    uint32_t steps;  /* the K tiles, or their mean over groups along K; at least 1 */
    uint32_t splits; /* of each block, or with stream-K of all together; 1 where none is shared */
} ckrt_geometry;

/* For generated code. */

/* Sets this thread's ckrt_last_error(), and returns `status`. */
CKRT_RARE ckrt_status ckrt_fail(ckrt_status status, const char *format, ...) CKRT_PRINTF_LIKE(2, 3);

/* Copies a caller's struct, whose first field is its size as a size_t, into one of `size` bytes.
 * Fields that the caller's lacks become zero. Refuses NULL, a struct of under `least_size` bytes,
 * and one that sets a field beyond `size`. `name` is the argument's, for the sentence. */
ckrt_status ckrt_read_struct(void *into, size_t size, size_t least_size, const void *from,
                             const char *name);

/* Refuses a call's `packing` unless it is 0 or CKRT_PACKING. */
ckrt_status ckrt_check_packing(int packing);

/* Dispatch. These touch no device, so they work on any machine. */

/* Checks the sizes of a caller's problem and each tensor by itself, and turns them into what a
 * kernel takes. Each 0 that stands for something else is replaced, and so is each distance that is
 * never used. A stride becomes 0 for a broadcast or a single batch, and an empty operand becomes
 * NULL. The result cannot be resolved again. The calls below take a problem that has passed this.
 */
ckrt_status ckrt_resolve(const ckrt_operation *operation, ckrt_problem *problem);

ckrt_size ckrt_size_of(const ckrt_operation *operation, const ckrt_problem *problem);
/* An operand that has an index is counted as if it had none. */
ckrt_lines ckrt_lines_of(const ckrt_operand *operand, const ckrt_size *size);

/* Whether the kernel's conditions hold. If not, and `why` is not NULL, it names one that fails. */
bool ckrt_accepts(const ckrt_operation *operation, const ckrt_kernel *kernel,
                  const ckrt_problem *problem, char *why, size_t why_size);

/* The operation's pick for a size, or NULL; and that size with the pick's splits, unless it has
 * some. */
const ckrt_pick *ckrt_find_pick(const ckrt_operation *operation, const ckrt_size *size,
                                uint32_t cus);
ckrt_size ckrt_picked_size(const ckrt_pick *pick, ckrt_size size);

/* The index, in the target's kernels, of the one that runs the problem: its pick if that accepts
 * it, and else the cheapest that does. */
ckrt_status ckrt_select(const ckrt_target *target, const ckrt_operation *operation,
                        const ckrt_problem *problem, uint32_t cus, uint32_t *kernel);

/* For a kernel that accepts the size. An empty C has no workgroups, and costs nothing. */
ckrt_geometry ckrt_cover(const ckrt_kernel *kernel, const ckrt_size *size, uint32_t cus);
double ckrt_cycles(const ckrt_kernel *kernel, const ckrt_size *size, uint32_t cus);

/* The tiles whose K is shared out, and the workspace that they need at any alignment. */
uint32_t ckrt_shared_tiles(const ckrt_kernel *kernel, const ckrt_geometry *geometry);
uint64_t ckrt_slots(const ckrt_kernel *kernel, const ckrt_geometry *geometry);
size_t ckrt_workspace_bytes(const ckrt_kernel *kernel, const ckrt_geometry *geometry);

/* A library on a device. */

/* Loads every kernel that an operation of the device's target names. If one has an ordered
 * reduction, this also allocates its counters and waits for the default stream. `code` and
 * `options` may be NULL. The table must outlive the library. */
ckrt_status ckrt_open(const ckrt_table *table, const ckrt_code_list *code, int device,
                      const ckrt_options *options, ckrt_library **library);
void ckrt_close(ckrt_library *library);

/* Resolves, checks the scalars and for overlaps, selects and enqueues. Unless CKRT_CHECK or
 * CKRT_LOG was set when the library opened, it never allocates, compiles, waits or prints. */
ckrt_status ckrt_launch(ckrt_library *library, uint32_t operation, const ckrt_problem *problem,
                        void *stream);
/* The same with a given kernel, an index into the target's; refused unless its conditions hold. */
ckrt_status ckrt_launch_kernel(ckrt_library *library, uint32_t operation, uint32_t kernel,
                               const ckrt_problem *problem, void *stream);

/* The name of the kernel that ckrt_launch() would run, or "" where it would run none. */
ckrt_status ckrt_kernel_name(const ckrt_library *library, uint32_t operation,
                             const ckrt_problem *problem, const char **name);

/* A workspace that is enough for these extents, wherever the tensors lie. */
ckrt_status ckrt_workspace(const ckrt_library *library, uint32_t operation,
                           const ckrt_problem *problem, size_t *bytes);
/* The same for every M up to the problem's, or for all if that is 0. The bound for all leaves out
 * realigned copies, since a call that has no room for those takes another kernel. It is refused
 * where the need grows with every row: with a fixed split count, or with a copy of A and no
 * fallback. */
ckrt_status ckrt_workspace_bound(const ckrt_library *library, uint32_t operation,
                                 const ckrt_problem *problem, size_t *bytes);

/* The same for the layer that an operation begins. The bound is for every count of tokens up to the
 * problem's. */
ckrt_status ckrt_layer_launch(ckrt_library *library, uint32_t operation,
                              const ckrt_layer_problem *problem, void *stream);
ckrt_status ckrt_layer_workspace(const ckrt_library *library, uint32_t operation,
                                 const ckrt_layer_problem *problem, size_t *bytes);
ckrt_status ckrt_layer_workspace_bound(const ckrt_library *library, uint32_t operation,
                                       const ckrt_layer_problem *problem, size_t *bytes);
ckrt_status ckrt_layer_route(ckrt_library *library, uint32_t operation, const ckrt_route_args *args,
                             void *stream);

/* The form that `fp8` and `bf8` have on the library's device; CKRT_FP8_UNSAID if no operation uses
 * them, or for NULL. */
ckrt_fp8_form ckrt_library_fp8_form(const ckrt_library *library);

/* Preparing operands; docs/weights.md has the forms. `input` is CKRT_A or CKRT_B. These touch no
 * device, and after a refusal they have written nothing. */

ckrt_status ckrt_pack_size(const ckrt_table *table, uint32_t operation, uint32_t input,
                           const ckrt_pack_args *args, ckrt_pack_sizes *sizes);
ckrt_status ckrt_check_host(const ckrt_table *table, uint32_t operation, uint32_t input,
                            const ckrt_pack_args *args);
ckrt_status ckrt_pack_host(const ckrt_table *table, uint32_t operation, uint32_t input,
                           const ckrt_pack_args *args);
ckrt_status ckrt_quantize_host(const ckrt_table *table, uint32_t operation,
                               const ckrt_quantize_args *args);

/* The same on the device. A check waits for the stream and allocates a word, and so does packing a
 * sparse operand without `prune`. The others only enqueue. */

ckrt_status ckrt_check(ckrt_library *library, uint32_t operation, uint32_t input,
                       const ckrt_pack_args *args, void *stream);
ckrt_status ckrt_pack(ckrt_library *library, uint32_t operation, uint32_t input,
                      const ckrt_pack_args *args, void *stream);
ckrt_status ckrt_quantize(ckrt_library *library, uint32_t operation, const ckrt_quantize_args *args,
                          void *stream);

#ifdef __cplusplus
}
#endif

#endif
