foreach part : ['layers', 'tools', 'limits', 'commands', 'tags', 'links']
  test('tree-' + part, find_program('check.py'), args: part, suite: 'tree')
endforeach
test('tree-symbols', find_program('symbols.py'), args: lib_objects, suite: 'tree')
