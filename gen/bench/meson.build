gen_sources += files(
  'bench.c',
  'benchmark.c',
  'benchmark_model.c',
  'candidates.c',
  'peer.c',
  'peer_dense.c',
  'peer_sparse.c',
  'report.c',
  'rotation.c',
  'rounds.c',
  'stretches.c',
  'tune.c',
)
