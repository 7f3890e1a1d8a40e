subdir('device')
subdir('verify')
subdir('base')
subdir('config')
subdir('layout')
subdir('hw')
subdir('problem')
subdir('plan')
subdir('model')
subdir('search')
subdir('template')
subdir('emit')
subdir('epilogue')
subdir('cli')
subdir('import')
subdir('formats')
subdir('runtime')
subdir('build')
subdir('fuzz')
subdir('witness')
subdir('sim')
subdir('sweep')
subdir('kernels')
subdir('bench')
subdir('survey')
subdir('consumers')
subdir('python')

test('layers', find_program('test_layers.py'), args: '-v', suite: 'output')

test('manual', find_program('test_manual.py'),
  args: '-v',
  env: {'CKGEN_BUILD': installed ? meson.project_build_root() : ''},
  suite: 'output')

test('tally', find_program('test_tally.py'),
  args: '-v',
  env: {'TALLY_SAMPLE': executable('tally_sample', 'tally_sample.c', dependencies: cmocka).full_path()},
  suite: 'output')

# Tests that cannot even be built here still count as skipped.
foreach name, lack : {
  'cuda_declarations': 'cuda' in found_headers ? '' : 'there are no CUDA headers',
  'hip_declarations': 'hip' in found_headers ? '' : 'there are no HIP headers',
  'simulator': cksim.found() ? '' : 'cksim is not built',
  'kernels': is_disabler(python_with_numpy) ? 'there is no Python with NumPy' : '',
  'witness_cases': cc.has_type('_Float16') ? '' : 'the C compiler has no _Float16',
  'consumers': installed and cc.has_header('hip/hip_version.h') ? '' : 'they need an installation and HIP headers',
}
  if lack != ''
    test(name, find_program('sh'), args: ['-c', 'echo "$0"; exit 77', lack], suite: 'output')
  endif
endforeach
