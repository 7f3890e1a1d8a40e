@# Global memory to LDS, an access for each thread: through registers, or straight there.
@takes multiply, pipeline, separate_accumulators, threads, uses_agprs
@import "load/pairs.tpl"
@import "load/sixes.tpl"

@macro copy_operand(x)
    @if x.route == "elements"
        @call copy_by_elements(x)
    @elif x.paired
        @call copy_in_pairs(x)
    @else
        @call copy_by_accesses(x)
    @end
@end

@macro copy_by_elements(x)
    // Moves ${x.label} to LDS. A K tile has too many elements to wait in registers, so they are loaded when they are due.
    struct Copy${x.label} {
        using View = ${x.view};
        static constexpr u32 LINES = ${x.copy.lines};
        const Problem p; // These are copies, since clang may leave in memory what a reference points to.
        const Tile tile;
        const u32 start; // This is counted from the start of a stage.
        View view;
        KTile due;

        @call addressing(x)

        DEVICE void load(u32, const KTile &from) {
            due = from;
            due.count = from.range != 0 ? from.count : 0;
        }
        DEVICE void write(u32, char *stage) const {
            keep_order();
            await_mma(); // A compiler may miscount that wait on the path that skips the loop below.
            copy_elements(due, stage);
        }

        // Copies a whole K tile, an element at a time.
        DEVICE void copy_elements(const KTile &from, char *stage) const {
            constexpr u32 WIDTH = ${x.copy.line_bytes / x.type.bytes};
            const u32 first = opaque(thread_id()); // Otherwise every element's address is kept from one K tile to the next.
            #pragma unroll 4
            for (u32 i = first; i < LINES * WIDTH; i += ${threads}) {
                const u32 line = i / WIDTH, column = i % WIDTH;
                @call copy_element(x)
            }
        }
    };
@end

@macro copy_by_accesses(x)
    @if x.packed
        // Moves B to LDS. A K tile has LINES, each with one chunk of a panel's 16 columns, and each thread has ACCESSES of it in flight.
    @else
        // Moves ${x.label} to LDS. A K tile has LINES contiguous rows, ${x.mn_major ? "MN" : "K"}-major, and each thread has ACCESSES of it in flight.
    @end
    struct Copy${x.label} {
        using View = ${x.view};
        using Access = Bytes${x.copy.load_bytes};
        static constexpr u32 LINES = ${x.copy.lines}, ACCESSES = ${x.copy.accesses};
        static constexpr u32 LINE_THREADS = ${x.copy.line_threads}, LINE_ACCESSES = ${x.copy.line_accesses}, PASS_LINES = ${x.copy.pass_lines};
        @if x.transposes
            static constexpr u32 DEPTH = ${x.copy.depth}; // An access takes so many neighbouring lines, to transpose them.
        @end
        const Problem p; // These are copies, since clang may leave in memory what a reference points to.
        const Tile tile;
        const u32 start; // This is counted from the start of a stage.
        @if x.copy.by_wave
            const u32 wave_start = start + in_sgpr(wave_id() * ACCESSES * LANES * 16);
        @end
        View view;
        View::Offset voffsets[ACCESSES];
        @if not pipeline.async
            Access accesses[ACCESSES]${x.transposes ? "[DEPTH]" : ""};
        @end

        // The place of access i in a K tile is the sum of this thread's and the access's own.
        @if x.copy.by_wave
            static DEVICE u32 line() { return wave_id() * ACCESSES * PASS_LINES + lane_id() / LINE_THREADS; }
        @else
            static DEVICE u32 line() { return thread_id() / LINE_THREADS${x.transposes ? " * DEPTH" : ""}; }
        @end
        static DEVICE u32 byte() { return thread_id() % LINE_THREADS * sizeof(Access); }
        static DEVICE u32 line(u32 i) { return i / LINE_ACCESSES * PASS_LINES; }
        static DEVICE u32 byte(u32 i) { return i % LINE_ACCESSES * LINE_THREADS * sizeof(Access); }
        @if pipeline.async and not x.packed
            // LDS is filled in order, so the swizzle goes on the source.
            static DEVICE u32 source(u32 i) { return in_${x.name}(line() + line(i), byte() + byte(i)) - (line() + line(i)) * ${x.copy.line_bytes}; }
        @else
            static DEVICE u32 source(u32 i) { return byte() + byte(i); }
        @end

        @call addressing(x)

        @if x.type.bits == 6
            @call write_sixes(x)

        @end
        @if x.may_end_inside
            @call end_functions(x)

        @end
        @call load_function(x)
        @if not pipeline.async
            @call write_function(x)
        @end
    };
@end

@macro addressing(x)
    @if x.reordered
        const i64 line_pitch = copy_pitch(p);
    @else
        const i64 line_pitch = bytes_${x.name}(p.ld${x.name});
    @end
    @if x.packed
        u32 skew; // The first column lies so far into its panel.
    @end
    DEVICE View::Offset pitch() const { return line_pitch; }
    DEVICE View::Offset voffset(u32 line, u32 byte) const {
        @if x.gathered and x.mn_major
            const u32 m = byte / (u32)sizeof(${x.type.storage});
            const i64 row = a_row_of(p, row_of(tile, m));
            return View::voffset(line * pitch() + bytes_a(row), m < tile.size_m && row >= 0);
        @elif x.gathered
            const i64 row = a_row_of(p, row_of(tile, line));
            return View::voffset(row * pitch() + byte, line < tile.size_m && row >= 0);
        @elif x.packed
            constexpr u32 CHUNKS = ${x.panel_lines};
            const u32 n = line / CHUNKS * 16 + byte / 16, column = skew + n;
            return View::voffset(column / 16 * 16 * pitch() + line % CHUNKS * 256 + column % 16 * 16, n < tile.size_n && line < LINES);
        @elif x.mn_major
            return View::voffset(line * pitch() + byte, byte < (u32)bytes_${x.name}(tile.size_${x.dim}));
        @else
            return View::voffset(line * pitch() + byte, line < tile.size_${x.dim});
        @end
    }
    DEVICE Copy${x.label}(const Problem &p, const Tile &tile${x.halves > 1 ? ", u32 half" : ""})
        : p(p), tile(tile), start(START_${x.label}${x.halves > 1 ? " + half * HALF_BYTES" : ""}) {
        view.corner =${" "}\
        @call operand_start(x)
        ${" "}+ shift_${x.name}(p, tile.k);
        @if not x.gathered
            const i64 first = tile.${x.dim}${x.halves > 1 ? " + half * (p.n / 2)" : ""};
            @if x.mn_major
                view.corner += bytes_${x.name}(first);
            @elif x.packed
                skew = first & 15;
                view.corner += (first - skew) * line_pitch;
            @else
                view.corner += first * line_pitch;
            @end
        @end
        @if x.route != "elements"
            @within unrolled("i", "ACCESSES", x.copy.accesses)
                voffsets[i] = voffset(line()${x.mn_major ? "" : " + line(i)"}, source(i));
                @if pipeline.async and x.view == "PointerView"
                    voffsets[i] = view.address(voffsets[i]);
                @end
            @end
        @end
    }
@end

@macro load_function(x)
    // Starts loading access i of a K tile.
    DEVICE void load(u32 i, const KTile &from${pipeline.async ? ", char *stage" : ""}) {
        const i64 shift = from.shift_${x.name};
        const u32 range = from.range;
        @if x.may_end_inside and x.mn_major
            const bool whole = !from.is_first || source(i) < whole_bytes(from);
        @end
        @if x.transposes
            @within unrolled("d", "DEPTH", x.copy.depth)
                const bool wanted = ${x.copy.overhangs ? "" : "!from.is_first || "}line() + line(i) + d < from.count;
                view.load(accesses[i][d], voffsets[i], shift, (line(i) + d) * pitch(), ${x.may_end_inside ? "whole && " : ""}wanted, range);
            @end
        @else
            @if x.mn_major
                const bool wanted = ${x.may_end_inside ? "whole && (" : ""}${x.copy.overhangs ? "" : "!from.is_first || "}line() + line(i) < from.count${x.may_end_inside ? ")" : ""};
            @elif x.packed and x.panel_lines == 1
                const bool wanted = !from.is_first || (u32)bytes_b(from.count) > 0;
            @elif x.packed
                const bool wanted = !from.is_first || (line() + line(i)) % ${x.panel_lines} * 16 < (u32)bytes_b(from.count);
            @elif x.sparse
                const bool wanted = !from.is_first || source(i) < (u32)shift_${x.name}(p, (from.count + 3) / 4 * 4); // Part of a group may hold both its values.
            @else
                const bool wanted = !from.is_first || source(i) < ${x.may_end_inside ? "whole_bytes(from)" : x.name == "a" ? "(u32)shift_a(p, from.count)" : "(u32)shift_b(p, from.count)"};
            @end
            @if not pipeline.async
                view.load(accesses[i], voffsets[i], ${x.mn_major ? "shift, line(i) * pitch()" : x.view == "BufferView" ? "0, shift" : "shift, 0"}, wanted, range);
            @elif x.copy.by_wave
                view.copy(stage + wave_start, i, voffsets[i], ${x.mn_major ? "shift, line(i) * pitch()" : x.view == "BufferView" ? "0, shift" : "shift, 0"}, wanted, range);
            @else
                char *to = stage + start + (line() + line(i)) * ${x.copy.line_bytes} + byte() + byte(i);
                @call skip_overhang(x)
                view.copy(to, voffsets[i], ${x.mn_major ? "shift, line(i) * pitch()" : x.view == "BufferView" ? "0, shift" : "shift, 0"}, wanted, range);
            @end
        @end
    }
@end

@macro skip_overhang(x)
    @if x.copy.overhangs
        @if separate_accumulators or (uses_agprs and multiply.rescales)
            // Clang counts wait states as if no wave skipped the rest, and may copy accumulators out of the AGPRs right after it.
            if (i + LINE_ACCESSES >= ACCESSES) {
                keep_order();
                await_mma();
            }
        @end
        if (i + LINE_ACCESSES >= ACCESSES && line() + line(i) >= LINES) {
            return;
        }
    @end
@end

@macro converted(x, element)
    @if x.lds_type.name == x.type.name
        ${element}\
    @else
        to_${x.lds_type.name}(from_${x.type.name}(${element}))\
    @end
@end

@macro write_function(x)
    DEVICE void write(u32 i, char *stage) const {
        @call skip_overhang(x)
        @if x.type.bits == 6
            write_sixes(accesses[i], stage + start, line() + line(i), (byte() + byte(i)) / sizeof(Access));
        @elif x.packed
            *(Access *)(stage + start + (line() + line(i)) * ${x.copy.line_bytes} + byte() + byte(i)) = accesses[i];
        @elif not x.transposes and x.lds_type.name == x.type.name
            *(Access *)(stage + start + in_${x.name}(line(), byte(), line(i), byte(i))) = accesses[i];
        @else
            using Stored = ${x.type.storage};
            using InLds = ${x.lds_type.storage};
            constexpr u32 VECTOR = sizeof(Access) / sizeof(Stored), RUN = ${x.copy.write_bytes} / sizeof(InLds);
            const u32 column = byte() / sizeof(Stored), more = byte(i) / sizeof(Stored);
            @within unrolled("v", x.copy.writes, x.copy.writes)
                @if x.widening.by_bytes
                    Pack<Stored, RUN> narrow;
                    @within unrolled("r", "RUN", x.copy.write_bytes / x.lds_type.bytes)
                        narrow.at[r] = ${x.transposes ? "Pack<Stored, VECTOR>{{accesses[i][r]}}.at[v]" : "Pack<Stored, VECTOR>{{accesses[i]}}.at[v * RUN + r]"};
                    @end
                    const auto run = widen_bytes_${x.name}(narrow);
                @else
                    Pack<InLds, RUN> run;
                    @within unrolled("r", "RUN", x.copy.write_bytes / x.lds_type.bytes)
                        run.at[r] =${" "}\
                        @call converted(x, x.transposes ? "(Pack<Stored, VECTOR>{{accesses[i][r]}}.at[v])" : "(Pack<Stored, VECTOR>{{accesses[i]}}.at[v * RUN + r])")
                        ;
                    @end
                @end
                @if x.transposes
                    run.store(stage + start + in_${x.name}(column, line() * sizeof(InLds), more + v, line(i) * sizeof(InLds)));
                @else
                    run.store(stage + start + in_${x.name}(line(), column * sizeof(InLds), line(i), (more + v * RUN) * sizeof(InLds)));
                @end
            @end
        @end
    }
@end

@macro end_functions(x)
    // In the first K tile, an access that a line ends inside is not loaded, since the matrix may end there too.
    DEVICE u32 length(const KTile &first) const { return ${x.mn_major ? "tile.size_" : "first.count"}${x.mn_major ? x.dim : ""}; }
    DEVICE bool ends_inside(const KTile &first) const { return length(first) % ${x.vector} != 0; }
    DEVICE u32 whole_bytes(const KTile &first) const { return length(first) / ${x.vector} * sizeof(Access); }
    @if x.type.bits == 6
        @call copy_ends_of_sixes(x)
    @else
        @call copy_ends(x)
    @end
@end

@macro copy_ends(x)
    // Copies that access of each line, an element at a time.
    DEVICE void copy_ends(const KTile &from, char *stage) const {
        constexpr u32 WIDTH = sizeof(Access) / sizeof(${x.type.storage});
        #pragma unroll 1
        for (u32 i = thread_id(); i < LINES * WIDTH; i += ${threads}) {
            const u32 line = i / WIDTH, column = length(from) / ${x.vector} * WIDTH + i % WIDTH;
            @call copy_element(x)
        }
    }
@end

@macro copy_element(x)
    Bytes${x.type.bytes} bits;
    view.load(bits, voffset(line, column * sizeof bits), from.shift_${x.name}, 0, ${x.mn_major ? "line" : x.type.bits < 8 ? "2 * column" : "column"} < from.count, RANGE);
    @if x.type.bits < 8
        bits &= 2 * column + 1 < from.count ? 0xff : 0x0f;
    @end
    const auto element = bit_cast<${x.type.storage}>(bits);
    *(${x.lds_type.storage} *)(stage + start + in_${x.name}(${x.transposes ? "column, line" : "line, column"} * sizeof(${x.lds_type.storage}))) =${" "}\
    @call converted(x, "element")
    ;
@end
