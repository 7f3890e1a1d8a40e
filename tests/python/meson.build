# ./dev names the Python of its own environment. Each program pays once for importing PyTorch.
foreach name, modules : {
  'calls': ['test_calls', 'test_torch', 'test_package'],
  'models': ['test_checkpoints', 'test_models'],
}
  if cksim.found() and installed
    test('python_' + name, find_program('run.sh'),
      args: ['-m', 'unittest', '-v'] + modules,
      env: {'PYTHON': get_option('python'), 'CKGEN_BUILD': meson.project_build_root()},
      depends: [package, mock_drivers],
      suite: 'python',
      priority: 1,
      timeout: 600)
  endif
endforeach
