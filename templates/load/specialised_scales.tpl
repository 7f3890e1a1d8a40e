@# The warp-specialised loop holds all of its scales together.
@takes multiply, scale_operands
@import "load/scale_operands.tpl"

@macro scale_operands()
    @if multiply.block_scales
        @call promote_function()

    @end
    @if multiply.shared_k_tiles > 0
        // Four lanes need the same scales. Each loads a quarter of those for SHARED_K_TILES, as far ahead, and passes them round.
        constexpr u32 SHARED_K_TILES = ${multiply.shared_k_tiles};
        DEVICE bool starts_shared(u32 k) { return k % (SHARED_K_TILES * TILE_K) == 0; }
        template <class T> DEVICE T held_by(u32 lane, const T &held) {
            auto words = bit_cast<Pack<u32, sizeof held / 4>>(held);
            #pragma unroll
            for (u32 w = 0; w < sizeof held / 4; ++w) {
                words.at[w] = shuffle(words.at[w], lane);
            }
            return bit_cast<T>(words);
        }

    @end
    @for s in scale_operands
        @if s.shared_k_tiles > 0
            @call shared_scales(s, s.side)
        @else
            @call own_scales(s, s.side)
        @end
    @end
    struct ScaleOperands {
        @for s in scale_operands
            Held${s.type} ${s.name};
        @end
        DEVICE ScaleOperands(const Problem &p, const Tile &tile) :\
        @for s in scale_operands
            ${loop.first ? " " : ", "}${s.name}(p, tile)\
        @end
        @if multiply.block_scales and multiply.shared_k_tiles > 0
            ${" "}{ renew(0); }
            DEVICE void renew(u32 k) {
                @for s in scale_operands
                    @if s.shared_k_tiles > 0
                        ${s.name}.take_up();
                    @end
                @end
                @for s in scale_operands
                    @if s.shared_k_tiles > 0
                        ${s.name}.load_after(k);
                    @end
                @end
            }
        @else
            ${" "}{}
        @end
    };
    @if multiply.block_scales
        template <class Products>
        DEVICE void promote(Atom<Accumulator> &accumulators, const Products &products, const ScaleOperands &all, u32 s, u32 i, u32 j) {
            promote(accumulators, products\
            @for s in multiply.promoted
                , all.${s.name}.at(s, ${s.side.name == "a" ? "i" : "j"})\
            @end
            );
        }
    @end
@end

@macro held_members(s, x, type)
    static constexpr u32 LOADS = ${s.loader}::LOADS, ATOMS = ATOMS_${x.dim_label};
    const ${s.loader} global;
    ${type} values[LOADS][ATOMS];
    DEVICE const ${type} &at(u32 s, u32 atom) const { return values[s * LOADS / K_BLOCKS][atom]; }
@end

@macro own_scales(s, x)
    // Each of these is replaced with the next K tile's once it has been used.
    struct Held${s.type} {
        @call held_members(s, x, s.type)
        DEVICE Held${s.type}(const Problem &p, const Tile &tile) : global(p, tile) {
            #pragma unroll
            for (u32 i = 0; i < sizeof values / sizeof(${s.type}); ++i) {
                load(i / ATOMS, i % ATOMS, 0);
            }
        }
        DEVICE void load(u32 number, u32 atom, u32 k) { global.load(values[number][atom], number, atom, k); }
    };
@end

@macro shared_scales(s, x)
    struct Held${s.type} {
        @call held_members(s, x, s.kind == "group" ? "Terms" : s.type)
        static constexpr u32 OWN = ${s.shared_loads > 1 ? s.shared_loads : ""}${s.shared_loads > 1 ? " * " : ""}ATOMS;
        ${s.type} own[OWN], next[OWN];
        @if s.kind == "group"
            Terms own_terms[OWN];
        @end
        @if multiply.rescales
            bool careful; // Some may need rescaling.
        @end

        DEVICE Held${s.type}(const Problem &p, const Tile &tile) : global(p, tile) { load_after(-SHARED_K_TILES * TILE_K); }
        DEVICE void load_after(u32 k) {
            #pragma unroll
            for (u32 i = 0; i < sizeof next / sizeof *next; ++i) {
                global.load(next[i], i / ATOMS * 4 + lane_id() % 4, i % ATOMS, k + SHARED_K_TILES * TILE_K);
            }
        }
        DEVICE void take_up(${multiply.rescales ? "const Shifts &shifts" : ""}) {
            @if multiply.rescales
                u32 extreme = shifts.extreme;
            @end
            #pragma unroll
            for (u32 i = 0; i < sizeof next / sizeof *next; ++i) {
                @if s.kind == "group"
                    own[i] = next[i];
                    own_terms[i] = terms_of(own[i]);
                @else
                    own[i] = held_by(lane_id(), next[i]); // ptxas would put a plain move after the next load, and wait for that.
                @end
                @if multiply.rescales
                    extreme |= excess(own[i], 0) | excess(own[i], 1);
                @end
            }
            @if multiply.rescales
                careful = any_lane(extreme);
            @end
        }

        // Gives what the lane that has a K tile's scale of this number holds.
        template <class T> static DEVICE T passed(const T &held, u32 number, u32 k) {
            return held_by(lane_id() / 4 * 4 + (k / TILE_K % SHARED_K_TILES * LOADS + number) % 4, held);
        }
        DEVICE void share(u32 number, u32 atom, u32 k) { values[number][atom] = passed(${s.kind == "group" ? "own_terms" : "own"}[number / 4 * ATOMS + atom], number, k); }
        @if multiply.rescales
            DEVICE void share_rescaled(u32 number, u32 k, Accumulators &acc, Shifts &shifts) {
                ScalesB scales[ATOMS];
                #pragma unroll
                for (u32 j = 0; j < sizeof scales / sizeof *scales; ++j) {
                    scales[j] = own[number / 4 * ATOMS + j];
                    #pragma unroll
                    for (u32 r = 0; r < 2; ++r) {
                        scales[j].values[r] = passed(scales[j].values[r], number, k);
                        @if s.zeros
                            scales[j].zero_points[r] = passed(scales[j].zero_points[r], number, k);
                        @end
                    }
                }
                rescale(acc, scales, shifts);
                #pragma unroll
                for (u32 j = 0; j < sizeof scales / sizeof *scales; ++j) {
                    values[number][j] = terms_of(scales[j]);
                }
            }
        @end
    };
@end
