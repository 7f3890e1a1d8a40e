mock_hip = custom_target('mock_hip',
  input: mock_drivers[1],
  output: 'mock_hip.so', # Meson would put the original's folder before a real driver's.
  command: ['cp', '-f', '@INPUT@', '@OUTPUT@'],
  build_by_default: true)

# ./dev names the Python of its own environment. Each program pays once for importing PyTorch.
foreach name, modules : {
  'calls': ['test_calls', 'test_torch', 'test_backward', 'test_package'],
  'models': ['test_checkpoints', 'test_models'],
}
  if cksim.found() and installed
    test('python_' + name, find_program('run.sh'),
      args: ['-m', 'unittest', '-v'] + modules,
      env: {'PYTHON': get_option('python'), 'CKGEN_BUILD': meson.project_build_root()},
      depends: [package, mock_hip],
      suite: 'python',
      priority: 1,
      timeout: 600)
  endif
endforeach
