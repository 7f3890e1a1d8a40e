@# These are Hopper's barriers, clusters, register allocation and stmatrix, on which the
@# warp-specialised kernels are built.
@macro pipeline_primitives()
    // Returns true in one lane of the warp, and always in the same one.
    DEVICE bool elected() {
        u32 chosen;
        asm volatile("{ .reg .pred p; elect.sync _|p, ~0; selp.u32 %0, 1, 0, p; }" : "=r"(chosen));
        return chosen;
    }
    // Gives the thread's number where it is asked for, so that what follows from it is not computed early and kept.
    DEVICE u32 thread_id_here() {
        u32 thread;
        asm volatile("mov.u32 %0, %%tid.x;" : "=r"(thread));
        return thread;
    }
    DEVICE u32 cycle_count() { return clock(); }
    template <u32 COUNT> DEVICE void release_registers() { asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(COUNT)); }
    template <u32 COUNT> DEVICE void claim_registers() { asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(COUNT)); }
    template <u32 THREADS> DEVICE void named_barrier(u32 id) { asm volatile("bar.sync %0, %1;" ::"r"(id), "n"(THREADS) : "memory"); }
    template <u32 THREADS> DEVICE void named_arrive(u32 id) { asm volatile("bar.arrive %0, %1;" ::"r"(id), "n"(THREADS) : "memory"); }
    DEVICE void cluster_barrier() { asm volatile("barrier.cluster.arrive.relaxed.aligned; barrier.cluster.wait.aligned;" ::: "memory"); }

    // An mbarrier lies in LDS. Its phase flips once all its arrivals, and the bytes that it expects, have come.
    DEVICE void mbarrier_init(u32 mbarrier, u32 arrivals) { asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(mbarrier), "r"(arrivals)); }
    DEVICE void publish_mbarriers() { asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory"); }
    // Orders what threads have written to LDS before what TMA and wgmma read there.
    DEVICE void publish_to_tma() { asm volatile("fence.proxy.async.shared::cta;" ::: "memory"); }
    DEVICE void await(u32 mbarrier, u32 phase) {
        asm volatile("{ .reg .pred p; again: mbarrier.try_wait.parity.shared::cta.b64 p, [%0], %1; @!p bra again; }"
                     :: "r"(mbarrier), "r"(phase) : "memory");
    }
    DEVICE u32 has_flipped(u32 mbarrier) {
        u32 flipped;
        asm volatile("{ .reg .pred p; mbarrier.test_wait.parity.shared::cta.b64 p, [%1], 0; selp.u32 %0, 1, 0, p; }"
                     : "=r"(flipped) : "r"(mbarrier) : "memory");
        return flipped;
    }
    DEVICE void arrive_expecting(u32 mbarrier, u32 bytes) {
        asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(mbarrier), "r"(bytes) : "memory");
    }
    DEVICE void arrive_if(bool wanted, u32 mbarrier) {
        asm volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; @p mbarrier.arrive.shared::cta.b64 _, [%0]; }"
                     :: "r"(mbarrier), "r"((u32)wanted) : "memory");
    }
    // Arrives in the cluster's workgroup number `rank`.
    DEVICE void arrive_remotely_if(u32 rank, bool wanted, u32 mbarrier) {
        asm volatile("{ .reg .pred p; .reg .u32 remote; setp.ne.u32 p, %2, 0; mapa.shared::cluster.u32 remote, %0, %1;"
                     "  @p mbarrier.arrive.shared::cluster.b64 _, [remote]; }"
                     :: "r"(mbarrier), "r"(rank), "r"((u32)wanted) : "memory");
    }

    // Gives the same place of LDS in the cluster's workgroup number `rank`.
    DEVICE u32 remote_address(u32 rank, u32 address) {
        asm("mapa.shared::cluster.u32 %0, %0, %1;" : "+r"(address) : "r"(rank));
        return address;
    }
    // Writes four values to another workgroup's LDS, and counts their bytes at an mbarrier there.
    DEVICE void store_remotely(u32 address, u32 mbarrier, const Accumulator *values) {
        asm volatile("st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v4.b32 [%0], {%2, %3, %4, %5}, [%1];"
                     :: "r"(address), "r"(mbarrier), "r"(bit_cast<u32>(values[0])), "r"(bit_cast<u32>(values[1])),
                        "r"(bit_cast<u32>(values[2])), "r"(bit_cast<u32>(values[3])) : "memory");
    }
@end

@macro stmatrix_function(transposes)
    // Writes a square of 16 x 16 to LDS${transposes ? ", transposed" : ""}.
    DEVICE void stmatrix(u32 address, const u32 *words) {
        asm volatile("stmatrix.sync.aligned.m8n8.x4${transposes ? ".trans" : ""}.shared.b16 [%0], {%1, %2, %3, %4};"
                     :: "r"(address), "r"(words[0]), "r"(words[1]), "r"(words[2]), "r"(words[3]) : "memory");
    }
@end

@macro preload_primitives(transposes)
    // Copies 16 bytes to LDS, or else writes zeros there and reads nothing.
    DEVICE void copy_chunk_if(bool wanted, u32 to, const void *from) {
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(to), "l"(from), "r"(wanted ? 16 : 0) : "memory");
    }
    // Reads the square that stmatrix() writes.
    DEVICE void ldmatrix(u32 address, u32 *words) {
        asm volatile("ldmatrix.sync.aligned.m8n8.x4${transposes ? ".trans" : ""}.shared.b16 {%0, %1, %2, %3}, [%4];"
                     : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3]) : "r"(address) : "memory");
    }
@end

@# With the address worked out in C++, nvcc keeps that of each row in two registers.
@macro gather_primitives()
    // Copies 16 bytes of a row to LDS, unless its number is negative.
    DEVICE void gather_chunk(u32 to, const char *first, int row, u32 pitch) {
        asm volatile("{ .reg .pred p; .reg .u64 from; setp.ge.s32 p, %2, 0; mad.wide.u32 from, %2, %3, %1;"
                     "  @p cp.async.cg.shared.global [%0], [from], 16; }"
                     :: "r"(to), "l"(first), "r"(row), "r"(pitch) : "memory");
    }
    // This reads only so many of them, and writes zeros for the rest.
    DEVICE void gather_bytes(u32 to, const char *first, int row, u32 pitch, u32 bytes) {
        asm volatile("{ .reg .pred p; .reg .u64 from; setp.ge.s32 p, %2, 0; mad.wide.u32 from, %2, %3, %1;"
                     "  @p cp.async.cg.shared.global [%0], [from], 16, %4; }"
                     :: "r"(to), "l"(first), "r"(row), "r"(pitch), "r"(bytes) : "memory");
    }
    DEVICE void arrive_after_copies(u32 mbarrier) {
        asm volatile("cp.async.mbarrier.arrive.noinc.shared::cta.b64 [%0];" ::"r"(mbarrier) : "memory");
    }
@end
