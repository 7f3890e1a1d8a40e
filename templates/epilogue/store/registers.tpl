@# These are vectors as the matrix instruction leaves them in a lane. The store defines
@# first_accumulator(), which numbers a vector's first accumulator through all atoms.
@takes half_atoms, halves, store
@macro register_vectors()
    static DEVICE Position position(u32 subtile, u32 v) {
        const u32 atom = first_accumulator(subtile, v) / ATOM_SIZE, e = first_accumulator(subtile, v) % ATOM_SIZE;
        return {wave_m() + lane_m() + (atom_m(atom / ${half_atoms}) + element_m(e)), wave_n() + lane_n() + (atom_n(atom) + element_n(e))};
    }
    static DEVICE void take(Values &x, Accumulators &acc, u32 subtile, u32 v) {
        const u32 atom = first_accumulator(subtile, v) / ATOM_SIZE, e = first_accumulator(subtile, v) % ATOM_SIZE;
        @if halves > 1
            #pragma unroll
            for (u32 i = 0; i < HALVES * C_VECTOR; ++i) {
                @call take_value("HALF_ATOMS + i / C_VECTOR * HALF_ATOMS", "i", "e + i % C_VECTOR", "e + i % C_VECTOR == 0")
            }
        @elif store.vector > 1
            #pragma unroll
            for (u32 i = 0; i < C_VECTOR; ++i) {
                @call take_value("ATOMS_N", "i", "e + i", "e + i == 0")
            }
        @else
            @call take_value("ATOMS_N", "0", "e", "e == 0")
        @end
    }
@end

@macro take_value(column, i, element, is_first)
    auto &accumulators = acc[atom / ${half_atoms}][atom % ${column}];
    @call hold_accumulators("accumulators", is_first, false)
    x[${i}] = accumulators[${element}];
@end

@# Begins finish(), and leaves the vector's results in x.
@macro finish_in_registers(qualifier)
    @call finish_head(qualifier)
        @call take_results()
@end

@macro take_results()
    Values x;
    take(x, acc, subtile, v);
    @call apply_epilogue()
@end
