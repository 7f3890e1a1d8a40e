/* The check between streams. Each fault stands beside its nearest correct program. */
#include "snippet.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BUFFER_BYTES = 8192, SPAN_BYTES = 256, EVENTS = 2 };

/* 0 is the null stream, a to c do not block, x and y do, and p is the thread's own. */
static const char stream_letters[] = "0abcxyp";

/* A kernel's arguments are its place in the buffer, and a number that is new for each launch. */
static const struct {
    const char *verb, *body;
} kernels[] = {
    {"read", "global_load_dword v3, v1, s[4:5]"},
    {"write", "v_mov_b32 v3, s6; global_store_dword v1, v3, s[4:5]"},
    {"write_one", "v_mov_b32 v3, 1; global_store_dword v1, v3, s[4:5]"},
    {"write_byte", "v_mov_b32 v3, s6; global_store_byte v2, v3, s[4:5]"},
    {"add", "global_atomic_add v1, v0, s[4:5]"},
};

typedef struct Program {
    const Snippets *snippets;
    hipStream_t streams[sizeof stream_letters - 1];
    hipEvent_t events[EVENTS];
    hipGraphExec_t graph;
    char *buffer, *other, *pinned;
    char pageable[SPAN_BYTES];
    uintptr_t launches;
} Program;

static void do_nothing(void *data) {
    (void)data;
}

static hipError_t end_capture(Program *program, hipStream_t stream) {
    hipGraph_t graph = NULL;
    assert_hip(hipStreamEndCapture(stream, &graph));
    assert_hip(hipGraphInstantiateWithFlags(&program->graph, graph, 0));
    return hipGraphDestroy(graph);
}

static hipError_t free_some_memory(void) {
    void *memory = NULL;
    assert_hip(hipMalloc(&memory, 1));
    return hipFree(memory);
}

/* `number` is an offset in the buffer, or an event's. Verbs in capitals take no stream. */
static hipError_t obey(Program *self, hipStream_t stream, const char *verb, unsigned number) {
    char *place = self->buffer + number;
    hipEvent_t event = self->events[number % EVENTS];
    for (unsigned i = 0; i < COUNT_OF(kernels); ++i) {
        if (strcmp(verb, kernels[i].verb) == 0) {
            uintptr_t arguments[] = {(uintptr_t)place, ++self->launches};
            return hipModuleLaunchKernel(snippets_function(self->snippets, i), 1, 1, 1, 64, 1, 1, 0,
                                         stream, (void *[]){arguments}, NULL);
        }
    }
#define ON(name, call)             \
    if (strcmp(verb, name) == 0) { \
        return call;               \
    }
    ON("set", hipMemsetAsync(place, 0x55, SPAN_BYTES, stream))
    ON("set_column", hipMemset2DAsync(place, 1024, 0x55, 10, 4, stream))
    ON("upload", hipMemcpyHtoDAsync(place, self->pinned, SPAN_BYTES, stream))
    ON("download", hipMemcpyDtoHAsync(self->pinned, place, SPAN_BYTES, stream))
    ON("download_pageable", hipMemcpyDtoHAsync(self->pageable, place, SPAN_BYTES, stream))
    ON("SET", hipMemset(place, 0x55, SPAN_BYTES))
    ON("UPLOAD", hipMemcpyHtoD(place, self->pinned, SPAN_BYTES))
    ON("DOWNLOAD", hipMemcpyDtoH(self->pageable, place, SPAN_BYTES))
    ON("COPY", hipMemcpyDtoD(self->other, place, SPAN_BYTES))
    ON("record", hipEventRecord(event, stream))
    ON("wait", hipStreamWaitEvent(stream, event, 0))
    ON("sync", hipStreamSynchronize(stream))
    ON("call", hipLaunchHostFunc(stream, do_nothing, NULL))
    ON("SYNC_EVENT", hipEventSynchronize(event))
    ON("SYNC", hipDeviceSynchronize())
    ON("FREE", free_some_memory())
    ON("free", hipFreeAsync(self->buffer, stream))
    ON("begin", hipStreamBeginCapture(stream, hipStreamCaptureModeRelaxed))
    ON("end", end_capture(self, stream))
    ON("replay", hipGraphLaunch(self->graph, stream))
    fail_msg("there is no verb %s", verb);
    return hipErrorInvalidValue;
}

static void open_program(Program *self) {
    for (size_t i = 1; i < COUNT_OF(self->streams) - 1; ++i) {
        assert_hip(hipStreamCreateWithFlags(&self->streams[i], i <= 3 ? hipStreamNonBlocking : 0));
    }
    self->streams[COUNT_OF(self->streams) - 1] = (hipStream_t)2;
    for (size_t i = 0; i < EVENTS; ++i) {
        assert_hip(hipEventCreate(&self->events[i]));
    }
    assert_hip(hipMalloc((void **)&self->buffer, BUFFER_BYTES));
    assert_hip(hipMalloc((void **)&self->other, SPAN_BYTES));
    assert_hip(hipHostMalloc((void **)&self->pinned, SPAN_BYTES, 0));
    assert_hip(hipMemset(self->buffer, 0, BUFFER_BYTES));
    assert_hip(hipDeviceSynchronize());
}

static void close_program(const Program *self) {
    for (size_t i = 1; i < COUNT_OF(self->streams) - 1; ++i) {
        assert_hip(hipStreamDestroy(self->streams[i]));
    }
    for (size_t i = 0; i < EVENTS; ++i) {
        assert_hip(hipEventDestroy(self->events[i]));
    }
    assert_hip(self->graph ? hipGraphExecDestroy(self->graph) : hipSuccess);
    assert_hip(hipFree(self->other));
    assert_hip(hipFree(self->pinned));
    hipFree(self->buffer); /* the script may have freed it */
}

/* A script is words such as "a.write", "b.read.256" or "SYNC". Returns the report, or NULL. */
static const char *run_script(Fixture *fixture, const Snippets *snippets, const char *script) {
    Program program = {.snippets = snippets};
    open_program(&program);
    const char *report = NULL;
    char *rest = NULL;
    for (char *word = strtok_r(arena_format(&fixture->arena, "%s", script), " ", &rest);
         word && !report; word = strtok_r(NULL, " ", &rest)) {
        const char *letter = word[1] == '.' ? strchr(stream_letters, word[0]) : NULL;
        char *verb = letter ? word + 2 : word;
        char *number = strchr(verb, '.');
        if (number) {
            *number++ = '\0';
        }
        if (obey(&program, letter ? program.streams[letter - stream_letters] : NULL, verb,
                 number ? (unsigned)strtoul(number, NULL, 10) : 0) != hipSuccess) {
            report = arena_format(&fixture->arena, "%s", cksim_last_report());
        }
    }
    close_program(&program);
    return report;
}

/* As a Pair, with a script for its body. */
typedef struct Scripts {
    const char *body, *report;
} Scripts;

static void load_kernels(Snippets *snippets, Fixture *fixture) {
    for (size_t i = 0; i < COUNT_OF(kernels); ++i) {
        snippets_add(snippets, kernels[i].body);
    }
    snippets_load(snippets, fixture);
}

static void expect_scripts(Fixture *fixture, const Scripts *pairs, size_t count) {
    Snippets snippets = {.arch = "gfx942"};
    load_kernels(&snippets, fixture);
    for (const Scripts *pair = pairs; pair < pairs + count; ++pair) {
        const char *right = run_script(fixture, &snippets, version_of(fixture, pair->body, false));
        const char *wrong = run_script(fixture, &snippets, version_of(fixture, pair->body, true));
        if (right || !wrong || !strstr(wrong, "race between streams: ") ||
            !strstr(wrong, pair->report)) {
            fail_msg("%s\nright: %s\nwrong: %s\nexpected: %s", pair->body, right ? right : "clean",
                     wrong ? wrong : "clean", pair->report);
        }
    }
    snippets_free(&snippets);
}

#define EXPECT(pairs) expect_scripts(*state, pairs, COUNT_OF(pairs))

/* clang-format off */
static void tasks_race_where_their_bytes_meet(void **state) {
    static const Scripts pairs[] = {
        {"a.write {a|b}.read", "reads offset 0 of an allocation of 8192 bytes, which kernel k1 on stream"},
        {"a.read b.{read|write}", "which kernel k0 on stream"},
        {"a.write b.write.{256|252}", "writes offset 252 "},
        {"a.write_byte.5 b.write_byte.{6|5}", "writes offset 5 "},
        {"a.write_one b.{write_one|write}", "wrote"},
        {"a.add b.{add|read}", "wrote"},
        {"a.{add|write} b.add", "wrote"},
        /* The second stream's own read must not hide the first's. */
        {"a.read b.read b.write.{256|0}", "read, and no event"},
        {"a.read b.read c.read a.record c.wait {b.record c.wait|} c.write", "read, and no event"},
        /* Nor may a later launch hide one that came before it in its stream. */
        {"a.write a.write.512 b.read.{256|0}", "offset 0 "},
        {"a.set b.read.{256|255}", "reads offset 255 of an allocation of 8192 bytes, which a set on"},
        {"a.write b.set.{256|255}", "a set on stream"},
        {"a.read b.{download|upload}", "a copy on stream"},
        {"a.download b.{read|write}", "which a copy on stream"},
        {"a.upload b.upload.{256|128}", "writes offset 128 "},
        {"a.upload {a|b}.download.512", "writes offset 0 of an allocation of 256 bytes"},
        {"a.set_column b.set_column.{10|9}", "writes offset 9 "},
        {"a.set_column b.read.{2058|2057}", "reads offset 2057 "},
        {"a.write.{3082|3081} b.set_column", "writes offset 3081 "},
        {"a.read {a|b}.free", "frees an allocation of 8192 bytes, which kernel k0"},
    };
    EXPECT(pairs);
}

static void events_and_the_null_stream_order_streams(void **state) {
    static const Scripts pairs[] = {
        {"a.write a.record {b.wait|} b.read", "wrote"},
        {"{a.write a.record|a.record a.write} b.wait b.read", "wrote"},
        {"a.write {a.record b.wait|b.wait a.record} b.read", "wrote"},
        {"a.write a.record b.wait {b|a}.record.1 b.write.512 {b.record.1|} c.wait.1 c.read.512", "wrote"},
        {"a.write a.record b.wait {b|c}.record.1 c.wait.1 c.read", "wrote"},
        /* An event covers what came before it, and no more. */
        {"a.write a.record a.write.512 b.wait b.read.{0|512}", "offset 512"},
        {"0.write {x|a}.read", "which kernel k1 on the null stream wrote"},
        {"{x|a}.write 0.read", "a launch on the null stream reads"},
        {"x.write {0.read.512|} y.read", "wrote"},
        {"p.write {0|x}.read", "on a thread's own stream"},
    };
    EXPECT(pairs);
}

static void the_host_orders_what_it_has_waited_for(void **state) {
    static const Scripts pairs[] = {
        {"a.write {a|b}.sync b.read", "wrote"},
        {"a.write {SYNC|0.sync} b.read", "wrote"},
        {"{x|a}.write 0.sync b.read", "wrote"},
        {"a.write a.record a.write.512 SYNC_EVENT b.read.{0|512}", "offset 512"},
        {"a.write {FREE|} b.read", "wrote"},
        {"a.write {a|c}.call b.read", "wrote"},
        {"a.write {a.sync|} DOWNLOAD", "a copy on the null stream reads"},
        {"{UPLOAD|SET} a.read", "which a set on the null stream wrote"},
        {"{DOWNLOAD|COPY} a.write", "which a copy on the null stream read"},
        {"a.download{_pageable|} b.write", "which a copy on stream"},
    };
    EXPECT(pairs);
}

#define FORK "a.record b.wait "
#define JOIN " b.record a.wait "

static void only_its_edges_order_a_graph(void **state) {
    static const Scripts pairs[] = {
        {"a.begin {a.write " FORK "|" FORK "a.write} b.read" JOIN "a.end c.replay",
         "a launch on branch 2 of a graph in stream"},
        {"a.begin " FORK "b.set {" JOIN "a.read|a.read" JOIN "} a.end 0.replay",
         "which a set on branch 2 of a graph in the null stream wrote"},
        {"a.begin " FORK "c.wait b.write b.record.1 {c.wait.1|} c.read c.record.1 a.wait.1" JOIN "a.end a.replay",
         "branch 3"},
        /* The host waits for no node. */
        {"a.begin " FORK "a.download_pageable b.write.{256|0}" JOIN "a.end a.replay", "which a copy on branch 1"},
        /* A replay is ordered as one task of its stream, not of the stream that captured it. */
        {"a.begin a.write a.end b.replay b.replay {b|a}.read", "wrote"},
        {"a.begin a.write a.read a.end b.replay {b|c}.replay", "kernel k0"},
        {"a.begin " FORK "b.write" JOIN "a.end c.replay c.replay {c|a}.read", "on branch 2"},
        {"a.begin " FORK "b.read" JOIN "a.end {c|b}.write c.replay", "on branch 2"},
        {"a.begin " FORK "b.set" JOIN "a.end x.replay {0|y}.replay", "on branch 2"},
        /* Events of a capture order nothing outside it. */
        {"a.write a.begin " FORK JOIN "a.end {a|b}.read", "wrote"},
    };
    EXPECT(pairs);
}
/* clang-format on */

/* More than a clock has slots, and more tasks than a history keeps. */
static void many_streams_raise_no_false_alarm(void **state) {
    (void)state;
    enum { STREAMS = 100, ROUNDS = 5000 };
    hipStream_t streams[STREAMS];
    char *buffer = NULL;
    assert_hip(hipMalloc((void **)&buffer, STREAMS));
    for (size_t i = 0; i < STREAMS; ++i) {
        assert_hip(hipStreamCreate(&streams[i]));
        assert_hip(hipMemsetAsync(buffer + i, 0, 1, streams[i]));
    }
    for (int round = 0; round < ROUNDS; ++round) {
        assert_hip(hipMemsetAsync(buffer, round, 1, streams[0]));
    }
    assert_refused(hipMemsetAsync(buffer, 0, 1, streams[1]), hipErrorLaunchFailure, "offset 0 ");
    assert_hip(hipMemset(buffer, 0, STREAMS));
    for (size_t i = 0; i < STREAMS; ++i) {
        assert_hip(hipStreamDestroy(streams[i]));
    }
    assert_hip(hipFree(buffer));
}

static void the_check_can_be_turned_off(void **state) {
    Snippets snippets = {.arch = "gfx942"};
    load_kernels(&snippets, *state);
    assert_hip(cksim_set("CKSIM_CHECKS", "-stream_race"));
    assert_null(run_script(*state, &snippets, "a.write b.read c.set b.free"));
    assert_hip(cksim_set("CKSIM_CHECKS", ""));
    snippets_free(&snippets);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tasks_race_where_their_bytes_meet),
        cmocka_unit_test(events_and_the_null_stream_order_streams),
        cmocka_unit_test(the_host_orders_what_it_has_waited_for),
        cmocka_unit_test(only_its_edges_order_a_graph),
        cmocka_unit_test(many_streams_raise_no_false_alarm),
        cmocka_unit_test(the_check_can_be_turned_off),
    };
    return cmocka_run_group_tests(tests, fixture_setup, fixture_teardown);
}
