#!/bin/sh
# Stands before cargo on PATH. Has `cargo test` name each test and its target, which it does when it is neither quiet
# nor verbose, and has it and nextest go on after a failure. On a probe, it picks tests and runs no linter.
here=${0%/*}
PATH=:$PATH:
while [ "${PATH#*:"$here":}" != "$PATH" ]; do
  PATH=${PATH%%:"$here":*}:${PATH#*:"$here":}
done
PATH=${PATH#:}
PATH=${PATH%:}

command=
for word in "$@"; do
  case $word in
    +* | -q | --quiet | --locked | --offline | --frozen | -v | -vv | --verbose) ;;
    *) command=$word && break ;;
  esac
done
case "$command: $* " in
  test:* | t:*) last_of_command=$command ;;
  nextest:*" nextest run "*) last_of_command=run ;;
  clippy:* | fmt:*)
    [ -z "${LOOP_FACTORY_LINTERS-}" ] || exit 0
    exec cargo "$@"
    ;;
  *) exec cargo "$@" ;;
esac
[ -z "${LOOP_FACTORY_STOP-}" ] || last_of_command=
case " $* " in
  *fail-fast* | *" --max-fail"* | *" --ff "* | *" --nff "* | *" --no-run "*) last_of_command= ;;
esac

# The paths that cargo prints start here.
pwd 2> /dev/null >> "$here/folders"
is_past_options=
for word in "$@"; do
  shift
  case $word in
    -q | --quiet) continue ;;
    -v | -vv | --verbose) [ -n "$is_past_options" ] || continue ;;
    --) is_past_options=yes ;;
  esac
  set -- "$@" "$word"
  if [ -n "$last_of_command" ] && [ "$word" = "$last_of_command" ]; then
    set -- "$@" --no-fail-fast
    last_of_command=
  fi
done
if [ -n "${LOOP_FACTORY_TESTS-}" ] && [ "$command" != nextest ]; then
  [ -n "$is_past_options" ] || set -- "$@" --
  for name in $LOOP_FACTORY_TESTS; do
    set -- "$@" "$name"
  done
fi
unset LOOP_FACTORY_TESTS LOOP_FACTORY_STOP
exec cargo "$@"
