test('survey_agenda', executable('test_agenda', 'test_agenda.c', dependencies: heard),
  suite: 'output',
  timeout: 120)

if cksim.found()
  test('survey', find_program('test_survey.py'),
    args: '-v',
    env: {'CKGEN': ckgen.full_path(), 'CKGEN_SIM': cksim.full_path(), 'CKFIT': ckfit.full_path(),
          'MOCK_GPU': mock_gpu.full_path(), 'BENCH_TIMING': bench_timing.full_path()},
    depends: [ckgen, cksim, ckfit, mock_gpu, bench_timing],
    suite: 'kernels',
    timeout: 300)
endif
