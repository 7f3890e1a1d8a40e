@# NVIDIA's spelling of what the probes of `ckgen survey` need.
@takes mma

@macro probe_functions()
    DEVICE void add_to_each_lanes_float(float *floats, float value) { atomicAdd(floats + lane_id(), value); }
    @call vector_load("load_from_l2", "cg")
    @call vector_load("load_nontemporal", "cs")
    DEVICE u64 cycle_counter() { return clock64(); }
@end

@macro vector_load(function, policy)
    DEVICE Bytes16 ${function}(const Bytes16 *place) {
        Bytes16 v;
        asm("ld.global.${policy}.v4.u32 {%0, %1, %2, %3}, [%4];" : "=r"(v.x), "=r"(v.y), "=r"(v.z), "=r"(v.w) : "l"(place));
        return v;
    }
@end

@macro probe_lds(words)
    __shared__ __align__(1024) u32 lds[${words}];
@end

@macro probe_instruction()
    struct Operands {
        u32 a[8], b[8], positions;
    };
    using Sums = float[4];
    DEVICE void multiply(Sums &sums, const Operands &operands) {
        @if mma.reads_lds
            // B is two blocks of 8 x 16 bytes with no swizzle. A word of each thread fills them.
            @call probe_lds(128)
            lds[thread_id()] = operands.b[0];
            asm volatile("fence.proxy.async;" ::: "memory");
            barrier();
            const u64 b = (lds_address((const char *)lds) & 0x3ffff) / 16 | 128 / 16 << 16 | (u64)(128 / 16) << 32;
            asm volatile("{ .reg .pred adds; setp.eq.u32 adds, 0, 0; wgmma.fence.sync.aligned;"
                         "  wgmma.mma_async.sync.aligned.m64n8k${mma.k}.${mma.spelling} {%0, %1, %2, %3}, {%4, %5, %6, %7}, %8, adds, 1, 1${mma.bits == 16 ? ", 0" : ""};"
                         "  wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0; }"
                         @call sums_and_a()
                         "l"(b) : "memory");
        @else
            asm volatile("mma.sync.aligned.m16n8k${mma.k}.row.col.${mma.spelling} {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                         @call sums_and_a()
                         "r"(operands.b[0]), "r"(operands.b[1]));
        @end
    }
@end

@macro sums_and_a()
    : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
    : "r"(operands.a[0]), "r"(operands.a[1]), "r"(operands.a[2]), "r"(operands.a[3]),${" "}\
@end
