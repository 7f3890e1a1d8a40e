# These compile kernels and run them in cksim, through the program, as a user does.
python_with_numpy = disabler()
foreach name : ['python3', '/usr/bin/python3']
  candidate = find_program(name, required: false)
  if candidate.found() and run_command(candidate, '-c', 'import numpy', check: false).returncode() == 0
    python_with_numpy = candidate
    break
  endif
endforeach

if cksim.found()
  kernel_tests = {
    'advice': [files('test_advice.py')],
    'checks': [files('test_checks.py')],
    'faults': [files('test_faults.py')],
    'imports': [files('test_imports.py')],
    'layer': [files('test_layer.py')],
    'loops': [files('test_loops.py')],
    'numbers': [files('test_numbers.py')],
    'obstacles': [files('test_obstacles.py')],
    'quantised': [files('test_quantised.py')],
    'run': [files('test_run.py')],
    'settling': [files('test_settling.py')],
    'spills': [files('test_spills.py')],
    'style': [files('test_style.py')],
    'training': [files('test_training.py')],
    'weights': [files('test_weights.py')],
    'property': [files('property.py'), '--count=9', '--jobs=1'],
    'acceptance': [files('property.py'), '--count=120', '--jobs=1', '--until=generate',
                   '--arch=gfx908,gfx90a,gfx942,gfx950,gfx1100,gfx1201,sm_80,sm_90a'],
  }
  # With -v, unittest names the cases that it skips.
  foreach name, arguments : kernel_tests
    test('kernels_' + name, python_with_numpy,
      args: ['-B'] + arguments + (arguments.length() == 1 ? ['-v'] : []),
      env: {'CKGEN': ckgen.full_path(), 'CKGEN_SIM': cksim.full_path(), 'MOCK_GPU': mock_gpu.full_path()},
      depends: [ckgen, cksim, mock_gpu],
      suite: 'kernels',
      timeout: 900)
  endforeach
endif
