@# A tile's view of a matrix through plain 64-bit pointers, which take any stride.
@macro window()
    using Index = i64; // along K

    // The rows of a matrix that one tile touches. Stores beyond them are dropped.
    template <class Element> struct Window {
        const Element *corner;
        i64 ld;
        u32 rows;

        DEVICE Window(const Element *corner, i64 ld, u32 rows) : corner(corner), ld(ld), rows(rows) {}
        @if len(window.loads) > 0
            // A load beyond them repeats the last row, and feeds only sums that are never stored.
            template <class Piece>
            DEVICE void load(Piece &piece, u32 row, u32 column, Index shift, bool wanted) const {
                const Element *place = corner + lesser(row, rows - 1) * ld + column;
                piece = wanted ? *(const Piece *)(place + shift) : Piece{};
            }
        @end
        template <class Piece> DEVICE void store(Piece piece, u32 row, u32 column, bool wanted) const {
            if (wanted && row < rows) {
                *(Piece *)(corner + row * ld + column) = piece;
            }
        }
    };
@end
