/* Plays schedules as templates/mainloop/multistage.tpl spells them, and looks for a step that is
 * used too early or overwritten too soon. */
#include "drawn.h"

enum { K_TILES = 12, MOST_STAGES = 8, MOST_PIECES = 256, MOST_FRAGMENTS = 1024, NEVER = 1 << 20 };

/* A piece in LDS, or in the registers that it passes through. */
typedef struct Place {
    int step;   /* 1 + the one that it holds */
    int ticket; /* its load's place among the wave's */
    int landed_at;
} Place;

/* Time is counted in barriers. Steps are numbered as they are multiplied. */
typedef struct Player {
    const Plan *plan;
    const char *fault;
    int time;
    int lag; /* by which some waves run behind the others */
    bool async;
    int now, spare, tickets;
    Place stages[MOST_STAGES][MOST_PIECES], registers[MOST_PIECES];
    int read_at[MOST_STAGES][2];
    int fragments[MOST_FRAGMENTS]; /* 1 + the step that each was read from */
} Player;

static void expect(Player *player, bool holds, const char *fault) {
    player->fault = holds || player->fault ? player->fault : fault;
}

static int side_of(const Plan *plan, int piece) {
    const int of_a = plan_pieces(&plan->memory.sides[CKRT_A]);
    return plan->schedule.b_first ? piece < plan->schedule.pieces - of_a : piece >= of_a;
}

static void fill(Player *player, int stage, int piece, Place place) {
    expect(player,
           player->read_at[stage][side_of(player->plan, piece)] + player->lag < player->time,
           "a stage is overwritten while it may be read");
    player->stages[stage][piece] = place;
}

static void global_load(Player *player, int stage, Span pieces, int step) {
    for (int piece = pieces.first; piece < pieces.end; ++piece) {
        if (player->async) {
            expect(player, player->stages[stage][piece].step <= step, "a piece is sent for twice");
            fill(player, stage, piece, (Place){step + 1, player->tickets++, NEVER});
        } else {
            expect(player, !player->registers[piece].step, "a piece is lost in its registers");
            player->registers[piece].step = step + 1;
        }
    }
}

static void write_pieces(Player *player, int stage, Span pieces) {
    for (int piece = pieces.first; piece < pieces.end; ++piece) {
        fill(player, stage, piece, (Place){player->registers[piece].step, 0, player->time});
        player->registers[piece].step = 0;
    }
}

static void await_copies(Player *player, int in_flight) {
    for (int stage = 0; stage < player->plan->choices.stages; ++stage) {
        for (int piece = 0; piece < player->plan->schedule.pieces; ++piece) {
            Place *place = &player->stages[stage][piece];
            if (place->landed_at == NEVER && place->ticket < player->tickets - in_flight) {
                place->landed_at = player->time;
            }
        }
    }
}

static int columns_of(const Plan *plan) {
    return plan->memory.sides[CKRT_B].route == ROUTE_PACKED ? 0 : plan->tiling.atoms[CKRT_N];
}

static void read_fragments(Player *player, Span reads, int step) {
    const Plan *plan = player->plan;
    for (int number = reads.first; number < reads.end; ++number) {
        const int side = number % (columns_of(plan) + plan->tiling.atoms[0]) < columns_of(plan);
        assert_in_range(number, 0, MOST_FRAGMENTS - 1);
        for (int piece = 0; piece < plan->schedule.pieces; ++piece) {
            const Place *place = &player->stages[player->now][piece];
            expect(player,
                   side_of(plan, piece) != side ||
                       (place->step == step + 1 && place->landed_at + player->lag < player->time),
                   "a stage is read before every wave's copies have landed");
        }
        expect(player, player->fragments[number] == step, "a fragment is read twice, or skipped");
        player->fragments[number] = step + 1;
        player->read_at[player->now][side] = player->time;
    }
}

static void multiply(Player *player, int step, int number) {
    const int *atoms = player->plan->tiling.atoms;
    const int columns = columns_of(player->plan);
    const int first = number / atoms[1] / atoms[0] * (columns + atoms[0]);
    const int *k_block = player->fragments + first;
    expect(player,
           k_block[columns + number / atoms[1] % atoms[0]] == step + 1 &&
               (columns == 0 || k_block[number % atoms[1]] == step + 1),
           "a multiply takes a fragment of another step");
    if (columns == 0 && (number / atoms[1] + 1) % atoms[0] == 0) {
        player->tickets += digits_size(&player->plan->memory.sides[CKRT_B].reader.reads);
    }
}

/* A phase's multiplies take the fragments as they were when it began. */
static void play_turn(Player *player, int step) {
    const Plan *plan = player->plan;
    int done = 0;
    int current = step;
    for (size_t i = 0; i < plan->schedule.count; ++i) {
        const Phase *phase = &plan->schedule.phases[i];
        if (phase->after_copies) {
            await_copies(player, phase->in_flight);
        }
        player->time += phase->after_barrier;
        if (phase->advances) {
            ++current;
            player->spare = player->now;
            player->now = (player->now + 1) % plan->choices.stages;
        }
        expect(player, phase->multiplies.first == done, "multiplies are repeated or left out");
        for (; done < phase->multiplies.end; ++done) {
            multiply(player, step, done);
        }
        read_fragments(player, phase->reads, current);
        write_pieces(player, player->spare, phase->writes);
        global_load(player, phase->refills ? player->now : player->spare, phase->global_loads,
                    step + phase->lead);
    }
    expect(player, done == plan->tiling.k_blocks * plan->tiling.atoms[0] * plan->tiling.atoms[1],
           "multiplies are repeated or left out");
}

/* NULL for a sound schedule. */
static const char *fault_of(const Plan *plan) {
    const int stages = plan->choices.stages;
    Player player = {.plan = plan,
                     .time = 2,
                     .lag = plan->choices.scheduler == SCHEDULER_PINGPONG,
                     .async = plan->memory.sides[CKRT_A].route == ROUTE_ASYNC,
                     .spare = stages - 1};
    const Span all = {0, plan->schedule.pieces};
    const int whole = player.async ? stages - 1 : 1;
    assert_in_range(all.end, 1, MOST_PIECES);
    for (int stage = 0; stage < whole; ++stage) {
        global_load(&player, stage, all, stage);
    }
    write_pieces(&player, 0, player.async ? (Span){0} : all);
    global_load(&player, whole, (Span){0, plan->schedule.first_loads}, whole);
    await_copies(&player, (whole - 1) * all.end + plan->schedule.first_loads);
    ++player.time;
    read_fragments(&player, (Span){0, plan->schedule.first_reads}, 0);
    for (int step = 0; step < K_TILES && !player.fault; ++step) {
        play_turn(&player, step);
    }
    return player.fault;
}

static void schedules_are_sound(void **state) {
    uint64_t seed = 6;
    int seen[SCHEDULER_PINGPONG + 1][3] = {{0}}; /* with one stage, with two, and async */
    for (int i = 0; i < 200; ++i) {
        const char *problem = draw_problem(*state, &seed);
        const char *keys = arena_format(*state,
                                        "%s%sscheduler = default, intrawave, interwave, pingpong\n"
                                        "stages = 1, 2, 3, 5\n",
                                        problem, draw_keys(*state, &seed, UINT32_MAX));
        const TargetPlan *target = plan_section(*state, draw_arch(&seed), keys).target;
        for (size_t k = 0; k < target->kernel_count; ++k) {
            const Plan *plan = target->kernels[k];
            if (plan->loop != LOOP_MULTISTAGE) {
                continue;
            }
            if (fault_of(plan)) {
                fail_msg("%s on %s: %s", plan->entry.name, target->target->name, fault_of(plan));
            }
            const bool async = plan->memory.sides[CKRT_A].route == ROUTE_ASYNC;
            ++seen[plan->choices.scheduler][async ? 2 : plan->choices.stages - 1];
        }
    }
    for (size_t i = 0; i < COUNT_OF(seen) * COUNT_OF(*seen); ++i) {
        assert_true(seen[i / COUNT_OF(*seen)][i % COUNT_OF(*seen)] > 0);
    }
}

/* So the player can fail, and no wait is there for nothing. */
static void each_wait_is_needed(void **state) {
    const Planned planned = plan_section(
        *state, "gfx950",
        "type = f16\ntile = 128x128x64, 256x256x64\nstages = 1, 2, 3\nfallback = no\n");
    assert_int_equal(planned.target->kernel_count, 5);
    for (size_t k = 0; k < planned.target->kernel_count; ++k) {
        const Plan *plan = planned.target->kernels[k];
        for (size_t i = 0; i < 2 * plan->schedule.count; ++i) {
            Phase *phase = &plan->schedule.phases[i / 2];
            bool *wait = i % 2 ? &phase->after_barrier : &phase->after_copies;
            if (*wait) {
                *wait = false;
                assert_non_null(fault_of(plan));
                *wait = true;
            }
            if (phase->after_copies) {
                ++phase->in_flight;
                assert_non_null(fault_of(plan));
                --phase->in_flight;
            }
        }
    }
}

int main(void) {
    Arena arena = {0};
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(schedules_are_sound, &arena),
        cmocka_unit_test_prestate(each_wait_is_needed, &arena),
    };
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    arena_free(&arena);
    return failed;
}
