project('consumer', 'c')

# An installed ckgen, or else the one in subprojects/ckgen.wrap.
ckrt = dependency('ckrt')
llama = custom_target('llama',
  input: 'llama.ini',
  output: ['llama.h', 'llama.c', 'llama_code.c'],
  depfile: 'llama.d',
  command: [find_program('ckgen'), 'build', '@INPUT@', '-o', '@OUTDIR@', '--depfile', '@DEPFILE@'])

# For a GPU, link amdhip64 in place of cksim.
executable('app', 'main.c', llama, dependencies: [ckrt, dependency('cksim')])
