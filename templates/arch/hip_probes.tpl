@# AMD's spelling of what the probes of `ckgen survey` need.
@takes isa, mma

@macro probe_functions()
    INTRINSIC u32 buffer_load4(Descriptor, u32 voffset, u32 soffset, u32 policy) __asm("llvm.amdgcn.raw.buffer.load.i32");
    INTRINSIC Bytes16 buffer_load16(Descriptor, u32 voffset, u32 soffset, u32 policy) __asm("llvm.amdgcn.raw.buffer.load.v4i32");
    INTRINSIC void buffer_store16(Bytes16, Descriptor, u32 voffset, u32 soffset, u32 policy) __asm("llvm.amdgcn.raw.buffer.store.v4i32");
    INTRINSIC float buffer_add(float, Descriptor, u32 voffset, u32 soffset, u32 policy) __asm("llvm.amdgcn.raw.buffer.atomic.fadd.f32");
    using LdsPointer = __attribute__((address_space(3))) u32 *;
    INTRINSIC void buffer_copy(Descriptor, LdsPointer, u32 bytes, u32 voffset, u32 soffset, u32 offset, u32 policy)
        __asm("llvm.amdgcn.raw.buffer.load.lds");
    DEVICE void copy_to_lds(Descriptor buffer, u32 *to, u32 voffset) {
        buffer_copy(buffer, (LdsPointer)to, 4, voffset, 0, 0, 0);
        __builtin_amdgcn_s_waitcnt(0x0f70); // vmcnt(0)
    }
    DEVICE void add_to_each_lanes_float(float *floats, float value) { buffer_add(value, describe(floats, 4 * LANES), 4 * lane_id(), 0, 0); }
    DEVICE Bytes16 load_from_l2(const Bytes16 *place) { return *place; } // The L1 is too small to matter.
    DEVICE Bytes16 load_nontemporal(const Bytes16 *place) { return __builtin_nontemporal_load(place); }
    DEVICE u64 cycle_counter() { return __builtin_readcyclecounter(); }
    DEVICE u32 xcd_id() { return __builtin_amdgcn_s_getreg(20 | 3 << 11); } // These are bits 3:0 of XCC_ID.

    using Pair = Vector<float, 2>;
    @call packed("add", "add", false)
    @call packed("multiply", "mul", false)
    @call packed("fma", "fma", true)
@end

@macro packed(function, opcode, has_addend)
    // The low result takes the high half of y. The instruction stays right behind the MFMA before it.
    DEVICE Pair packed_${function}(Pair x, Pair y${has_addend ? ", Pair z" : ""}) {
        Pair result;
        __builtin_amdgcn_sched_barrier(0);
        @if has_addend
            asm volatile("v_pk_${opcode}_f32 %0, %1, %2, %3 op_sel:[0,1,0]" : "=&v"(result) : "v"(x), "v"(y), "v"(z));
        @else
            asm volatile("v_pk_${opcode}_f32 %0, %1, %2 op_sel:[0,1]" : "=&v"(result) : "v"(x), "v"(y));
        @end
        __builtin_amdgcn_sched_barrier(0);
        return result;
    }
@end

@macro probe_lds(words)
    __attribute__((shared)) u32 lds[${words}];
@end

@macro carriers(words)
    @if words * 4 > mma.carrier_bytes
        Vector<${mma.carrier}, ${words * 4 / mma.carrier_bytes}>\
    @else
        ${mma.carrier}\
    @end
@end

@macro probe_instruction()
    struct Operands {
        u32 a[8], b[8], positions;
    };
    using Sums = Vector<${mma.sums}, ${mma.sum_count}>;
    DEVICE void multiply(Sums &sums, const Operands &operands) {
        @call carriers(mma.a_words)
        ${" "}a;
        @call carriers(mma.b_words)
        ${" "}b;
        __builtin_memcpy(&a, operands.a, sizeof a);
        __builtin_memcpy(&b, operands.b, sizeof b);
        @if isa == "rdna"
            sums = __builtin_amdgcn_${mma.spelling}(a, b, sums);
        @else
            sums = __builtin_amdgcn_${mma.spelling}(a, b, sums, ${mma.sparse ? "operands.positions" : "0"}, 0, 0${mma.scaled ? ", 0, 0, 0" : ""});
        @end
    }
@end
