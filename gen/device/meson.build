# Where an installed ckgen finds cksim, from the folder above its own.
configure_file(output: 'paths.h', configuration: {'CKGEN_LIBDIR': '"@0@"'.format(get_option('libdir'))})

gen_sources += files(
  'arrays.c',
  'buffer.c',
  'case_text.c',
  'context.c',
  'device.c',
  'fit.c',
  'format.c',
  'inspect.c',
  'layer.c',
  'npy.c',
  'operands.c',
  'pointers.c',
  'run.c',
  'run_layer.c',
  'stopwatch.c',
  'store.c',
  'tensor.c',
  'tensor_call.c',
)
