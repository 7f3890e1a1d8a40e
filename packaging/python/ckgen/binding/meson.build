# The generator embeds these, for --python.
binding_files = files(
  '__init__.py',
  'arrays.py',
  'caller.py',
  'devices.py',
  'folder.py',
  'function.py',
  'gpu.py',
  'gradients.py',
  'headers.py',
  'interface.py',
  'library.py',
  'ops.py',
  'packed.py',
  'plan.py',
  'quick.py',
  'reference.py',
  'runtime.py',
  'shapes.py',
  'simulator.py',
  'strides.py',
  'table.py',
)

binding_copies = []
foreach file : binding_files
  binding_copies += import('fs').copyfile(file)
endforeach
