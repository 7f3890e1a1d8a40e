# cksim needs only LLVM's shared library, which it loads when it first decodes a kernel.
sim_llvm = ''
if not get_option('sim').disabled()
  sim_fs = import('fs')
  sim_llvm_dirs = []
  foreach version : ['24', '23', '22', '21', '20', '19', '18', '17', '16']
    sim_llvm_dirs += '/usr/lib/llvm-' + version + '/lib'
  endforeach
  sim_llvm_dirs += ['/usr/lib64', '/usr/lib', '/usr/local/lib']
  foreach dir : sim_llvm_dirs
    names = ['libLLVM.so.1', 'libLLVM.so']
    foreach version : ['24', '23', '22', '21', '20', '19', '18', '17', '16']
      names += ['libLLVM-' + version + '.so', 'libLLVM-' + version + '.so.1']
      if sim_llvm == '' and dir.contains('-' + version)
        # Debian's libllvmNN package alone has only this link, beside the system's libraries.
        link = '/usr/lib' / host_machine.cpu_family() + '-linux-gnu' / 'libLLVM-' + version + '.so'
        sim_llvm = sim_fs.is_file(link) ? link : ''
      endif
    endforeach
    foreach name : names
      if sim_llvm == '' and sim_fs.is_file(dir / name)
        sim_llvm = dir / name
      endif
    endforeach
  endforeach
  # ROCm's has a version in its name, and from ROCm 7.14 it lies under core-X.Y.
  if sim_llvm == ''
    sim_llvm = run_command('sh', '-c',
      'root=${ROCM_PATH:-/opt/rocm}; for release in "$root" "$root"/core* "$root"-[0-9]*; do ' +
      'ls -d "$release"/llvm/lib/libLLVM.so* "$release"/lib/llvm/lib/libLLVM.so*; done | sort -V | tail -n 1',
      check: false).stdout().strip()
  endif
endif
sim_enabled = get_option('sim').require(sim_llvm != '',
  error_message: 'libLLVM 16 or later was not found; install libllvm22').allowed()

if not sim_enabled
  cksim = dependency('', required: false)
  subdir_done()
endif

sim_includes = include_directories('.')
sim_sources = files(
  'api/capture.c',
  'api/copies.c',
  'api/counters.c',
  'api/device.c',
  'api/errors.c',
  'api/events.c',
  'api/graphs.c',
  'api/handles.c',
  'api/inspect.c',
  'api/launch.c',
  'api/memory.c',
  'api/modules.c',
  'api/order.c',
  'api/programs.c',
  'api/properties.c',
  'api/settings.c',
  'api/streams.c',
  'check/check.c',
  'check/costs.c',
  'check/footprint.c',
  'check/hazard_rules.c',
  'check/hazards.c',
  'check/lds_races.c',
  'check/ordering.c',
  'check/races.c',
  'check/rdna_hazards.c',
  'check/rdna_operands.c',
  'check/stream_races.c',
  'check/unwritten.c',
  'check/waits.c',
  'check/wave_races.c',
  'core/arch.c',
  'core/error.c',
  'core/history.c',
  'core/memory.c',
  'exec/access.c',
  'exec/arguments.c',
  'exec/group.c',
  'exec/hostcall.c',
  'exec/printf.c',
  'exec/launch.c',
  'exec/move.c',
  'exec/report.c',
  'exec/schedule.c',
  'inspect/loop.c',
  'inspect/mix.c',
  'isa/control.c',
  'isa/crosslane.c',
  'isa/decode.c',
  'isa/disassembler.c',
  'isa/floats.c',
  'isa/indexing.c',
  'isa/lds.c',
  'isa/matrix.c',
  'isa/matrix_fp8.c',
  'isa/matrix_simd.c',
  'isa/matrix_table.c',
  'isa/opcodes.c',
  'isa/parse.c',
  'isa/rdna.c',
  'isa/rdna_names.c',
  'isa/salu.c',
  'isa/smem.c',
  'isa/transfer.c',
  'isa/valu.c',
  'isa/valu_compare.c',
  'isa/valu_convert.c',
  'isa/valu_float.c',
  'isa/valu_integer.c',
  'isa/valu_scaled.c',
  'isa/vmem.c',
  'isa/wmma.c',
  'object/elf_file.c',
  'object/image.c',
  'object/kernel.c',
  'object/lines.c',
  'object/module.c',
  'timing/census.c',
  'timing/classify.c',
  'timing/cu.c',
  'timing/estimate.c',
  'timing/fitted.c',
  'timing/model.c',
  'timing/steps.c',
  'timing/timing.c',
  'timing/trace.c',
)

# Loops over lanes rely on the vectoriser, so cksim is optimised in every kind of build. Once
# loaded it stays, since threads may still hold its destructors.
cksim = shared_library('cksim', sim_sources,
  c_args: ['-DSIM_LLVM_LIBRARY="' + sim_llvm + '"', '-fno-math-errno'],
  link_args: ['-Wl,-z,nodelete', '-Wl,-Bsymbolic',
              '-Wl,--version-script=' + meson.current_source_dir() / 'versions.map'],
  link_depends: 'versions.map',
  include_directories: sim_includes,
  dependencies: [libm, libdl, threads],
  gnu_symbol_visibility: 'hidden',
  override_options: ['optimization=3'],
  build_by_default: installed,
  install: installed)
if installed
  install_headers('cksim.h', 'cksim_inspect.h')
endif
cksim_dep = declare_dependency(link_with: cksim, include_directories: sim_includes)
subdir('hip')
