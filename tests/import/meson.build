test('import_ck',
  executable('test_ck', 'test_ck.c', include_directories: '../cli', dependencies: heard),
  env: {'CKGEN': ckgen.full_path()},
  depends: ckgen,
  suite: 'unit',
  timeout: 300)

foreach name : ['aiter', 'hipblaslt', 'model']
  test('import_' + name, find_program('test_@0@.py'.format(name)),
    env: {'CKGEN': ckgen.full_path(), 'PYTHONDONTWRITEBYTECODE': '1'},
    depends: ckgen,
    suite: 'kernels',
    timeout: 300)
endforeach
