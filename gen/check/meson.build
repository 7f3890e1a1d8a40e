# Where an installed ckgen finds cksim, from the folder above its own.
configure_file(output: 'paths.h', configuration: {'CKGEN_LIBDIR': '"@0@"'.format(get_option('libdir'))})

# Numbers, data and the reference; devices; then verify, run and bench.
gen_sources += files('data.c', 'format.c', 'npy.c', 'parallel.c', 'progress.c', 'reference.c')
gen_sources += files('case.c', 'palette.c', 'store.c', 'tensor.c', 'tensor_call.c')
gen_sources += files('buffer.c', 'device.c', 'rig.c', 'stage.c')
gen_sources += files('compare.c', 'repeat.c', 'sample.c', 'sample_tiles.c', 'trial.c')
gen_sources += files('cases.c', 'suites.c', 'arrays.c', 'run.c')
gen_sources += files('bench.c', 'bench_report.c', 'race.c', 'race_model.c', 'rotation.c', 'stopwatch.c')
gen_sources += files('peer.c', 'peer_dense.c', 'peer_sparse.c')
gen_sources += files('build.c', 'build_resources.c')
gen_sources += files('inspect.c')
gen_sources += files('entrants.c', 'heats.c', 'tune.c')
