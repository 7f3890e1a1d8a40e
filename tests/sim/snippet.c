#include "snippet.h"

#include "jit/compiler.h"

#include <stdio.h>
#include <string.h>

static const char prologue[] = "s_load_dwordx4 s[4:7], s[0:1], 0; v_lshlrev_b32 v1, 2, v0;"
                               "v_mov_b32 v2, 0; v_readfirstlane_b32 s3, v0; s_waitcnt lgkmcnt(0);"
                               "s_lshr_b32 s3, s3, 6; s_mov_b64 s[8:9], s[4:5];"
                               "s_mov_b32 s10, 32768; s_mov_b32 s11, 0x20000; s_nop 4;";

static const char rdna_prologue[] =
    "s_load_b128 s[4:7], s[0:1], 0; v_lshlrev_b32 v1, 2, v0; v_mov_b32 v2, 0;"
    "v_readfirstlane_b32 s3, v0; s_wait_idle; s_lshr_b32 s3, s3, 5; s_mov_b64 s[8:9], s[4:5];"
    "s_mov_b32 s10, 32768; s_mov_b32 s11, 0x31004000;";

bool is_rdna(const char *arch) {
    return strncmp(arch, "gfx1", 4) == 0;
}

static const char *own_directives(const Snippets *snippets) {
    if (is_rdna(snippets->arch)) {
        return snippets->cu_mode
                   ? ".amdhsa_wavefront_size32 1\n.amdhsa_workgroup_processor_mode 0\n"
                   : ".amdhsa_wavefront_size32 1\n";
    }
    return strcmp(snippets->arch, "gfx908") ? ".amdhsa_accum_offset 96\n" : "";
}

static void add_lines(Text *text, const char *lines) {
    for (; *lines; ++lines) {
        text_append(text, *lines == ';' ? "\n" : lines, 1);
    }
}

unsigned snippets_add(Snippets *snippets, const char *body) {
    const unsigned number = snippets->count++;
    text_format(&snippets->code, ".text\n.p2align 8\nk%u:\n", number);
    add_lines(&snippets->code, is_rdna(snippets->arch) ? rdna_prologue : prologue);
    add_lines(&snippets->code, strncmp(snippets->arch, "gfx12", 5) ? "" : "s_mov_b32 s2, ttmp9;");
    add_lines(&snippets->code, body);
    text_format(&snippets->code,
                "\ns_endpgm\n.rodata\n.p2align 6\n.amdhsa_kernel k%u\n"
                ".amdhsa_user_sgpr_kernarg_segment_ptr 1\n.amdhsa_group_segment_fixed_size %d\n"
                ".amdhsa_private_segment_fixed_size %d\n.amdhsa_float_denorm_mode_32 3\n"
                ".amdhsa_next_free_vgpr 128\n.amdhsa_next_free_sgpr 32\n%s.end_amdhsa_kernel\n",
                number, SNIPPET_LDS_BYTES, SNIPPET_SCRATCH_BYTES, own_directives(snippets));
    text_format(&snippets->metadata,
                "- {.name: k%u, .symbol: k%u.kd, .kernarg_segment_size: 16,"
                " .kernarg_segment_align: 8, .group_segment_fixed_size: 0,"
                " .private_segment_fixed_size: 0, .wavefront_size: 64, .sgpr_count: 32,"
                " .vgpr_count: 128, .max_flat_workgroup_size: 1024,"
                " .args: [{.offset: 0, .size: 16, .value_kind: by_value}]}\n",
                number, number);
    return number;
}

void snippets_load(Snippets *snippets, Fixture *fixture) {
    text_format(&snippets->code,
                ".amdgpu_metadata\n---\namdhsa.version: [1, 2]\namdhsa.kernels:\n%s...\n"
                ".end_amdgpu_metadata\n",
                text_string(&snippets->metadata));
    text_free(&snippets->metadata);
    fixture_write(fixture, "snippets.s", text_finish(&snippets->code, &fixture->arena));
    fixture_run(fixture, 0,
                "'%s' -target amdgcn-amd-amdhsa -mcpu=%s -gdwarf-%d snippets.s -o snippets.co",
                find_clang(fixture, strstr(snippets->arch, "generic") ? "gfx1153" : snippets->arch),
                snippets->arch, snippets->old_dwarf ? 4 : 5);
    assert_hip(cksim_set_device(snippets->arch, 0));
    assert_hip(hipModuleLoad(&snippets->module, "snippets.co"));
}

void snippets_free(Snippets *snippets) {
    assert_hip(hipModuleUnload(snippets->module));
}

hipFunction_t snippets_function(const Snippets *snippets, unsigned kernel) {
    char name[16];
    snprintf(name, sizeof name, "k%u", kernel);
    hipFunction_t function = NULL;
    assert_hip(hipModuleGetFunction(&function, snippets->module, name));
    return function;
}

const char *snippets_run(const Snippets *snippets, unsigned kernel, SnippetRun run) {
    static const unsigned char zeros[SNIPPET_BUFFER_BYTES];
    hipFunction_t function = snippets_function(snippets, kernel);
    void *buffers[2] = {0};
    assert_hip(run.managed ? hipMallocManaged(&buffers[0], SNIPPET_BUFFER_BYTES, 1)
                           : hipMalloc(&buffers[0], SNIPPET_BUFFER_BYTES));
    assert_hip(hipMemcpyHtoD(buffers[0], run.input ? run.input : zeros, SNIPPET_BUFFER_BYTES));
    assert_hip(hipMalloc(&buffers[1], SNIPPET_BUFFER_BYTES));
    const hipError_t status =
        hipModuleLaunchKernel(function, run.groups ? run.groups : 1, 1, 1,
                              (is_rdna(snippets->arch) ? 32 : 64) * (run.waves ? run.waves : 1), 1,
                              1, 0, NULL, (void *[]){buffers}, NULL);
    if (run.output) {
        assert_hip(hipMemcpyDtoH(run.output, buffers[1], SNIPPET_BUFFER_BYTES));
    }
    assert_hip(hipFree(buffers[0]));
    assert_hip(hipFree(buffers[1]));
    return status == hipSuccess ? NULL : cksim_last_report();
}

const char *version_of(Fixture *fixture, const char *body, bool wrong) {
    Text text = {0};
    for (bool keep = true; *body; ++body) {
        if (strchr("{|}", *body)) {
            keep = *body == '}' || (*body == '|') == wrong;
        } else if (keep) {
            text_add_char(&text, *body);
        }
    }
    return text_finish(&text, &fixture->arena);
}

static bool behaves(const Snippets *snippets, unsigned kernel, const Pair *pair, const char *checks,
                    const char *expected) {
    assert_hip(cksim_set("CKSIM_CHECKS", checks));
    const char *report =
        snippets_run(snippets, kernel, (SnippetRun){.groups = pair->groups, .waves = pair->waves});
    if (expected ? report && strstr(report, expected) : !report) {
        return true;
    }
    print_error("%s, CKSIM_CHECKS=%s, the %s version of: %s\n", pair->arch, checks,
                kernel % 2 ? "wrong" : "right", pair->body);
    print_error("  expected: %s\n  got: %s\n", expected ? expected : "a clean run",
                report ? report : "a clean run");
    return false;
}

static void run_pairs(Fixture *fixture, const Pair *pairs, size_t count, bool strict) {
    unsigned failures = 0;
    for (const Pair *first = pairs, *end = pairs; first < pairs + count; first = end) {
        Snippets snippets = {
            .arch = arena_copy(&fixture->arena, first->arch, strcspn(first->arch, " ")),
            .cu_mode = strstr(first->arch, "in CU mode") != NULL};
        for (; end < pairs + count && strcmp(end->arch, first->arch) == 0; ++end) {
            snippets_add(&snippets, version_of(fixture, end->body, false));
            snippets_add(&snippets, version_of(fixture, end->body, true));
        }
        snippets_load(&snippets, fixture);
        for (unsigned kernel = 0; kernel < snippets.count; ++kernel) {
            const Pair *pair = &first[kernel / 2];
            const char *expected = kernel % 2 ? pair->report : NULL;
            failures += !behaves(&snippets, kernel, pair, "", strict ? NULL : expected);
            failures += !behaves(&snippets, kernel, pair, "all", expected);
        }
        snippets_free(&snippets);
    }
    assert_int_equal(failures, 0);
}

void expect_pairs(Fixture *fixture, const Pair *pairs, size_t count) {
    run_pairs(fixture, pairs, count, false);
}

void expect_strict_pairs(Fixture *fixture, const Pair *pairs, size_t count) {
    run_pairs(fixture, pairs, count, true);
}

uint64_t take_counter(const char *name) {
    const char *names[64];
    uint64_t values[64];
    const size_t count = cksim_take_counters(names, values, COUNT_OF(names));
    for (size_t i = 0; i < count; ++i) {
        if (strcmp(names[i], name) == 0) {
            return values[i];
        }
    }
    fail_msg("there is no counter %s", name);
    return 0;
}
