/* Tuning files, and what planning and dispatch make of them. */
#include "../plan/planning.h"
#include "dispatch/select.h"
#include "dispatch/workspace.h"
#include "search/tuned.h"

static const char *const keys = "type = bf16\nshapes = 16x512x4096\n";

static Tuning parse(Arena *arena, const char *text, Diagnostics *diag) {
    Source *source = ARENA_NEW(arena, Source, 1);
    *source = (Source){.path = "t.json", .text = text, .size = strlen(text)};
    return tuning_parse(arena, source, diag);
}

static const char *spell(Arena *arena, const Tuning *tuning) {
    Text text = {0};
    tuning_write(tuning, &text);
    return text_finish(&text, arena);
}

static TunedShape subject_of(Arena *arena, const Planned *planned) {
    return (TunedShape){
        arena, planned->target->target, planned->target->operations, {.extent = {16, 512, 4096}}};
}

static TuningRow row_of(Arena *arena, const Planned *planned, const Plan *plan, int64_t m,
                        int64_t n) {
    const Spec asked = plan_keys(plan);
    TuningRow row = {.arch = planned->target->target->name,
                     .operation = "x",
                     .problem = tuned_problem(arena, planned->library->config->operations),
                     .extent = {m, n, 4096},
                     .batch = 1,
                     .cus = 100,
                     .kernel = plan->entry.name,
                     .device = "d",
                     .us = 1.5,
                     .untuned_us = 2};
    tuning_set_row_keys(arena, &row, &asked);
    return row;
}

/* By way of the file's text. */
static const TargetPlan *plan_tuned(Arena *arena, const Planned *planned, const Tuning *tuning) {
    Diagnostics diag = {0};
    Config *config = ARENA_NEW(arena, Config, 1);
    *config = *planned->library->config;
    config->tuning = parse(arena, spell(arena, tuning), &diag);
    const TargetPlan *target = plan_library(arena, config, &diag)->targets;
    assert_int_equal(diag.errors, 0);
    return target;
}

static Candidates candidates_of(Arena *arena, const Planned *planned) {
    const TunedShape subject = subject_of(arena, planned);
    Candidates candidates = {0};
    tuned_add_shortlist(&subject, &candidates);
    assert_true(candidates.count > 0);
    const size_t listed = candidates.count;
    tuned_add_neighbours(&subject, candidates.plans[0], &candidates);
    assert_true(candidates.count > listed + 3);
    return candidates;
}

static void every_candidate_survives_the_file_and_is_dispatched(void **state) {
    (void)state;
    static const char *const archs[] = {"gfx908", "gfx950", "sm_80", "sm_90a"};
    for (size_t a = 0; a < COUNT_OF(archs); ++a) {
        Arena arena = {0};
        const Planned planned = plan_section(&arena, archs[a], keys);
        const Candidates candidates = candidates_of(&arena, &planned);
        Tuning tuning = {0};
        for (size_t i = candidates.count; i-- > 0;) {
            ARENA_PUSH(&arena, tuning.rows, tuning.count,
                       row_of(&arena, &planned, candidates.plans[i], 16, 512 + 64 * (int64_t)i));
        }
        const TargetPlan *target = plan_tuned(&arena, &planned, &tuning);
        for (size_t i = 0; i < candidates.count; ++i) {
            uint32_t kernel = 0;
            const Shape shape = {.extent = {16, 512 + 64 * (int64_t)i, 4096}};
            assert_int_equal(
                plan_dispatch(target->table, target->operations->table, &shape, 100, &kernel),
                CKRT_OK);
            assert_string_equal(target->kernels[kernel]->entry.name,
                                candidates.plans[i]->entry.name);
            assert_int_not_equal(candidates.plans[i]->entry.split.reduction, CKRT_REDUCE_UNORDERED);
        }
        arena_free(&arena);
    }
}

static void a_ring_meets_long_clusters_and_near_tiles(void **state) {
    (void)state;
    static const char *const wanted[] = {"_c3x1", "_c4x1",        "_c1x4",
                                         "_c4x2", "_128x112x64_", "_128x144x64_"};
    Arena arena = {0};
    const Planned planned = plan_section(&arena, "sm_90a", keys);
    TunedShape subject = subject_of(&arena, &planned);
    subject.shape.extent[CKRT_M] = 2048;
    Spec start = {0};
    start.keys[KEY_TILE] = (Setting){.given = true, .dims = {128, 128, 64}};
    start.keys[KEY_CLUSTER] = (Setting){.given = true, .dims = {1, 1}};
    start.keys[KEY_GRID] = (Setting){.given = true, .number = GRID_PERSISTENT};
    Candidates near = {0};
    tuned_add_neighbours(&subject, tuned_kernel(&subject, &start), &near);
    for (size_t w = 0; w < COUNT_OF(wanted); ++w) {
        bool found = false;
        for (size_t i = 0; i < near.count; ++i) {
            found |= near.plans[i]->loop == LOOP_SPECIALISED &&
                     strstr(near.plans[i]->entry.name, wanted[w]) != NULL;
        }
        assert_true(found);
    }
    arena_free(&arena);
}

static void given_keys_are_never_changed(void **state) {
    (void)state;
    Arena arena = {0};
    const Planned planned = plan_section(
        &arena, "gfx942", arena_format(&arena, "%sstages = 1\ngrid = tiled, persistent", keys));
    const Candidates candidates = candidates_of(&arena, &planned);
    for (size_t i = 0; i < candidates.count; ++i) {
        assert_int_equal(candidates.plans[i]->choices.stages, 1);
        assert_true(candidates.plans[i]->choices.grid <= GRID_PERSISTENT);
    }
    arena_free(&arena);
}

static void a_row_holds_only_for_its_own_launch(void **state) {
    (void)state;
    Arena arena = {0};
    const Planned planned =
        plan_section(&arena, "gfx942", "type = bf16\ntile = 64x64x64\ngrid = splitk");
    const Plan *plan = planned.target->kernels[0];
    TuningRow rows[] = {
        row_of(&arena, &planned, plan, 200, 512), row_of(&arena, &planned, plan, 8, 512),
        row_of(&arena, &planned, plan, 20, 512), row_of(&arena, &planned, plan, 300, 512),
        row_of(&arena, &planned, plan, 400, 512)};
    for (int i = 0; i < 5; ++i) {
        rows[i].splits = 51 + i;
    }
    rows[3].problem = "a_type = f16, b_type = f16";
    rows[0].kernel = rows[4].kernel = "gemm_as_another_version_named_it";
    Spec stale = tuning_row_keys(&rows[4]);
    stale.keys[KEY_STAGES].number = 64;
    tuning_set_row_keys(&arena, &rows[4], &stale);
    const TargetPlan *target =
        plan_tuned(&arena, &planned, &(Tuning){.rows = rows, .count = COUNT_OF(rows)});
    const ckrt_operation *table = target->operations->table;
    for (int64_t m = 0; m < 420; ++m) {
        ckrt_size size = {.extent = {m, 512, 4096}};
        const ckrt_pick *pick = ckrt_find_pick(table, &size, 100);
        const int splits = m == 0 ? 0 : m <= 8 ? 52 : m <= 20 ? 53 : m > 192 && m <= 200 ? 51 : 0;
        assert_int_equal(pick ? pick->splits : 0, splits);
        assert_null(ckrt_find_pick(table, &size, 99));
        if (pick) {
            const ckrt_size picked = ckrt_picked_size(pick, size);
            const ckrt_geometry geometry = ckrt_cover(&plan->entry, &picked, 100);
            size_t bound = 0;
            assert_int_equal(ckrt_bound_workspace(target->table, table,
                                                  &(ckrt_size){.extent = {0, 512, 4096}}, 100,
                                                  &bound),
                             CKRT_OK);
            assert_in_range(ckrt_most_workspace(target->table, table, &size, 100),
                            ckrt_workspace_bytes(&plan->entry, &geometry), bound);
        }
        size.batch = 2;
        assert_null(ckrt_find_pick(table, &size, 100));
    }
    arena_free(&arena);
}

static void a_bad_file_is_refused_with_its_place(void **state) {
    (void)state;
    static const char *const edits[][3] = {
        {"ckgen-tuning", "ckgen-bench", "t.json:2:13: error: this is no tuning file"},
        {"\"version\": 1", "\"version\": 2",
         "t.json:3:14: error: this tuning file needs a newer ckgen"},
        {"\"rows\"", "\"raws\"", "needs an array of 'rows'"},
        {"\"m\": 16", "\"m\": -1", "t.json:5:47: error: a row needs a count from 1"},
        {"\"n\": 576", "\"n\": 512", "another row has the same"},
        {"\"arch\"", "\"ark\"", "needs a string for 'arch'"},
        {"\"tile\"", "\"type\"", "'type' must be a kernel key"},
        {"\"pad_m\": \"yes\"", "\"pad_m\": \"yes, no\"", "pad_m takes one value: yes or no"},
        {"\"pad_m\": \"yes\"", "\"pad_m\": \"\"", "pad_m takes one value"},
        {"\"keys\"", "\"kyes\"", "an object for 'keys'"},
    };
    Arena arena = {0};
    const Planned planned = plan_section(&arena, "gfx942", keys);
    TuningRow rows[] = {row_of(&arena, &planned, planned.target->kernels[0], 16, 512),
                        row_of(&arena, &planned, planned.target->kernels[0], 16, 576)};
    const char *text = spell(&arena, &(Tuning){.rows = rows, .count = COUNT_OF(rows)});
    const Tuning read = parse(&arena, text, &(Diagnostics){0});
    assert_string_equal(spell(&arena, &read), text);
    for (size_t i = 0; i < COUNT_OF(edits); ++i) {
        const char *at = strstr(text, edits[i][0]);
        char *messages = NULL;
        size_t size = 0;
        Diagnostics diag = {.stream = open_memstream(&messages, &size)};
        parse(&arena,
              arena_format(&arena, "%.*s%s%s", (int)(at - text), text, edits[i][1],
                           at + strlen(edits[i][0])),
              &diag);
        fclose(diag.stream);
        assert_mentions(&(Planned){.messages = messages}, edits[i][2]);
        free(messages);
    }
    arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_candidate_survives_the_file_and_is_dispatched),
        cmocka_unit_test(a_ring_meets_long_clusters_and_near_tiles),
        cmocka_unit_test(given_keys_are_never_changed),
        cmocka_unit_test(a_row_holds_only_for_its_own_launch),
        cmocka_unit_test(a_bad_file_is_refused_with_its_place),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
