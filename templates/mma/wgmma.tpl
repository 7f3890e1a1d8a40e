@# Hopper's matrix instruction: four warps issue it together, and it reads LDS by itself.
@import "load/scale_operands.tpl"
@import "mma/ptx.tpl"

@macro describe_function(x)
    // Where a slice of ${x.label} starts in a stage, and a description of its swizzled lines for the tensor cores.
    DEVICE u32 in_${x.name}(u32 row, u32 s) {
        @if x.across
            return (row * 2 / PANEL_${x.label} * LINES_${x.label} + s * ${multiply.k_block_size}) * PANEL_${x.label};
        @else
            const u32 byte = s * ${x.reader.k_block_stride};
            return (byte / PANEL_${x.label} * LINES_${x.label} + row) * PANEL_${x.label} + byte % PANEL_${x.label};
        @end
    }
    DEVICE u32 start_${x.name}(u32 lds) {
        const u32 address = lds + START_${x.label} + in_${x.name}(wave_${x.dim}()${x.first ? " / 64 * 64" : ""}, 0);\
        ${x.first ? " // four warps name their rows together" : ""}
        return uniform((address & 0x3ffff) / 16);
    }
    DEVICE u64 describe_${x.name}(u32 start) {
        constexpr u32 EIGHT_LINES = 8 * PANEL_${x.label}, NEXT_PANEL = ${x.across ? x.copy.lines * x.swizzle.line_bytes : 0}, SWIZZLE_MODE = ${x.swizzle.mode};
        return (u64)(EIGHT_LINES / 16 | SWIZZLE_MODE << 30) << 32 | (start + (NEXT_PANEL / 16 << 16));
    }
@end

@macro instruction()
    // Adds to d, or replaces it.
    DEVICE void mma(bool adds, Atom<${multiply.product}> &d, u64 x, u64 y${multiply.sparse ? ", u32 positions" : ""}) {
        asm volatile(
            "{ .reg .pred adds; setp.ne.u32 adds, %${accumulators + 2}, 0;"
            "wgmma.mma_async${multiply.sparse ? ".sp" : ""}.sync.aligned.m64n${mma.n}k${mma.k}.${mma.spelling} {"
            @for line in multiply.accumulator_lines
                "\
                @for e in range(line.first, line.end)
                    %${e}${e + 1 < accumulators ? ", " : ""}\
                @end
                "
            @end
            "}, %${accumulators}, %${accumulators + 1},\
            @if multiply.sparse
                ${" "}%${accumulators + 3}, 0,\
            @end
            ${" "}adds${multiply.product == "int" ? "" : ", 1, 1"}\
            @if a.mma_type.bits == 16
                , ${(transposed ? b : a).across ? 1 : 0}, ${(transposed ? a : b).across ? 1 : 0}\
            @end
            ; }"
            @for line in multiply.accumulator_lines
                ${loop.first ? ":" : " "}\
                @for e in range(line.first, line.end)
                    ${" "}"+${mma.accumulator_constraint}"(d[${e}])${e + 1 < accumulators ? "," : ""}\
                @end

            @end
            : "l"(x), "l"(y), "r"((u32)adds)${multiply.sparse ? ", \"r\"(positions)" : ""});
    }
    DEVICE void start_multiplies() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
    DEVICE void commit_multiplies() { asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory"); }

    // Waits until no more than PENDING commits are still being multiplied.
    template <int PENDING> DEVICE void await_multiplies() {
        asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(PENDING) : "memory");
    }

    // Keeps the compiler from moving a use of the sums across this point.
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
        #pragma unroll
        for (u32 r = 0; r < ${s.rows}; ++r) {
            const u32 word = (block * TILE_K + k) / 2 + ${s.lane_row} + ${s.own_row}(r);
            asm volatile("ld.shared.u32 %0, [%1];" : "=r"(rows[r]) : "r"(stage + START_POSITIONS + 4 * word) : "memory");
        }
        return metadata(rows);
    }
@end

@macro multiply()
    constexpr u32 K_BLOCKS = ${multiply.k_blocks}; // of a step, each ${multiply.k_block_size} along K

    @call describe_function(a)

    @call describe_function(b)

    @call instruction()

    @if multiply.sparse
        @call positions_function(multiply.companions[0], multiply.companions[0].side)

    @end
    @if pipeline.scale_operands
        @call scale_operands()

    @end
    // Where this warp's rows start in the first stage, in units of 16 bytes.
    struct Seat {
        u32 a, b${pingpong_groups > 1 ? ", pingpong_group" : ""};
        DEVICE Seat(const Pipeline &pipe) : a(start_a(pipe.lds)), b(start_b(pipe.lds))${pingpong_groups > 1 ? ", pingpong_group(uniform(wave_id() / WAVES))" : ""} {}
    };

    // A stage, as the instruction takes it.
    struct Step {
        u32 a, b;
        @if multiply.sparse
            u32 positions[K_BLOCKS][ATOMS_${transposed ? "N" : "M"}];
        @end

        DEVICE Step(const Pipeline &pipe, const Seat &seat) : a(seat.a + pipe.index * (STAGE_BYTES / 16)), b(seat.b + pipe.index * (STAGE_BYTES / 16)) {
            @if multiply.sparse
                #pragma unroll
                for (u32 i = 0; i < sizeof positions / 4; ++i) {
                    positions[i % K_BLOCKS][i / K_BLOCKS] = read_positions(pipe.stage(), i % K_BLOCKS, i / K_BLOCKS);
                    asm volatile("" : "+r"(positions[i % K_BLOCKS][i / K_BLOCKS]));
                }
            @end
        }
        @if multiply.sparse
            Step() = default;
            DEVICE void pin() const {
                #pragma unroll
                for (u32 i = 0; i < sizeof positions / 4; ++i) {
                    asm volatile("" ::"r"(positions[i % K_BLOCKS][i / K_BLOCKS]));
                }
            }
        @end
        DEVICE void multiply(bool adds, Atom<${multiply.product}> &d, u32 s, u32 i, u32 j) const {
            const u64 x = describe_a(a + in_a(atom_m(i), s) / 16);
            const u64 y = describe_b(b + (in_b(atom_n(j), s)${halves > 1 ? " + j / HALF_ATOMS * HALF_BYTES" : ""}) / 16);
            mma(adds, d, ${transposed ? "y, x" : "x, y"}${multiply.sparse ? (transposed ? ", positions[s][j]" : ", positions[s][i]") : ""});
        }
    };

    @if multiply.promotes
        @call promoting_multiply()
    @else
        DEVICE void pin(Accumulators &acc) {
            #pragma unroll
            for (u32 atom = 0; atom < ATOMS_M * ATOMS_N; ++atom) {
                pin(acc[atom / ATOMS_N][atom % ATOMS_N]);
            }
        }

        // Starts adding a step to the sums. The first one replaces them.
        DEVICE void multiply(Accumulators &acc, const Step step, bool first) {
            start_multiplies();
            #pragma unroll
            for (u32 number = 0; number < K_BLOCKS * ATOMS_M * ATOMS_N; ++number) {
                const u32 s = number / ATOMS_N / ATOMS_M, i = number / ATOMS_N % ATOMS_M, j = number % ATOMS_N;
                step.multiply(s > 0 || !first, acc[i][j], s, i, j);
            }
            commit_multiplies();
        }
    @end
@end

@macro promoting_multiply()
    // Adds a step to the sums. Each atom's products are summed apart for at most 128 of K: ${multiply.block_scales ? "that is a block of scales." : "the instruction keeps only about 14 bits."}
    template <class Done>
    DEVICE void multiply(Accumulators &acc, const Step step, ${pipeline.scale_operands ? "ScaleOperands &scale_operands, " : ""}Done done) {
        constexpr u32 STRETCH = ${multiply.stretch}, TURNS = K_BLOCKS / STRETCH * ATOMS_M * ATOMS_N;
        Atom<${multiply.product}> products;
        #pragma unroll
        for (u32 turn = 0; turn < TURNS; ++turn) {
            const u32 first = turn / ATOMS_N / ATOMS_M * STRETCH, i = turn / ATOMS_N % ATOMS_M, j = turn % ATOMS_N;
            pin(products);
            start_multiplies();
            @# Around a loop that runs once, nvcc leaves the outer one rolled, and the scales in memory.
            @if multiply.stretch == 1
                step.multiply(false, products, first, i, j);
            @else
                #pragma unroll
                for (u32 s = first; s < first + STRETCH; ++s) {
                    step.multiply(s > first, products, s, i, j);
                }
            @end
            commit_multiplies();
            await_multiplies<0>();
            pin(products);
            if (turn + 1 == TURNS) {
                done();
            }
            @if multiply.block_scales
                promote(acc[i][j], products, scale_operands, first, i, j);
                if (j + 1 == ATOMS_N) {
                    scale_operands.refill_a(first + STRETCH - 1, i);
                }
                if (i + 1 == ATOMS_M) {
                    scale_operands.refill_b(first + STRETCH - 1, j);
                }
            @else
                #pragma unroll
                for (u32 e = 0; e < ATOM_SIZE; ++e) {
                    acc[i][j][e] += products[e];
                }
            @end
        }
    }
@end
