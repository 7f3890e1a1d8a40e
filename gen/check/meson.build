# Where an installed ckgen finds cksim, from the folder above its own.
configure_file(output: 'paths.h', configuration: {'CKGEN_LIBDIR': '"@0@"'.format(get_option('libdir'))})

# Numbers, data and the reference
gen_sources += files('case.c', 'data.c', 'format.c', 'npy.c', 'palette.c', 'reference.c', 'store.c',
                     'tensor.c', 'tensor_call.c')
# Compiling, and devices
gen_sources += files('buffer.c', 'build.c', 'build_resources.c', 'device.c', 'inspect.c', 'parallel.c',
                     'progress.c', 'rig.c', 'stage.c')
# verify and run
gen_sources += files('arrays.c', 'cases.c', 'compare.c', 'fit.c', 'repeat.c', 'run.c', 'sample.c',
                     'sample_tiles.c', 'suites.c', 'trial.c')
# bench and tune
gen_sources += files('bench.c', 'bench_report.c', 'entrants.c', 'heats.c', 'peer.c', 'peer_dense.c',
                     'peer_sparse.c', 'race.c', 'race_model.c', 'rotation.c', 'stopwatch.c', 'tune.c')
