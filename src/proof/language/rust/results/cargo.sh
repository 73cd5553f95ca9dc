#!/bin/sh
# Stands before cargo on PATH. Has `cargo test` name each test and its target, which it does when neither
# quiet nor verbose, and go on after a target that fails.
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
case $command in test | t) ;; *) exec cargo "$@" ;; esac

# The paths that cargo prints start here.
pwd 2> /dev/null >> "$here/folders"
go_on=--no-fail-fast
is_past_options=
for word in "$@"; do
  shift
  case $word in
    -q | --quiet) continue ;;
    -v | -vv | --verbose) [ -n "$is_past_options" ] || continue ;;
    --) is_past_options=yes ;;
    --no-fail-fast) [ -z "$go_on" ] && continue ;;
  esac
  set -- "$@" "$word"
  if [ "$word" = "$command" ] && [ -n "$go_on" ]; then
    set -- "$@" "$go_on"
    go_on=
  fi
done
exec cargo "$@"
