@# NVIDIA's spelling of what the multistage loop needs.
@macro ordering_functions()
    #define RARELY(truth) __builtin_expect(truth, 0)
    // The compiler chooses the order and the registers itself, and takes no hints.
    DEVICE void keep_order() {}
    template <class T> DEVICE void hold(T &) {}
    DEVICE void await_mma() {}
    DEVICE u32 opaque(u32 word) { return word; }
    // Left alone, nvcc may work a pointer out again in each iteration.
    template <class T> DEVICE const T *computed_once(const T *pointer) {
        asm("" : "+l"(pointer));
        __builtin_assume(__isGlobal(pointer));
        return pointer;
    }
    DEVICE Index opaque_k(Index k) { return k; }
    // This wave's copies since the last call become a group.
    DEVICE void commit_copies() { asm volatile("cp.async.commit_group;" ::: "memory"); }
    // Waits until this wave's copies have landed, but for the latest GROUPS.
    template <u32 GROUPS> DEVICE void await_copies() { asm volatile("cp.async.wait_group %0;" ::"n"(GROUPS) : "memory"); }
@end

@macro load_or_zeros()
    access = wanted ? *place : Access{};
    // On a loop that carries an access as one value, nvcc 13 may never end.
    if constexpr (sizeof access == 16) {
        asm("" : "+r"(access.x), "+r"(access.y), "+r"(access.z), "+r"(access.w));
    } else if constexpr (sizeof access == 8) {
        asm("" : "+r"(access.x), "+r"(access.y));
    }
@end

@macro pointer_copy()
    // A copy takes a whole address in place of a voffset, which saves an addition. Outside the tile, that is negative too.
    DEVICE Offset address(Offset at) const {
        at = at >= 0 ? (i64)corner + at : at;
        asm("" : "+l"(at)); // Left alone, nvcc may work it out again in each iteration.
        return at;
    }
    DEVICE void copy(char *to, Offset at, i64 shift, i64 soffset, bool wanted, u32 range) const {
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;"
                     :: "r"(lds_address(to)), "l"(at + (shift + soffset)), "r"(wanted && range != 0 && at >= 0 ? 16 : 0) : "memory");
    }
@end
