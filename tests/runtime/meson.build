fs = import('fs')

# Each mock but ROCm 5's has the name of the driver that it stands for.
mock_drivers = []
mock_paths = []
foreach mock : [
  ['ROCM5', 'mock_rocm5', '5', '-DMOCK_ROCM=5'],
  ['ROCM6', 'amdhip64', '6', '-DMOCK_ROCM=6'],
  ['CUDA', 'cuda', '1', '-DMOCK_CUDA'],
]
  driver = shared_library(mock[1], 'mock_driver.c',
    soversion: mock[2],
    c_args: mock[3],
    link_args: '-Wl,-Bsymbolic',
    dependencies: ckrt_internal_dep.partial_dependency(includes: true))
  mock_drivers += driver
  mock_paths += '-DMOCK_@0@="@1@"'.format(mock[0], driver.full_path())
endforeach

runtime_fixture = declare_dependency(
  link_with: static_library('runtime_fixture', 'fixture.c', dependencies: [gen_dep, cmocka]),
  include_directories: '.',
  compile_args: mock_paths,
  dependencies: [gen_dep, cmocka])

foreach folder, names : {
  'dispatch': ['dispatch', 'operands', 'overlap', 'sharing'],
  'driver': ['audit', 'device', 'launch', 'submit'],
  'prepare': ['prepare'],
  'jit': ['cache', 'discover', 'hash', 'releases'],
}
  foreach name : names
    test('runtime_' + name,
      executable('test_' + name, folder / 'test_@0@.c'.format(name),
        name in ['launch', 'submit'] ? 'allocations.c' : [],
        c_args: get_option('b_sanitize') in ['none', 'undefined'] ? [] : '-DSANITISED',
        dependencies: runtime_fixture),
      depends: mock_drivers,
      suite: 'unit',
      timeout: 120)
  endforeach
endforeach

# The vendors' headers, from the system and from each of the `vendor_roots`.
vendor_roots = get_option('vendor_roots')
found_headers = []
foreach root : ['/usr'] + vendor_roots
  include = root == '/usr' ? [] : ['-isystem', root / 'include']
  foreach vendor, headers : {
    'hip': ['hip/hip_runtime_api.h', 'hip/hiprtc.h'],
    'cuda': ['cuda.h', 'nvrtc.h'],
  }
    if fs.exists(root / 'include' / headers[0]) and fs.exists(root / 'include' / headers[1])
      name = '@0@_declarations@1@'.format(vendor, root.underscorify())
      found_headers += vendor
      test('runtime_' + name,
        executable('test_' + name, 'driver/test_@0@_declarations.c'.format(vendor),
          c_args: include + ['-D__HIP_PLATFORM_AMD__',
                             '-DCUDA_STUB="@0@"'.format(root / 'lib64/stubs/libcuda.so')],
          dependencies: runtime_fixture),
        suite: 'unit')
    endif
  endforeach
endforeach
foreach vendor : ['hip', 'cuda']
  if vendor not in found_headers
    message('No @0@ headers, so our declarations of them go unchecked'.format(vendor))
  endif
endforeach

# A bare name leaves the search to the dynamic linker.
hiprtc_library = 'libhiprtc.so'
nvrtc_library = 'libnvrtc.so'
foreach root : vendor_roots
  if fs.exists(root / 'lib/libhiprtc.so')
    hiprtc_library = root / 'lib/libhiprtc.so'
  endif
  if fs.exists(root / 'lib64/libnvrtc.so')
    nvrtc_library = root / 'lib64/libnvrtc.so'
  endif
endforeach

rtc_paths = ['-DHIPRTC_LIBRARY="@0@"'.format(hiprtc_library),
             '-DNVRTC_LIBRARY="@0@"'.format(nvrtc_library)]

test('runtime_compilers',
  executable('test_compilers', 'jit/test_compilers.c', c_args: rtc_paths, dependencies: runtime_fixture),
  suite: 'kernels',
  timeout: 300)
if cksim.found()
  subdir('generated')
  test('runtime_helpers',
    executable('test_helpers', 'prepare/test_helpers.c', dependencies: runtime_fixture),
    args: ['gfx90a', 'gfx942', 'gfx950', 'sm_90a'],
    env: {'CKGEN_SIM': cksim.full_path()},
    depends: cksim,
    suite: 'kernels',
    timeout: 600)
  test('runtime_repeats', ckgen,
    args: ['verify', files('repeats.ini'), '--arch', 'gfx942', '--device', 'sim',
           '--shape', '32x192x1096', '--with', 'repeats=4 cus=20'],
    env: {'XDG_CACHE_HOME': meson.current_build_dir() / 'cache'},
    depends: cksim,
    suite: 'kernels',
    timeout: 600)
  test('runtime_simulated',
    executable('test_simulated', 'driver/test_simulated.c',
      c_args: rtc_paths,
      dependencies: [runtime_fixture, cksim_dep]),
    suite: 'kernels',
    timeout: 300)
endif

# Whole kernels, from each other kind of compiler. ROCm 5 keeps its hipRTC in the driver's library.
foreach name, trial : cksim.found() ? {
  'clang_16': ['clang-16', 'gfx90a'],
  'hipcc': ['hipcc', 'gfx908'],
  'hiprtc': [hiprtc_library, 'gfx942'],
  'hiprtc_5': ['libamdhip64.so.5', 'gfx90a'],
} : {}
  test('kernels_from_' + name, find_program('../compilers.sh'),
    args: trial[0],
    env: {'CKGEN': ckgen.full_path(), 'ARCHS': trial[1]},
    depends: [ckgen, cksim],
    suite: 'kernels',
    timeout: 600)
endforeach
