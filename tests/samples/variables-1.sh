# cudamend variables, format 1
# Each _cudamend line is one of your changes. See them with `cudamend history`.
# Only fish reads '\\' as one backslash, so each kind of shell defines the function its own way.
test '\\' = \\ && eval '
function _cudamend -a _cm_id _cm_action _cm_name _cm_value _cm_anchor
  set -gx CUDAMEND_REPLAYED (string join : -- (string match -v "" -- $CUDAMEND_REPLAYED) $_cm_id)
  set -l _cm_old
  test -n "$$_cm_name" && set _cm_old (string split -- : "$$_cm_name")
  set -l _cm_new
  for _cm_entry in $_cm_old
    test "x$_cm_entry" = "x$_cm_value" || set -a _cm_new $_cm_entry
  end
  set -l _cm_seen (contains -i -- $_cm_value $_cm_old)
  set -l _cm_place
  switch $_cm_action
    case set
      set -gx $_cm_name $_cm_value
      return
    case unset
      set _cm_new
    case first
      set _cm_place 1
    case last
      test -z "$_cm_seen" && set _cm_place (math (count $_cm_new) + 1)
    case once
      set _cm_place $_cm_seen
    case before
      test -n "$_cm_seen" && set _cm_place (contains -i -- $_cm_anchor $_cm_new)
  end
  if test -n "$_cm_place"
    set -l _cm_head
    test $_cm_place -gt 1 && set _cm_head $_cm_new[1..(math $_cm_place - 1)]
    set _cm_new $_cm_head $_cm_value $_cm_new[$_cm_place..]
  else if not contains -- $_cm_action remove unset
    return 0
  end
  set -l _cm_text (string join -- : $_cm_new)
  if test -n "$_cm_text"
    set -gx $_cm_name $_cm_text
  else
    set -e -g $_cm_name
  end
  return 0
end
'
test '\\' = \\ || eval '
_cudamend() {  # id, action, name, value, anchor
  export CUDAMEND_REPLAYED="${CUDAMEND_REPLAYED:+$CUDAMEND_REPLAYED:}$1"
  case $2 in
    set) export "$3=$4"; return ;;
    unset) unset "$3"; return ;;
  esac
  eval "_cm_rest=\${$3-}"
  _cm_rest=${_cm_rest:+$_cm_rest:} _cm_kept= _cm_place=$2 _cm_seen= _cm_anchor=
  case :$_cm_rest in *:"$4":*) _cm_seen=1 ;; esac
  case :$_cm_rest in *:"$5":*) [ "$4" = "$5" ] || _cm_anchor=1 ;; esac
  case $2:$_cm_seen:$_cm_anchor in
    first:*) _cm_kept=:$4 ;;
    last::*) _cm_rest=$_cm_rest$4: _cm_place=keep ;;
    last:*|before::*|before:1:) _cm_place=keep ;;
  esac
  while [ -n "$_cm_rest" ]; do
    _cm_entry=${_cm_rest%%:*} _cm_rest=${_cm_rest#*:}
    if [ "$_cm_place:$_cm_entry" = "before:$5" ] || [ "$_cm_place:$_cm_entry" = "once:$4" ]; then
      _cm_kept=$_cm_kept:$4 _cm_place=placed
    fi
    if [ "$_cm_entry" != "$4" ] || [ "$_cm_place" = keep ]; then _cm_kept=$_cm_kept:$_cm_entry; fi
  done
  if [ -n "${_cm_kept#:}" ]; then export "$3=${_cm_kept#:}"; else unset "$3"; fi
  unset _cm_rest _cm_kept _cm_place _cm_seen _cm_anchor _cm_entry
}
'
export CUDAMEND_REPLAYED=
_cudamend 'f1b32f' 'first' 'LD_LIBRARY_PATH' '/opt/it'"'"'s here' ''
_cudamend '9d365c' 'set' 'CUDA_HOME' '/opt/cuda' ''
