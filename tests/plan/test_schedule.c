/* Plays schedules as templates/mainloop/operations.tpl spells them, and looks for a value that is
 * used too early or overwritten too soon. */
#include "drawn.h"

#include "plan/multistage/schedule.h"

enum { K_TILES = 11, MOST_STAGES = 8, MOST_ACCESSES = 256, MOST_ATOMS = 64, MOST_K_BLOCKS = 32 };
enum { NEVER = 1 << 20, MOST_PRODUCTS = 4 };

/* What a variable, or an access's place in LDS, holds. */
typedef struct Held {
    int k_tile;  /* This is 0 for nothing, and 1 for the first K tile. */
    int made_by; /* This is a position counted through all iterations, or NEVER for the prologue. */
    int ticket;  /* An async load has landed once the wave has waited for this count. */
    int landed_at;
} Held;

typedef Held Variables[MOST_K_BLOCKS][MOST_ATOMS];

typedef struct Products {
    Held held;
    int atom[2], first_k_block, end_k_block;
} Products;

/* Time is counted in barriers. */
typedef struct Player {
    const Plan *plan;
    const char *fault;
    const LoopOp *operation;
    int k_tile;      /* This one is being multiplied. */
    int start, here; /* These are the positions of this iteration's start, and of the operation. */
    int time;
    int lag; /* Some waves run so far behind the others. */
    bool async, grouped;
    int now, spare, tickets;
    Held stages[MOST_STAGES][2][MOST_ACCESSES], accesses[2][MOST_ACCESSES];
    int read_at[MOST_STAGES][2];
    /* The fragments of A and B come first, and then each scale operand. */
    Variables current[2 + MAX_SCALE_OPERANDS], next[2 + MAX_SCALE_OPERANDS], converted[2];
    int located[MOST_STAGES + 1];  /* These are K tiles, by how far ahead they are. */
    Variables queues[MOST_STAGES]; /* Positions wait here, and leave from the first place. */
    /* These are by scale operand and K tile. */
    int window_written_at[MAX_SCALE_OPERANDS][K_TILES + 3],
        window_read_at[MAX_SCALE_OPERANDS][K_TILES + 3];
    Products products[MOST_PRODUCTS];
    int added[MOST_ATOMS][MOST_ATOMS]; /* An atom has so many k-blocks in its accumulators. */
    int rescaled;                      /* So many k-blocks have had their groups checked. */
} Player;

static void expect(Player *player, bool holds, const char *fault) {
    player->fault = holds || player->fault ? player->fault : fault;
}

static int accesses_of(const Plan *plan, int operand) {
    return plan->memory.sides[operand].halves * plan_accesses(&plan->memory.sides[operand]);
}

static Held made(const Player *player) {
    return (Held){.k_tile = player->k_tile + player->operation->ahead, .made_by = player->here};
}

/* The value has to be of the operation's K tile, and the operation has to name its maker. */
static void use(Player *player, const Held *held) {
    const LoopOp *operation = player->operation;
    bool named = held->made_by == NEVER;
    for (int i = 0; i < operation->input_count; ++i) {
        named |= player->start + operation->inputs[i] == held->made_by;
    }
    expect(player, held->k_tile == made(player).k_tile, "a value of another K tile is used");
    expect(player, named, "an operation does not list one of its inputs");
}

static Held *variable(const Player *player, Variables variables, int operand) {
    return &variables[player->operation->k_block][player->operation->atom[operand]];
}

/* The half pair that is loaded with a K tile overwrites none later than the second before it, and
 * completes that K tile. So a paired side is safe wherever two plain stages would be. */
static int stage_of(const Player *player) {
    if (player->plan->memory.sides[player->operation->operand].paired) {
        return made(player).k_tile % PAIRED_STAGES;
    }
    return player->here == NEVER      ? player->operation->ahead
           : player->operation->spare ? player->spare
                                      : player->now;
}

static void fill(Player *player, int ticket, int landed_at) {
    const LoopOp *operation = player->operation;
    const int stage = stage_of(player);
    Held *place = &player->stages[stage][operation->operand][operation->number];
    expect(player, player->read_at[stage][operation->operand] + player->lag < player->time,
           "a stage is overwritten while it may be read");
    expect(player, place->k_tile < made(player).k_tile, "an access is loaded twice");
    *place = (Held){made(player).k_tile, player->here, ticket, landed_at};
}

static void locate(Player *player) {
    player->located[player->operation->ahead] = made(player).k_tile;
}

static void check_located(Player *player) {
    expect(player,
           player->here == NEVER ||
               player->located[player->operation->ahead] == made(player).k_tile,
           "a load goes to a K tile that has not been located");
}

static void load_access(Player *player) {
    check_located(player);
    Held *access = &player->accesses[player->operation->operand][player->operation->number];
    if (player->async) {
        fill(player, player->tickets + 1, NEVER);
        player->tickets += !player->grouped;
    } else {
        expect(player, !access->k_tile, "an access is lost in its registers");
        *access = made(player);
    }
}

static void write_access(Player *player) {
    Held *access = &player->accesses[player->operation->operand][player->operation->number];
    use(player, access);
    fill(player, 0, player->time);
    access->k_tile = 0;
}

static void await_copies(Player *player) {
    for (int stage = 0; stage < player->plan->choices.stages; ++stage) {
        for (int operand = CKRT_A; operand <= CKRT_B; ++operand) {
            for (int access = 0; access < accesses_of(player->plan, operand); ++access) {
                Held *place = &player->stages[stage][operand][access];
                if (place->landed_at == NEVER &&
                    place->ticket <= player->tickets - player->operation->number) {
                    place->landed_at = player->time;
                }
            }
        }
    }
}

static int table_of(const LoopOp *operation) {
    return operation->of_scales ? 2 + operation->number : operation->operand;
}

static void define(Player *player) {
    const LoopOp *operation = player->operation;
    Variables *tables = operation->early ? player->next : player->current;
    *variable(player, tables[table_of(operation)], operation->operand) = made(player);
}

static void read_fragment(Player *player) {
    const int operand = player->operation->operand;
    const int stage = stage_of(player);
    for (int access = 0; access < accesses_of(player->plan, operand); ++access) {
        const Held *place = &player->stages[stage][operand][access];
        expect(player,
               place->k_tile == made(player).k_tile &&
                   place->landed_at + player->lag < player->time,
               "a stage is read before every wave's copies have landed");
    }
    player->read_at[stage][operand] = player->time;
    define(player);
}

static void move(Player *player) {
    const LoopOp *early =
        player->operation - (player->here - player->start) + player->operation->inputs[0];
    const int atom = early->atom[early->operand];
    use(player, &player->next[table_of(early)][early->k_block][atom]);
    player->current[table_of(early)][early->k_block][atom] = made(player);
}

/* Uses the scales of a kind for a k-block, and returns how many k-blocks from there they serve. */
static int use_scales(Player *player, ScaleOperandKind kind, int k_block, int column) {
    const Plan *plan = player->plan;
    int left = 0;
    for (int index = 0; index < plan->memory.scale_operand_count; ++index) {
        const ScaleOperand *scales = &plan->memory.scale_operands[index];
        if (scales->kind == kind) {
            const int served = plan->tiling.k_blocks / scales->loads;
            const int atoms = plan_atoms_served(plan, scales);
            const int atom = scales->side == CKRT_A ? player->operation->atom[CKRT_M] : column;
            expect(player, atoms == 1 || scales->block_rows % (atoms * plan->tiling.atom[1]) == 0,
                   "atoms share a scale across the edge of a block");
            use(player,
                &player->current[2 + index][k_block - k_block % served][atom - atom % atoms]);
            left = served - k_block % served;
        }
    }
    return left;
}

static bool is_widened(const Plan *plan, int operand) {
    return plan->memory.sides[operand].lds_type != plan->problem->mma_types[operand];
}

static void convert(Player *player) {
    const LoopOp *operation = player->operation;
    const int operand = operation->operand;
    const bool second = operation->kind == OP_PRESCALE && is_widened(player->plan, operand);
    use(player, variable(player, (second ? player->converted : player->current)[operand], operand));
    if (operation->kind == OP_CONVERT && operand == CKRT_B &&
        use_scales(player, OPERAND_GROUP_SCALES, operation->k_block, operation->atom[CKRT_N]) &&
        problem_rescales(player->plan->problem)) {
        const int k_block =
            (player->k_tile - 1) * player->plan->tiling.k_blocks + operation->k_block;
        expect(player, k_block < player->rescaled, "weights are scaled before their group's check");
    }
    *variable(player, player->converted[operand], operand) = made(player);
}

static void rescale(Player *player) {
    const Plan *plan = player->plan;
    for (int i = 0; i < plan->tiling.atoms[CKRT_M] * plan->tiling.atoms[CKRT_N]; ++i) {
        const int columns = plan->tiling.atoms[CKRT_N];
        expect(player, player->added[i / columns][i % columns] == player->rescaled,
               "accumulators are rescaled while products of the group before are missing");
    }
    player->rescaled += use_scales(player, OPERAND_GROUP_SCALES, player->operation->k_block,
                                   plan->tiling.atoms[CKRT_N] - 1);
}

static void accumulate(Player *player, int first_k_block, int end_k_block) {
    int *added = &player->added[player->operation->atom[CKRT_M]][player->operation->atom[CKRT_N]];
    expect(player, *added == (player->k_tile - 1) * player->plan->tiling.k_blocks + first_k_block,
           "products are repeated, left out or out of order");
    *added += end_k_block - first_k_block;
}

static void use_products(Player *player, const Products *products) {
    use(player, &products->held);
    expect(player,
           products->atom[CKRT_M] == player->operation->atom[CKRT_M] &&
               products->atom[CKRT_N] == player->operation->atom[CKRT_N],
           "the products of another atom are used");
}

static void multiply(Player *player) {
    const Plan *plan = player->plan;
    const LoopOp *mma = player->operation;
    Products *products = &player->products[mma->number];
    for (int operand = CKRT_A; operand <= CKRT_B; ++operand) {
        const bool converted = is_widened(plan, operand) || plan_prescales(plan);
        use(player,
            variable(player, (converted ? player->converted : player->current)[operand], operand));
    }
    use_scales(player, OPERAND_POSITIONS, mma->k_block, mma->atom[CKRT_N]);
    use_scales(player, OPERAND_MX_SCALES, mma->k_block, mma->atom[CKRT_N]);
    if (!plan->memory.promotes) {
        accumulate(player, mma->k_block, mma->k_block + 1);
        return;
    }
    if (mma->starts) {
        *products = (Products){.atom = {mma->atom[0], mma->atom[1]},
                               .first_k_block = mma->k_block,
                               .end_k_block = mma->k_block};
    } else {
        use_products(player, products);
    }
    expect(player, products->end_k_block++ == mma->k_block, "a chain skips a k-block");
    products->held = made(player);
}

static void promote(Player *player) {
    const LoopOp *promotion = player->operation;
    const Products *products = &player->products[promotion->number];
    const int served =
        use_scales(player, OPERAND_BLOCK_SCALES, promotion->k_block, promotion->atom[CKRT_N]);
    use_products(player, products);
    expect(player,
           promotion->k_block == products->first_k_block &&
               products->end_k_block <= promotion->k_block + served,
           "products are promoted with another block's scales");
    accumulate(player, products->first_k_block, products->end_k_block);
}

static Held *queued(Player *player, int place) {
    return variable(player, player->queues[place], player->operation->operand);
}

static void enqueue(Player *player, int depth) {
    for (int place = 1; place < depth; ++place) {
        *queued(player, place - 1) = *queued(player, place);
    }
    *queued(player, depth - 1) = made(player);
}

static void dequeue(Player *player) {
    use(player, queued(player, 0));
    define(player);
}

static void load_to_registers(Player *player) {
    const int depth = schedule_queue_depth(player->plan, player->operation);
    if (player->operation->kind == OP_PACKED_LOAD || depth > 0) {
        check_located(player);
    }
    player->tickets += player->grouped ? 0 : player->operation->instructions;
    if (depth > 0) {
        enqueue(player, depth);
    } else {
        define(player);
    }
}

/* Any refill may be due. Its window starts two K tiles ahead, and with the narrowest windows it
 * takes the place of one that ends with the K tile before this one. */
static void pass_window(Player *player) {
    const LoopOp *operation = player->operation;
    int *written_at = player->window_written_at[operation->number];
    int *read_at = player->window_read_at[operation->number];
    if (operation->kind == OP_LDS_READ) {
        const int k_tile = made(player).k_tile;
        expect(player, written_at[k_tile] > 0 && written_at[k_tile] + player->lag < player->time,
               "scales are read before every wave has written their window");
        read_at[k_tile] = player->time;
        define(player);
    } else if (operation->kind == OP_LDS_WRITE) {
        written_at[1] = written_at[2] = player->time;
    } else if (operation->kind == OP_REFILL) {
        expect(player, read_at[player->k_tile - 1] + player->lag < player->time,
               "a window is overwritten while it may be read");
        written_at[player->k_tile + 2] = player->time;
    }
}

static bool is_buffered(const Plan *plan, const LoopOp *operation) {
    return operation->of_scales && operation->kind <= OP_LDS_READ &&
           plan->memory.scale_operands[operation->number].buffer.chunks > 0;
}

static void commit(Player *player) {
    ++player->tickets;
}

static void barrier(Player *player) {
    ++player->time;
}

static void advance(Player *player) {
    player->spare = player->now;
    player->now = (player->now + 1) % player->plan->choices.stages;
}

static void play(Player *player, const Schedule *schedule, bool in_prologue) {
    static void (*const actions[OP_KINDS])(Player *) = {[OP_GLOBAL_LOAD] = load_access,
                                                        [OP_PACKED_LOAD] = load_to_registers,
                                                        [OP_SCALE_LOAD] = load_to_registers,
                                                        [OP_LDS_WRITE] = write_access,
                                                        [OP_LDS_READ] = read_fragment,
                                                        [OP_CONVERT] = convert,
                                                        [OP_PRESCALE] = convert,
                                                        [OP_RESCALE] = rescale,
                                                        [OP_MMA] = multiply,
                                                        [OP_PROMOTE] = promote,
                                                        [OP_DEQUEUE] = dequeue,
                                                        [OP_MOVE] = move,
                                                        [OP_COMMIT] = commit,
                                                        [OP_WAIT_LOADS] = await_copies,
                                                        [OP_BARRIER] = barrier,
                                                        [OP_LOCATE] = locate,
                                                        [OP_ADVANCE] = advance};
    for (int i = 0; i < schedule->count; ++i) {
        player->operation = &schedule->operations[i];
        player->here = in_prologue ? NEVER : player->start + i;
        if (is_buffered(player->plan, player->operation)) {
            pass_window(player);
        } else if (actions[player->operation->kind]) {
            actions[player->operation->kind](player);
        }
    }
}

typedef struct Listed {
    const Plan *plan;
    Schedule prologue, loop;
    Player player;
} Listed;

static void list(Listed *listed, const Plan *plan) {
    assert_in_range(plan->tiling.k_blocks, 1, MOST_K_BLOCKS);
    for (int operand = CKRT_A; operand <= CKRT_B; ++operand) {
        assert_in_range(plan->tiling.atoms[operand], 1, MOST_ATOMS);
        assert_in_range(accesses_of(plan, operand), 0, MOST_ACCESSES);
    }
    listed->plan = plan;
    assert_true(schedule_loop(plan, &listed->loop));
    schedule_prologue(plan, &listed->loop, &listed->prologue);
}

/* Returns NULL for a sound schedule. */
static const char *fault_of(Listed *listed) {
    const Plan *plan = listed->plan;
    const int *atoms = plan->tiling.atoms;
    Player *player = &listed->player;
    memset(player, 0, sizeof *player);
    player->plan = plan;
    player->k_tile = 1;
    player->time = 2;
    player->async = plan->memory.sides[CKRT_A].route == ROUTE_ASYNC;
    player->grouped = player->async && plan->choices.mma.family == FAMILY_MMA_SYNC;
    player->spare = plan->choices.stages - 1;
    play(player, &listed->prologue, true);
    player->lag = plan->choices.scheduler == SCHEDULER_PINGPONG;
    for (; player->k_tile <= K_TILES && !player->fault; ++player->k_tile) {
        play(player, &listed->loop, false);
        player->start += listed->loop.count;
    }
    for (int i = 0; i < atoms[CKRT_M] * atoms[CKRT_N]; ++i) {
        expect(player,
               player->added[i / atoms[CKRT_N]][i % atoms[CKRT_N]] ==
                   K_TILES * plan->tiling.k_blocks,
               "products are left out");
    }
    return player->fault;
}

/* The model counts on every value being used, and on every operation that works having a size. */
static void check_sizes(const Schedule *loop) {
    bool used[MAX_OPERATIONS] = {false};
    for (int i = 0; i < loop->count; ++i) {
        for (int input = 0; input < loop->operations[i].input_count; ++input) {
            const int position = loop->operations[i].inputs[input];
            assert_true(position < i);
            used[(position + MOST_STAGES * loop->count) % loop->count] = true;
        }
    }
    for (int i = 0; i < loop->count; ++i) {
        const LoopOp *operation = &loop->operations[i];
        assert_true(used[i] || operation->registers == 0);
        assert_true(operation->instructions > 0 || operation->kind >= OP_MOVE ||
                    operation->kind == OP_REFILL);
        assert_int_equal(operation->bytes > 0,
                         operation->kind <= OP_LDS_READ && operation->kind != OP_REFILL);
    }
}

/* Few draws would prescale, have a buffer of scales or pair K tiles, so some are made to. */
static const TargetPlan *draw_target(Arena *arena, uint64_t *seed, int number) {
    const char *arch = draw_arch(seed);
    const char *keys =
        arena_format(arena, "%s%s", draw_problem(arena, seed), draw_keys(arena, seed, UINT32_MAX));
    if (number % 25 == 0) {
        arch = "gfx90a";
        keys = arena_format(arena, "type = f16\n%s", draw_keys(arena, seed, UINT32_MAX));
    } else if (number % 25 == 1) {
        arch = draw_word(arena, seed, "gfx942,gfx950");
        keys = arena_format(arena, "type = fp8\nscale = block\ntile = %sx128\n",
                            draw_word(arena, seed, "16x64,32x128,64x64,96x128,128x128,192x64"));
    } else if (number % 25 == 2) {
        arch = "gfx950";
        keys = arena_format(arena, "type = bf16\nsparse = a, b\ntile = %sx64\n",
                            draw_word(arena, seed, "64x64,64x128,128x128,192x256,256x256"));
    }
    const char *more = "scheduler = default, intrawave, interwave, pingpong\nstages = 1, 2, 3, 5\n";
    return plan_section(arena, arch, arena_format(arena, "%s%s", keys, more)).target;
}

static void schedules_are_sound(void **state) {
    uint64_t seed = 6;
    int seen[SCHEDULER_PINGPONG + 1][3] = {{0}}; /* with one stage, with two, and async */
    int kinds[OP_KINDS] = {0};
    int buffered = 0;
    int paired[2] = {0};
    Listed *listed = ARENA_NEW(*state, Listed, 1);
    for (int i = 0; i < 200; ++i) {
        const TargetPlan *target = draw_target(*state, &seed, i);
        for (size_t k = 0; k < target->kernel_count; ++k) {
            const Plan *plan = target->kernels[k];
            if (plan->loop != LOOP_MULTISTAGE) {
                continue;
            }
            list(listed, plan);
            const char *fault = fault_of(listed);
            if (fault) {
                fail_msg("%s on %s: %s", plan->entry.name, target->target->name, fault);
            }
            check_sizes(&listed->loop);
            paired[CKRT_A] += plan->memory.sides[CKRT_A].paired;
            paired[CKRT_B] += plan->memory.sides[CKRT_B].paired;
            ++seen[plan->choices.scheduler][listed->player.async ? 2 : plan->choices.stages - 1];
            for (int position = 0; position < listed->loop.count; ++position) {
                buffered += is_buffered(plan, &listed->loop.operations[position]);
                ++kinds[listed->loop.operations[position].kind];
            }
        }
    }
    for (size_t i = 0; i < COUNT_OF(seen) * COUNT_OF(*seen); ++i) {
        assert_true(seen[i / COUNT_OF(*seen)][i % COUNT_OF(*seen)] > 0);
    }
    assert_true(buffered > 0 && paired[CKRT_A] > 0 && paired[CKRT_B] > 0);
    for (int kind = 0; kind <= OP_PRIORITY; ++kind) {
        assert_true(kinds[kind] > 0);
    }
}

/* Only the hints to the compiler and to the hardware can go without harm. */
static void check_needs(Listed *listed, Schedule *schedule) {
    for (int i = 0; i < schedule->count; ++i) {
        LoopOp *operation = &schedule->operations[i];
        const LoopOp kept = *operation;
        if (kept.kind != OP_WAIT_LDS && kept.kind < OP_PRIORITY) {
            operation->kind = OP_WAIT_LDS;
            assert_non_null(fault_of(listed));
            *operation = kept;
        }
        /* Not all loads of scales are counted, so their waits have some slack. */
        if (kept.kind == OP_WAIT_LOADS && listed->plan->memory.scale_operand_count == 0) {
            ++operation->number;
            assert_non_null(fault_of(listed));
            *operation = kept;
        }
    }
}

/* So the player can fail, and no operation is there for nothing. */
static void each_operation_is_needed(void **state) {
    static const char *const sections[][2] = {
        {"gfx950", "type = f16\ntile = 128x128x64\nstages = 1, 2, 3\n"},
        {"gfx950", "type = f16\ntile = 256x256x64\nstages = 2\n"},
        {"gfx942", "type = fp8\nscale = block\ntile = 64x64x128\n"},
        {"gfx950", "type = fp8\nscale = block\ntile = 128x128x128\nstages = 2\n"},
        {"gfx950", "type = mxfp4\ntile = 128x128x256\nstages = 2\n"},
        {"gfx950", "type = mxfp6\ntile = 256x128x128\nstages = 1\n"},
        {"gfx942", "type = bf16\nsparse = b\ntile = 64x128x64\n"},
        {"gfx950", "type = bf16\nsparse = a, b\ntile = 128x128x64\nstages = 2, 3\n"},
        {"sm_80", "a_type = f16\nb_type = i4\nb_scale = group\ntile = 32x64x128\nstages = 3\n"}};
    Listed *listed = ARENA_NEW(*state, Listed, 1);
    for (size_t i = 0; i < COUNT_OF(sections); ++i) {
        const char *keys = arena_format(*state, "%sfallback = no\n", sections[i][1]);
        const TargetPlan *target = plan_section(*state, sections[i][0], keys).target;
        assert_true(target->kernel_count > 0);
        for (size_t k = 0; k < target->kernel_count; ++k) {
            list(listed, target->kernels[k]);
            assert_null(fault_of(listed));
            check_needs(listed, &listed->loop);
        }
    }
}

int main(void) {
    Arena arena = {0};
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(schedules_are_sound, &arena),
        cmocka_unit_test_prestate(each_operation_is_needed, &arena),
    };
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    arena_free(&arena);
    return failed;
}
