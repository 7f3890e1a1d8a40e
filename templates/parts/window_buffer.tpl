@# A tile's view of a matrix through an AMD buffer descriptor, whose range check masks for free.
@macro window()
    // Declared by their LLVM names, which older compilers know too.
    #define INTRINSIC extern "C" __attribute__((device))
    using Descriptor = Vector<u32, 4>;
    @for width in window.loads
        INTRINSIC Bytes${width.bytes} buffer_load${width.bytes}(Descriptor, u32 lane_offset, u32 wave_offset, u32 policy)
            __asm("llvm.amdgcn.raw.buffer.load.${width.llvm}");
    @end
    @for width in window.stores
        INTRINSIC void buffer_store${width.bytes}(Bytes${width.bytes}, Descriptor, u32 lane_offset, u32 wave_offset, u32 policy)
            __asm("llvm.amdgcn.raw.buffer.store.${width.llvm}");
    @end

    using Index = u32; // along K

    // The rows of a matrix that one tile touches. Loads beyond them give zeros, and stores are
    // dropped. `shift` never decides whether an access is in range: sources differ on whether the
    // hardware counts it.
    template <class Element> struct Window {
        static constexpr u32 OUT_OF_RANGE = 0x80000000;
        Descriptor descriptor;
        u32 row_bytes;

        DEVICE Window(const Element *corner, i64 ld, u32 rows) : row_bytes(ld * sizeof(Element)) {
            descriptor = {(u32)(u64)corner, (u32)((u64)corner >> 32), rows * row_bytes, 0x00020000};
        }
        DEVICE Window open_if(bool open) const {
            Window window = *this;
            window.descriptor[2] = open ? descriptor[2] : 0;
            return window;
        }
        DEVICE u32 offset(u32 row, u32 column, bool wanted) const {
            return wanted ? row * row_bytes + column * (u32)sizeof(Element) : OUT_OF_RANGE;
        }
        @for width in window.loads
            DEVICE void load(Bytes${width.bytes} &piece, u32 row, u32 column, Index shift, bool wanted) const {
                piece = buffer_load${width.bytes}(descriptor, offset(row, column, wanted), shift * sizeof(Element), 0);
            }
        @end
        @for width in window.stores
            DEVICE void store(Bytes${width.bytes} piece, u32 row, u32 column, bool wanted) const {
                buffer_store${width.bytes}(piece, descriptor, offset(row, column, wanted), 0, 0);
            }
        @end
    };
@end
