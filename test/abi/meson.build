foreach part : ['headers', 'alone', 'exports']
  test('abi-' + part, find_program('check.py'),
    args: [part, meson.project_source_root() / 'include', libpmix, cc.cmd_array()],
    suite: 'abi',
    timeout: 300,
  )
endforeach

test('abi-pages', find_program('pages.py'),
  args: [libpmix, doxygen.found() ? man3 : []],
  suite: 'abi',
)
test('abi-macros', executable('macros', 'macros.c', dependencies: pmix_dep), suite: 'abi')
test('abi-support', find_program('support.py'), args: [pmixctl, libpmix], suite: 'abi')
test('abi-called', find_program('called.py'),
  args: [meson.project_build_root(), libpmix],
  suite: 'abi',
)
