@# The config that `ckgen survey` runs. An operation that the arch lacks is left out.
@takes arch, clusters
[library]
name = survey
arch = ${arch}

[defaults]
fallback = no
shapes = 4096x4096x4096, 256x7168x2048, 16x7168x8192

; These are works of fitter/work.ini, so ckfit can use their times.
[gemm.bf16]
type = bf16
shapes = 4096x4096x4096, 2048x10240x8192, 512x6144x4096, 128x4096x14336, 16x4096x4096, 1x28672x4096

[gemm.fp8]
type = fp8

[gemm.fp8_block]
type = fp8
scale = block

[gemm.mxfp4]
type = mxfp4

[gemm.sparse]
type = bf16
sparse = b

[gemm.int4]
a_type = bf16
b_type = i4
b_scale = group
shapes = 512x6144x4096, 16x7168x8192

[gemm.int4_preshuffled]
a_type = f16
b_type = i4
b_scale = group
preshuffle = yes
shapes = 16x7168x8192

[gemm.bf16_preshuffled]
type = bf16
preshuffle = yes
shapes = 512x6144x4096, 8x4096x14336

[gemm.bf16_fused]
type = bf16
epilogue = bias | gelu | add
shapes = 1024x4096x4096

; These have the other grids and reductions.
[gemm.stream_k]
type = bf16
grid = streamk
reduction = ordered
shapes = 640x1280x1024

[gemm.persistent]
type = f16
layout = rrr
grid = persistent
epilogue = alpha | beta
shapes = 4096x4096x1024

[gemm.split_separate]
type = f16
layout = ccr
grid = splitk
reduction = separate
shapes = 256x512x16384

[gemm.split_unordered]
type = bf16
grid = splitk
reduction = unordered
shapes = 32x512x7168

@if clusters
    [gemm.split_cluster]
    type = bf16
    grid = splitk
    reduction = cluster
    shapes = 64x2112x7168

@end
; These have the other types, formats and epilogues.
[gemm.experts]
type = fp8
scale = block
grouped = yes
epilogue = swiglu
shapes = 512x4096x2048

[gemm.unaligned]
type = bf16
fallback = yes
shapes = 1023x1025x1027

[gemm.i8_quantized]
type = i8
c_type = i8
scale = channel
epilogue = quantize
shapes = 1024x4096x4096

[gemm.i8_sparse]
type = i8
sparse = a
shapes = 4096x1024x4096

[gemm.f32]
type = f32
shapes = 2048x2048x2048

[gemm.tf32]
type = tf32
shapes = 2048x2048x2048

[gemm.f64]
type = f64
shapes = 2048x2048x1024
