gen_sources += files('attention.c', 'compressed_tensors.c', 'experts.c', 'families.c', 'hf.c', 'integer_methods.c',
  'methods.c', 'patterns.c', 'projection.c', 'quantization.c', 'quark.c', 'settings.c')
