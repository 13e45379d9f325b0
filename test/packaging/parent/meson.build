# A project that has uvpmix as a subproject, in subprojects/uvpmix.
project('parent', 'c')

uvpmix = subproject('uvpmix')
client = executable('client', 'client.c', dependencies: dependency('pmix', version: '>= 4.2'))
test('client', uvpmix.get_variable('pmixrun'), args: ['-n', '2', client])
