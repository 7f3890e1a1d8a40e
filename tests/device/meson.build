device_support = declare_dependency(
  link_with: static_library('device_support', 'support.c', 'host_kernel.c', dependencies: [gen_dep, cmocka]),
  include_directories: '.',
  dependencies: [gen_dep, cmocka])

mock_gpu = shared_library('mock_gpu', 'mock_gpu.c', 'mock_blaslt.c', 'mock_cusparselt.c', 'mock_matrix.c',
  link_whole: static_library('mock_hipblaslt', 'mock_blaslt.c', c_args: '-DMOCK_HIP', dependencies: gen_dep),
  dependencies: gen_dep)
mock_gpu_path = '-DMOCK_GPU="@0@"'.format(mock_gpu.full_path())

foreach name : ['format', 'npy']
  test('device_' + name,
    executable('test_' + name, 'test_@0@.c'.format(name),
      c_args: mock_gpu_path,
      dependencies: device_support),
    depends: mock_gpu,
    suite: 'unit',
    timeout: 120)
endforeach

foreach root : ['/usr'] + get_option('vendor_roots')
  foreach vendor, header : {'hip': 'hip/hip_runtime_api.h', 'cuda': 'cublasLt.h'}
    if import('fs').exists(root / 'include' / header)
      name = vendor + '_calls' + root.underscorify()
      test('device_' + name,
        executable('test_' + name, 'test_@0@_calls.c'.format(vendor),
          c_args: (root == '/usr' ? [] : ['-isystem', root / 'include']) +
                  ['-D__HIP_PLATFORM_AMD__', '-DCUDA_ROOT="@0@"'.format(root)],
          dependencies: device_support),
        suite: 'unit')
    endif
  endforeach
endforeach
