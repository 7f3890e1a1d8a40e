@# This lays a tile's accumulators out in memory, for the reductions and the stores through LDS.
@# A reduction is one file that defines the macros reduction(), reduce_and_store() and reduction_kernel().
@takes accumulators, atoms, halves, store, totals
@macro partials()
    // Gives the accumulators from number e on that are neighbours in a lane and in C.
    DEVICE Pack<Accumulator, ${store.accumulator_vector}> accumulator_vector(const Atom<Accumulator> &accumulators, u32 e) {
        Pack<Accumulator, ${store.accumulator_vector}> vector;
        @for i in range(store.accumulator_vector)
            vector.at[${i}] = accumulators[e\
            @call plus(i)
            ];
        @end
        return vector;
    }
    // So many accumulators of a vector are read from memory at once.
    constexpr u32 READ_VECTOR = ${store.read_vector};
    DEVICE void unpack(Real *x, const Pack<Accumulator, READ_VECTOR> &accumulators) {
        @for i in range(store.read_vector)
            x[${i}] = accumulators.at[${i}];
        @end
    }

    @call slot_functions()

    @call finish_functions()
@end

@macro plus(number)
    @if number > 0
        ${" "}+ ${number}\
    @end
@end

@# Inside a visit of each_vector(), this sets the accumulators from a vector, or adds that.
@macro take_vector(operation, vector)
    @for i in range(store.accumulator_vector)
        accumulators[e\
        @call plus(i)
        ] ${operation} ${vector}.at[${i}];
    @end
@end

@macro slot_functions()
    constexpr u32 SLOT = TILE_M * TILE_N;
    DEVICE Accumulator *slot_of(const Problem &p, u32 slot) { return p.partials + (u64)slot * SLOT; }
    @if store.slot_squares
        // A slot holds a tile's accumulators in squares of 8 x 8, since a warp writes one at once.
        DEVICE u32 in_slot(u32 m, u32 n) {
            return ${store.outer} / 8 * 8 * ${store.slot_pitch} + ${store.inner} / 8 * 64 + ${store.outer} % 8 * 8 + ${store.inner} % 8;
        }
    @else
        // A slot holds a tile's accumulators, laid out as C is.
        DEVICE u32 in_slot(u32 m, u32 n) { return ${store.outer} * ${store.slot_pitch} + ${store.inner}; }
    @end

    // Visits this lane's vectors of accumulators. The place of each in a slot is own + more.
    template <class Visit> DEVICE void each_vector(Accumulators &acc, Visit visit) {
        const u32 own = in_slot(wave_m() + lane_m(), wave_n() + lane_n());
        @if atoms.m * atoms.n * accumulators > store.accumulator_vector
            #pragma unroll
            for (u32 number = 0; number < ATOMS_M * ATOMS_N * ATOM_SIZE; number += ${store.accumulator_vector}) {
                const u32 i = number / ATOM_SIZE / ATOMS_N, j = number / ATOM_SIZE % ATOMS_N, e = number % ATOM_SIZE;
                @call hold_accumulators("acc[i][j]", "e == 0", true)
                visit(acc[i][j], e, own, in_slot(atom_m(i) + element_m(e), ${halves > 1 ? "j / HALF_ATOMS * SIZE_N + " : ""}atom_n(j) + element_n(e)));
            }
        @else
            @call hold_accumulators("acc[0][0]", "", true)
            visit(acc[0][0], 0, own, 0);
        @end
    }
    DEVICE void write_slot(Accumulator *slot, Accumulators &acc) {
        each_vector(acc, [&](Atom<Accumulator> &accumulators, u32 e, u32 own, u32 more) INLINE {
            accumulator_vector(accumulators, e).store(slot + own + more);
        });
    }
@end

@macro finish_functions()
    // Numbers the tile's vectors in the order of a slot.
    DEVICE Position vector_position(u32 number) {
        constexpr u32 ROW_VECTORS = SIZE_${store.inner_label} / C_VECTOR;
        Position at;
        @if store.slot_squares
            constexpr u32 SIDE_VECTORS = (8 + C_VECTOR - 1) / C_VECTOR;
            at.${store.outer} = number / (8 * ROW_VECTORS) * 8 + number / SIDE_VECTORS % 8;
            at.${store.inner} = (number % (8 * ROW_VECTORS) / (8 * SIDE_VECTORS) * SIDE_VECTORS + number % SIDE_VECTORS) * C_VECTOR;
        @else
            at.${store.outer} = number / ROW_VECTORS;
            at.${store.inner} = number % ROW_VECTORS * C_VECTOR;
        @end
        return at;
    }
    // Gives the place in a slot of a vector's value number i.
    DEVICE u32 value_in_slot(Position at, u32 i) {
        @if halves > 1
            at.n += i / C_VECTOR * SIZE_N;
        @end
        at.${store.inner} += i${halves > 1 ? " % C_VECTOR" : ""};
        return in_slot(at.m, at.n);
    }

    @if store.may_end_inside
        template <u32 WIDTH> DEVICE void finish_vector(const Problem &p, const Tile &tile, Position at, Values &x) {
            @call finish_vector("WIDTH")
        }
    @end
    // Takes a vector's values through the epilogue, to C.
    DEVICE void finish_at(const Problem &p, const Tile &tile, Position at, Values &x) {
        @if store.may_end_inside
            ends_inside_access(p, tile) ? finish_vector<${store.least_access}>(p, tile, at, x) : finish_vector<${store.access}>(p, tile, at, x);
        @else
            @call finish_vector(store.access)
        @end
    }
@end

@macro finish_vector(width)
    @call vector_type(width)
    ${" "}vector;
    vector.fetch(p, tile, at);
    @if store.preloads_matrix
        vector.fetch_matrix(p, tile);
    @end
    @if totals.any
        Totals totals = {};
    @end
    @call apply_epilogue()
    vector.write(p, tile, x);
    @call publish_maxima("totals")
@end

@# Returns from reduce() where a wave has nothing to reduce.
@macro return_if_outside()
    if (wave_m() >= tile.size_m || wave_n() >= tile.size_n) {
        return false; // All of its accumulators lie outside C.
    }
@end

@macro store_if_reduced(arguments)
    if (reduce(acc, ${arguments})) {
        store_tile(out, acc, p, tile);
    }
@end
