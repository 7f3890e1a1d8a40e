# A machine with a GPU often has no cmocka, so this is built outside tests/.
ckfit = executable('ckfit',
  files('fit.c', 'main.c', 'measure.c', 'predict.c', 'priors.c', 'score.c', 'surveys.c',
        'timings.c'),
  dependencies: gen_dep,
  build_by_default: cmocka.found())
