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

#ifdef __gfx1201__
// The store takes no place among the loads, so the first wait does not cover the load.
KERNEL(128) radeon() {
    asm volatile("again:\n"
                 "global_load_b32 v1, v[6:7], off\n"
                 "global_store_b32 v[6:7], v0, off\n"
                 "v_wmma_f32_16x16x16_f16 v[16:23], v[8:11], v[8:11], v[16:23]\n"
                 "s_wait_loadcnt 1\n"
                 "ds_load_b128 v[8:11], v0\n"
                 "s_barrier_signal -1\n"
                 "v_wmma_i32_16x16x16_iu8 v[24:31], v[8:9], v[8:9], v[24:31]\n"
                 "s_barrier_wait -1\n"
                 "s_wait_loadcnt_dscnt 0\n"
                 "s_delay_alu instid0(VALU_DEP_1)\n"
                 "v_dual_mov_b32 v2, v1 :: v_dual_mov_b32 v3, v0\n"
                 "s_cbranch_scc0 again\n" ::
                     : "v192");
}
#else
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
#endif
