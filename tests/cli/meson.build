# These run the program, as a user does.
foreach name : ['arguments', 'generate']
  test('cli_' + name,
    executable('test_' + name, 'test_@0@.c'.format(name), dependencies: heard),
    env: {'CKGEN': ckgen.full_path(), 'CONFIGS': meson.project_source_root() / 'configs'},
    depends: ckgen,
    suite: 'unit',
    timeout: 300)
endforeach

if cksim.found()
  test('cli_files', find_program('test_files.py'),
    args: ckgen,
    depends: cksim,
    suite: 'kernels',
    timeout: 300)
endif

# One problem for each operation. `./dev demo` verifies the whole of llama.ini.
foreach trial : cksim.found() ? [
  ['deepseek_v3', '33x256x256', 'project'],
  ['deepseek_v3', '9x512x7168', 'experts_w1'],
  ['fused', '33x256x256'],
  ['gpt_oss', '4x5760x2880', 'experts_w1'],
  ['llama_int4', '33x256x256'],
  ['llama_sparse', '33x256x256'],
  ['llama_w4a8', '33x256x256', 'residual'],
  ['mixtral', '2x4096x3584', 'experts_w2'],
  ['qwen3_moe', '8x2048x768', 'experts_fp8_w2'],
  ['small', '33x256x256'],
  ['training', '33x256x256', 'expert_weight_gradient'],
] : []
  operation = trial.get(2, '')
  test('config_' + trial[0] + (operation == '' ? '' : '_' + operation), ckgen,
    args: ['verify', files('../../configs/@0@.ini'.format(trial[0])), '--arch', 'gfx942',
           '--device', 'sim', '--shape', trial[1]] + (operation == '' ? [] : ['--op', operation]),
    env: {'XDG_CACHE_HOME': meson.current_build_dir() / 'cache'},
    depends: cksim,
    suite: 'kernels',
    timeout: 300)
endforeach
