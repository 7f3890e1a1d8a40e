@# This is what HIP spells differently on RDNA than on CDNA. Both files define the same macros.
@takes generation
@macro wave_size()
    constexpr u32 LANES = 32;
    @if generation >= 4
        extern "C" __attribute__((device)) void await_ds_count(u16) __asm("llvm.amdgcn.s.wait.dscnt");
    @end
@end

@macro lds_wait()
    @if generation >= 4
        await_ds_count(0);
    @else
        __builtin_amdgcn_s_waitcnt(0xfc07); // lgkmcnt(0)
    @end
@end

@macro barrier_instructions()
    @call lds_wait()
    asm volatile("${generation >= 4 ? "s_barrier_signal -1\\n s_barrier_wait -1" : "s_barrier"}" ::: "memory");
@end

@# Ends running_sum(), once each row of 16 lanes has its own.
@macro add_lower_rows()
    const u32 lower = broadcast(value, 15);
    return value + (lane_id() >= 16 ? lower : 0);
@end

@macro lane_masks()
    using LaneMask = u32;
    DEVICE LaneMask lane_mask(bool truth) { return __builtin_amdgcn_ballot_w32(truth); }
    DEVICE u32 count_bits(LaneMask mask) { return __builtin_popcount(mask); }
    DEVICE bool any_lane(u32 bits) { return lane_mask(bits != 0) != 0; }
@end

@macro descriptor_flags()
    constexpr u32 RAW_BUFFER = 0x31004000; // Its format is valid, and its range is checked in bytes.
@end

@macro await_stores()
    asm volatile("${generation >= 4 ? "s_wait_storecnt 0" : "s_waitcnt_vscnt null, 0"}" ::: "memory");
@end

@macro loop_waits()
    DEVICE void await_mma() {} // The hardware stalls whatever reads a result.
    // One wait for all of the fragments saves one for each.
    DEVICE void await_lds() {
        @call lds_wait()
    }
@end
