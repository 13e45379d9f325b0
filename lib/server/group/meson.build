lib_sources += files(
  'call.c',
  'construct.c',
  'contribution.c',
  'destruct.c',
  'group.c',
  'invitation.c',
  'invite.c',
  'message.c',
  'names.c',
)
