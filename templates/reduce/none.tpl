@# Each tile's whole K belongs to one workgroup.
@macro reduction()
@end

@macro reduce_and_store()
    store_tile(out, acc, p, tile);
@end

@macro reduction_kernel()
@end
