// Kernels whose loops are known instruction by instruction. They are read, never run.
#define KERNEL(threads) \
    extern "C" __attribute__((global, amdgpu_flat_work_group_size(1, threads))) void

#ifdef __gfx942__
#define MULTIPLY "v_mfma_f32_16x16x16_f16 a[0:3], v[2:3], v[4:5], a[0:3]\n"
#define MULTIPLY_LARGE "v_mfma_f32_32x32x8_f16 a[0:15], v[2:3], v[4:5], a[0:15]\n"

// The main loop lies inside another that has more matrix work, holds a loop that only waits, and
// has a block that was moved past the end.
KERNEL(256) nested(int *out) {
    __attribute__((shared)) int lds[5000];
    asm volatile("outer:\n" MULTIPLY_LARGE MULTIPLY_LARGE MULTIPLY_LARGE MULTIPLY_LARGE "inner:\n"
                 "global_load_dword v1, v[6:7], off\n" MULTIPLY
                 "buffer_load_dword v0, s[8:11], 0 offen lds\n"
                 "s_cbranch_vccz aside\n"
                 "back:\n" MULTIPLY_LARGE "s_waitcnt vmcnt(1)\n"
                 "ds_read_b128 v[2:5], v0\n"
                 "ds_read2_b32 v[8:9], v0 offset1:1\n"
                 "ds_write_b32 v0, v1\n" MULTIPLY "s_waitcnt vmcnt(0) lgkmcnt(0)\n"
                 "s_barrier\n"
                 "spin:\n"
                 "s_sleep 1\n"
                 "s_cbranch_execz spin\n"
                 "s_add_u32 s4, s4, 1\n"
                 "s_cbranch_scc0 inner\n"
                 "v_mov_b32 v0, 0\n"
                 "s_cbranch_scc1 outer\n"
                 "s_branch done\n"
                 "aside:\n"
                 "v_accvgpr_read_b32 v1, a0\n"
                 "v_add_u32 v0, v0, v1\n"
                 "s_branch back\n"
                 "done:\n" ::"v"(lds)
                 : "v99", "a15", "s40");
}

// Its only backward branch is no loop.
KERNEL(64) detour() {
    asm volatile("s_cbranch_vccz there\n"
                 "here:\n"
                 "s_branch away\n"
                 "there:\n" MULTIPLY "v_cubeid_f32 v0, v0, v0, v0\n"
                 "s_branch here\n"
                 "away:\n");
}
#endif

KERNEL(1024) spilling(const float *in, float *out, int steps) {
    const unsigned thread = __builtin_amdgcn_workitem_id_x();
    float sums[300] = {};
#pragma nounroll
    for (int step = 0; step < steps; ++step) {
#pragma unroll
        for (int i = 0; i < 300; ++i) {
            sums[i] = sums[i] * in[thread + step] + i;
        }
    }
#pragma unroll
    for (int i = 0; i < 300; ++i) {
        out[1024 * i + thread] = sums[i];
    }
}
