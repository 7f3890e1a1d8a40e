@# A tile's view of an input. A lane's place in it is its voffset, which stays the same along K. K tiles
@# differ by a `shift` and loads by a `soffset`, both the same in all lanes. A load gives zeros unless
@# it is `wanted` and its K tile has a `range`. A buffer's view is in the instruction set's file.
@takes a, grouped, pipeline, realign, views
@macro views()
    @if a.reordered
        // A's reordered copy has its rows so many bytes apart.
        DEVICE i64 copy_pitch(const Problem &p) { return (bytes_a(p.k) + ${realign.line_bytes - 1}) / ${realign.line_bytes} * ${realign.line_bytes}; }

    @end
    @if views.buffer
        @call buffer_view()

    @end
    @if views.pointer
        @call pointer_view()

    @end
@end

@macro pointer_view()
    struct PointerView {
        using Offset = i64;
        const char *corner;

        static DEVICE Offset voffset(i64 offset, bool inside) { return inside ? offset : -16; }
        template <class Access>
        DEVICE void load(Access &access, Offset at, i64 shift, i64 soffset, bool wanted, u32 range) const {
            const Access *place = (const Access *)(corner + shift + soffset + at);
            wanted = wanted && range != 0 && at >= 0;
            @call load_or_zeros()
        }
        @if pipeline.async
            @call pointer_copy()
        @end
    };
@end

@# The first byte of an operand in this tile's batch or group.
@macro operand_start(x)
    (const char *)${x.by_pointer and not x.reordered ? "tile" : "p"}.${x.name}\
    @if x.reordered
        _copy${grouped ? "" : " + tile.batch * p.m * copy_pitch(p)"}\
    @elif x.strided
        ${" "}+ bytes_${x.name}(tile.batch * p.stride_${x.name})\
    @end
@end

@# Part of a byte is rounded up without a carry, which clang would work out in vector registers.
@macro bytes_functions(x)
    DEVICE i64 bytes_${x.name}(i64 elements) { return ${x.type.bits == 4 ? "elements - (elements >> 1)" : x.type.bits == 6 ? "elements - (elements >> 2)" : "elements"}\
    @if x.type.bytes > 1
        ${" "}* ${x.type.bytes}\
    @end
    ; }
    // ${x.label} moves so many bytes with k.
    DEVICE i64 shift_${x.name}(const Problem &p, Index k) { return${" "}\
    @if x.packed
        16 * bytes_${x.name}(k)\
    @elif x.mn_major
        k * bytes_${x.name}(p.ld${x.name})\
    @else
        bytes_${x.name}(${x.sparse ? "k - k / 2" : "k"})\
    @end
    ; }
@end
