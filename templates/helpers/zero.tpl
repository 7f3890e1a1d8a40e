@# NAME_zero does a memset's job. In ROCm 7.0, a hipMemsetAsync that a graph has captured can fill
@# with other bytes than it was given (ROCm/rocm-systems, pull request 1068).
@takes name, threads
@macro zero_kernel()
    // The runtime fills this in.
    struct Zeroing {
        Bytes16 *vectors;
        u64 count, threads;
    };

    // Clears the memory that the first kernel of this file updates with atomics.
    @call plain_attributes(threads)
    void ${name}_zero(const Zeroing z) {
        @call await_launch()
        @call invite_launch()
        for (u64 i = (u64)workgroup_id() * ${threads} + thread_id(); i < z.count; i += z.threads) {
            z.vectors[i] = Bytes16{};
        }
    }
@end
