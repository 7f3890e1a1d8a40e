@# This is what HIP spells differently on CDNA than on RDNA. Both files define the same macros.
@macro wave_size()
    constexpr u32 LANES = 64;
@end

@macro barrier_instructions()
    __builtin_amdgcn_s_waitcnt(0xc07f); // lgkmcnt(0)
    asm volatile("s_barrier" ::: "memory");
@end

@# Ends running_sum(), once each row of 16 lanes has its own.
@macro add_lower_rows()
    constexpr int FROM_LANE_15 = 0x142, FROM_LANE_31 = 0x143;
    value += __builtin_amdgcn_update_dpp(0u, value, FROM_LANE_15, 0xa, 0xf, false);
    return value + __builtin_amdgcn_update_dpp(0u, value, FROM_LANE_31, 0xc, 0xf, false);
@end

@macro lane_masks()
    constexpr int NOT_EQUAL = 33;
    using LaneMask = u64;
    DEVICE LaneMask lane_mask(bool truth) { return __builtin_amdgcn_uicmp(truth, 0, NOT_EQUAL); }
    DEVICE u32 count_bits(LaneMask mask) { return __builtin_popcountll(mask); }
    DEVICE bool any_lane(u32 bits) { return __builtin_amdgcn_uicmp(bits, 0, NOT_EQUAL) != 0; }
@end

@macro descriptor_flags()
    constexpr u32 RAW_BUFFER = 0x00020000;
@end

@macro await_stores()
    asm volatile("s_waitcnt vmcnt(0)" ::: "memory");
@end

@macro loop_waits()
    // The last MFMA must be done before its result is read. Where paths fork and meet, clang waits too little.
    DEVICE void await_mma() { asm volatile("s_nop 7\n s_nop 7\n s_nop 7"); }
    // Waits until this wave's loads have landed, but for the latest COUNT.
    template <u32 COUNT> DEVICE void await_copies() { __builtin_amdgcn_s_waitcnt(0x0f70 | COUNT % 16 | COUNT / 16 << 14); }
    // One wait for all of the fragments saves one for each.
    DEVICE void await_lds() { __builtin_amdgcn_s_waitcnt(0xc07f); }
@end
