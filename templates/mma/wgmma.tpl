@# The four warps of a warpgroup issue Hopper's matrix instruction together, and it reads LDS by itself.
@takes a, accumulators, atoms, b, halves, mma, multiply, pingpong_groups, pipeline, transposed
@import "load/specialised_scales.tpl"
@import "mma/ptx.tpl"
@import "mma/wgmma_widen.tpl"

@macro describe_function(x)
    // Gives the place in a stage of a row of ${x.label}, in k-block s.
    DEVICE u32 in_${x.name}(u32 row, u32 s) {
        @if x.mn_major
            return (row * 2 / PANEL_BYTES_${x.label} * ROWS_${x.label} + s * ${multiply.k_block_size}) * PANEL_BYTES_${x.label};
        @else
            const u32 byte = s * ${x.reader.k_block_stride};
            return (byte / PANEL_BYTES_${x.label} * ROWS_${x.label} + row) * PANEL_BYTES_${x.label} + byte % PANEL_BYTES_${x.label};
        @end
    }
    DEVICE u32 start_${x.name}(u32 lds) {
        const u32 address = lds + START_${x.label} + in_${x.name}(wave_${x.dim}()${x.first ? " / 64 * 64" : ""}, 0);\
        ${x.first ? " // A warpgroup names its rows together." : ""}
        return uniform((address & 0x3ffff) / 16);
    }
    // Makes the matrix descriptor of ${x.packed ? "" : "swizzled "}rows, from their address in units of 16 bytes.
    DEVICE u64 describe_${x.name}(u32 start) {
        constexpr u32 EIGHT_ROWS = 8 * PANEL_BYTES_${x.label}, NEXT_PANEL = ROWS_${x.label} * PANEL_BYTES_${x.label}, SWIZZLE_MODE = ${x.swizzle.mode};
        return (u64)(EIGHT_ROWS / 16 | SWIZZLE_MODE << 30) << 32 | ${x.mn_major or x.packed ? "(start + (NEXT_PANEL / 16 << 16))" : "start"};
    }
@end

@macro instruction()
    // Adds to d, or replaces it.
    DEVICE void mma(bool adds, Atom<${multiply.product}> &d, ${b.widened ? "const WideB &" : "u64 "}x, u64 y${multiply.sparse ? ", u32 positions" : ""}) {
        asm volatile(
            "{ .reg .pred adds; setp.ne.u32 adds, %${accumulators + 1}, 0;"
            "wgmma.mma_async${multiply.sparse ? ".sp" : ""}.sync.aligned.m64n${mma.n}k${mma.k}.${mma.spelling} {"
            @for line in multiply.accumulator_lines
                "\
                @for e in range(line.first, line.end)
                    %${e}${e + 1 < accumulators ? ", " : ""}\
                @end
                "
            @end
            "},${" "}\
            @if b.widened
                @call placeholders(accumulators + 2, 4)
            @else
                %${accumulators + 2}\
            @end
            , %${accumulators},\
            @if multiply.sparse
                ${" "}%${accumulators + 3}, 0,\
            @end
            ${" "}adds${multiply.product == "int" ? "" : ", 1, 1"}\
            @if a.mma_type.bits == 16 and b.widened
                , ${a.mn_major ? 1 : 0}\
            @elif a.mma_type.bits == 16
                , ${(transposed ? b : a).mn_major ? 1 : 0}, ${(transposed ? a : b).mn_major ? 1 : 0}\
            @end
            ; }"
            @for line in multiply.accumulator_lines
                ${loop.first ? ":" : " "}\
                @for e in range(line.first, line.end)
                    ${" "}"+${mma.accumulator_constraint}"(d[${e}])${e + 1 < accumulators ? "," : ""}\
                @end

            @end
            : "l"(y), "r"((u32)adds), ${b.widened ? "\"r\"(x.words[0]), \"r\"(x.words[1]), \"r\"(x.words[2]), \"r\"(x.words[3])" : "\"l\"(x)"}${multiply.sparse ? ", \"r\"(positions)" : ""});
    }
    DEVICE void start_multiplies() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
    DEVICE void commit_multiplies() { asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory"); }

    // Waits until no more than PENDING commits are still being multiplied.
    template <int PENDING> DEVICE void await_multiplies() {
        asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(PENDING) : "memory");
    }

    // Keeps the compiler from moving a use of the accumulators across this point.
    DEVICE void pin(Atom<${multiply.product}> &accumulators) {
        #pragma unroll
        for (u32 e = 0; e < ATOM_SIZE; ++e) {
            asm volatile("" : "+${mma.accumulator_constraint}"(accumulators[e])::"memory");
        }
    }
@end

@macro positions_function(s, x)
    @call scale_places(s)
    @call metadata_function()
    // The positions lie in blocks of 16 rows, with a word for each row in each 32 of K.
    DEVICE u32 read_positions(u32 stage, u32 s, u32 atom) {
        const u32 block = (wave_${x.dim}() + atom_${x.dim}(atom)${x.halves > 1 ? " + atom / HALF_ATOMS * SIZE_N" : ""}) / 16;
        const u32 k = s * ${multiply.k_block_size}\
        @if s.lane_k != ""
            ${" "}+ ${s.lane_k}\
        @end
        ;
        u32 rows[${s.rows}];
        @within unrolled("r", s.rows, s.rows)
            const u32 word = (block * TILE_K + k) / 2 + ${s.lane_row} + ${s.own_row}(r);
            asm volatile("ld.shared.u32 %0, [%1];" : "=r"(rows[r]) : "r"(stage + START_POSITIONS + 4 * word) : "memory");
        @end
        return metadata(rows);
    }
@end

@macro multiply()
    // A K tile is multiplied in k-blocks of ${multiply.k_block_size}.
    constexpr u32 K_BLOCKS = ${multiply.k_blocks};

    @call describe_function(a)

    @if b.widened
        @call row_reader()
    @else
        @call describe_function(b)
    @end

    @call instruction()

    @if multiply.sparse
        @call positions_function(multiply.companions[0], multiply.companions[0].side)

    @end
    @call scale_structs()
    @if b.widened
        @call widening(b.widening)

    @end
    @if pipeline.scale_operands
        @call scale_operands()

    @end
    // A consumer warp knows where its rows of A and B start in the first stage, ${b.widened ? "A's " : ""}in units of 16 bytes.
    struct Consumer {
        u32 a, b${pingpong_groups > 1 ? ", warpgroup" : ""};
        DEVICE Consumer(const Pipeline &pipe) : a(start_a(pipe.lds)), b(start_b(pipe.lds))${pingpong_groups > 1 ? ", warpgroup(uniform(wave_id() / WAVES))" : ""} {}
    };

    // Returns whether all of this warpgroup's accumulators lie outside C.
    DEVICE bool lies_outside(const Tile &tile) {
        const u32 in_group = wave_id() % 4 * 16;
        return uniform(wave_m()${transposed ? "" : " - in_group"} >= tile.size_m || wave_n()${transposed ? " - in_group" : ""} >= tile.size_n);
    }

    // This is the K tile in a stage, as the instruction takes it.
    struct KTile {
        u32 a, b;
        @if multiply.sparse
            u32 positions[K_BLOCKS][ATOMS_${transposed ? "N" : "M"}];
        @end

        DEVICE KTile(const Pipeline &pipe, const Consumer &consumer) : a(consumer.a + pipe.index * (STAGE_BYTES / 16)), b(consumer.b + pipe.index * ${b.widened ? "STAGE_BYTES" : "(STAGE_BYTES / 16)"}) {
            @if multiply.sparse
                #pragma unroll
                for (u32 i = 0; i < sizeof positions / 4; ++i) {
                    positions[i % K_BLOCKS][i / K_BLOCKS] = read_positions(pipe.stage(), i % K_BLOCKS, i / K_BLOCKS);
                    asm volatile("" : "+r"(positions[i % K_BLOCKS][i / K_BLOCKS]));
                }
            @end
        }
        @if multiply.sparse
            KTile() = default;
            DEVICE void keep_positions() const {
                #pragma unroll
                for (u32 i = 0; i < sizeof positions / 4; ++i) {
                    asm volatile("" ::"r"(positions[i % K_BLOCKS][i / K_BLOCKS]));
                }
            }
        @end
        // Multiplies k-block s for atom (i, j).
        DEVICE void multiply(bool adds, Atom<${multiply.product}> &d, u32 s, u32 i, u32 j${b.widened ? ", const WideB (&wide)[K_BLOCKS][ATOMS_N]" : ""}) const {
            const u64 x = describe_a(a + in_a(atom_m(i), s) / 16);
            @if b.widened
                const WideB &y = wide[s][j];
            @else
                const u64 y = describe_b(b + ${halves > 1 ? "(in_b(atom_n(j), s) + j / HALF_ATOMS * HALF_BYTES)" : "in_b(atom_n(j), s)"} / 16);
            @end
            mma(adds, d, ${transposed ? "y, x" : "x, y"}${multiply.sparse ? (transposed ? ", positions[s][j]" : ", positions[s][i]") : ""});
        }
    };

    DEVICE void pin_all(Accumulators &acc) {
        @if atoms.m * atoms.n == 1
            pin(acc[0][0]);
        @else
            #pragma unroll
            for (u32 atom = 0; atom < ATOMS_M * ATOMS_N; ++atom) {
                pin(acc[atom / ATOMS_N][atom % ATOMS_N]);
            }
        @end
    }
    @if not multiply.block_scales
        DEVICE void promote(Atom<Accumulator> &accumulators, const Atom<${multiply.product}> &products) {
            #pragma unroll
            for (u32 e = 0; e < ATOM_SIZE; ++e) {
                accumulators[e] += products[e];
            }
        }
    @end
@end
