# These run the program, as a user does.
foreach name : ['arguments', 'generate', 'import']
  test('cli_' + name,
    executable('test_' + name, 'test_@0@.c'.format(name), dependencies: heard),
    env: {'CKGEN': ckgen.full_path(), 'CONFIGS': meson.project_source_root() / 'configs'},
    depends: ckgen,
    suite: 'unit',
    timeout: 300)
endforeach

# One problem for each operation. `./dev demo` verifies the whole of llama.ini.
foreach name : cksim.found() ? ['deepseek_v3', 'fused', 'llama_int4', 'llama_sparse', 'small'] : []
  test('config_' + name, ckgen,
    args: ['verify', files('../../configs/@0@.ini'.format(name)), '--arch', 'gfx942',
           '--device', 'sim', '--shape', '33x256x256'],
    env: {'XDG_CACHE_HOME': meson.current_build_dir() / 'cache'},
    depends: cksim,
    suite: 'kernels',
    timeout: 300)
endforeach
