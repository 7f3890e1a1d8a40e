if cksim.found()
  test('sweep', find_program('test_sweep.py'),
    args: [ckgen, mock_gpu, '-v'],
    env: {'PYTHONDONTWRITEBYTECODE': '1'},
    depends: cksim,
    suite: 'kernels',
    timeout: 600)
endif

test('plan_page', find_program('test_plan_page.py'),
  args: ckgen,
  env: {'PYTHONDONTWRITEBYTECODE': '1'},
  suite: 'kernels',
  timeout: 300)
