@# A tile's view of an input. A lane's place in it is a Spot, which stays the same along K. Steps
@# differ by a `shift` and loads by a `soffset`, both the same in all lanes. A load gives zeros unless
@# it is `wanted`, and `open` in all lanes.
@macro views()
    @if views.buffer
        @call buffer_view()

    @end
    @if views.pointer
        @call pointer_view()

    @end
@end

@macro buffer_view()
    @call descriptor_type()
    @for width in views.loads
        INTRINSIC Bytes${width.bytes} buffer_load${width.bytes}(Descriptor, u32 lane_offset, u32 wave_offset, u32 policy)
            __asm("llvm.amdgcn.raw.buffer.load.${width.llvm}");
    @end
    @if pipeline.async
        using LdsPointer = __attribute__((address_space(3))) char *;
        INTRINSIC void buffer_copy(Descriptor, LdsPointer, u32 bytes, u32 lane_offset, u32 wave_offset, u32 offset, u32 policy)
            __asm("llvm.amdgcn.raw.buffer.load.lds");
    @end

    // The range check masks for free. `soffset` never decides whether an access is in range: sources
    // differ on whether the hardware counts it.
    struct BufferView {
        using Offset = u32;
        static constexpr u32 RANGE = 0x80000000;
        const char *corner;

        static DEVICE Offset voffset(u32 offset, bool inside) { return inside ? offset : RANGE; }
        @for width in views.loads
            DEVICE void load(Bytes${width.bytes} &piece, Offset at, i64 shift, u32 soffset, bool wanted, bool open) const {
                piece = buffer_load${width.bytes}(describe(corner + shift, open ? RANGE : 0), voffset(at, wanted), UNIFORM(soffset), 0);
            }
        @end
        @if pipeline.async
            // A wave's chunks land one after the other, as its piece number i from `to` on. Four pieces
            // differ only in the instruction's offset, which also moves the source and is made up for.
            DEVICE void copy(char *to, u32 i, Offset at, i64 shift, u32 soffset, bool wanted, bool open) const {
                constexpr u32 PIECE = LANES * 16, MOST = 3 * PIECE;
                const Descriptor from = describe(corner - MOST + shift, open ? RANGE : 0);
                const LdsPointer group = (LdsPointer)to + i / 4 * 4 * PIECE;
                const u32 lane_offset = voffset(at + (MOST - i % 4 * PIECE), wanted), wave_offset = UNIFORM(soffset);
                i % 4 == 0   ? buffer_copy(from, group, 16, lane_offset, wave_offset, 0, 0)
                : i % 4 == 1 ? buffer_copy(from, group, 16, lane_offset, wave_offset, PIECE, 0)
                : i % 4 == 2 ? buffer_copy(from, group, 16, lane_offset, wave_offset, 2 * PIECE, 0)
                             : buffer_copy(from, group, 16, lane_offset, wave_offset, 3 * PIECE, 0);
            }
        @end
    };
@end

@macro pointer_view()
    struct PointerView {
        using Offset = i64;
        const char *corner;

        static DEVICE Offset voffset(i64 offset, bool inside) { return inside ? offset : -16; }
        template <class Piece>
        DEVICE void load(Piece &piece, Offset at, i64 shift, i64 soffset, bool wanted, bool open) const {
            const Piece *place = (const Piece *)(corner + shift + soffset + at);
            wanted = wanted && open && at >= 0;
            @if dialect == "hip"
                piece = *(wanted ? place : (const Piece *)zeros);
            @else
                piece = wanted ? *place : Piece{};
            @end
        }
        @if pipeline.async and dialect == "cuda"
            DEVICE void copy(char *to, Offset at, i64 shift, i64 soffset, bool wanted, bool open) const {
                asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;"
                             :: "r"(lds_address(to)), "l"(corner + shift + soffset + at), "r"(wanted && open && at >= 0 ? 16 : 0) : "memory");
            }
        @end
    };
@end

@# The first byte of an operand in this tile's batch or group.
@macro operand_start(x)
    (const char *)p.${x.name}\
    @if x.strided
        ${" "}+ bytes_${x.name}(tile.batch * p.stride_${x.name})\
    @end
@end

@# Half a byte is rounded up without a carry, which clang would work out in vector registers.
@macro bytes_function(x)
    DEVICE i64 bytes_${x.name}(i64 elements) { return ${x.type.bits < 8 ? "elements - (elements >> 1)" : "elements"}\
    @if x.type.bytes > 1
        ${" "}* ${x.type.bytes}\
    @end
    ; }
@end
