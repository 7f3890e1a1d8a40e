# The templates that are built into the program.
template_names = [
  'dialect/cuda.tpl',
  'dialect/hip.tpl',
  'host/calls.tpl',
  'host/code.tpl',
  'host/header.tpl',
  'host/library.tpl',
  'host/notice.tpl',
  'kernel.tpl',
  'loop/ring.tpl',
  'loop/staged.tpl',
  'parts/banner.tpl',
  'parts/copy_registers.tpl',
  'parts/copy_tma.tpl',
  'parts/fragments.tpl',
  'parts/grid.tpl',
  'parts/mfma.tpl',
  'parts/mma_sync.tpl',
  'parts/problem.tpl',
  'parts/store_direct.tpl',
  'parts/store_tma.tpl',
  'parts/tiling.tpl',
  'parts/wgmma.tpl',
  'parts/window_buffer.tpl',
  'parts/window_pointer.tpl',
]
template_files = files(template_names)
templates_root = meson.current_source_dir()
